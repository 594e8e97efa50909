"""Imports the user's own sales."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from ingest.imports.comparison import Key, Value
from ingest.imports.reconciliation import Overlap
from ingest.imports.storage import store_import
from ingest.product_lookup import ITEM_COLUMN, SOURCE_COLUMN, ProductIndex
from ingest.tables.records import Column, read_records
from warehouse.published import open_published
from warehouse.settings import DateOrder
from warehouse.workspace import Workspace

_COLUMNS = {
    "item": ITEM_COLUMN,
    "source": SOURCE_COLUMN,
    "date": Column(
        "date soldon day saledate orderdate week weekstarting weekcommencing weekending", "date"
    ),
    "units": Column(
        "units unitssold quantity qty quantitysold netquantity sold salesunits", "count"
    ),
    "revenue": Column("revenue netsales salesvalue turnover amount", "number", is_required=False),
}


class ImportedSales(NamedTuple):
    """The result of an import."""

    row_count: int
    notes: list[str]
    """The rows that were added or replaced, and the columns that were not used."""


def import_sales(
    workspace: Workspace,
    path: Path,
    date_order: DateOrder | None = None,
    overlap: Overlap | None = None,
    encoding: str | None = None,
) -> ImportedSales:
    """Sum the file's rows by product and day, and reconcile them with earlier imports."""
    records = read_records(path, _COLUMNS, date_order, encoding=encoding)
    dates = records.columns["date"]
    if max(dates) > date.today():
        raise records.create_row_error(
            dates.index(max(dates)), f"its date, {max(dates)}, is in the future."
        )
    with open_published(workspace) as published:
        product_ids = ProductIndex(published).find_product_ids(records)
    columns = {
        "product_id": product_ids,
        "sold_on": dates,
        "units": records.columns["units"],
        "revenue": pa.array(records.columns["revenue"], pa.float64()),
    }
    totals = (
        pa.table(columns)
        .group_by(["product_id", "sold_on"], use_threads=False)
        .aggregate([("units", "sum"), ("revenue", "sum")])
        .rename_columns({"units_sum": "units", "revenue_sum": "revenue"})
    )
    values_by_key = {
        Key(row["product_id"], row["sold_on"]): Value(row["units"], row["revenue"])
        for row in totals.to_pylist()
    }
    changes = store_import(workspace, "sales", path, values_by_key, totals, overlap)
    return ImportedSales(len(dates), changes + records.describe_unused())
