"""Listings by column, so that a long history needs no object per row."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from operator import attrgetter
from typing import Any, overload

from ingest.encoded_columns import EncodedColumn, RowSelector, concatenate_columns, wrap_values
from warehouse.records import Listing

OBSERVATION_FIELDS = (
    *("observed_on", "price", "list_price", "currency", "position", "is_advert"),
    *("in_stock", "sizes_in_stock", "sizes_sold_out", "stock_count", "size_stock_counts"),
    *("rating", "rating_count", "rating_count_is_rounded", "review_count"),
)
"""The fields of `Listing` that change from day to day. The others describe the product."""


@dataclass(frozen=True, eq=False)
class ListingTable(Sequence[Listing]):
    """A sequence of listings. It equals any other sequence of the same listings."""

    descriptions: EncodedColumn[Listing]
    observations: Mapping[str, EncodedColumn[Any]]
    """A column for each of `OBSERVATION_FIELDS`, which overrides that field of the description."""

    def __len__(self) -> int:
        return len(self.descriptions)

    def __iter__(self) -> Iterator[Listing]:
        for description, *values in zip(
            self.descriptions, *self.observations.values(), strict=True
        ):
            yield replace(description, **dict(zip(self.observations, values, strict=True)))

    @overload
    def __getitem__(self, index: int) -> Listing: ...
    @overload
    def __getitem__(self, index: slice) -> ListingTable: ...
    def __getitem__(self, index: int | slice) -> Listing | ListingTable:
        if isinstance(index, slice):
            return self.select_rows(index)
        row = range(len(self))[index]
        return next(iter(self[row : row + 1]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def get_days(self, default: date) -> EncodedColumn[date]:
        """Return the day of each row, which is `default` for a row without a date."""
        days = self.observations["observed_on"].map_values(lambda day: day or default)
        return days.deduplicate_values()

    def select_rows(self, rows: RowSelector) -> ListingTable:
        """Return the table of `rows`."""
        return ListingTable(
            self.descriptions.select_rows(rows),
            {name: column.select_rows(rows) for name, column in self.observations.items()},
        )

    def replace_descriptions(self, descriptions: Sequence[Listing]) -> ListingTable:
        """Return the table with `descriptions` in place of `self.descriptions.values`."""
        return replace(self, descriptions=replace(self.descriptions, values=descriptions))


def to_listing_table(listings: Sequence[Listing]) -> ListingTable:
    """Return `listings` by column. A `ListingTable` is returned as it is."""
    if isinstance(listings, ListingTable):
        return listings
    column = wrap_values(listings)
    return ListingTable(
        column, {name: column.map_values(attrgetter(name)) for name in OBSERVATION_FIELDS}
    )


def concatenate_tables(tables: Sequence[ListingTable]) -> ListingTable:
    """Return the rows of all `tables` as one table."""
    return ListingTable(
        concatenate_columns([table.descriptions for table in tables]),
        {
            name: concatenate_columns([table.observations[name] for table in tables])
            for name in OBSERVATION_FIELDS
        },
    )
