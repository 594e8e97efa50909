"""Flatten Parquet and JSON Lines records into rows below a header of their field names."""

import json
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa
lazy import pyarrow.parquet as pq

from ingest.encoded_columns import concatenate_columns, repeat_value
from ingest.tables.encoded_grid import Grid, encode_rows
from ingest.tables.rows import check_size, format_cell
from warehouse.errors import TrendloomError

_BATCH_ROW_COUNT = 256


def parse_json_lines(lines: Iterable[str], max_bytes: int) -> Grid:
    """Return a row for each line, numbered as the line is."""
    records = (_parse_line(n, line) if line.strip() else {} for n, line in enumerate(lines, 1))
    return _build_grid(records, max_bytes)


def parse_parquet(stream: IO[bytes], max_bytes: int) -> Grid:
    """Return a row for each record, numbered from 1."""
    file = pq.ParquetFile(stream, pre_buffer=False)
    row_groups = map(file.metadata.row_group, range(file.num_row_groups))
    check_size(sum(row_group.total_byte_size for row_group in row_groups), max_bytes)
    batches = map(_widen_floats, file.iter_batches(_BATCH_ROW_COUNT))
    return _build_grid((record for batch in batches for record in batch.to_pylist()), max_bytes)


def _widen_floats(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Convert float32 columns through text, so that 19.99 does not become 19.9899997711."""
    columns = [
        column.cast(pa.string()).cast(pa.float64()) if column.type == pa.float32() else column
        for column in batch.columns
    ]
    return pa.record_batch(columns, names=batch.schema.names)


def _parse_line(line_number: int, line: str) -> dict[str, Any]:
    try:
        record = json.loads(line, parse_constant=lambda _: None)
    except ValueError as error:
        raise TrendloomError(f"Line {line_number} is not valid JSON: {error}.") from error
    if not isinstance(record, dict):
        raise TrendloomError(f"Line {line_number} is not a JSON object.")
    return record


def _build_grid(records: Iterable[dict[str, Any]], max_bytes: int) -> Grid:
    column_indexes: dict[str, int] = {}
    body = encode_rows(_flatten_records(records, column_indexes, max_bytes))
    body = body.select_rows(body.match_rows(bool))
    if not column_indexes:
        return body
    return Grid(
        np.insert(body.row_numbers, 0, 0),
        np.insert(body.widths, 0, len(column_indexes)),
        [
            concatenate_columns([repeat_value(name, 1), column])
            for name, column in zip(column_indexes, body.columns, strict=True)
        ],
    )


def _flatten_records(
    records: Iterable[dict[str, Any]], column_indexes: dict[str, int], max_bytes: int
) -> Iterator[list[str]]:
    """Yield the cells of each record, and add each new field name to `column_indexes`."""
    byte_count = 0
    for record in records:
        cells = [""] * len(column_indexes)
        for name, text in _flatten_value("", record):
            index = column_indexes.setdefault(name, len(column_indexes))
            if index == len(cells):
                cells.append(text)
            elif text:
                cells[index] = f"{cells[index]}|{text}" if cells[index] else text
        # Dictionary and run-length encoding hide the real size from Parquet's metadata.
        check_size(byte_count := byte_count + len(cells) + sum(map(len, cells)), max_bytes)
        yield cells


def _flatten_value(name: str, value: object) -> Iterator[tuple[str, str]]:
    """Yield the dotted field name and the text of each scalar in `value`."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _flatten_value(f"{name}.{key}" if name else key, child)
    elif isinstance(value, list):
        for child in value:
            yield from _flatten_value(name, child)
    else:
        yield name, "" if isinstance(value, bytes) else format_cell(value)
