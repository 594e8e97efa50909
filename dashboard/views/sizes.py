"""Sizes: each shop's size range and broken runs, and which sizes sell out and come back."""

from typing import Any

from markupsafe import Markup

from dashboard.page import Page
from dashboard.renderer import Columns
from rank.listing.product_filter import ProductFilter
from rank.sizes.queries import NO_SIZES_HINT, SizeRange, SizeSummary, list_size_ranges, list_sizes


def render_page(page: Page) -> None:
    """Render the shops side by side, then the sizes of the shop that the URL selects."""
    sizes = list_sizes(page.publication, page.scope)
    if not sizes:
        page.render_empty_state(NO_SIZES_HINT)
        return
    render_size_ranges(page)
    page.render_heading(
        "Which sizes sell out",
        "A size that is often first to sell out was bought too thinly. The last three columns "
        "cover the whole history, at any price, and include delisted products.",
    )
    shop = page.render_tabs("sizes", "shop", {row.source: row.source for row in sizes})
    _render_sizes(page, [row for row in sizes if row.source == shop])


def render_size_ranges(page: Page) -> None:
    """Add each shop's size range and its share of broken size runs, if any shop lists sizes."""
    if not (ranges := list_size_ranges(page.publication, page.scope)):
        return
    page.render_heading(
        "Size ranges and broken runs",
        "As last seen. A run is broken when some, but not all, of its sizes are sold out.",
    )
    columns: Columns[SizeRange] = {
        "Shop": lambda row: row.source + " (you)" * row.is_own,
        "Products in several sizes": lambda row: page.format_count_link(
            row.products, ProductFilter(shop=row.source, has_size_run=True)
        ),
        "Usual range": lambda row: row.usual_range,
        "With that range": lambda row: _format_share(
            page,
            row.usual_products / row.products,
            row.usual_products,
            shop=row.source,
            size_range=row.usual_range,
        ),
        "Sizes each": lambda row: f"{row.mean_sizes:.1f}",
        "Broken runs": lambda row: _format_share(
            page, row.share_broken, row.broken, shop=row.source, is_broken=True
        ),
    }
    page.render_table("size-ranges", ranges, columns)


def _render_sizes(page: Page, sizes: list[SizeSummary]) -> None:
    columns: Columns[SizeSummary] = {
        "Size": lambda row: row.size,
        "Products": lambda row: page.format_count_link(
            row.products, ProductFilter(shop=row.source, size=row.size)
        ),
        "Sold out now": lambda row: _format_share(
            page, row.share_sold_out, row.sold_out, shop=row.source, size_sold_out=row.size
        ),
        "First to sell out": lambda row: _format_share(
            page,
            row.share_first,
            row.first_to_sell_out,
            shop=row.source,
            size_sold_out_first=row.size,
            includes_delisted=True,
        ),
        "Products restocked": lambda row: page.format_count_link(
            row.restocked,
            ProductFilter(shop=row.source, size_restocked=row.size, includes_delisted=True),
        ),
        "Restocks per sell-out": lambda row: (
            f"{row.restocks / row.sell_outs:.2f}" if row.sell_outs else None
        ),
    }
    page.render_table("sizes", sizes, columns)


def _format_share(page: Page, share: float | None, count: int, **criteria: Any) -> Markup | None:
    """Return a bar that opens the `count` products that meet the `ProductFilter` `criteria`."""
    if share is None:
        return None
    href = page.format_count_href(count, ProductFilter(**criteria)) if count else None
    return page.call_macro("share_bar", share, f"{count:,}", href)
