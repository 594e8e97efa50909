"""Infers the column mapping of a table of listings from its header and its content.

Evidence is applied in order of strength: the user's overrides, exact header names, then content,
which needs a keyword in the header unless it is distinctive by itself.
"""

import re
from collections.abc import Mapping, Sequence

from ingest.tables.cells import parse_url
from ingest.tables.columns import match_columns
from ingest.tables.encoded_grid import Grid
from ingest.tables.identity_columns import (
    infer_date,
    infer_launch_date,
    infer_name,
    infer_product_codes,
    infer_sku,
)
from ingest.tables.labels import parse_department
from ingest.tables.mapping import ColumnMapping
from ingest.tables.price_columns import infer_price_columns
from ingest.tables.profiles import CODE, DATE, IMAGE, URL, ColumnProfile, profile_columns
from ingest.tables.sale_periods import infer_sale_period
from ingest.tables.variant_columns import (
    ask_about_stock,
    infer_export_columns,
    infer_parent_rows,
    infer_stock_columns,
)
from spiders.currencies import parse_currency_sign
from spiders.values import parse_count, parse_rating
from warehouse.taxonomy import parse_garment_kind

_IMAGE_HOST = re.compile(r"\S*\b(?:images?|img|photos?)\b", re.IGNORECASE)


def infer_mapping(header: Sequence[str], rows: Grid, overrides: Mapping[str, str]) -> ColumnMapping:
    """Return the mapping of the table `rows`. `overrides` is as `Source.columns`."""
    mapping = ColumnMapping(profile_columns(header, rows))
    mapping.apply_overrides(overrides)
    unused = mapping.get_unused()
    titles = [column.title if column in unused else "" for column in mapping.profiles]
    for name, index in match_columns(titles).items():
        if mapping.is_open(name):
            mapping.columns[name] = mapping.profiles[index]
    if {"imagelink", "availability"} <= {column.name for column in mapping.profiles}:
        mapping.assign_column(
            "sku", lambda c: c.name == "id"
        )  # Google Merchant's id is no row number.
    _discard_contradicted(mapping)
    infer_export_columns(mapping)
    _infer_links(mapping)
    infer_stock_columns(mapping)
    _infer_ratings(mapping)
    infer_price_columns(mapping)
    infer_sale_period(mapping)
    _infer_labels(mapping)
    infer_name(mapping)
    mapping.assign_column("category", lambda c: c.is_mostly(_is_garment_type))
    infer_date(mapping, rows)
    infer_launch_date(mapping)
    infer_sku(mapping)
    infer_product_codes(mapping)
    infer_parent_rows(mapping)
    ask_about_stock(mapping)
    return mapping


def _discard_contradicted(mapping: ColumnMapping) -> None:
    """Reopen the fields whose column has a matching header but other content."""
    mapping.discard_column(
        "name", lambda c: c.name in ("product", "item") and c.is_mostly(CODE.match)
    )
    mapping.discard_column("url", lambda c: c.filled_count and not c.get_share(parse_url))
    mapping.discard_column("department", lambda c: not c.get_share(parse_department))
    # Some retailers call a design's colourways a family, and others a garment type.
    family = mapping.columns.get("family")
    mapping.discard_column("family", lambda c: c.get_share(_is_garment_type) > 1 / 3)
    if family and mapping.is_open("family") and "category" not in mapping.overridden:
        mapping.columns["category"] = family


def _is_garment_type(text: str) -> bool:
    return bool(re.fullmatch(r"[^\W\d]+(?:[- ][^\W\d]+)?", text) and parse_garment_kind(text))


def _is_image(column: ColumnProfile) -> bool:
    return column.is_mostly(IMAGE.match) or (
        column.is_mostly(lambda text: URL.match(text.lstrip("[\"'")))
        and (column.has_keyword("images") or column.is_mostly(_IMAGE_HOST.match))
    )


def _infer_links(mapping: ColumnMapping) -> None:
    mapping.discard_column("images", lambda c: not c.filled_count or c.numbers)
    mapping.assign_column(
        "images", _is_image, lambda c: (not c.has_keyword("icon"), c.filled_count)
    )
    if "images" not in mapping.overridden:
        for column in mapping.find_candidates(
            lambda c: c.has_keyword("gallery") and not c.has_keyword("icon") and _is_image(c)
        ):
            mapping.columns[f"images:{column.index}"] = column
    # A link that products share, such as the shop's home page, would merge them.
    name = mapping.columns.get("name")
    name_count = name.distinct_count if name else 0
    mapping.assign_column(
        "url",
        lambda c: (
            c.is_mostly(URL.match)
            and not _is_image(c)
            and c.distinct_count >= max(0.8 * name_count, min(len(c.cells), 2))
        ),
        lambda c: (not c.has_keyword("tracking"), c.distinct_count),
    )


def _infer_ratings(mapping: ColumnMapping) -> None:
    def has_short_cells(column: ColumnProfile) -> bool:
        if not column.has_keyword("rating") or column.has_keyword("lifecycle", "date"):
            return False
        is_annotation = column.has_keyword("annotation") and not column.numbers
        return not is_annotation and column.is_mostly(lambda t: len(t) < 30 and not DATE.match(t))

    mapping.assign_column(
        "rating",
        lambda c: (
            has_short_cells(c)
            and not re.search("count|num|anzahl|nombre", c.name)
            and c.get_share(lambda text: text == "0" or parse_rating(text)) > 0.95
        ),
    )
    mapping.assign_column("rating_count", lambda c: has_short_cells(c) and c.is_mostly(parse_count))


def _infer_labels(mapping: ColumnMapping) -> None:
    """Assign the columns of repeated labels: currency, brand, department and category."""
    mapping.assign_column(
        "currency",
        lambda c: c.is_mostly(
            lambda t: len(t) <= 3 and not re.search(r"\d", t) and parse_currency_sign(t)
        ),
    )
    mapping.assign_column("family", lambda c: c.has_keyword("parent") and c.has_keyword("sku"))
    mapping.assign_column("brand", lambda c: c.has_keyword("brand") and c.is_text)
    mapping.assign_column("age_group", lambda c: c.has_keyword("age_group"))

    def get_department_share(column: ColumnProfile) -> float:
        return column.get_share(
            lambda text: (
                (len(text) > 1 or column.has_keyword("gender"))
                and len(text.split()) <= 2
                and parse_department(text)
                and not parse_garment_kind(text)
            )
        )

    mapping.assign_column(
        "department",
        lambda c: not c.is_mostly(URL.match) and not _is_image(c) and get_department_share(c) > 0.5,
        lambda c: (c.has_keyword("gender"), get_department_share(c), -c.distinct_count),
    )
    mapping.assign_column(
        "category",
        lambda c: c.has_keyword("category") and not c.has_keyword("size") and c.is_text,
        lambda c: (c.filled_count, c.get_share(parse_garment_kind)),
    )
