"""The stage that follows the availability of each size of each product."""

from pathlib import Path

import pyarrow as pa

from rank.sizes.labels import normalize_sizes
from warehouse.database import Database, load_script

_SIZE_LABELS = load_script(__file__, "size_labels")
_FIND_CHANGED_PRODUCTS = load_script(__file__, "find_changed_products")
_UPDATE_CHANGED_PRODUCTS = load_script(__file__, "update_changed_products")
_SIZE_TABLES = load_script(__file__, "size_tables")
_VIEWS = load_script(Path(__file__).with_name("views.sql"))

_LABEL_SCHEMA = pa.schema(
    {
        **dict.fromkeys(("source", "label", "size", "size_system"), pa.string()),
        "size_order": pa.float64(),
        "is_shoe": pa.bool_(),
    }
)


def track_sizes(staging: Database) -> None:
    """Write `data.size_events`, `data.product_sizes` and `data.size_runs`, and their views.

    Only the products whose history of sizes has changed since the last analysis are read again.
    """
    rows = [
        dict(
            zip(_LABEL_SCHEMA.names, (group["source"], label, *size, group["is_shoe"]), strict=True)
        )
        for group in staging.fetch_arrow(_SIZE_LABELS).to_pylist()
        for label, size in normalize_sizes(group["labels"], is_shoe=group["is_shoe"]).items()
    ]
    size_labels = pa.Table.from_pylist(rows, _LABEL_SCHEMA)
    for script in (_FIND_CHANGED_PRODUCTS, _UPDATE_CHANGED_PRODUCTS, _SIZE_TABLES, _VIEWS):
        staging.execute(script, size_labels=size_labels)
