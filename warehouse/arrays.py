"""Conversion between Arrow, which DuckDB reads and writes, and NumPy or Python values."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

lazy import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc


def to_matrix(column: pa.ChunkedArray, width: int) -> np.ndarray:
    """Convert a column of lists to an array of shape (row_count, width)."""
    return column.combine_chunks().flatten().to_numpy().reshape(-1, width)


def select_rows(table: pa.Table, column: str, value: str) -> pa.Table:
    """Return the rows of `table` whose `column` equals `value`, in order."""
    return table.filter(pc.equal(table[column], value))


def to_numpy_columns(table: pa.Table) -> dict[str, np.ndarray]:
    """Convert each column of `table` to an array. NULL becomes NaN in a numeric column."""
    return {name: table[name].to_numpy() for name in table.column_names}


def to_list_columns(table: pa.Table) -> list[list[Any]]:
    """Convert each column of `table` to a list, which is much faster than an object per row."""
    return [column.to_pylist() for column in table.columns]


def to_arrow_table(columns: dict[str, np.ndarray]) -> pa.Table:
    """Convert arrays of equal length to a table. NaN becomes NULL."""
    return pa.table({name: pa.array(array, from_pandas=True) for name, array in columns.items()})


def encode_labels(labels: Iterable[Hashable]) -> np.ndarray:
    """Return an integer for each label, numbered from 0 in order of first occurrence."""
    indexes: dict[Hashable, int] = {}
    return np.array([indexes.setdefault(label, len(indexes)) for label in labels], int)


def build_text_table(names: Sequence[str], rows: Iterable[Sequence[str | None]]) -> pa.Table:
    """Build a table of string columns, which keep their type even if `rows` is empty."""
    columns = list(zip(*rows, strict=True)) or [()] * len(names)
    return pa.table([build_column(column, pa.string()) for column in columns], names=names)


def build_column(values: Sequence[Any], data_type: pa.DataType) -> pa.Array:
    """Build a column of `data_type`. A list loses its duplicates, and is NULL if empty.

    Invalid Unicode is replaced: JSON can hold a lone surrogate, and a file name any bytes.
    """
    if data_type == pa.string():
        values = [text and text.encode(errors="replace") for text in values]
    elif pa.types.is_list(data_type):
        values = [
            [text.encode(errors="replace") for text in dict.fromkeys(texts)] or None
            for texts in values
        ]
    return pa.array(values, data_type)
