"""Finds the columns that identify an observation: the name, the codes and the dates."""

import re
from statistics import median

import numpy as np

from ingest.encoded_columns import compute_row_keys
from ingest.tables.encoded_grid import Grid
from ingest.tables.mapping import ColumnMapping
from ingest.tables.profiles import CODE, DATE, ColumnProfile
from spiders.values import parse_barcode

_ATTRIBUTES = ("brand", "category", "colour", "size", "gender", "annotation", "images", "parent")
_QUANTITIES = ("measure", "price", "cost", "rating", "in_stock")
_DECIMAL = re.compile(r"\d+[.,]\d\d?0*$")
_MAX_NAME_LENGTH = 150


def infer_name(mapping: ColumnMapping) -> None:
    """Assign the text column that best distinguishes products."""

    def is_name(column: ColumnProfile) -> bool:
        if not column.is_text or column.has_keyword(*_ATTRIBUTES):
            return False
        if median(map(len, column.value_counts)) > _MAX_NAME_LENGTH:
            return False
        has_variants = "size" in mapping.columns or len(column.cells) > 100
        return column.has_keyword("name", "product") or (
            column.distinct_count >= column.filled_count / (10 if has_variants else 2)
            and column.filled_count >= len(column.cells) / 2
            and not column.is_mostly(re.compile(r"[a-z_-]+$").match)
        )

    mapping.assign_column(
        "name",
        is_name,
        lambda c: (
            c.has_keyword("name"),
            not c.has_keyword("description") and median(map(len, c.value_counts)) < 80,
            c.has_keyword("product"),
            c.distinct_count * (1 + c.get_share(re.compile(".* ").match)),
        ),
    )


def _is_code(column: ColumnProfile) -> bool:
    """Return whether a column holds ids, as opposed to row numbers, quantities or amounts."""
    if column.has_keyword("brand", "category", "colour", "size", *_QUANTITIES):
        return False
    if not column.is_filled or column.is_mostly(DATE.match) or column.is_mostly(_DECIMAL.match):
        return False
    if column.has_keyword("sku") and column.has_keyword("product"):
        return column.is_mostly(lambda text: " " not in text)
    if column.has_keyword("sku", "product"):
        return column.is_mostly(lambda t: " " not in t and not (t.isdecimal() and len(t) < 5))
    return column.is_mostly(lambda t: CODE.match(t) and not (t.isdecimal() and len(t) < 8))


def infer_sku(mapping: ColumnMapping) -> None:
    """Assign a column of codes that each belong to one product, and the codes' common prefix."""
    columns = mapping.columns
    names = ("url",) if "url" in columns else ("name", "images") if "name" in columns else ()
    # Rows of sizes may leave the description blank, or add the size to it.
    if "size" in columns:
        names = ("images",) if "images" in columns else names
    descriptions = [columns[name].cells for name in names if name in columns]
    dates = [columns["date"].cells] if "date" in columns else []

    def count_distinct(*cells: list[str]) -> int:
        return len({row for row in zip(*cells, strict=True) if all(row)})

    def is_sku(column: ColumnProfile) -> bool:
        if not _is_code(column) or not (descriptions or column.has_keyword("sku", "product")):
            return False
        code_count = count_distinct(column.cells, *dates)
        is_shared = count_distinct(column.cells, *dates, *descriptions) > 1.1 * code_count
        recurs = count_distinct(*dates, *descriptions) > 1.2 * count_distinct(*descriptions) > 0
        is_row_id = recurs and code_count == column.distinct_count
        return not is_shared and not is_row_id

    if "parent" not in columns:
        mapping.assign_column(
            "sku",
            is_sku,
            lambda c: (
                not c.has_keyword("tracking", "parent"),
                c.has_keyword("sku") + c.has_keyword("product"),
            ),
        )
    if sku := columns.get("sku"):
        mapping.assign_column(
            "family",
            lambda c: (
                c.has_keyword("sku", "product")
                and c.distinct_count < sku.distinct_count
                and all(
                    len(prefix) > 3 and code.startswith(prefix)
                    for prefix, code in zip(c.cells, sku.cells, strict=True)
                )
            ),
            lambda c: (c.distinct_count,),
        )


def infer_date(mapping: ColumnMapping, rows: Grid) -> None:
    """Assign a column of dates only if they are dates of observation, not of launch or delivery."""
    columns = mapping.columns
    identity = columns.get("sku") or columns.get("url") or columns.get("name")

    def is_observation_date(column: ColumnProfile) -> bool:
        if not column.is_mostly(DATE.match) or not column.is_filled:
            return False
        if column.has_keyword("date") or identity is None:
            return column.has_keyword("date")
        is_present = rows.widths > max(identity.index, column.index)
        products = rows.get_column(identity.index).select_rows(is_present).deduplicate_values()
        times = rows.get_column(column.index).select_rows(is_present)
        days = times.map_values(lambda text: text[:10]).deduplicate_values()
        if len(np.unique(compute_row_keys([products, days]))) >= 1.5 * len(products.values):
            return "size" not in columns or not column.has_keyword("lifecycle")
        if not column.has_keyword("lifecycle"):
            mapping.add_question(f"Is {column.title!r} the date of observation?", "date", column)
        return False

    mapping.assign_column("date", is_observation_date, lambda c: (c.has_keyword("date"),))


def infer_launch_date(mapping: ColumnMapping) -> None:
    """Assign the date of launch or publication, or else of creation."""
    mapping.assign_column(
        "launched_on",
        lambda c: c.has_keyword("launch", "creation") and c.is_mostly(DATE.match),
        lambda c: (c.has_keyword("launch"), c.filled_count),
    )


def infer_product_codes(mapping: ColumnMapping) -> None:
    """Assign the codes that are the same in every shop. Either may also serve as the SKU."""
    mapping.share_column(
        "barcode",
        lambda c: c.has_keyword("barcode") and c.get_share(parse_barcode),
        lambda c: (c.filled_count,),
    )
    mapping.share_column("style_code", lambda c: c.has_keyword("style_code"))
