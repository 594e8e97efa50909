"""Parse CSV, TSV and other delimited text."""

import csv
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ingest.tables.encoded_grid import Grid, encode_rows
from ingest.tables.rows import (
    ALPHANUMERIC,
    HEADER_DEPTH,
    MAX_BYTES,
    HeaderScorer,
    format_cell,
    number_rows,
)

type LineReader = Callable[[], Iterable[str]]
"""Returns the lines of a text from its start, with their line endings."""


def parse_delimited(read_lines: LineReader, score_header: HeaderScorer) -> Grid:
    """Split a text at the delimiter under which a leading row has the best `score_header`.

    Ties go to the delimiter that gives the most rows of equal width.
    """
    csv.field_size_limit(MAX_BYTES)

    def score_delimiter(delimiter: str) -> tuple[int, int]:
        numbered_rows = number_rows(_split_rows(read_lines(), delimiter))
        rows = [cells for _, cells in islice(numbered_rows, HEADER_DEPTH)]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        return max(map(score_header, rows), default=0), max(widths.values(), default=0)

    delimiter = max(",;\t|", key=score_delimiter)
    # Strict parsing, or an unclosed quote would consume the rest of the file.
    grid = (
        _parse_tsv(read_lines)
        if delimiter == "\t"
        else _build_grid(_split_rows(read_lines(), delimiter, is_strict=True))
    )
    return replace(grid, delimiter=delimiter)


def _parse_tsv(read_lines: LineReader) -> Grid:
    """Parse either TSV dialect: spreadsheets quote cells, while in feeds a quote is plain text."""
    unquoted = _build_grid(line.split("\t") for line in read_lines())
    with suppress(csv.Error):
        quoted = _build_grid(_split_rows(read_lines(), "\t", is_strict=True))
        if len(quoted) == len(unquoted) or (unquoted.widths != unquoted.widths[:1]).any():
            return quoted
    return unquoted


def _build_grid(rows: Iterable[list[str]]) -> Grid:
    grid = encode_rows(rows).map_cells(format_cell)
    return grid.select_rows(grid.match_rows(ALPHANUMERIC.search))


def _split_rows(
    lines: Iterable[str], delimiter: str, is_strict: bool = False
) -> Iterator[list[str]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=is_strict)
    try:
        yield from reader
    except csv.Error as error:
        raise csv.Error(f"a quote is out of place by line {reader.line_num}") from error
