"""`match`."""

from typing import Annotated, Any, Literal

from cyclopts import Parameter

from trendloom.cli.output import (
    Columns,
    format_optional,
    print_message,
    print_rows,
    truncate_name,
    warn_if_simulated,
)
from trendloom.cli.parameters import (
    NO_SCOPE,
    CsvFlag,
    InjectedWorkspace,
    ScopeOptions,
    define_exclusive_group,
)
from warehouse.errors import TrendloomError
lazy from ingest.product_lookup import resolve_product_id
lazy from rank.market.counterparts import include_counterparts
lazy from rank.matching import queries
lazy from rank.matching.decisions import set_decision
lazy from rank.pricing.rates import describe_rates
lazy from warehouse.formatting import format_price
lazy from warehouse.publication import open_publication

_DECISION_GROUP = define_exclusive_group("Decision")
type _RivalProduct = Annotated[str | None, _DECISION_GROUP, Parameter(metavar="RIVAL")]

_MATCH_COLUMNS: Columns[Any] = {
    "Your product": lambda row: truncate_name(row.name or row.sku or row.product_id),
    "Price": lambda row: format_price(row.price, row.currency),
    "Rank": lambda row: str(row.rank),
    "Rival product": lambda row: truncate_name(row.rival_name or ""),
    "SKU": lambda row: row.rival_sku or row.rival_product_id,
    "Shop": lambda row: row.rival_source,
    "Its price": lambda row: format_price(row.rival_price, row.rival_currency),
    "Yours is": lambda row: queries.format_price_difference(row.price_ratio),
    "Score": lambda row: format_optional(row.score, ".2f"),
    "Match": lambda row: row.status,
}
_POSITION_COLUMNS: Columns[Any] = {
    "Rival designs": lambda row: format_optional(row.rival_designs),
    "Yours is": lambda row: queries.format_price_difference(row.price_ratio),
    "Interval": lambda row: queries.format_position_interval(row),
    "At full price": lambda row: queries.format_price_difference(row.full_price_ratio),
    "Verdict": lambda row: row.verdict or "no comparable price",
}
_KIND_COLUMNS: Columns[Any] = {
    "Kind": lambda row: row.kind,
    "Products": lambda row: f"{row.products:,}",
    **_POSITION_COLUMNS,
}
_PRODUCT_COLUMNS: Columns[Any] = {
    "Your product": lambda row: truncate_name(row.name or ""),
    "SKU": lambda row: row.sku or row.product_id,
    "Price": lambda row: format_price(row.price, row.currency),
    **_POSITION_COLUMNS,
}


def show_rival_matches(
    product: str | None = None,
    /,
    *,
    by: Literal["product", "kind"] | None = None,
    confirm: _RivalProduct = None,
    reject: _RivalProduct = None,
    reset: _RivalProduct = None,
    csv: CsvFlag = False,
    scope: ScopeOptions = NO_SCOPE,
    workspace: InjectedWorkspace,
) -> None:
    """List the closest rival products to yours, and where you are dearer or cheaper.

    Example: trendloom match --by kind --department women

    Args:
        product: Only this product of yours, by SKU or id.
        by: Summarise your prices against their matches, with 95% intervals.
        confirm: Record that this rival product, by SKU or id, matches PRODUCT.
        reject: Record that it does not.
        reset: Delete the decision on this rival product.
    """
    rival = confirm or reject or reset
    if rival and not product:
        raise TrendloomError(
            f"Name your own product too: trendloom match PRODUCT --confirm {rival}"
        )
    if product and by:
        raise TrendloomError("--by summarises all products in the scope; omit it or PRODUCT.")
    with open_publication(workspace) as publication:
        product_ids = None
        if product:
            product_ids = [resolve_product_id(publication.database, product, is_own=True)]
            if rival:
                rival_id = resolve_product_id(publication.database, rival, is_own=False)
                set_decision(workspace, product_ids[0], rival_id, None if reset else bool(confirm))
        selected = include_counterparts(publication, scope.to_scope(), "own", "rival")
        warn_if_simulated(publication, selected)
        if product or by == "kind":
            summary = queries.summarize_matches(publication, selected, workspace)
        if by != "kind":
            tables = queries.MatchTables(workspace, publication, selected, product_ids)
            summary = summary if product else tables.summarize()
        print_message(
            f"{summary.describe_coverage()} {describe_rates(publication, selected)}".strip()
        )
        if by == "product":
            print_rows(queries.ProductPosition, tables.list_products(), _PRODUCT_COLUMNS, csv=csv)
        if by is None:
            matches = [match for match in tables.list_matches() if match.rank]
            print_rows(queries.Match, matches, _MATCH_COLUMNS, csv=csv)
    if by == "kind" or not (by or csv or product):
        print_rows(queries.KindPosition, summary.kinds, _KIND_COLUMNS, csv=csv)
