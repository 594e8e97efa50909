"""The Streamlit dashboard.

`server` starts it behind `auth`. On each interaction, `app` executes the queued `actions`, renders
the `filters` and calls a module in `views`, which renders `sections` and Jinja `templates`
through a `Page`.
"""
