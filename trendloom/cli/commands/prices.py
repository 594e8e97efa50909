"""`prices`, `discounts` and `gaps`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from trendloom.cli.output import (
    Columns,
    format_optional,
    print_message,
    print_rows,
    truncate_name,
    warn_if_simulated,
)
from trendloom.cli.parameters import NO_SCOPE, Count, CsvFlag, InjectedWorkspace, ScopeOptions
lazy from rank.market import discounts
lazy from rank.market.counterparts import include_counterparts
lazy from rank.market.queries import CategoryLadder, list_category_ladders
lazy from rank.market.range_gaps import RangeGap, list_range_gaps
lazy from rank.pricing.rates import describe_rates
lazy from warehouse.formatting import format_price
lazy from warehouse.publication import open_publication


def _format_field(name: str, format_spec: str = "") -> Callable[[Any], str]:
    return lambda row: format_optional(getattr(row, name), format_spec)


_REDUCTION_COLUMNS: Columns[Any] = {
    "Advertised": _format_field("discounted", ","),
    "Discount": _format_field("discount_depth", ".0%"),
    "Marked down": _format_field("marked_down", ","),
    "Markdown": _format_field("markdown_depth", ".0%"),
}
_LADDER_COLUMNS: Columns[Any] = {
    "Category": _format_field("category"),
    "Shop": _format_field("source"),
    "Products": _format_field("products", ","),
    "Currency": _format_field("currency"),
    "Lowest": _format_field("lowest", ",.2f"),
    "Median": _format_field("median", ",.2f"),
    "Highest": _format_field("highest", ",.2f"),
    "Median full price": _format_field("median_full_price", ",.2f"),
    **_REDUCTION_COLUMNS,
}
_SUMMARY_COLUMNS: Columns[Any] = {
    "Products": _format_field("products", ","),
    **_REDUCTION_COLUMNS,
    "Permanent": _format_field("permanent_sales", ","),
    "Days to markdown": _format_field("days_to_first_markdown", ".0f"),
    "Promotions ended": _format_field("ended_promotions", ","),
}
_DISCOUNT_COLUMNS: Mapping[str, Columns[Any]] = {
    "shop": {"Shop": _format_field("source"), **_SUMMARY_COLUMNS},
    "category": {"Category": _format_field("category"), **_SUMMARY_COLUMNS},
    "product": {
        "Product": lambda row: truncate_name(row.name or row.product_id),
        "Shop": _format_field("source"),
        "Price": lambda row: format_price(row.price, row.currency),
        "Full price": _format_field("full_price", ",.2f"),
        "Discount": _format_field("advertised_discount", ".0%"),
        "Markdown": _format_field("markdown", ".0%"),
        "Since": lambda row: str(row.reduced_since or "permanent"),
    },
    "sale": {
        "Shop": _format_field("source"),
        "Started": lambda row: f"{'' if row.is_start_observed else 'by '}{row.started_on}",
        "Ended": lambda row: discounts.format_sale_end(row, str),
        "Products": _format_field("products", ","),
        "Depth": _format_field("depth", ".0%"),
    },
    "week": {
        "Shop": _format_field("source"),
        "Week": _format_field("week"),
        "Products": _format_field("products", ","),
        "Reduced": _format_field("reduced", ","),
        "Depth": _format_field("depth", ".0%"),
    },
}
_GAP_COLUMNS: Columns[Any] = {
    "Name": lambda row: truncate_name(row.name),
    "Yours": _format_field("own_options", ","),
    "Expected": _format_field("expected_options", ".1f"),
    "Rivals'": _format_field("rival_options", ","),
    "Verdict": _format_field("advice"),
}
_NO_PRICES = "No products with prices match."


def show_prices(
    *, csv: CsvFlag = False, scope: ScopeOptions = NO_SCOPE, workspace: InjectedWorkspace
) -> None:
    """List each shop's price ladder in each category, per garment and in the home currency.

    Example: trendloom prices --vertical dress
    """
    with open_publication(workspace) as publication:
        warn_if_simulated(publication, selection := scope.to_scope())
        print_message(describe_rates(publication, selection))
        ladders = list_category_ladders(publication, selection)
    print_rows(CategoryLadder, ladders, _LADDER_COLUMNS, csv=csv, empty_message=_NO_PRICES)


def show_discounts(
    *,
    by: Literal["shop", "category", "product", "sale", "week"] = "shop",
    limit: Count | None = None,
    csv: CsvFlag = False,
    scope: ScopeOptions = NO_SCOPE,
    workspace: InjectedWorkspace,
) -> None:
    """List advertised discounts beside observed markdowns, or each shop's sales.

    Example: trendloom discounts --by sale --department women

    Args:
        by: What each row is. Sales and weeks make up the sale calendar.
        limit: How many rows to list; by default all.
    """
    row_type: type
    rows: Sequence[Any]
    with open_publication(workspace) as publication:
        warn_if_simulated(publication, selection := scope.to_scope())
        match by:
            case "shop" | "category":
                row_type = discounts.DiscountSummary
                rows = discounts.list_discount_summaries(publication, selection, by)
            case "product":
                row_type = discounts.DiscountedProduct
                rows = discounts.list_discounted_products(publication, selection, limit)
            case "sale":
                row_type = discounts.ShopSale
                rows = discounts.list_shop_sales(publication, selection)
            case "week":
                row_type = discounts.SaleWeek
                rows = discounts.list_sale_weeks(publication, selection)
    message = {"product": "No product is reduced.", "sale": "No sale was seen."}.get(by, _NO_PRICES)
    print_rows(row_type, rows[:limit], _DISCOUNT_COLUMNS[by], csv=csv, empty_message=message)


def show_gaps(
    *,
    by: Literal["style", "kind"] = "style",
    limit: Count | None = None,
    csv: CsvFlag = False,
    scope: ScopeOptions = NO_SCOPE,
    workspace: InjectedWorkspace,
) -> None:
    """Compare your range with rivals' at your prices, with gaps where demand is rising first.

    Example: trendloom gaps --department women --limit 10

    Args:
        by: Compare styles, or kinds of product, which need no photos.
        limit: How many rows to list; by default all.
    """
    with open_publication(workspace) as publication:
        warn_if_simulated(publication, selection := scope.to_scope())
        compared = include_counterparts(publication, selection, "own", "rival")
        print_message(describe_rates(publication, compared))
        gaps = list_range_gaps(publication, selection, by)
    message = "Nothing to compare. This needs your own catalogue (`run --own`) and a rival's."
    hint = " Without photos, use --by kind." if by == "style" else ""
    print_rows(RangeGap, gaps[:limit], _GAP_COLUMNS, csv=csv, empty_message=message + hint)
