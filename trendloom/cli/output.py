"""Prints results to standard output and messages to standard error.

Scraped text is never interpreted as markup or as a terminal control sequence.
"""

import json
import re
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

lazy from rich import box
lazy from rich.cells import cell_len
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from warehouse.csv_export import write_csv
from warehouse.scope import Scope
lazy from warehouse.formatting import SIMULATED_CAVEAT
lazy from warehouse.publication import Publication

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MAX_NAME_LENGTH = 56
_MAX_RICH_ROW_COUNT = 1000
"""Rich needs seconds to lay out a longer table."""
_NUMERIC_CELL = re.compile(r"(?:[+-]?[\d,.]+(?:%| [A-Z]{3})?)?")
_IMAGE_FIELDS = ("photo_id", "box")

type Columns[R] = Mapping[str, Callable[[R], str]]
"""Maps each column title to the function that formats a row's cell."""


def sanitize_text(text: str) -> str:
    """Replace control and bidirectional formatting characters with spaces."""
    return _CONTROL_CHARACTERS.sub(" ", text)


def truncate_name(name: str) -> str:
    """Shorten a product name to a table column's width."""
    if len(name) <= _MAX_NAME_LENGTH:
        return name
    return name[: _MAX_NAME_LENGTH - 1] + "\N{HORIZONTAL ELLIPSIS}"


def format_optional(value: object, format_spec: str = "") -> str:
    """Format `value`, or return an empty cell for None."""
    return "" if value is None else format(value, format_spec)


def print_line(text: str) -> None:
    """Print one sanitised line of a result."""
    print(sanitize_text(text), flush=True)


def print_message(*messages: str) -> None:
    """Print each non-empty message to standard error, sanitised but for its line breaks."""
    for message in filter(None, messages):
        print(*map(sanitize_text, message.split("\n")), sep="\n", file=sys.stderr, flush=True)


def warn_if_simulated(publication: Publication, scope: Scope | None = None) -> None:
    """Print a caveat if `scope`, by default the whole workspace, includes simulated data."""
    if publication.is_simulated(scope or Scope()):
        print_message(SIMULATED_CAVEAT)


def print_json(record: Mapping[str, Any]) -> None:
    """Print `record` as one line of JSON."""
    print(json.dumps(record, default=str), flush=True)


def print_csv(header: Sequence[str], rows: Iterable[Any]) -> None:
    """Print rows as CSV. Each is a sequence of cells, or a dataclass with the header's fields."""
    write_csv(sys.stdout, header, rows)


def print_dataclass_csv(rows: Sequence[Any], exclude: Collection[str] = ()) -> None:
    """Print one or more dataclasses as CSV, with the first one's fields as the header."""
    print_csv(
        [field.name for field in fields(rows[0]) if field.name not in exclude], map(asdict, rows)
    )


def list_csv_fields(row_type: Any) -> list[str]:
    """Return the field names of the dataclass `row_type`, except those that locate its image."""
    return [field.name for field in fields(row_type) if field.name not in _IMAGE_FIELDS]


def print_rows[R](
    csv_fields: type | Sequence[str],
    rows: Sequence[R],
    columns: Columns[R],
    *,
    csv: bool,
    empty_message: str = "Nothing to list.",
) -> None:
    """Print `csv_fields`, or those of that dataclass, as CSV, or else `columns` as a table.

    The CSV has its header even if `rows` is empty. Numeric columns are aligned right.
    """
    if not rows:
        print_message(empty_message)
    if csv:
        print_csv(list_csv_fields(csv_fields) if isinstance(csv_fields, type) else csv_fields, rows)
    elif rows:
        cells = {title: list(map(format_cell, rows)) for title, format_cell in columns.items()}
        numeric = [title for title in cells if all(map(_NUMERIC_CELL.fullmatch, {*cells[title]}))]
        print_table(list(cells), zip(*cells.values(), strict=True), numeric)


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], right_aligned: Collection[str] = ()
) -> None:
    """Print a table: wrapped to a terminal's width, else as one plain line per row."""
    lines = [header, *rows]
    alignments = [name in right_aligned for name in header]
    if sys.stdout.isatty() and len(lines) <= _MAX_RICH_ROW_COUNT:
        _print_rich_table([list(map(sanitize_text, line)) for line in lines], alignments)
    else:
        columns = map(_pad_cells, zip(*lines, strict=True), alignments, strict=True)
        print("\n".join("  ".join(cells).rstrip() for cells in zip(*columns, strict=True)))


def _print_rich_table(lines: list[list[str]], alignments: list[bool]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title, is_right_aligned in zip(lines[0], alignments, strict=True):
        table.add_column(
            Text(title), justify="right" if is_right_aligned else "left", overflow="fold"
        )
    for line in lines[1:]:
        table.add_row(*map(Text, line))
    Console().print(table)


def _pad_cells(column: Sequence[str], is_right_aligned: bool) -> list[str]:
    """Sanitise the cells and give them equal widths, formatting each distinct one once."""
    texts = {cell: sanitize_text(cell) for cell in set(column)}
    width = max(map(cell_len, texts.values()))
    for cell, text in texts.items():
        padding = " " * (width - cell_len(text))
        texts[cell] = padding + text if is_right_aligned else text + padding
    return [texts[cell] for cell in column]
