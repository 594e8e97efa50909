"""Parsers for users' tables: CSV, workbooks, Parquet, JSON Lines and product feeds.

`grids` reads any format as rows of text, through `delimited`, `workbooks` and `structured`, into
an `encoded_grid`, which stores each distinct value once. Three readers build on it: `listings` (a
shop's products, with column `inference`), `records` (the retailer's own data, with fixed columns)
and `series` (time series).
"""

from ingest.tables.grids import TABLE_SUFFIXES
from ingest.tables.listings import read_table

__all__ = ["TABLE_SUFFIXES", "read_table"]
