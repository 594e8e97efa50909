"""`sizes`."""

from functools import partial
from typing import Any, Literal

from trendloom.cli.output import Columns, format_optional, print_rows, warn_if_simulated
from trendloom.cli.parameters import NO_SCOPE, CsvFlag, InjectedWorkspace, ScopeOptions
lazy from rank.sizes.queries import (
    NO_SIZES_HINT,
    SizeRange,
    SizeSummary,
    list_size_ranges,
    list_sizes,
)
lazy from warehouse.publication import open_publication

_SIZE_COLUMNS: Columns[Any] = {
    "Source": lambda row: row.source,
    "Size": lambda row: row.size,
    "Products": lambda row: f"{row.products:,}",
    "Sold out now": lambda row: format_optional(row.share_sold_out, ".0%"),
    "First to sell out": lambda row: format_optional(row.share_first, ".0%"),
    "Sell-outs": lambda row: f"{row.sell_outs:,}",
    "Restocks": lambda row: f"{row.restocks:,}",
}
_RANGE_COLUMNS: Columns[Any] = {
    "Source": lambda row: row.source,
    "Usual range": lambda row: row.usual_range,
    "Products": lambda row: f"{row.products:,}",
    "Sizes each": lambda row: f"{row.mean_sizes:.1f}",
    "Broken runs": lambda row: f"{row.broken:,}",
    "Share broken": lambda row: f"{row.share_broken:.0%}",
}


def show_sizes(
    *,
    by: Literal["size", "shop"] = "size",
    csv: CsvFlag = False,
    scope: ScopeOptions = NO_SCOPE,
    workspace: InjectedWorkspace,
) -> None:
    """Show which sizes sell out first and are restocked, and each shop's size range.

    Example: trendloom sizes --vertical dress --department women

    Args:
        by: One row per size in each shop, or one per shop with its range and its broken size runs.
    """
    print_sizes = partial(
        print_rows,
        csv=csv,
        empty_message=f"No product here comes in several sizes. {NO_SIZES_HINT}",
    )
    with open_publication(workspace) as publication:
        warn_if_simulated(publication, selected := scope.to_scope())
        if by == "size":
            print_sizes(SizeSummary, list_sizes(publication, selected), _SIZE_COLUMNS)
        else:
            print_sizes(SizeRange, list_size_ranges(publication, selected), _RANGE_COLUMNS)
