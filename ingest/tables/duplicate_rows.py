"""Finds the rows of a table that show the same product."""

from collections.abc import Hashable
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa
lazy import pyarrow.compute as pc

from ingest.encoded_columns import Codes, EncodedColumn, compute_row_keys
from ingest.listing_table import ListingTable
from ingest.tables.parsed_rows import RowProblems
from warehouse.records import Listing


def merge_duplicates(
    table: ListingTable, row_numbers: Codes, problems: RowProblems
) -> ListingTable:
    """Merge the rows of one product and day that differ only in their photos.

    The other duplicates stay. One whose price or rating contradicts the first row is a problem.
    """
    keys = compute_row_keys(_encode_products_and_days(table))
    rows = _find_duplicate_rows(keys)
    if not len(rows):
        return table
    descriptions = list(table.descriptions.values)
    codes = table.descriptions.codes.astype(np.uint32)
    is_kept = np.ones(len(table), bool)
    first_numbers = np.zeros_like(row_numbers)  # Of the row that each row contradicts.
    duplicates = zip(keys[rows], rows, table.select_rows(rows), strict=True)
    del keys
    for _, group in groupby(duplicates, itemgetter(0)):
        (_, first_row, first), *others = group
        for _, row, listing in others:
            if first.images != listing.images and replace(listing, images=first.images) == first:
                first = replace(first, images=tuple(dict.fromkeys(first.images + listing.images)))
                is_kept[row] = False
            elif (first.price, first.rating) != (listing.price, listing.rating):
                first_numbers[row] = row_numbers[first_row]
        if first.images != descriptions[codes[first_row]].images:
            codes[first_row] = len(descriptions)
            descriptions.append(first)
    is_conflict = first_numbers > 0
    problems.add_problems(
        row_numbers[is_conflict],
        (
            f"the same product as row {number}, at another price or rating"
            for number in first_numbers[is_conflict]
        ),
    )
    if is_kept.all():
        return table
    return replace(table, descriptions=EncodedColumn(codes, descriptions)).select_rows(is_kept)


def has_disjoint_days(table: ListingTable) -> bool:
    """Return whether `table` has several days, and no product on two of them."""
    if len(set(table.observations["observed_on"].values)) < 2:
        return False
    products, days = _encode_products_and_days(table)
    product_days = np.empty(len(products.values), days.codes.dtype)
    product_days[products.codes] = days.codes
    return np.array_equal(product_days[products.codes], days.codes)


def _encode_products_and_days(table: ListingTable) -> list[EncodedColumn[Hashable]]:
    columns = table.descriptions.map_values(_get_identity), table.observations["observed_on"]
    return [column.deduplicate_values() for column in columns]


def _get_identity(listing: Listing) -> Hashable:
    return listing.sku or listing.url or (listing.name, listing.images[:1])


def _find_duplicate_rows(keys: Codes) -> Codes:
    """Return the indexes of the `keys` that are not unique, sorted by key and then by index."""
    sorted_keys = np.sort(keys)
    duplicate_keys = sorted_keys[1:][sorted_keys[1:] == sorted_keys[:-1]]
    del sorted_keys
    is_duplicate = pc.is_in(pa.array(keys), pa.array(duplicate_keys))
    rows = np.flatnonzero(is_duplicate.to_numpy(zero_copy_only=False))
    return rows[np.argsort(keys[rows], kind="stable")]
