"""The sample market behind `trendloom demo`: simulated shops and a magazine with planted trends.

`market` simulates the history, `drawing` renders the photos, and `pages` and `server` serve the
sites. `sales`, `ratings`, `outfits` and `shipments` simulate the tables that a retailer imports.
"""
