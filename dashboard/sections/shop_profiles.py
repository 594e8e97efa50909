"""The table of shops side by side."""

from collections.abc import Sequence
from copy import replace
from typing import Any

from dashboard.page import Page
from dashboard.renderer import Columns
from dashboard.sections.rate_note import render_rate_note
from rank.listing.product_filter import ProductFilter
from rank.rivals.queries import WHOLE_RANGE, ShopProfile, list_shop_profiles
from warehouse.formatting import format_price


def render_shop_comparison(page: Page, category: str = WHOLE_RANGE) -> None:
    """Add the table of shops, each linked to its own page."""
    profiles = list_shop_profiles(page.publication, page.scope)
    render_profiles(page, [profile for profile in profiles if profile.category == category])


def render_profiles(page: Page, profiles: Sequence[ShopProfile], by_category: bool = False) -> None:
    """Add a table of `profiles` in which every figure opens its products."""

    def format_link(row: ShopProfile, count: int | None, text: str, **criteria: Any) -> object:
        category = None if row.category == WHOLE_RANGE else row.category
        product_filter = ProductFilter(shop=row.source, category=category)
        return page.format_count_link(count or 0, replace(product_filter, **criteria), text)

    def format_price_link(row: ShopProfile, price: float | None, count: int | None) -> object:
        text, currency = format_price(price, None), row.currency or "unknown"
        return format_link(row, count, text, currency=currency, min_price=price, max_price=price)

    def format_share_link(
        row: ShopProfile, share: float | None, count: int, **criteria: bool
    ) -> object:
        return "Unknown" if share is None else format_link(row, count, f"{share:.0%}", **criteria)

    columns: Columns[ShopProfile] = {
        **({"Category": lambda row: row.category.capitalize()} if by_category else {}),
        "Shop": lambda row: page.format_link(
            row.source + " (you)" * row.is_own, "rival", name=row.source
        ),
        "Products": lambda row: format_link(row, row.products, f"{row.products:,}"),
        "Of its range": lambda row: format_link(row, row.products, f"{row.share:.0%}"),
        "Entry": lambda row: format_price_link(row, row.entry_price, row.entry_price_products),
        "Median": lambda row: format_link(
            row, row.products, format_price(row.median_price, row.currency)
        ),
        "Top": lambda row: format_price_link(row, row.top_price, row.top_price_products),
        "Commonest": lambda row: format_price_link(
            row, row.commonest_price, row.commonest_price_products
        ),
        "Discounted": lambda row: format_share_link(
            row, row.discounted_share, row.discounted, is_discounted=True
        ),
        "Depth": lambda row: (
            row.discount_depth
            and format_share_link(row, row.discount_depth, row.discounted, is_discounted=True)
        ),
        "New": lambda row: format_share_link(row, row.launch_share, row.launches, is_recent=True),
        "Broken sizes": lambda row: format_share_link(
            row, row.broken_run_share, row.broken_runs, is_broken=True
        ),
    }
    if all(profile.category == WHOLE_RANGE for profile in profiles):
        columns = {title: cell for title, cell in columns.items() if title != "Of its range"}
    page.render_heading(
        "",
        "Prices per garment as last seen; entry is the lowest and top the highest. Depth is the "
        "mean advertised discount, and new means launched in the last four weeks.",
    )
    render_rate_note(page)
    page.render_table("shops", profiles, columns)
