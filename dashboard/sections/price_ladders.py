"""Box plots of prices, on the market page and the page of a subject."""

from copy import replace
from dataclasses import asdict
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any

from dashboard.charts import compute_ticks
from dashboard.page import Page
from dashboard.sections.rate_note import render_rate_note
from dashboard.sections.reductions import format_reduction
from rank.listing.product_filter import ProductFilter
from rank.market.queries import PriceLadder, list_price_ladders


def render_price_ladders(
    page: Page, product_filter: ProductFilter, *, by_style: bool = False
) -> None:
    """Render a ladder for each source or each style, with one price axis per currency."""
    ladders = list_price_ladders(page.publication, page.scope, product_filter, by_style=by_style)
    if not ladders:
        page.render_notice(
            "No styles here. They come from photos."
            if by_style
            else "No prices here. They come from shops, or from a table with a price column."
        )
        return

    def get_label(ladder: PriceLadder) -> str | None:
        return ladder.source if ladder.style_id is None else page.get_style_name(ladder.style_id)

    def select_products(ladder: PriceLadder, **criteria: Any) -> ProductFilter:
        group: dict[str, Any] = {"style": ladder.style_id} if by_style else {"shop": ladder.source}
        currency = ladder.currency or "unknown"
        return replace(product_filter, has_price=True, currency=currency, **group, **criteria)

    if not by_style:
        render_rate_note(page)
    for currency, group in groupby(ladders, attrgetter("currency")):
        rows = list(group)
        page.render(
            "price_ladders",
            ladders=rows,
            currency=currency,
            ticks=compute_ticks(max(ladder.highest for ladder in rows)),
            get_label=get_label,
            select_products=select_products,
            format_reduction=partial(format_reduction, page),
        )
    page.render_csv_download(
        "prices", lambda: ladders, lambda ladder: _to_record(ladder, get_label(ladder))
    )


def _to_record(ladder: PriceLadder, label: str | None) -> dict[str, object]:
    """Return the CSV values, with `label` in its released position after `markdown_depth`."""
    items = list(asdict(ladder).items())
    index = [name for name, _ in items].index("markdown_depth") + 1
    return dict([*items[:index], ("label", label), *items[index:]])
