"""Finds the header, the rows and the column mapping of each sheet of listings in a file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from operator import eq
from pathlib import Path

import numpy as np

from ingest.encoded_columns import RowMask, merge_masks
from ingest.tables.columns import HEADER_NAMES, find_keywords, match_columns, normalize_title
from ingest.tables.encoded_grid import Grid, wrap_rows
from ingest.tables.feeds import is_merchant_feed, read_merchant_feed
from ingest.tables.grids import read_grids
from ingest.tables.inference import infer_mapping
from ingest.tables.mapping import ColumnMapping
from ingest.tables.profiles import DATE, IMAGE, URL
from ingest.tables.rows import (
    HEADER_DEPTH,
    MAX_STREAMED_BYTES,
    RichCell,
    continues_header,
    find_header_index,
    get_images,
    get_link,
)
from ingest.tables.subtotals import find_subtotals
from warehouse.errors import TrendloomError
from warehouse.settings import AUTO_COLUMN

_AMOUNT = re.compile(r"\W{0,3}\d[\d\s.,]*(?:\W{0,3}| [A-Z]{3})$")
_NAME_WEIGHT = 1000
"""An exact header name outweighs any number of unrecognised titles."""


@dataclass(frozen=True)
class Sheet:
    """A table of listings with its column mapping."""

    label: str
    header: list[str]
    mapping: ColumnMapping
    rows: Grid


def infer_sheets(
    path: Path, overrides: Mapping[str, str], encoding: str | None = None
) -> list[Sheet]:
    """Return each sheet, whether or not it holds listings."""
    grids = (
        {path.name: wrap_rows(read_merchant_feed(path))}
        if is_merchant_feed(path)
        else read_grids(path, _score_header, encoding, MAX_STREAMED_BYTES)
    )
    # Popping frees each grid once its body is copied.
    return [_build_sheet(label, grids.pop(label), overrides) for label in list(grids)]


def select_sheets(sheets: list[Sheet]) -> list[Sheet]:
    """Return the sheets with the strongest evidence of holding listings."""
    return [sheet for sheet in sheets if _has_named_identity(sheet)] or [
        sheet for sheet in sheets if _has_inferred_identity(sheet)
    ]


def read_sheets(
    path: Path, overrides: Mapping[str, str], encoding: str | None
) -> tuple[list[Sheet], list[str]]:
    """Return the sheets that hold listings, and the notes that describe how they are read."""
    all_sheets = infer_sheets(path, overrides, encoding)
    titles = ", ".join(dict.fromkeys(title for sheet in all_sheets for title in sheet.header))
    for name, title in overrides.items():
        is_optional = title.rpartition("|")[2] == AUTO_COLUMN
        if not is_optional and not any(name in sheet.mapping.overridden for sheet in all_sheets):
            raise TrendloomError(
                f"It has no column {title!r} to read as {name}. Its columns are: {titles[:500]}. "
                f"Add --column {name}=HEADER, or --column '{name}={title}|{AUTO_COLUMN}' to infer "
                "it in tables without that column."
            )
    sheets = select_sheets(all_sheets)
    if not sheets:
        raise TrendloomError(
            "It has no usable column: none holds product names, URLs or photos. Its columns are: "
            f"{titles[:500]}. To choose one, add --column name=HEADER."
        )
    descriptions = {sheet.label: list(sheet.mapping.describe()) for sheet in sheets}
    notes = descriptions[sheets[0].label]
    if any(lines != notes for lines in descriptions.values()):
        notes = [f"{label}: {line}" for label, lines in descriptions.items() for line in lines]
    skipped = [sheet.label for sheet in all_sheets if sheet.label not in descriptions]
    return sheets, notes + [f"Not read: {label}." for label in skipped]


def _has_named_identity(sheet: Sheet) -> bool:
    """Return whether the header, or the user, names a column that identifies products."""
    columns = sheet.mapping.columns
    named = {
        name
        for name, column in columns.items()
        if name in sheet.mapping.overridden or column.name in HEADER_NAMES.get(name, ())
    }
    has_priced_ids = "sku" in named and columns.keys() & {"price", "rating"}
    return bool(has_priced_ids or named & {"name", "url", "images"})


def _has_inferred_identity(sheet: Sheet) -> bool:
    """Return whether content shows listings. Text alone does not: any table has some."""
    columns = sheet.mapping.columns
    has_offers = sheet.mapping.questions or columns.keys() & {"price", "list_price", "rating"}
    return bool(
        columns.keys() & {"url", "images"}
        or (columns.keys() & {"name", "sku"} and has_offers)
        or ("name" in columns and columns["name"].has_keyword("name", "product"))
        or columns.keys() >= {"name", "sku", "department"}
    )


def _is_data(cell: str) -> bool:
    """Return whether a cell cannot be a title."""
    return len(cell) > 150 or any(pattern.match(cell) for pattern in (_AMOUNT, URL, IMAGE, DATE))


def _score_header(cells: list[str]) -> int:
    """Rate a row as a header, in any language. Only a positive score is a header."""
    titles = set(filter(None, cells))
    data_count = sum(map(_is_data, titles))
    name_count = len(match_columns(cells))
    if not name_count and any(re.search(r"[\t;|]", title) for title in titles):
        return -1  # The row may be split at the wrong delimiter.
    keyword_count = sum(bool(find_keywords(title) - {"gallery"}) for title in titles)
    if not data_count and (name_count or len(titles) > 1):
        return _NAME_WEIGHT * name_count + len(titles)
    if name_count:
        return _NAME_WEIGHT * (name_count - 1) + 1
    # Sizes or dates may be titles too, beside several recognised ones.
    is_mixed = keyword_count > 2 and not any(URL.match(t) or IMAGE.match(t) for t in titles)
    return keyword_count if is_mixed else 0


def _build_sheet(label: str, rows: Grid, overrides: Mapping[str, str]) -> Sheet:
    if (index := find_header_index(rows, _score_header)) is not None:
        titles = rows[index][1]
        rows = rows.select_rows(~_find_header_rows(rows, index))
    else:
        width = max((len(cells) for _, cells in rows[:HEADER_DEPTH]), default=0)
        titles = [""] * width
    header = [" ".join(title.split()) or f"Column {n}" for n, title in enumerate(titles, 1)]
    rows = rows.select_rows(~find_subtotals(rows))
    if any(RichCell in map(type, column.values) for column in rows.columns):
        header, rows = _expand_rich_cells(header, rows)
    return Sheet(label, header, infer_mapping(header, rows, overrides), rows)


def _find_header_rows(rows: Grid, header_index: int) -> RowMask:
    """Return whether each row is the header, is above it, or continues or repeats it."""
    titles = rows[header_index][1]
    masks = (rows.columns[i].match_rows(partial(eq, t)) for i, t in enumerate(titles) if t)
    is_header = merge_masks(masks, len(rows))
    candidates = np.flatnonzero(is_header)
    is_header[candidates] = [continues_header(c, titles) for _, c in rows.iterate_rows(candidates)]
    is_header[: header_index + 1] = True
    return is_header


def _expand_rich_cells(header: list[str], rows: Grid) -> tuple[list[str], Grid]:
    """Convert a workbook's hyperlinks and embedded images to columns of text.

    In a column of links or photos, a hyperlink replaces its label. Other columns keep their text.
    """
    columns = [list(column) for column in rows.columns]
    added = {
        "Embedded images": ["|".join(i for c in cells for i in get_images(c)) for _, cells in rows]
    }
    for title, column in zip(header, columns, strict=True):
        if normalize_title(title) in HEADER_NAMES["url"] or "images" in find_keywords(title):
            column[:] = [cell if URL.match(cell) else get_link(cell) or cell for cell in column]
        else:
            added[f"Links in {title}"] = [get_link(cell) or "" for cell in column]
    added = {title: column for title, column in added.items() if any(column)}
    grid = zip(*columns, *added.values(), strict=True)
    expanded_rows = list(zip(rows.row_numbers.tolist(), map(list, grid), strict=True))
    return [*header, *added], wrap_rows(expanded_rows)
