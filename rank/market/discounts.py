"""Queries about advertised discounts, observed markdowns, and each shop's sales."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Literal

from warehouse.database import load_query
from warehouse.formatting import format_count, format_date
from warehouse.publication import Publication
from warehouse.scope import Scope


@dataclass(frozen=True, slots=True)
class DiscountSummary:
    """A row of the view `shop_discounts`, for a source or for a category."""

    source: str | None
    category: str | None
    products: int
    discounted: int
    discount_depth: float | None
    permanent_sales: int
    marked_down: int | None
    markdown_depth: float | None
    timed_markdowns: int
    days_to_first_markdown: float | None
    ended_promotions: int
    promotion_days: float | None


@dataclass(frozen=True, slots=True)
class DiscountedProduct:
    """A row of the view `discounts`, with the product's name."""

    product_id: str
    name: str | None
    source: str
    category: str | None
    kind: str | None
    currency: str | None
    price: float
    list_price: float | None
    full_price: float
    advertised_discount: float | None
    markdown: float | None
    is_permanent_sale: bool
    reduced_since: date | None
    days_to_first_markdown: int | None


@dataclass(frozen=True, slots=True)
class SaleWeek:
    """A row of the view `sale_calendar`."""

    source: str
    week: date
    observed_on: date
    products: int
    reduced: int
    depth: float | None


@dataclass(frozen=True, slots=True)
class ShopSale:
    """A row of the view `shop_sales`. Later crawls never change its `source` and `started_on`."""

    source: str
    started_on: date
    ended_on: date | None
    is_start_observed: bool
    products: int
    depth: float
    is_own: bool
    unknown_after: date | None


DISCOUNT_SUMMARIES = load_query(__file__, "summaries", DiscountSummary)
_PRODUCTS = load_query(__file__, "products", DiscountedProduct)
_WEEKS = load_query(__file__, "weeks", SaleWeek)
_SALES = load_query(__file__, "sales", ShopSale)


def list_discount_summaries(
    publication: Publication, scope: Scope, by: Literal["shop", "category"] = "shop"
) -> list[DiscountSummary]:
    """Return a summary for each shop or category, by descending share of reduced products."""
    parameters = publication.resolve_scope(scope)
    return publication.database.fetch_all(DISCOUNT_SUMMARIES, by=by, **parameters)


def list_discounted_products(
    publication: Publication, scope: Scope, limit: int | None = None
) -> list[DiscountedProduct]:
    """Return the listed products that are discounted or marked down, deepest first."""
    parameters = publication.resolve_scope(scope)
    return publication.database.fetch_all(_PRODUCTS, limit=limit, **parameters)


def list_sale_weeks(publication: Publication, scope: Scope) -> list[SaleWeek]:
    """Return each shop's number of reduced products in each week, by source and week."""
    return publication.database.fetch_all(_WEEKS, **publication.resolve_scope(scope))


def list_shop_sales(publication: Publication, scope: Scope) -> list[ShopSale]:
    """Return the sales that include a product in `scope`, latest first."""
    return publication.database.fetch_all(_SALES, **publication.resolve_scope(scope))


def list_started_rival_sales(publication: Publication, scope: Scope, since: date) -> list[ShopSale]:
    """Return the sales that rivals were seen to start after `since`, latest first."""
    return [
        sale
        for sale in list_shop_sales(publication, scope)
        if sale.is_start_observed and not sale.is_own and sale.started_on > since
    ]


def format_sale_end(sale: ShopSale, format_day: Callable[[date], str]) -> str:
    """Return the day on which `sale` ended, or else whether it is known to be running."""
    if sale.ended_on:
        return format_day(sale.ended_on)
    return (
        f"Unknown after {format_day(sale.unknown_after)}" if sale.unknown_after else "Still running"
    )


def describe_sale(sale: ShopSale) -> str:
    """Return a sentence that gives the shop, start, size and depth of `sale`."""
    event = "started a sale" if sale.is_start_observed else "was already on sale"
    return (
        f"{sale.source} {event} on {format_date(sale.started_on)}: "
        f"{format_count(sale.products, 'product')}, {sale.depth:.0%} off on average."
    )
