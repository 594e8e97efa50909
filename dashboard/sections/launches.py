"""Recent launches, and the attribute values that are over-represented among them."""

from dashboard.page import Page
from rank.listing.product_filter import ProductFilter
from rank.listing.totals import count_products
from rank.rivals.queries import LAUNCH_CAVEAT, LaunchTrait, list_launch_traits, list_launches

_MIN_TRAIT_COUNT = 5


def render_launches(page: Page, card_count: int) -> None:
    """Add the over-represented attribute values, and the newest `card_count` launches."""
    launches = list_launches(page.publication, page.scope, card_count)
    if not launches:
        page.render_heading("Recent launches")
        page.render_notice(
            "No recent launches here. They come from a shop's own dates, as in a Shopify feed or "
            "a table's launch date column, or else from its second complete crawl."
        )
        return

    def link_launches(row: LaunchTrait) -> object:
        attribute = f"{row.attribute}:{row.value}"
        product_filter = ProductFilter(is_own=False, is_recent=True, attribute=attribute)
        text = f"{row.launch_share:.0%} ({row.launches:,})"
        return page.format_count_link(row.launches, product_filter, text)

    page.render_heading("Over-represented among rivals' launches", LAUNCH_CAVEAT)
    traits = list_launch_traits(page.publication, page.scope)
    row_count = max(_MIN_TRAIT_COUNT, sum(trait.is_over_represented for trait in traits))
    if traits := [trait for trait in traits if trait.launch_share > trait.older_share][:row_count]:
        columns = {
            "What": lambda row: f"{row.value.capitalize()} ({row.attribute})",
            "Of launches": link_launches,
            "Of older products": lambda row: f"{row.older_share:.0%}",
            "Evidence": lambda row: "Clear" if row.is_over_represented else "May be chance",
        }
        page.render_table("launch-traits", traits, columns)
    else:
        page.render_notice(
            "Nothing stands out, or no rival shows both launches and older products."
        )
    recent = ProductFilter(is_recent=True)
    total = count_products(page.publication, page.scope, recent).products
    page.render(
        "card_grid",
        title="Recent launches",
        rows=launches,
        see_all_href=page.format_count_href(total, recent),
    )
