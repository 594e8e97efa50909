"""Market: price ladders, trading statistics, and gaps against magazines and rivals."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

from markupsafe import Markup

from dashboard.page import Page
from dashboard.renderer import MAX_TABLE_ROWS, Columns
from dashboard.sections.price_ladders import render_price_ladders
from dashboard.sections.rate_note import render_rate_note
from dashboard.sections.reductions import format_reduction
from rank.listing.product_filter import ProductFilter
from rank.market.queries import (
    MagazineGap,
    MagazineLead,
    TradingStats,
    get_magazine_lead,
    list_magazine_gaps,
    list_priced_categories,
    list_trading_stats,
)
from rank.market.range_gaps import RangeGap, count_own_options_by_band, list_range_gaps
from warehouse.formatting import format_count, format_date

_PHOTO_COUNT = 3


def render_page(page: Page) -> None:
    """Render the tab that the URL selects."""
    tabs = {
        "prices": ("Price ladders", _render_prices),
        "trading": ("New in, markdowns and sell-outs", _render_trading),
        "magazines": ("Magazines", _render_magazine_gaps),
        "range": ("Your range", _render_range_gaps),
    }
    selected = page.render_tabs("market", "tab", {key: title for key, (title, _) in tabs.items()})
    _, render_tab = tabs[selected]
    render_tab(page)


def _render_prices(page: Page) -> None:
    categories = list_priced_categories(page.publication, page.scope)
    if category := page.render_category_tabs("market", categories):
        page.render_heading("By shop", "Per garment, as last seen. The box holds the middle half.")
        render_price_ladders(page, ProductFilter(category=category))
        page.render_heading("By style", "The twenty with the most products.")
        render_price_ladders(page, ProductFilter(category=category), by_style=True)


def _render_trading(page: Page) -> None:
    if page.extent.first_day == page.extent.last_day:
        page.render_notice("These are changes between crawls. Read your shops again to see them.")
        return
    since, format_link = page.period_start, page.format_count_link

    def select_products(row: TradingStats, **criteria: object) -> ProductFilter:
        return ProductFilter.model_validate({"shop": row.source, "style": row.style_id} | criteria)

    columns: Columns[TradingStats] = {
        "Products": lambda row: format_link(row.products, select_products(row)),
        "New in": lambda row: format_link(
            row.new_in, select_products(row, new_since=since), order="newest"
        ),
        "Marked down": lambda row: (
            "Unknown"
            if row.share_marked_down is None
            else format_reduction(
                page,
                row.marked_down,
                row.share_marked_down,
                row.markdown_depth,
                select_products(row, is_marked_down=True),
            )
        ),
        "Full-price sell-outs": lambda row: format_link(
            row.sell_outs or 0,
            select_products(row, has_sell_outs=True, includes_delisted=True),
            unit="sell_outs",
            order="sell-outs",
        ),
        "Restocks": lambda row: format_link(
            row.restocks or 0,
            select_products(row, has_restocks=True, includes_delisted=True),
            unit="restocks",
        ),
    }
    description = f"New in since {format_date(since)}; sell-outs and restocks in the last 13 weeks."
    list_stats = partial(list_trading_stats, page.publication, page.scope, since)

    page.render_heading("By shop", description)
    page.render_table(
        "shop-trading", list_stats(by_style=False), {"Shop": lambda row: row.source, **columns}
    )
    if rows := [row for row in list_stats(by_style=True) if row.style_id in page.styles]:
        page.render_heading("By style", description)
        page.render_table(
            "style-trading",
            rows,
            {"Style": lambda row: row.style_id and page.format_style_link(row.style_id), **columns},
            partial(_to_style_record, page),
        )


def _render_magazine_gaps(page: Page) -> None:
    if not (gaps := list_magazine_gaps(page.publication, page.scope)):
        page.render_empty_state(
            "This needs both a shop and a magazine. Add one under Sources and models."
        )
        return
    page = page.include_counterparts("magazine", "rival")
    page.render_heading(
        "What magazines show that shops lack",
        "Shares of each category over half a year. A shoot counts once, and has no price band. "
        + _format_magazine_lead(get_magazine_lead(page.publication)),
    )
    share_bar = partial(page.call_macro, "share_bar")

    def format_shop_share(gap: MagazineGap) -> Markup:
        href = page.format_count_href(gap.products, ProductFilter(style=gap.style_id, is_own=False))
        return share_bar(gap.shop_share, gap.products, href if gap.products else None)

    columns: Columns[MagazineGap] = {
        "In magazines, and stories": lambda gap: share_bar(gap.magazine_share, gap.stories),
        "In rivals' shops, and products": format_shop_share,
        "Verdict": lambda gap: "A gap" if gap.is_gap else "May be chance",
    }
    _render_style_table(page, "magazines", gaps, columns)


def _format_magazine_lead(lead: MagazineLead | None) -> str:
    if not lead:
        return "There is too little history to tell whether magazines run ahead of shops."
    if not lead.weeks:
        return "Over the whole market, no lead of magazines over shops stands out from chance."
    weeks = format_count(lead.weeks, "week")
    return f"Over the whole market, stories run about {weeks} ahead of the shops."


def _render_range_gaps(page: Page) -> None:
    style_gaps = list_range_gaps(page.publication, page.scope, "style")
    kind_gaps = list_range_gaps(page.publication, page.scope, "kind")
    if not (style_gaps or kind_gaps):
        page.render_empty_state(
            "This needs your own catalogue and a rival's. Add yours under Sources and models, "
            "and tick that it is your own."
        )
        return
    page = page.include_counterparts("own", "rival")
    position = Markup(", ").join(
        page.format_count_link(count, ProductFilter(is_own=True, band=band), f"{count:,} {band}")
        for band, count in count_own_options_by_band(page.publication, page.scope).items()
    )
    page.render_heading(
        "Gaps worth filling",
        "Your options against what you would have if, at each of your price levels, your range "
        "were shaped like the rivals'. " + (position and "Your price position: " + position + "."),
    )
    render_rate_note(page)

    def select_products(gap: RangeGap, *, is_own: bool) -> ProductFilter:
        return ProductFilter(
            style=gap.style_id,
            kind=gap.kind,
            category=gap.kind and gap.category,
            is_own=is_own,
            is_comparable=True,
        )

    def format_kind_link(gap: RangeGap) -> Markup:
        return page.format_link(gap.name.capitalize(), "subject", topic="kind", id=gap.kind)

    format_link = page.format_count_link
    columns: Columns[RangeGap] = {
        "Yours": lambda gap: format_link(gap.own_options, select_products(gap, is_own=True)),
        "Expected": lambda gap: f"{gap.expected_options:.1f}",
        "Rivals'": lambda gap: format_link(gap.rival_options, select_products(gap, is_own=False)),
        "Verdict": lambda gap: gap.advice,
    }
    if style_gaps:
        _render_style_table(page, "range-gaps", style_gaps, columns)
    if kind_gaps:
        page.render_heading("By kind", "The same comparison, including products without photos.")
        page.render_table("kind-gaps", kind_gaps, {"Kind": format_kind_link, **columns})


def _render_style_table[G: (MagazineGap, RangeGap)](
    page: Page, file_stem: str, gaps: Sequence[G], columns: Columns[G]
) -> None:
    style_ids = filter(None, (gap.style_id for gap in gaps[:MAX_TABLE_ROWS]))
    examples = page.load_examples(style_ids, _PHOTO_COUNT)
    columns = {
        "Photos": lambda gap: page.call_macro("photo_strip", examples.get(gap.style_id or 0, [])),
        "Style": lambda gap: page.format_link(gap.name, "style", id=gap.style_id),
        **columns,
    }
    page.render_table(file_stem, gaps, columns, partial(_to_style_record, page))


def _to_style_record(page: Page, row: TradingStats | MagazineGap | RangeGap) -> dict[str, object]:
    return {"style": row.style_id and page.get_style_name(row.style_id)} | asdict(row)
