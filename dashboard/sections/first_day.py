"""The section of This week that one crawl can fill."""

from dashboard.page import Page
from dashboard.sections.launches import render_launches
from dashboard.sections.shop_profiles import render_shop_comparison
from rank.listing.product_filter import ProductFilter
from rank.listing.totals import count_products
from rank.popularity.queries import list_top_products

_CARD_COUNT = 6
_FILTER_BY_TITLE = {
    "Advertised discounts": ProductFilter(is_discounted=True),
    "Broken size runs": ProductFilter(is_broken=True),
}


def render_first_day(page: Page) -> None:
    """Without a history, add the shops side by side, launches, discounts and broken sizes."""
    if page.has_history or not page.extent.products:
        return
    page.render_heading("Shops side by side")
    render_shop_comparison(page)
    render_launches(page, _CARD_COUNT)
    for title, product_filter in _FILTER_BY_TITLE.items():
        if total := count_products(page.publication, page.scope, product_filter).products:
            page.render(
                "card_grid",
                title=title,
                rows=list_top_products(
                    page.publication, page.scope, _CARD_COUNT, product_filter=product_filter
                ),
                see_all_href=page.format_count_href(total, product_filter),
            )
