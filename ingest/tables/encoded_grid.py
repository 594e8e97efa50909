"""The rows of a sheet, stored as encoded columns: one to four bytes per cell."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched, islice, zip_longest
from typing import Any, overload

import numpy as np

from ingest.encoded_columns import (
    Codes,
    EncodedColumn,
    Encoder,
    RowMask,
    RowSelector,
    merge_masks,
    repeat_value,
    wrap_values,
)
from ingest.tables.rows import Row
from warehouse.errors import TrendloomError

_BATCH_ROW_COUNT = 512
"""A larger batch allocates enough objects to trigger the garbage collector."""
_MAX_MEMORY_GIGABYTES = 3
# Estimates of the memory that reading a table needs, apart from the text of its distinct values.
_BYTES_PER_ROW = 64
_BYTES_PER_CELL = 2
_BYTES_PER_VALUE = 120


@dataclass(frozen=True, eq=False)
class Grid(Sequence[Row]):
    """A sequence of rows of text cells."""

    row_numbers: Codes
    widths: Codes
    """The cell count of each row. `columns` holds "" beyond it."""
    columns: Sequence[EncodedColumn[str]]
    delimiter: str | None = None
    """The delimiter of the text that the rows were parsed from. It hints at the locale."""

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __iter__(self) -> Iterator[Row]:
        return self.iterate_rows(np.arange(len(self)))

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return list(self.iterate_rows(np.arange(*index.indices(len(self)))))
        columns = self.columns[: self.widths[index]]
        return int(self.row_numbers[index]), [c.values[c.codes[index]] for c in columns]

    def iterate_rows(self, indexes: Codes) -> Iterator[Row]:
        """Yield the rows at `indexes`."""
        for start in range(0, len(indexes), _BATCH_ROW_COUNT):
            batch = indexes[start : start + _BATCH_ROW_COUNT]
            for number, width, *cells in zip(
                self.row_numbers[batch].tolist(),
                self.widths[batch].tolist(),
                *(column.decode_rows(batch) for column in self.columns),
                strict=True,
            ):
                yield number, cells[:width]

    def get_column(self, index: int) -> EncodedColumn[str]:
        """Return the column at `index`, which is blank if no row reaches it."""
        return self.columns[index] if index < len(self.columns) else repeat_value("", len(self))

    def match_rows(self, predicate: Callable[[str], object], first_column: int = 0) -> RowMask:
        """Return whether each row has a cell from `first_column` on that satisfies `predicate`."""
        masks = (column.match_rows(predicate) for column in self.columns[first_column:])
        return merge_masks(masks, len(self))

    def select_rows(self, rows: RowSelector) -> Grid:
        """Return the grid of `rows`, a mask or a slice."""
        if len(row_numbers := self.row_numbers[rows]) == len(self):
            return self
        columns = [column.select_rows(rows) for column in self.columns]
        return Grid(row_numbers, self.widths[rows], columns, self.delimiter)

    def map_cells(self, function: Callable[[str], str]) -> Grid:
        """Return the grid of the results of `function`."""
        return replace(self, columns=[column.map_values(function) for column in self.columns])


def wrap_rows(rows: Sequence[Row]) -> Grid:
    """Return the grid of `rows` with a code for each cell, which preserves subclasses of `str`."""
    return Grid(
        np.array([number for number, _ in rows], np.uint32),
        np.array([len(cells) for _, cells in rows], np.uint32),
        list(map(wrap_values, zip_longest(*(cells for _, cells in rows), fillvalue=""))),
    )


def encode_rows(rows: Iterable[Sequence[str]]) -> Grid:
    """Consume a stream of rows, and return their grid, numbered from 1.

    Raises:
        TrendloomError: The estimated memory exceeds `_MAX_MEMORY_GIGABYTES`.
    """
    builders: list[_ColumnBuilder] = []
    widths = _CodeBuffer()
    row_count = 0
    for batch in batched(rows, _BATCH_ROW_COUNT, strict=False):
        batch_widths = np.fromiter(map(len, batch), np.uint32, len(batch))
        width = max(len(builders), int(batch_widths.max()))
        widths.append_codes(batch_widths.astype(np.min_scalar_type(width)))
        _check_memory(row_count + _BATCH_ROW_COUNT, width, builders)
        builders += [_ColumnBuilder(row_count) for _ in range(width - len(builders))]
        blanks = [""] * len(batch)
        for builder, cells in zip_longest(builders, zip_longest(*batch, fillvalue="")):
            builder.add_cells(cells or blanks)
        row_count += len(batch)
    return Grid(
        np.arange(1, row_count + 1, dtype=np.uint32),
        widths.get_codes(),
        [builder.build_column() for builder in builders],
    )


class _CodeBuffer:
    """An array that grows in place, and whose integer type widens with its codes."""

    def __init__(self, zero_count: int = 0) -> None:
        self._bytes = bytearray(zero_count)
        self._code_type: np.dtype[np.integer[Any]] = np.dtype(np.uint8)

    def append_codes(self, codes: Codes) -> None:
        """Append `codes`, whose type is at least as wide as that of the earlier ones."""
        if codes.dtype != self._code_type:
            self._bytes = bytearray(self.get_codes().astype(codes.dtype).data)
            self._code_type = codes.dtype
        self._bytes += codes.data

    def get_codes(self) -> Codes:
        return np.frombuffer(self._bytes, self._code_type)


class _ColumnBuilder:
    def __init__(self, blank_count: int) -> None:
        """Start a column with `blank_count` blank cells."""
        self.value_bytes = 0
        self._encoder = Encoder[str]({"": 0} if blank_count else {})
        self._codes = _CodeBuffer(blank_count)

    def add_cells(self, cells: Sequence[str]) -> None:
        old_count = len(self._encoder)
        self._codes.append_codes(self._encoder.encode_values(cells))
        new_count = len(self._encoder) - old_count
        new_values = islice(reversed(self._encoder), new_count)
        self.value_bytes += sum(map(len, new_values)) + _BYTES_PER_VALUE * new_count

    def build_column(self) -> EncodedColumn[str]:
        return EncodedColumn(self._codes.get_codes(), list(self._encoder))


def _check_memory(row_count: int, width: int, builders: Iterable[_ColumnBuilder]) -> None:
    byte_count = row_count * (_BYTES_PER_ROW + _BYTES_PER_CELL * width)
    if byte_count + sum(b.value_bytes for b in builders) > _MAX_MEMORY_GIGABYTES * 2**30:
        raise TrendloomError(
            f"Its rows, columns and distinct values need more than {_MAX_MEMORY_GIGABYTES} GB of "
            "memory. Remove unused columns, or split it into several files."
        )
