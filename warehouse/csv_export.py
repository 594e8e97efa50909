"""CSV output that is safe against formula injection in spreadsheets."""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from typing import Any, TextIO

_FORMULA_PREFIX = re.compile(r"\s*[=+\-@](?![\d.]*$)")
_JSON_TYPES = (list, tuple, dict, bool)


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Any]) -> None:
    """Write `header` and `rows`. Lists become JSON, and formula-like text gets a leading quote.

    Args:
        rows: Each is a dataclass, a mapping or a sequence; see `get_row_values`.
    """
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_format_cell, header))
    writer.writerows(map(_format_cell, get_row_values(row, header)) for row in rows)


def get_row_values(row: Any, columns: Sequence[str]) -> list[Any]:
    """Return the values of `columns` in `row`.

    A dataclass is read by attribute and a mapping by key (None if it is missing). Any other row
    holds its values in the order of `columns`.
    """
    if is_dataclass(row):
        return [getattr(row, column) for column in columns]
    return [row.get(column) for column in columns] if isinstance(row, Mapping) else list(row)


def format_value(value: Any) -> str:
    """Return `value` as text: JSON for containers and booleans, and NULL for None."""
    if isinstance(value, _JSON_TYPES):
        return json.dumps(value, default=str, ensure_ascii=False)
    return "NULL" if value is None else str(value)


def _format_cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA_PREFIX.match(value) else value
    return format_value(value) if isinstance(value, _JSON_TYPES) else value
