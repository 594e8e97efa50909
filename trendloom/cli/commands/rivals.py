"""`rivals` and `launches`."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from trendloom.cli.output import (
    Columns,
    format_optional,
    print_message,
    print_rows,
    truncate_name,
    warn_if_simulated,
)
from trendloom.cli.parameters import NO_SCOPE, CsvFlag, InjectedWorkspace, ScopeOptions
lazy from rank.market.counterparts import include_counterparts
lazy from rank.pricing.rates import describe_rates
lazy from rank.rivals import queries
lazy from warehouse.formatting import format_price
lazy from warehouse.publication import open_publication

_PROFILE_COLUMNS: Columns[Any] = {
    "Shop": lambda row: row.source,
    "Category": lambda row: row.category,
    "Products": lambda row: f"{row.products:,}",
    "Mix": lambda row: f"{row.share:.0%}",
    "Currency": lambda row: row.currency or "",
    "Entry": lambda row: format_optional(row.entry_price, ",.2f"),
    "Median": lambda row: format_optional(row.median_price, ",.2f"),
    "Top": lambda row: format_optional(row.top_price, ",.2f"),
    "Commonest": lambda row: format_optional(row.commonest_price, ",.2f"),
    "Discounted": lambda row: format_optional(row.discounted_share, ".0%"),
    "Depth": lambda row: format_optional(row.discount_depth, ".0%"),
    "New": lambda row: format_optional(row.launch_share, ".0%"),
    "Broken sizes": lambda row: format_optional(row.broken_run_share, ".0%"),
}
_ATTRIBUTE_COLUMNS: Columns[Any] = {
    "Shop": lambda row: row.source,
    "Attribute": lambda row: row.attribute,
    "Value": lambda row: row.value,
    "Products": lambda row: f"{row.products:,}",
    "Share": lambda row: f"{row.share:.0%}",
    "Your share": lambda row: format_optional(row.own_share, ".0%"),
}
_EXCLUSIVE_COLUMNS: Columns[Any] = {
    "Shop": lambda row: row.source,
    "Stocks, and you do not": lambda row: row.label,
    "Products": lambda row: f"{row.products:,}",
}
_LAUNCH_COLUMNS: Columns[Any] = {
    "Launched": lambda row: str(row.launched_on or f"by {row.first_seen}"),
    "Shop": lambda row: row.source,
    "Product": lambda row: truncate_name(row.name or row.product_id),
    "Price": lambda row: format_price(row.price, row.currency),
}
_LAUNCH_TRAIT_COLUMNS: Columns[Any] = {
    "Attribute": lambda row: row.attribute,
    "Value": lambda row: row.value,
    "Launches": lambda row: f"{row.launches:,}",
    "Of launches": lambda row: f"{row.launch_share:.1%}",
    "Of older products": lambda row: f"{row.older_share:.1%}",
    "Over-represented": lambda row: "yes" if row.is_over_represented else "",
}


def show_rivals(
    shop: str | None = None,
    /,
    *,
    by: Literal["shop", "category", "attribute", "exclusive"] = "shop",
    csv: CsvFlag = False,
    scope: ScopeOptions = NO_SCOPE,
    workspace: InjectedWorkspace,
) -> None:
    """Compare shops' ranges, prices, discounts and newness, side by side.

    Example: trendloom rivals --by category --department women

    Args:
        shop: Only this rival, beside your own shop.
        by: A row for each shop, category or attribute value; or with `exclusive`, for each thing
            that a rival stocks and you do not.
    """
    tables: dict[str, tuple[type[Any], Callable[..., Sequence[Any]], Columns[Any]]] = {
        "shop": (queries.ShopProfile, queries.list_shop_profiles, _PROFILE_COLUMNS),
        "attribute": (queries.ShopAttribute, queries.list_shop_attributes, _ATTRIBUTE_COLUMNS),
        "exclusive": (queries.ShopExclusive, queries.list_shop_exclusives, _EXCLUSIVE_COLUMNS),
    }
    row_type, list_rows, columns = tables.get(by, tables["shop"])
    with open_publication(workspace) as publication:
        selected = scope.to_scope()
        if shop:
            selected = include_counterparts(publication, selected, "own")
            queries.require_shop(publication, selected, shop)
        warn_if_simulated(publication, selected)
        print_message(describe_rates(publication, selected))
        rows = list_rows(publication, selected)
    if shop:
        rows = [row for row in rows if row.source == shop or getattr(row, "is_own", False)]
    if row_type is queries.ShopProfile:
        rows = [row for row in rows if (row.category == queries.WHOLE_RANGE) == (by == "shop")]
    print_rows(row_type, rows, columns, csv=csv)


def show_launches(
    *,
    by: Literal["product", "attribute"] = "product",
    csv: CsvFlag = False,
    scope: ScopeOptions = NO_SCOPE,
    workspace: InjectedWorkspace,
) -> None:
    """List recent launches by the shops' own dates, or what is over-represented among them.

    Example: trendloom launches --by attribute

    Args:
        by: A row for each product, or for each attribute value in rivals' launches.
    """
    with open_publication(workspace) as publication:
        warn_if_simulated(publication, scope.to_scope())
        print_message(queries.LAUNCH_CAVEAT)
        if by == "product":
            launches = queries.list_launches(publication, scope.to_scope())
            print_rows(queries.Launch, launches, _LAUNCH_COLUMNS, csv=csv)
        else:
            traits = queries.list_launch_traits(publication, scope.to_scope())
            print_rows(queries.LaunchTrait, traits, _LAUNCH_TRAIT_COLUMNS, csv=csv)
