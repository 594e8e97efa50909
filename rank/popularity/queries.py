"""Queries about the top products, predicted popularity, and the skill of the predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, Protocol

from rank.listing.product_filter import ProductFilter
from warehouse.database import load_query
from warehouse.formatting import format_count
from warehouse.publication import Publication
from warehouse.records import Box
from warehouse.scope import Scope

ProductOrder = Literal[
    "rating", "demand", "momentum", "newest", "markdown", "sell-outs", "predicted"
]


@dataclass(frozen=True, slots=True)
class RankedProduct:
    """The highest-ranked colourway of a family."""

    place: int | None
    """Position in the list, from 1. None if nothing is known that could rank it."""
    product_id: str
    source: str
    name: str | None
    brand: str | None
    url: str | None
    price: float | None
    list_price: float | None
    currency: str | None
    pack_size: int | None
    in_stock: bool | None
    is_advert: bool | None
    rating: float | None
    rating_count: int | None
    last_seen: date
    category: str | None
    popularity: float | None
    popularity_low: float | None
    popularity_high: float | None
    colourways: int
    photo_id: str | None
    is_predicted: bool
    first_seen: date
    markdown: float | None
    momentum: float | None
    sell_outs: int | None
    style_id: int | None
    pace: str | None
    """A sentence that explains `momentum`."""
    presence: str
    demand_basis: str | None
    """As `demand.basis`, or "predicted"."""
    demand: float | None
    demand_low: float | None
    demand_high: float | None


@dataclass(frozen=True, slots=True)
class PredictedGarment:
    """An unrated garment of a listing or a magazine. See the view `predictions`."""

    place: int
    garment_id: str
    evidence: str
    edge: float
    is_for_own_source: bool
    popularity: float | None
    popularity_low: float | None
    popularity_high: float | None
    product_id: str | None
    source: str
    category: str
    style_id: int | None
    photo_id: str
    box: Box
    name: str | None
    url: str | None
    brand: str | None
    price: float | None
    currency: str | None
    pack_size: int | None
    demand: float | None
    demand_low: float | None
    demand_high: float | None


@dataclass(frozen=True, slots=True)
class PredictionSkill:
    """A row of the view `prediction_skill`."""

    evidence: str
    examples: int
    held_out_groups: int | None
    spearman: float | None
    spread: float | None
    chance: float | None
    has_skill: bool
    outcome: str

    @property
    def verdict(self) -> str:
        """A sentence that says how reliable the predictions are."""
        is_rating = self.outcome == "rating"
        designs = format_count(self.examples, "rated design" if is_rating else "design")
        if self.spearman is None:
            where = " in photos" if self.evidence == "photo" else ""
            return f"With {designs}{where}, there is too little here to test a prediction on."
        claim = "foretells something of" if self.has_skill else "does not usefully foretell"
        return (
            f"Here a {self.evidence} {claim} the {'ratings' if is_rating else 'demand'}: on "
            f"{designs} that it had not seen, its order matched the shoppers' by "
            f"{self.spearman:.2f}, where 1 is perfect and luck reaches {self.chance:.2f}."
        )


class PopularityInterval(Protocol):
    """Any row with the 95% interval of a popularity."""

    @property
    def popularity_low(self) -> float | None: ...
    @property
    def popularity_high(self) -> float | None: ...


class DemandInterval(Protocol):
    """Any row with an estimate of demand and its 95% interval."""

    @property
    def demand(self) -> float | None: ...
    @property
    def demand_low(self) -> float | None: ...
    @property
    def demand_high(self) -> float | None: ...


_TOP_PRODUCTS = load_query(__file__, "top_products", RankedProduct)
_PREDICTED_GARMENTS = load_query(__file__, "predicted_garments", PredictedGarment)
_PREDICTION_SKILL = load_query(__file__, "prediction_skill", PredictionSkill)
_MODEL_SKILL = load_query(__file__, "model_skill", PredictionSkill)


def list_top_products(
    publication: Publication,
    scope: Scope,
    limit: int,
    offset: int = 0,
    *,
    order: ProductOrder = "rating",
    product_ids: Sequence[str] | None = None,
    product_filter: ProductFilter | None = None,
) -> list[RankedProduct]:
    """Return one page of the ranking, with one product per family and none that is delisted.

    Args:
        product_ids: If given, only these products are ranked.
        product_filter: If given, exactly the products that it selects are listed, including every
            colourway and those that lack the value of `order`.
    """
    criteria = product_filter or ProductFilter()
    return publication.database.fetch_all(
        criteria.insert_predicate(_TOP_PRODUCTS),
        limit=limit,
        offset=offset,
        order=order,
        product_ids=product_ids,
        is_complete=product_filter is not None,
        today=date.today(),
        **criteria.model_dump(),
        **publication.resolve_scope(scope),
    )


def list_predicted_garments(
    publication: Publication, scope: Scope, limit: int, offset: int = 0
) -> list[PredictedGarment]:
    """Return one page of the unrated garments, highest prediction first."""
    return publication.database.fetch_all(
        _PREDICTED_GARMENTS, limit=limit, offset=offset, **publication.resolve_scope(scope)
    )


def get_prediction_skill(publication: Publication) -> dict[str, PredictionSkill]:
    """Return the cross-validation results of the "listing" and "photo" models."""
    return {skill.evidence: skill for skill in publication.database.fetch_all(_PREDICTION_SKILL)}


def list_model_skills(publication: Publication) -> list[PredictionSkill]:
    """Return the cross-validation results of every model, those of ratings first."""
    return publication.database.fetch_all(_MODEL_SKILL)


def format_demand(row: DemandInterval) -> str:
    """Return text such as "2.5x (0.8 to 7.1)", or an empty string if the demand is unknown."""
    if row.demand is None:
        return ""
    return (
        f"{row.demand:.1f}\N{MULTIPLICATION SIGN} ({row.demand_low:.1f} to {row.demand_high:.1f})"
    )


def format_star_interval(row: PopularityInterval) -> str:
    """Return the interval on the scale of 1 to 5 stars, or an empty string if it is unknown."""
    if row.popularity_low is None or row.popularity_high is None:
        return ""
    return f"{1 + 4 * row.popularity_low:.2f} to {1 + 4 * row.popularity_high:.2f}"
