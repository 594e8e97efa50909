"""Finds the columns that tie variant rows to their product: parents, options, sizes and stock."""

import re
from collections import defaultdict

from ingest.tables.labels import (
    IS_LISTED_BY_STATUS,
    LETTER_SIZE,
    parse_availability,
    parse_sizes,
    parse_stock,
    parse_stock_count,
)
from ingest.tables.mapping import ColumnMapping
from ingest.tables.profiles import CODE, DATE, ColumnProfile

_ROW_TYPE = re.compile(r"(?:simple|variable|variation|grouped|external)(?:,|$)")
_OPTION_SETTING = re.compile(r"linked|visib|global|default|sichtbar|standard")
_INVENTORY_NAMES = {
    "inventory_tracker": ("variantinventorytracker", "inventorytracker"),
    "backorder": ("variantinventorypolicy", "continuesellingwhenoutofstock"),
}


def infer_export_columns(mapping: ColumnMapping) -> None:
    """Assign the structural columns of an export such as Shopify's or WooCommerce's."""
    columns = mapping.columns
    _infer_options(mapping)
    has_variants = any(c.name.startswith(("variant", "option")) for c in mapping.profiles)
    mapping.assign_column("parent", lambda c: c.name in ("handle", "urlhandle") and has_variants)
    for name, titles in _INVENTORY_NAMES.items():
        for column in mapping.profiles:
            if column.name in titles:
                columns[name] = column
    mapping.discard_column("category", _is_row_type)
    mapping.assign_column("row_type", _is_row_type)
    if "row_type" in columns:
        mapping.discard_column(
            "position", lambda _: True
        )  # The order of variations within a product.
        mapping.discard_column("family", lambda c: c.has_keyword("parent"))
        mapping.discard_column("sku", lambda c: c.name == "id")
        mapping.assign_column("row_id", lambda c: c.name == "id")
        mapping.assign_column("sku", lambda c: c.has_keyword("sku"))
        _infer_parent_reference(mapping)
    mapping.assign_column(
        "status", lambda c: c.is_mostly(lambda t: t.lower() in IS_LISTED_BY_STATUS)
    )
    mapping.assign_column("published", lambda c: c.has_keyword("published") and _is_stock(c))


def _infer_options(mapping: ColumnMapping) -> None:
    """Assign each pair of numbered columns in which one names an option and one has its value."""
    groups = defaultdict(list)
    for column in mapping.find_candidates(lambda c: not _OPTION_SETTING.search(c.name)):
        if (match := re.search(r"\d+", column.title)) and column.has_keyword("option"):
            groups[match[0]].append(column)
    for number, group in groups.items():
        if len(group) > 1:
            name, value = sorted(group[:2], key=lambda column: not column.has_keyword("name"))
            mapping.columns |= {f"option:{number}": name, f"option_value:{number}": value}


def infer_parent_rows(mapping: ColumnMapping) -> None:
    """Use the family as the parent if it is the SKU of a row that has no size."""
    columns = mapping.columns
    if mapping.is_open("parent") and columns.keys() >= {"size", "sku", "family"}:
        rows = zip(columns["sku"].cells, columns["size"].cells, strict=True)
        parents = {sku for sku, size in rows if not size}
        if "family" not in mapping.overridden and columns["family"].is_mostly(parents.__contains__):
            columns["parent"] = columns.pop("family")


def ask_about_stock(mapping: ColumnMapping) -> None:
    """Ask about an unrecognised column of counts in a table that has sizes but no stock."""
    if (
        "size" in mapping.columns
        and "sold_out" not in mapping.columns
        and mapping.is_open("in_stock")
    ):
        for column in mapping.find_candidates(
            lambda c: not c.keywords and "0" in c.value_counts and c.is_mostly(str.isdecimal)
        )[:1]:
            mapping.add_question(f"Is {column.title!r} the units in stock?", "in_stock", column)


def _is_row_type(column: ColumnProfile) -> bool:
    return column.get_share(_ROW_TYPE.match) == 1


