"""Queries about new-in, price ladders, trading, and gaps against magazines."""

from dataclasses import asdict, dataclass
from datetime import date

from rank.listing.product_filter import ProductFilter
from rank.market.counterparts import include_counterparts
from warehouse.database import load_query, load_script
from warehouse.publication import Publication
from warehouse.scope import Scope


@dataclass(frozen=True, slots=True)
class PriceLadder:
    """The distribution of prices per garment in one currency, for a source or for a style."""

    source: str | None
    style_id: int | None
    currency: str | None
    products: int
    lowest: float
    lower_quartile: float
    median: float
    upper_quartile: float
    highest: float
    share_marked_down: float | None
    markdown_depth: float | None
    median_full_price: float
    discounted: int
    """The number of products with an advertised discount."""
    discount_depth: float | None
    marked_down: int | None
    """None if no product was seen twice."""


@dataclass(frozen=True, slots=True)
class CategoryLadder(PriceLadder):
    """A source's ladder in one category."""

    category: str


@dataclass(frozen=True, slots=True)
class TradingStats:
    """New-in, markdowns and stock events, for a source or for a style."""

    source: str | None
    style_id: int | None
    products: int
    new_in: int
    share_marked_down: float | None
    markdown_depth: float | None
    sell_outs: int | None
    restocks: int | None
    marked_down: int


@dataclass(frozen=True, slots=True)
class MagazineGap:
    """A style's share of its category in magazine stories and in rivals' shops."""

    style_id: int
    category: str
    name: str
    stories: int
    products: int
    magazine_share: float
    shop_share: float
    is_gap: bool


@dataclass(frozen=True, slots=True)
class MagazineLead:
    """The lag by which magazine stories precede changes in shop shares."""

    weeks: int | None
    """None unless `p_value` is at most 0.05."""
    correlation: float
    p_value: float


_NEW_IN = load_script(__file__, "new_in")
_PRICED_CATEGORIES = load_script(__file__, "priced_categories")
_PRICE_LADDERS = load_query(__file__, "price_ladders", PriceLadder)
_TRADING_STATS = load_query(__file__, "trading_stats", TradingStats)
MAGAZINE_GAPS = load_query(__file__, "magazine_gaps", MagazineGap)
_MAGAZINE_LEAD = load_query(__file__, "magazine_lead", MagazineLead)


def list_new_in_ids(publication: Publication, scope: Scope, since: date, limit: int) -> list[str]:
    """Return the ids of the listed products that arrived after `since`, newest first."""
    parameters = publication.resolve_scope(scope)
    return publication.database.fetch_column(_NEW_IN, since=since, limit=limit, **parameters)


def list_priced_categories(publication: Publication, scope: Scope) -> list[str]:
    """Return the categories with priced products, largest first. An unknown one is "other"."""
    return publication.database.fetch_column(_PRICED_CATEGORIES, **publication.resolve_scope(scope))


def list_price_ladders(
    publication: Publication, scope: Scope, product_filter: ProductFilter, *, by_style: bool = False
) -> list[PriceLadder]:
    """Return a ladder for each source, or for the 20 largest styles, by currency and median price.

    Prices are in the home currency wherever there is an exchange rate.
    """
    return publication.database.fetch_all(
        product_filter.insert_predicate(_PRICE_LADDERS),
        by_style=by_style,
        **product_filter.model_dump(),
        **publication.resolve_scope(scope),
    )


def list_category_ladders(publication: Publication, scope: Scope) -> list[CategoryLadder]:
    """Return each source's ladder in each category, the largest category first."""
    return [
        CategoryLadder(**asdict(ladder), category=category)
        for category in list_priced_categories(publication, scope)
        for ladder in list_price_ladders(publication, scope, ProductFilter(category=category))
    ]


def list_trading_stats(
    publication: Publication, scope: Scope, since: date, *, by_style: bool
) -> list[TradingStats]:
    """Return statistics by style or by source, largest first. New-in counts from after `since`."""
    return publication.database.fetch_all(
        _TRADING_STATS, by_style=by_style, since=since, **publication.resolve_scope(scope)
    )


def list_magazine_gaps(publication: Publication, scope: Scope) -> list[MagazineGap]:
    """Return the styles in recent stories, significant gaps first."""
    scope = include_counterparts(publication, scope, "magazine", "rival")
    return publication.database.fetch_all(MAGAZINE_GAPS, **publication.resolve_scope(scope))


def get_magazine_lead(publication: Publication) -> MagazineLead | None:
    """Return the lead of magazines over shops, or None if there is too little history."""
    return publication.database.fetch_optional(_MAGAZINE_LEAD)
