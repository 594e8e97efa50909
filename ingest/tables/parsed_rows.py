"""The parsed cells of a sheet by field, and the problems of its rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from operator import itemgetter
from typing import Any

import numpy as np

from ingest.encoded_columns import Codes, EncodedColumn, RowMask, repeat_value, wrap_values
from warehouse.records import Problem

MAX_PROBLEM_COUNT = 100_000
"""The number of problems that are listed per sheet."""

type Values = dict[str, Any]
"""The parsed cells of a row by field. Blank and invalid cells have no key."""
type ParsedRow = tuple[int, Values]


@dataclass(frozen=True, eq=False)
class ParsedRows:
    """A column for each field, in which blank and invalid cells are None."""

    row_numbers: Codes
    columns: dict[str, EncodedColumn[Any]]

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __iter__(self) -> Iterator[ParsedRow]:
        for number, *cells in zip(self.row_numbers.tolist(), *self.columns.values(), strict=True):
            yield number, {k: v for k, v in zip(self.columns, cells, strict=True) if v is not None}

    def get_column(self, key: str) -> EncodedColumn[Any]:
        """Return the column of the field `key`, which is all None if the sheet lacks it."""
        return self.columns[key] if key in self.columns else repeat_value(None, len(self))

    def select_rows(self, mask: RowMask) -> ParsedRows:
        """Return the rows in `mask`."""
        if mask.all():
            return self
        columns = {key: column.select_rows(mask) for key, column in self.columns.items()}
        return ParsedRows(self.row_numbers[mask], columns)


def transpose_rows(rows: Sequence[ParsedRow]) -> ParsedRows:
    """Return `rows` by column."""
    keys = set[str]().union(*(values for _, values in rows))
    return ParsedRows(
        np.array([number for number, _ in rows], np.uint32),
        {key: wrap_values([values.get(key) for _, values in rows]) for key in keys},
    )


@dataclass
class RowProblems:
    """Counts the problems of the sheet `label`, and keeps the first `MAX_PROBLEM_COUNT`."""

    label: str
    problem_count: int = 0
    skipped_count: int = 0
    _causes: list[tuple[int, str]] = field(default_factory=list)

    def add_problems(self, row_numbers: Codes, causes: Iterable[str]) -> None:
        """Record a cause for each of `row_numbers`, which are in ascending order."""
        self.problem_count += len(row_numbers)
        self._causes += zip(row_numbers[:MAX_PROBLEM_COUNT].tolist(), causes, strict=False)
        self._causes.sort(key=itemgetter(0))
        del self._causes[MAX_PROBLEM_COUNT:]

    def skip_rows(self, row_numbers: Codes, cause: str) -> None:
        """Record that the rows `row_numbers` cannot become listings."""
        self.skipped_count += len(row_numbers)
        self.add_problems(row_numbers, repeat(f"left out: {cause}"))

    def list_notes(self) -> list[str]:
        """Return a note if not all problems were kept."""
        note = f"{self.label}: {len(self._causes):,} of {self.problem_count:,} problems are listed."
        return [note] if self.problem_count > len(self._causes) else []

    def list_problems(self) -> list[Problem]:
        """Return the kept problems in row order."""
        return [Problem(f"{self.label}, row {number}", cause) for number, cause in self._causes]
