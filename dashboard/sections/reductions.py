"""The table cell that gives the share and depth of price reductions."""

from markupsafe import Markup

from dashboard.page import Page
from rank.listing.product_filter import ProductFilter


def format_reduction(
    page: Page, count: int, share: float, depth: float | None, product_filter: ProductFilter
) -> Markup:
    """Return text such as "40%, by 25%" as a link to the `count` reduced products."""
    percentage = "Under 1%" if share < 0.005 else f"{share:.0%}"
    text = f"{percentage}, by {depth:.0%}" if depth else "None"
    order = "markdown" if product_filter.is_marked_down else None
    return page.format_count_link(count, product_filter, text, order=order)
