"""Dictionary-encoded columns, on which a function runs once per distinct value."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
lazy import pyarrow.compute as pc

from warehouse.cancellation import raise_if_cancelled

type Codes = NDArray[np.integer[Any]]
type RowMask = NDArray[np.bool_]
type RowSelector = Codes | RowMask | slice

_BATCH_ROW_COUNT = 4096
_MAX_KEY_COUNT = 2**63


@dataclass(frozen=True, slots=True, eq=False)
class EncodedColumn[T]:
    """A column whose row `i` holds `values[codes[i]]`.

    `values` is in order of first occurrence, and has no unused item. Items may be equal to each
    other, except after `deduplicate_values`.
    """

    codes: Codes
    values: Sequence[T]

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[T]:
        for start in range(0, len(self), _BATCH_ROW_COUNT):
            yield from self.decode_rows(slice(start, start + _BATCH_ROW_COUNT))

    def decode_rows(self, rows: RowSelector) -> list[T]:
        """Return the value of each of `rows`."""
        raise_if_cancelled()
        return list(map(self.values.__getitem__, self.codes[rows].tolist()))

    def select_rows(self, rows: RowSelector) -> EncodedColumn[T]:
        """Return the column of `rows`, without the values that only other rows have."""
        codes, old_codes = _factorize_keys(self.codes[rows])
        return EncodedColumn(codes, [self.values[code] for code in old_codes.tolist()])

    def map_values[R](self, function: Callable[[T], R]) -> EncodedColumn[R]:
        """Return the column of the results of `function`."""
        raise_if_cancelled()
        return EncodedColumn(self.codes, list(map(function, self.values)))

    def match_rows(self, predicate: Callable[[T], object]) -> RowMask:
        """Return whether each row satisfies `predicate`."""
        matches = np.fromiter(map(bool, map(predicate, self.values)), bool, len(self.values))
        return matches[self.codes] if matches.any() else np.zeros(len(self), bool)

    def deduplicate_values(self) -> EncodedColumn[T]:
        """Return the column in which equal values, which must be hashable, have one code."""
        if len(set(self.values)) == len(self.values):
            return self
        encoder = Encoder[T]()
        codes = encoder.encode_values(self.values)
        return EncodedColumn(codes[self.codes], list(encoder))


class Encoder[T](dict[T, int]):
    """Assigns consecutive codes to distinct values."""

    def __missing__(self, value: T) -> int:
        code = self[value] = len(self)
        return code

    def encode_values(self, values: Sequence[T]) -> Codes:
        """Return the code of each of `values`."""
        raise_if_cancelled()
        codes = np.fromiter(map(self.__getitem__, values), np.uint32, len(values))
        return codes.astype(np.min_scalar_type(len(self)))


def wrap_values[T](values: Sequence[T]) -> EncodedColumn[T]:
    """Return the column of `values`, with a code for each row."""
    return EncodedColumn(np.arange(len(values), dtype=np.uint32), values)


def repeat_value[T](value: T, row_count: int) -> EncodedColumn[T]:
    """Return a constant column, which allocates no memory per row."""
    return EncodedColumn(np.broadcast_to(np.uint8(0), row_count), [value] if row_count else [])


def concatenate_columns[T](columns: Sequence[EncodedColumn[T]]) -> EncodedColumn[T]:
    """Return the rows of all `columns` as one column."""
    if len(columns) == 1:
        return columns[0]
    values = list(chain.from_iterable(column.values for column in columns))
    offsets = accumulate((len(column.values) for column in columns), initial=0)
    code_type = np.min_scalar_type(len(values))
    codes = [c.codes.astype(code_type) + n for c, n in zip(columns, offsets, strict=False)]
    return EncodedColumn(np.concatenate(codes), values)


def map_columns[R](function: Callable[..., R], *columns: EncodedColumn[Any]) -> EncodedColumn[R]:
    """Call `function` with a value of each of `columns`, once per distinct combination."""
    row_count = len(columns[0])
    if all(len(column.values) == 1 for column in columns):
        return repeat_value(function(*(column.values[0] for column in columns)), row_count)
    codes, distinct_keys = _factorize_keys(compute_row_keys(columns))
    rows = np.empty(len(distinct_keys), np.uint32)
    rows[codes] = np.arange(row_count, dtype=np.uint32)
    arguments = (column.decode_rows(rows) for column in columns)
    return EncodedColumn(codes, list(map(function, *arguments, strict=True)))


def compute_row_keys(columns: Sequence[EncodedColumn[Any]]) -> Codes:
    """Return an integer for each row. Rows have equal integers if all their codes are equal."""
    max_key_count = min(math.prod(len(column.values) for column in columns), _MAX_KEY_COUNT)
    keys, key_count = np.zeros(len(columns[0]), np.min_scalar_type(max_key_count)), 1
    for column in columns:
        if (value_count := len(column.values)) > 1:
            if key_count * value_count > _MAX_KEY_COUNT:
                codes, distinct_keys = _factorize_keys(keys)
                keys, key_count = codes.astype(keys.dtype), len(distinct_keys)
            keys *= value_count
            keys += column.codes
            key_count *= value_count
    return keys


def merge_masks(masks: Iterable[RowMask], row_count: int) -> RowMask:
    """Return whether each row is in any of `masks`."""
    union = np.zeros(row_count, bool)
    for mask in masks:
        union |= mask
    return union


def _factorize_keys(keys: Codes) -> tuple[Codes, Codes]:
    """Return a code for each of `keys`, and the distinct keys in order of first occurrence."""
    # Arrow's own pool would keep the freed memory, which NumPy and DuckDB cannot reuse.
    encoded = pc.dictionary_encode(pa.array(keys), memory_pool=pa.system_memory_pool())
    code_type = np.min_scalar_type(len(encoded.dictionary))
    return encoded.indices.to_numpy().astype(code_type), encoded.dictionary.to_numpy()
