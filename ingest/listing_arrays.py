"""Converts listings to the Arrow tables from which the ledger is written."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import date
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa

from ingest.encoded_columns import Codes, EncodedColumn, compute_row_keys, map_columns
from ingest.listing_table import OBSERVATION_FIELDS, ListingTable
from warehouse.arrays import build_column
from warehouse.cancellation import raise_if_cancelled
from warehouse.records import Listing

_BATCH_ROW_COUNT = 2 * 122_880
"""Whole row groups, which DuckDB would otherwise read and merge at its next checkpoint."""
_TYPES = {
    **{field.name: pa.string() for field in fields(Listing)},
    **dict.fromkeys(("price", "list_price", "rating"), pa.float64()),
    **dict.fromkeys(("pack_size", "rating_count", "review_count", "position"), pa.int64()),
    **dict.fromkeys(("stock_count", "description_index"), pa.int64()),
    **dict.fromkeys(("in_stock", "is_advert", "rating_count_is_rounded"), pa.bool_()),
    **dict.fromkeys(("images", "variant_skus", "barcodes"), pa.list_(pa.string())),
    **dict.fromkeys(("observed_on", "launched_on"), pa.date32()),
    "product_id": pa.string(),
}


@dataclass
class _BatchProxy:
    """Refers to the current batch only. DuckDB keeps each registered object until the commit."""

    batch: pa.Table

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.batch.__arrow_c_stream__(requested_schema)


def build_description_table(table: ListingTable, product_ids: list[str]) -> pa.Table:
    """Return a row for each description in `table`, whose products are `product_ids`."""
    columns: dict[str, list[Any]] = {
        field.name: list(map(attrgetter(field.name), table.descriptions.values))
        for field in fields(Listing)
        if field.name not in OBSERVATION_FIELDS
    }
    columns |= {"product_id": product_ids, "description_index": list(range(len(product_ids)))}
    return pa.table({name: build_column(values, _TYPES[name]) for name, values in columns.items()})


def build_observation_table(table: ListingTable, product_ids: list[str], day: date) -> pa.Table:
    """Return the rows of `table` as dictionary-encoded columns, which share its memory.

    Args:
        product_ids: The product of each description in `table`.
        day: The day of rows without a date.
    """
    columns, codes = dict(table.observations), table.descriptions.codes
    in_stock, sold_out = columns["sizes_in_stock"], columns["sizes_sold_out"]
    columns |= {
        "sizes_in_stock": map_columns(_format_sizes, in_stock, sold_out),
        "sizes_sold_out": map_columns(_format_sizes, sold_out, in_stock),
        "size_stock_counts": columns["size_stock_counts"].map_values(
            lambda counts: json.dumps(dict(counts)) if counts else None
        ),
        "observed_on": table.get_days(day),
        "product_id": EncodedColumn(codes, product_ids),
        "description_index": EncodedColumn(codes, list(range(len(product_ids)))),
    }
    zeros = np.zeros(len(table), np.uint8)
    return pa.table(
        {
            name: pa.DictionaryArray.from_arrays(
                column.codes if len(column.values) > 1 else zeros,
                build_column(column.values, _TYPES[name]),
            )
            for name, column in columns.items()
        }
    )


def iterate_observation_batches(
    table: ListingTable, product_ids: list[str], day: date, observations: pa.Table
) -> Iterator[_BatchProxy]:
    """Yield the first row of each product and day, sorted by day. Adverts come last.

    Args:
        observations: The result of `build_observation_table` for the other arguments.
    """
    rows = _select_first_rows(
        table.get_days(day),
        EncodedColumn(table.descriptions.codes, product_ids).deduplicate_values(),
        table.observations["is_advert"].map_values(bool),
    )
    proxy = _BatchProxy(observations)
    for start in range(0, len(rows), _BATCH_ROW_COUNT):
        raise_if_cancelled()
        proxy.batch = observations.take(rows[start : start + _BATCH_ROW_COUNT])
        yield proxy


def _format_sizes(sizes: tuple[str, ...], other_sizes: tuple[str, ...]) -> str | None:
    return json.dumps(sizes) if sizes or other_sizes else None


def _select_first_rows(
    days: EncodedColumn[date], products: EncodedColumn[str], is_advert: EncodedColumn[bool]
) -> Codes:
    keys = compute_row_keys([_sort_values(days), products, _sort_values(is_advert)])
    order = np.argsort(keys, kind="stable").astype(np.uint32)
    keys.sort()
    keys //= len(set(is_advert.values))
    return order[np.insert(keys[1:] != keys[:-1], 0, True)]


def _sort_values[T: (date, bool)](column: EncodedColumn[T]) -> EncodedColumn[T]:
    """Return the column whose codes are the ranks of its values."""
    values, ranks = np.unique(np.array(column.values), return_inverse=True)
    return EncodedColumn(ranks.astype(column.codes.dtype)[column.codes], values.tolist())
