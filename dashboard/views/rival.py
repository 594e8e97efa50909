"""One shop against the user's: its range by category, its attributes, and what only it stocks."""

import streamlit as st

from dashboard.page import Page
from dashboard.sections.shop_profiles import render_profiles
from rank.listing.product_filter import ProductFilter
from rank.rivals.queries import (
    ShopAttribute,
    ShopExclusive,
    list_shop_attributes,
    list_shop_exclusives,
    list_shop_profiles,
    require_shop,
)

_TAB_TITLES = {
    "range": "Range and prices",
    "attributes": "Colours and details",
    "exclusives": "What you do not stock",
}


def render_page(page: Page) -> None:
    """Render the shop that the URL parameter `name` selects."""
    shop, page = st.query_params.get("name", ""), page.include_counterparts("own")
    require_shop(page.publication, page.scope, shop)
    page.render("rival", shop=shop)
    match page.render_tabs("rival", "tab", _TAB_TITLES, name=shop):
        case "range":
            _render_range(page, shop)
        case "attributes":
            _render_attributes(page, shop)
        case "exclusives":
            _render_exclusives(page, shop)


def _render_range(page: Page, shop: str) -> None:
    profiles = list_shop_profiles(page.publication, page.scope)
    shop_first = sorted(
        (profile for profile in profiles if profile.source == shop or profile.is_own),
        key=lambda profile: profile.source != shop,
    )
    categories = [profile.category for profile in shop_first]
    by_category = sorted(shop_first, key=lambda profile: categories.index(profile.category))
    render_profiles(page, by_category, by_category=True)


def _render_attributes(page: Page, shop: str) -> None:
    rows = [row for row in list_shop_attributes(page.publication, page.scope) if row.source == shop]
    if not rows:
        page.render_empty_state("Colours and details come from photos and titles.")
        return
    titles = {row.attribute: row.attribute.capitalize() for row in rows}
    attribute = page.render_tabs("rival", "attribute", titles, name=shop, tab="attributes")

    def format_bar(row: ShopAttribute, share: float, count: int, **criteria: object) -> object:
        criteria["attribute"] = f"{row.attribute}:{row.value}"
        href = count and page.format_count_href(count, ProductFilter.model_validate(criteria))
        return page.call_macro("share_bar", share, f"{count:,}", href)

    page.render_heading("", f"Shares of the products whose {attribute} is known.")
    page.render_table(
        "attributes",
        [row for row in rows if row.attribute == attribute],
        {
            titles[attribute]: lambda row: row.value.capitalize(),
            "This shop": lambda row: format_bar(row, row.share, row.products, shop=shop),
            "You": lambda row: (
                "Unknown"
                if row.own_share is None
                else format_bar(row, row.own_share, row.own_products, is_own=True)
            ),
        },
    )


def _render_exclusives(page: Page, shop: str) -> None:
    def link_products(row: ShopExclusive) -> object:
        attribute = None if row.attribute == "category" else f"{row.attribute}:{row.value}"
        product_filter = ProductFilter(shop=shop, category=row.category, attribute=attribute)
        return page.format_count_link(row.products, product_filter)

    rows = [row for row in list_shop_exclusives(page.publication, page.scope) if row.source == shop]
    page.render_heading(
        "", "Categories, kinds and details of which it lists two or more products and you none."
    )
    if rows:
        columns = {"It stocks": lambda row: row.label.capitalize(), "Products": link_products}
        page.render_table("exclusives", rows, columns)
    else:
        page.render_notice("Nothing, or none of your sources is marked as your own range.")
