"""The rivals' products that are near-identical to a design."""

from dataclasses import dataclass

import numpy as np

from rank.listing.product_filter import ProductFilter
from warehouse.database import load_query
from warehouse.formatting import format_count
from warehouse.publication import Publication
from warehouse.scope import Scope

_QUANTIZATION_SCALE = 200


@dataclass(frozen=True, slots=True)
class NearIdenticalProducts:
    """A summary of the listed products. The field names are JSON keys."""

    products: int
    shops: int
    marked_down: int
    median_age_days: int | None
    """From the shop's launch date or else the first observation, so it is a lower bound."""
    like: str
    """The value of `ProductFilter.like` that selects them."""

    @property
    def product_filter(self) -> ProductFilter:
        """The filter that selects these products within the same scope."""
        return _create_filter(self.like)

    def describe_age(self) -> str:
        """Return a sentence about `median_age_days`."""
        if not self.median_age_days:
            return "Their age is unknown until their shops are read again."
        weeks = self.median_age_days // 7
        age = format_count(weeks, "week") if weeks else format_count(self.median_age_days, "day")
        return f"Half have been on sale for at least {age}."


_SUMMARY = load_query(__file__, "summary", NearIdenticalProducts)


def summarize_near_identical(
    publication: Publication, scope: Scope, embedding: np.ndarray
) -> NearIdenticalProducts:
    """Summarise the rivals' products whose garment is near-identical to the unit `embedding`."""
    like = "_".join(map(str, np.rint(_QUANTIZATION_SCALE * embedding).astype(int)))
    product_filter = _create_filter(like)
    return publication.database.fetch_one(
        product_filter.insert_predicate(_SUMMARY),
        **product_filter.model_dump(),
        **publication.resolve_scope(scope),
    )


def _create_filter(like: str) -> ProductFilter:
    return ProductFilter(like=like, is_own=False)
