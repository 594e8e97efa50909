"""Style twins: ordinal matrix factorisation of star ratings, with user and item features.

`queries` and `photo_queries` serve the CLI and the dashboard, `ratings_import` stores ratings, and
`stage` keeps the model current in every run. `recommender` is the model's interface, over
`features`, `model`, `training`, `tuning` and `similarity`; `model_store` is its file format.
"""
