"""`top`."""

from collections.abc import Callable
from typing import Literal

from trendloom.cli.output import (
    format_optional,
    print_dataclass_csv,
    print_message,
    print_table,
    truncate_name,
    warn_if_simulated,
)
from trendloom.cli.parameters import NO_SCOPE, Count, CsvFlag, InjectedWorkspace, ScopeOptions
lazy from rank.popularity.queries import (
    RankedProduct,
    format_demand,
    format_star_interval,
    get_prediction_skill,
    list_top_products,
)
lazy from warehouse.formatting import format_price
lazy from warehouse.publication import open_publication

_SORT_COLUMNS: dict[str, tuple[str, Callable[[RankedProduct], str]]] = {
    "momentum": ("Pace", lambda product: product.pace or ""),
    "newest": ("First seen", lambda product: str(product.first_seen)),
    "markdown": ("Markdown", lambda product: f"{product.markdown or 0:.0%}"),
    "sell-outs": ("Sell-outs", lambda product: str(product.sell_outs or 0)),
}
"""The title and the formatter of the extra column that a sort order adds."""


def show_top_products(
    *,
    by: Literal[
        "rating", "demand", "momentum", "newest", "markdown", "sell-outs", "predicted"
    ] = "rating",
    limit: Count = 20,
    csv: CsvFlag = False,
    scope: ScopeOptions = NO_SCOPE,
    workspace: InjectedWorkspace,
) -> None:
    """List the best-performing products.

    Example: trendloom top --by momentum --vertical dress --limit 10

    Args:
        by: The sort order. Under rating, unrated products follow by demand: their sales, falling
            stock or sizes selling out, as a multiple of a typical product in their shop.
        limit: How many products to list.
    """
    with open_publication(workspace) as publication:
        warn_if_simulated(publication, scope.to_scope())
        products = list_top_products(publication, scope.to_scope(), limit, order=by)
        if any(product.is_predicted for product in products):
            print_message(get_prediction_skill(publication)["listing"].verdict)
    if not products:
        print_message("No products match. Photos without listings show under `trendloom trends`.")
    elif csv:
        print_dataclass_csv(products)
    else:
        header = ["#", "Product", "Source", "Price", "Stars", "Ratings", "Likely stars (95%)"]
        lines = list(map(_format_product, products))
        columns = [_SORT_COLUMNS[by]] if by in _SORT_COLUMNS else []
        if by == "demand" or (not columns and any(map(_is_ranked_by_demand, products))):
            columns = [
                ("Demand (95%)", format_demand),
                ("From", lambda row: row.demand_basis or ""),
            ]
        for title, format_cell in columns:
            header.append(title)
            for line, product in zip(lines, products, strict=True):
                line.append(format_cell(product))
        print_table(header, lines, ("#", "Price", "Stars", "Ratings"))


def _is_ranked_by_demand(product: RankedProduct) -> bool:
    return product.rating is None and product.demand is not None


def _format_product(product: RankedProduct) -> list[str]:
    return [
        format_optional(product.place),
        truncate_name(product.name or product.url or product.product_id),
        product.source,
        format_price(product.price, product.currency),
        format_optional(product.rating, ".1f"),
        format_optional(product.rating_count, ","),
        "unrated"
        if product.popularity is None
        else "predicted " * product.is_predicted + format_star_interval(product),
    ]
