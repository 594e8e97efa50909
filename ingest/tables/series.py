"""The reader of wide time series tables: one column of dates, and one column for each series."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial
from itertools import takewhile, zip_longest
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ingest.tables.cells import BLANKS
from ingest.tables.dates import create_date_parser
from ingest.tables.grids import format_first_row, read_grids
from ingest.tables.rows import HEADER_DEPTH, Row, find_header_index
from ingest.tables.subtotals import drop_subtotals, has_total_word
from spiders.numbers import create_number_parser
from warehouse.errors import TrendloomError
from warehouse.settings import DateOrder

_DAY_FORMAT = "%Y-%m-%d"
_DATE_CANDIDATE = re.compile(r"\d[-/WQ]|\d\.\d\d?\.\d|[A-Za-z]{3}[ -]\d|Q\d")
_PERIOD_FORMATS = (
    *("%G-W%V", "%GW%V", "%Y-%m", "%Y/%m", "%m/%Y", "%b %Y", "%B %Y", "%b-%y", "%b-%Y"),
    *("%Y-Q%m", "%YQ%m", "%Y Q%m", "Q%m %Y", "%Y"),
)
"""Formats of a week, month, quarter or year. Q%m stands for a quarter, by its first month."""


@dataclass(frozen=True)
class SeriesTable:
    """Time series that share their dates, sorted by date."""

    header: list[str]
    days: list[date]
    values: NDArray[np.float64]
    """Shape (day_count, series_count); NaN where a cell is blank."""
    date_format: str
    unused_columns: Sequence[str] = ()
    """Titles of the columns that have text but no number."""
    unused_sheets: Sequence[str] = ()

    def format_date(self, day: date) -> str:
        """Format a period as the table does, and a day as YYYY-MM-DD."""
        text = format(day, self.date_format)
        return re.sub(r"Q(\d\d)", lambda match: f"Q{(int(match[1]) + 2) // 3}", text)


def read_series(
    path: Path, date_order: DateOrder | None = None, encoding: str | None = None
) -> SeriesTable:
    """Read the first sheet that has a header above dated rows. Errors do not name the file."""
    grids = read_grids(path, _score_dated_row, encoding)
    for label, grid in grids.items():
        rows = _move_dates_first(_drop_empty_columns(list(grid)))
        leading_rows = rows[:HEADER_DEPTH]
        undated_rows = list(takewhile(lambda row: not _is_dated(row[1]), leading_rows))
        if undated_rows and undated_rows != leading_rows:
            index = find_header_index(undated_rows, lambda cells: sum(map(bool, cells[1:]))) or 0
            header = rows[index][1]
            body = _drop_aggregates([row for row in rows[index + 1 :] if row[1] != header])
            table = _parse_table(header, body, date_order, grid.delimiter)
            return replace(table, unused_sheets=[other for other in grids if other != label])
    raise TrendloomError(
        "It needs a header, and below it rows of a date followed by numbers. "
        f"Its first row is {format_first_row(grids)!r}."
    )


def _drop_aggregates(rows: list[Row]) -> list[Row]:
    """Remove total rows. A dated row is data, even if it equals the sum of those above it."""
    data_row_numbers = {number for number, _ in drop_subtotals(rows)}
    return [
        (number, cells)
        for number, cells in rows
        if not has_total_word(cells[0]) and (number in data_row_numbers or _is_dated(cells))
    ]


def _drop_empty_columns(rows: list[Row]) -> list[Row]:
    columns = filter(any, zip_longest(*(cells for _, cells in rows), fillvalue=""))
    return [(row[0], cells) for row, *cells in zip(rows, *columns, strict=True)]


def _move_dates_first(rows: list[Row]) -> list[Row]:
    index_counts = Counter(_find_date_index(cells) for _, cells in rows[:HEADER_DEPTH])
    del index_counts[None]
    if not (index := max(index_counts, key=index_counts.__getitem__, default=0)):
        return rows
    return [(number, [cells[index], *cells[:index], *cells[index + 1 :]]) for number, cells in rows]


def _find_date_index(cells: list[str]) -> int | None:
    """Return the index of the first date that cannot also be a number, as a bare year can."""
    candidates = (index for index, cell in enumerate(cells) if _DATE_CANDIDATE.search(cell))
    return next((index for index in candidates if _is_dated([cells[index], ""])), None)


def _score_dated_row(cells: list[str]) -> int:
    """Return the width of a row that has a date and another value, and otherwise 0."""
    filled = [cell for cell in cells if cell]
    return len(cells) * (len(filled) > 1 and (_is_dated(filled) or bool(_find_date_index(filled))))


def _is_dated(cells: list[str]) -> bool:
    # Split at its decimal commas, 2024-01-01;1,5 would parse as a date and a number.
    if len(cells) < 2 or re.search(r"[;\t|]", cells[0]):
        return False
    for order in ("dmy", "mdy"):
        with suppress(ValueError, OverflowError):
            _, parse_date = _infer_date_format(cells[:1], order)
            return bool(parse_date(cells[0]))
    return False


def _infer_date_format(
    texts: Collection[str], order: DateOrder | None
) -> tuple[str, Callable[[str], date]]:
    """Return the format of the first of `texts`, and a parser for all of them."""
    for date_format in _PERIOD_FORMATS:
        with suppress(ValueError):
            _parse_period_start(date_format, next(iter(texts)))
            return date_format, partial(_parse_period_start, date_format)
    return _DAY_FORMAT, create_date_parser(texts, order)


def _parse_period_start(date_format: str, text: str) -> date:
    text = re.sub(r"Q([1-4])(?!\d)", lambda match: f"Q{int(match[1]) * 3 - 2:02}", text.upper())
    return datetime.strptime(f"{text} 1", f"{date_format} %u").date()


def _parse_table(
    header: list[str], rows: list[Row], order: DateOrder | None, delimiter: str | None
) -> SeriesTable:
    date_format, parse_date = _infer_date_format([cells[0] for _, cells in rows], order)
    texts = {text for _, cells in rows for text in cells[1:] if text.lower() not in BLANKS}
    parse_number = create_number_parser(texts, delimiter=delimiter)
    rows_by_day: dict[date, Row] = {}
    for number, cells in rows:
        day = _parse_cell(parse_date, number, "a date", cells[0])
        first_number, first_cells = rows_by_day.setdefault(day, (number, cells))
        if first_cells != cells:
            raise TrendloomError(
                f"Rows {first_number} and {number} are both for {day}. It needs one row for each "
                "date, and a column for each series."
            )
        for title, cell in zip(header[1:], cells[1:], strict=True):
            if cell and not title:
                raise TrendloomError(f"Row {number}: {cell[:60]!r} has no name in the header.")
    text_indexes = [
        index
        for index in range(1, len(header))
        if _is_text_column(cells[index] for _, cells in rows if cells[index] in texts)
    ]
    series_indexes = [
        index for index in range(1, len(header)) if header[index] and index not in text_indexes
    ]
    days = sorted(rows_by_day)
    values = [
        [
            _parse_cell(parse_number, number, f"a number for {header[index]}", cells[index])
            if cells[index] in texts
            else np.nan
            for index in series_indexes
        ]
        for number, cells in map(rows_by_day.__getitem__, days)
    ]
    return SeriesTable(
        header=[header[index] for index in (0, *series_indexes)],
        days=days,
        values=np.array(values),
        date_format=date_format,
        unused_columns=[header[index] for index in text_indexes],
    )


def _is_text_column(texts: Iterable[str]) -> bool:
    """Return whether a column has filled cells, each of which starts with a word."""
    return {text[:4].isalpha() or text.replace(" ", "").isalpha() for text in texts} == {True}


def _parse_cell[T](parse: Callable[[str], T], row_number: int, expected: str, text: str) -> T:
    try:
        return parse(text)
    except (ValueError, OverflowError) as error:
        message = f"Row {row_number}: {text[:60]!r} makes no sense as {expected}."
        raise TrendloomError(message) from error