def _infer_parent_reference(mapping: ColumnMapping) -> None:
    """Assign the column in which each variation names the SKU or the id of its parent row."""
    row_types = mapping.columns["row_type"].cells
    skus = mapping.columns["sku"].value_counts if "sku" in mapping.columns else {}
    mapping.assign_column(
        "parent",
        lambda column: (
            all(
                bool(text) == row_type.startswith("variation")
                for text, row_type in zip(column.cells, row_types, strict=True)
            )
            and column.get_share(lambda text: text in skus or text.startswith("id:"))
        ),
    )
    mapping.assign_column("parent", lambda column: column.has_keyword("parent"))


def _is_stock(column: ColumnProfile) -> bool:
    return column.is_mostly(
        lambda text: len(text) < 40 and not DATE.match(text) and parse_stock(text) is not None
    )


def _has_stock_count_title(column: ColumnProfile) -> bool:
    return (
        column.has_keyword("in_stock")
        and not column.has_keyword("threshold", "sold_out", "sku", "price", "cost", "size")
        and not re.search("days|weeks|value|incoming|pack", column.name)
    )


def _has_counts(column: ColumnProfile) -> bool:
    """Return whether a column holds quantities. One with only zeros and ones holds flags."""
    return column.is_mostly(lambda text: parse_stock_count(text) is not None) and any(
        (parse_stock_count(text) or 0) > 1 for text in column.value_counts
    )


def _has_letter_sizes(column: ColumnProfile) -> bool:
    return column.value_counts.keys() - {"M"} != set() and column.is_mostly(
        lambda text: (sizes := parse_sizes(text)) and all(map(LETTER_SIZE.fullmatch, sizes))
    )


def _is_size(column: ColumnProfile) -> bool:
    if not column.has_keyword("size"):
        return not column.keywords and _has_letter_sizes(column)
    is_count = re.search(r"sizes|count", column.name) and column.numbers
    is_metadata = re.search(r"type|system|chart|guide|pack|file|image|model", column.name)
    return not is_count and not is_metadata and column.is_mostly(parse_sizes)


def infer_stock_columns(mapping: ColumnMapping) -> None:
    """Assign sizes, availability and colour."""
    columns = mapping.columns
    mapping.assign_column("sizes_sold_out", lambda c: c.has_keyword("sold_out") and _is_size(c))
    mapping.assign_column(
        "size", _is_size, lambda c: (c.has_keyword("in_stock"), c.has_keyword("size"))
    )
    size_columns = mapping.find_candidates(
        lambda c: (
            (LETTER_SIZE.fullmatch(c.title) or re.fullmatch(r"[2-5]\d", c.title)) and _is_stock(c)
        )
    )
    if len(size_columns) > 1 and mapping.is_open("size"):
        columns |= {f"stock:{column.title}": column for column in size_columns}
    mapping.assign_column(
        "in_stock",
        lambda c: (
            c.has_keyword("in_stock")
            and not c.has_keyword("threshold", "sold_out", "sku", "price", "cost")
            and _is_stock(c)
        ),
        lambda c: (c.filled_count,),
    )
    mapping.assign_column(
        "in_stock",
        lambda c: (
            not c.has_keyword("brand", "name", "category")
            and c.is_mostly(lambda t: len(t) < 40 and parse_availability(t) is not None)
        ),
    )
    named = columns.get("in_stock") if "in_stock" in mapping.overridden else None
    mapping.share_column(
        "stock_count",
        lambda c: (c is named or _has_stock_count_title(c)) and _has_counts(c),
        lambda c: (c.filled_count,),
    )
    if mapping.is_open("in_stock"):
        mapping.assign_column("sold_out", lambda c: c.has_keyword("sold_out") and _is_stock(c))
    if "size" in columns:
        mapping.assign_column(
            "colour", lambda c: c.has_keyword("colour"), lambda c: (not c.is_mostly(CODE.match),)
        )
