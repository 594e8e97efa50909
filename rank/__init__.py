"""Market analysis: styles, popularity, momentum, forecasts, market statistics and range plans.

In each subpackage, a stage writes the tables and `*_views.sql` of a run, and `queries.py` reads
them from a `Publication`. Query modules import no numerical library, so commands start quickly.
The field names of their rows are released CSV headers and JSON keys.
"""
