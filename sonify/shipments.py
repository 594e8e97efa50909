"""Imports shipments: the items or styles sent to each client on each day."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from ingest.imports.comparison import Key, Value
from ingest.imports.reconciliation import Overlap
from ingest.imports.storage import store_import
from ingest.product_lookup import ITEM_COLUMN, SOURCE_COLUMN, ProductIndex
from ingest.tables.records import Column, Records, read_records
from warehouse.database import Database, load_script
from warehouse.published import open_published
from warehouse.settings import DateOrder
from warehouse.taxonomy import parse_garment_kind
from warehouse.workspace import Workspace

_STYLE_NAMES = load_script(__file__, "style_names")

_COLUMNS = {
    "client": Column("client clientid customer customerid user userid member clientname"),
    "date": Column("date shippedon shipdate shipmentdate shipped senton orderdate day", "date"),
    # A bare "id" would be the row's or the shipment's.
    "item": Column(ITEM_COLUMN.names.removesuffix(" id"), is_required=False),
    "style": Column("style styleid stylename styleclass class category", is_required=False),
    "source": SOURCE_COLUMN,
}


@dataclass(frozen=True)
class ImportedShipments:
    """A summary of an imported file."""

    shipment_count: int
    client_count: int
    unknown_styles: list[str]
    """Style labels that the workspace lacks. They get a pitch but no photo."""
    notes: list[str]
    """Messages on added, replaced and unused data."""


def import_shipments(
    workspace: Workspace,
    path: Path,
    date_order: DateOrder | None = None,
    overlap: Overlap | None = None,
    encoding: str | None = None,
) -> ImportedShipments:
    """Group the file's rows by client and day, and reconcile them with earlier imports."""
    records = read_records(
        path, _COLUMNS, date_order, value_fields=("item", "style"), encoding=encoding
    )
    columns = records.columns
    for index, identifiers in enumerate(zip(columns["item"], columns["style"], strict=True)):
        if not any(identifiers):
            raise records.create_row_error(index, "it has nothing in a column named item or style.")
    product_ids, style_ids = _resolve_ids(workspace, records)
    labels = [
        None if product_id or style in style_ids else style
        for product_id, style in zip(product_ids, columns["style"], strict=True)
    ]
    categories = {
        label: garment.category for label in set(labels) if (garment := parse_garment_kind(label))
    }
    table = pa.table(
        {
            "client": columns["client"],
            "shipped_on": columns["date"],
            "product_id": product_ids,
            "style_id": [style_ids.get(style) for style in columns["style"]],
            "label": labels,
            "category": [categories.get(label) for label in labels],
        }
    )
    contents = defaultdict(set)
    for row in table.to_pylist():
        content = row["product_id"] or row["label"] or str(row["style_id"])
        contents[Key(row["client"], row["shipped_on"])].add(content)
    shipments = {key: Value(frozenset(content)) for key, content in contents.items()}
    changes = store_import(workspace, "shipments", path, shipments, table, overlap)
    return ImportedShipments(
        shipment_count=len(shipments),
        client_count=len(set(columns["client"])),
        unknown_styles=sorted(set(filter(None, labels))),
        notes=changes + records.describe_unused(),
    )


def _resolve_ids(workspace: Workspace, records: Records) -> tuple[list[str | None], dict[str, int]]:
    """Return each row's product id, and style ids by label. An unknown item needs a style."""
    items, styles = records.columns["item"], records.columns["style"]
    if all(styles) and not workspace.published_path.exists():
        return [None] * len(items), {}
    with open_published(workspace) as published:
        product_ids = list(ProductIndex(published).find_product_ids(records, must_exist=False))
        style_ids = _resolve_style_ids(published, set(filter(None, styles)))
    for index, identifiers in enumerate(zip(product_ids, styles, strict=True)):
        if not any(identifiers):
            raise records.create_row_error(
                index,
                f"there is no product {items[index]!r}. Add its catalogue with `trendloom run`, "
                "or say what it is in a column named style.",
            )
    return product_ids, style_ids


def _resolve_style_ids(published: Database, styles: set[str]) -> dict[str, int]:
    """Match labels by name, and by id only if every number is one: shops number styles too."""
    names = published.fetch_mapping(_STYLE_NAMES)
    ids = {str(style_id): style_id for style_id in names}
    if not ids.keys() >= set(filter(str.isdigit, styles)):
        ids = {}
    ids |= {name.lower(): style_id for style_id, name in names.items()}
    return {style: ids[style.lower()] for style in styles if style.lower() in ids}
