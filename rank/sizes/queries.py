"""Queries about sizes and size ranges, by shop."""

from dataclasses import dataclass

from warehouse.database import load_query
from warehouse.publication import Publication
from warehouse.scope import Scope

NO_SIZES_HINT = "Add a shop, or a table with a column of sizes and their stock."


@dataclass(frozen=True, slots=True)
class SizeSummary:
    """A row of the view `sizes`."""

    source: str
    size: str
    size_system: str
    products: int
    sold_out: int
    share_sold_out: float | None
    first_to_sell_out: int
    share_first: float | None
    restocked: int
    sell_outs: int
    restocks: int
    stock_count: int | None


@dataclass(frozen=True, slots=True)
class SizeRange:
    """A row of the view `size_ranges`."""

    source: str
    is_own: bool
    products: int
    broken: int
    share_broken: float
    usual_range: str
    usual_products: int
    mean_sizes: float


_SIZES = load_query(__file__, "sizes", SizeSummary)
_SIZE_RANGES = load_query(__file__, "size_ranges", SizeRange)


def list_sizes(publication: Publication, scope: Scope) -> list[SizeSummary]:
    """Return each shop's sizes from the smallest, the user's own shops first."""
    return publication.database.fetch_all(_SIZES, **publication.resolve_scope(scope))


def list_size_ranges(publication: Publication, scope: Scope) -> list[SizeRange]:
    """Return the size runs of each shop that lists sizes, the user's own shops first."""
    return publication.database.fetch_all(_SIZE_RANGES, **publication.resolve_scope(scope))
