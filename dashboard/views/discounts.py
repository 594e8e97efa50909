"""Discounts: advertised discounts beside observed markdowns, and each shop's sale calendar."""

from collections import defaultdict
from datetime import date, timedelta
from functools import partial
from itertools import groupby

from markupsafe import Markup

from dashboard.page import Page
from dashboard.renderer import Columns
from dashboard.sections.reductions import format_reduction
from rank.listing.product_filter import ProductFilter
from rank.market.discounts import (
    DiscountSummary,
    SaleWeek,
    ShopSale,
    format_sale_end,
    list_discount_summaries,
    list_sale_weeks,
    list_shop_sales,
)
from warehouse.formatting import format_count, format_date

_EMPTY_HINT = "Add a shop or a table that has prices."


def render_page(page: Page) -> None:
    """Render the tab that the URL selects."""
    titles = {"now": "Discounts and markdowns", "calendar": "Sale calendar"}
    if page.render_tabs("discounts", "tab", titles) == "now":
        _render_summaries(page)
    else:
        _render_calendar(page)


def _render_summaries(page: Page) -> None:
    if not (shops := list_discount_summaries(page.publication, page.scope, "shop")):
        page.render_empty_state(_EMPTY_HINT)
        return
    columns = _create_summary_columns(page)
    page.render_heading(
        "By shop",
        "An advertised discount is a crossed-out price. It is permanent if history shows that the "
        "shop does not charge that price. A markdown is a fall of a tenth or more that was seen "
        "between crawls, and a promotion has ended when the price is back up.",
    )
    page.render_table("shop-discounts", shops, {"Shop": lambda row: row.source, **columns})
    page.render_heading("By category")
    page.render_table(
        "category-discounts",
        list_discount_summaries(page.publication, page.scope, "category"),
        {"Category": lambda row: str(row.category).capitalize(), **columns},
    )


def _create_summary_columns(page: Page) -> Columns[DiscountSummary]:
    def select_products(row: DiscountSummary, *flags: str) -> ProductFilter:
        criteria = {"shop": row.source, "category": row.category} | dict.fromkeys(flags, True)
        return ProductFilter.model_validate(criteria)

    def format_share(row: DiscountSummary, count: int, depth: float | None, flag: str) -> Markup:
        return format_reduction(
            page, count, count / row.products, depth, select_products(row, flag)
        )

    def format_history(row: DiscountSummary, count: int, days: float | None, flag: str) -> Markup:
        product_filter = select_products(row, flag, "includes_delisted")
        link = page.format_count_link(count, product_filter, format_count(count, "product"))
        duration = "" if days is None else f"{format_count(round(days), 'day')}, "
        return duration + link if count else Markup()

    return {
        "Products": lambda row: page.format_count_link(
            row.products, select_products(row, "has_price")
        ),
        "Advertised discounts": lambda row: format_share(
            row, row.discounted, row.discount_depth, "is_discounted"
        ),
        "Permanent": lambda row: page.format_count_link(
            row.permanent_sales, select_products(row, "is_permanent_sale")
        ),
        "Observed markdowns": lambda row: (
            "Needs a second crawl"
            if row.marked_down is None
            else format_share(row, row.marked_down, row.markdown_depth, "is_marked_down")
        ),
        "Launch to first markdown (median)": lambda row: format_history(
            row, row.timed_markdowns, row.days_to_first_markdown, "has_timed_markdown"
        ),
        "Promotions that ended (median)": lambda row: format_history(
            row, row.ended_promotions, row.promotion_days, "has_ended_promotion"
        ),
    }


def _render_calendar(page: Page) -> None:
    start = page.period_start
    weeks = [
        week for week in list_sale_weeks(page.publication, page.scope) if week.observed_on >= start
    ]
    if not weeks:
        page.render_empty_state(_EMPTY_HINT)
        return
    rows: dict[str, dict[date, SaleWeek]] = defaultdict(dict)
    for week in weeks:
        rows[week.source][week.week] = week
    first, last = min(week.week for week in weeks), max(week.week for week in weeks)
    mondays = (first + timedelta(days) for days in range(0, (last - first).days + 1, 7))
    months = [(month, list(days)) for month, days in groupby(mondays, "{:%b}".format)]
    page.render_heading(
        "Week by week",
        "The percentage of each shop's range that was reduced at the week's last crawl. Permanent "
        "sales are left out.",
    )
    page.render("sale_calendar", rows=rows, months=months)
    page.render_csv_download("sale-calendar", lambda: weeks)
    _render_sales(page, start)


def _render_sales(page: Page, start: date) -> None:
    page.render_heading(
        "Sales",
        "A sale starts when a shop cuts many prices together, and ends when half of those products "
        "have gone back up or been delisted.",
    )
    sales = list_shop_sales(page.publication, page.scope)
    if not (
        sales := [sale for sale in sales if (sale.ended_on or sale.unknown_after or start) >= start]
    ):
        page.render_notice("No sale was seen in this period.")
        return
    select_products = partial(ProductFilter, includes_delisted=True)
    columns: Columns[ShopSale] = {
        "Shop": lambda sale: sale.source,
        "Started": lambda sale: "By " * (not sale.is_start_observed) + format_date(sale.started_on),
        "Ended": lambda sale: format_sale_end(sale, format_date),
        "Products": lambda sale: page.format_count_link(
            sale.products, select_products(shop=sale.source, sale_start=sale.started_on)
        ),
        "Mean reduction": lambda sale: f"{sale.depth:.0%}",
    }
    page.render_table("sales", sales, columns)
