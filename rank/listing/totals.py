"""The totals of the products that a filter selects."""

from dataclasses import dataclass
from typing import Literal

from rank.listing.product_filter import ProductFilter
from warehouse.database import load_query
from warehouse.publication import Publication
from warehouse.scope import Scope

type CountUnit = Literal["products", "designs", "sell_outs", "restocks"]
"""A field of `ProductTotals`."""


@dataclass(frozen=True, slots=True)
class ProductTotals:
    """What a list of products adds up to."""

    products: int
    designs: int
    """Families of colourways."""
    sell_outs: int
    restocks: int


_TOTALS = load_query(__file__, "totals", ProductTotals)


def count_products(
    publication: Publication,
    scope: Scope,
    product_filter: ProductFilter,
) -> ProductTotals:
    """Return the totals of the rows that `list_top_products` lists for the same arguments."""
    return publication.database.fetch_one(
        product_filter.insert_predicate(_TOTALS),
        **product_filter.model_dump(),
        **publication.resolve_scope(scope),
    )
