"""Rows and cells, as every table format yields them, and the size limits that they share."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Self

from warehouse.errors import TrendloomError

MAX_BYTES = 100 * 2**20
"""The size limit of a table that is held in memory whole."""
MAX_STREAMED_BYTES = 2 * 2**30
"""The size limit of a table of listings in a format that is read as a stream."""
HEADER_DEPTH = 30
"""The number of leading rows that are searched for a header."""
ALPHANUMERIC = re.compile(r"[^\W_]")
_FULL_WIDTH_TO_ASCII = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}

type Row = tuple[int, list[str]]
"""The 1-based row number in the file, and the cells."""
type HeaderScorer = Callable[[list[str]], int]
"""Rates the cells of a row as a header. Only a positive score is one."""


class RichCell(str):
    """The text of a workbook cell that also has a hyperlink or images."""

    link: str | None
    images: tuple[str, ...]

    def __new__(cls, text: str, link: str | None = None, images: tuple[str, ...] = ()) -> Self:
        cell = super().__new__(cls, text)
        cell.link, cell.images = link, images
        return cell


class MergedCell(str):
    """A copy of a vertically merged cell's text, in a row below its first."""

    __slots__ = ()


def get_link(cell: str) -> str | None:
    """Return the target of the cell's hyperlink."""
    return cell.link if isinstance(cell, RichCell) else None


def continues_header(cells: list[str], header: list[str]) -> bool:
    """Return whether a row repeats `header`, or is the lower row of a header with merged cells."""
    return cells == header or (
        MergedCell in map(type, cells)
        and any(
            isinstance(cell, MergedCell) and cell == title
            for cell, title in zip(cells, header, strict=False)
        )
    )


def get_images(cell: str) -> tuple[str, ...]:
    """Return the paths or URLs of the images anchored at the cell or placed in it."""
    return cell.images if isinstance(cell, RichCell) else ()


def check_size(byte_count: int, max_bytes: int = MAX_BYTES) -> None:
    """Raise `TrendloomError` if the decompressed size `byte_count` exceeds `max_bytes`."""
    if byte_count > max_bytes:
        limit = f"{max_bytes // 2**30} GB" if max_bytes >= 2**30 else f"{max_bytes // 2**20} MB"
        raise TrendloomError(
            f"It is larger than {limit} uncompressed. Split it into several files."
        )


def find_header_index(rows: Sequence[Row], score_header: HeaderScorer) -> int | None:
    """Return the index of the first leading row with the best score, if that is positive."""
    scores = [score_header(cells) for _, cells in rows[:HEADER_DEPTH]]
    best_score = max(scores, default=0)
    return scores.index(best_score) if best_score > 0 else None


def number_rows(grid: Iterable[Iterable[object]]) -> Iterator[Row]:
    """Yield the rows of `grid` as text, except for empty ones and rules such as "---"."""
    for row_number, values in enumerate(grid, 1):
        cells = list(map(format_cell, values))
        if any(map(ALPHANUMERIC.search, cells)):
            yield row_number, cells


def format_cell(value: object) -> str:
    """Return a cell value as stripped text."""
    if not isinstance(value, str):
        if isinstance(value, float | Decimal):
            # Ten decimals, so that 1.299 cannot be parsed as a number with a thousands separator.
            return f"{value:.10f}".removesuffix(".0000000000")
        value = "" if value is None else str(value)
    text = value if value.isascii() else value.translate(_FULL_WIDTH_TO_ASCII)
    return text.rstrip("\0").strip()  # Fixed-width exports pad with NUL.
