"""`search`."""

from pathlib import Path
from typing import Any

from trendloom.cli.output import (
    Columns,
    print_message,
    print_rows,
    truncate_name,
    warn_if_simulated,
)
from trendloom.cli.parameters import NO_SCOPE, Count, CsvFlag, InjectedWorkspace, ScopeOptions
from warehouse.errors import TrendloomError
lazy from rank.search.queries import CSV_HEADER, embed_query_photo, search_products
lazy from warehouse.formatting import format_price
lazy from warehouse.photos import UnreadablePhotoError
lazy from warehouse.publication import open_publication

_RESULT_COLUMNS: Columns[Any] = {
    "Product": lambda row: truncate_name(row.name or row.url or row.product_id),
    "SKU": lambda row: row.sku or "",
    "Source": lambda row: row.source,
    "Price": lambda row: format_price(row.price, row.currency),
    "Score": lambda row: f"{row.score:.2f}",
}


def show_search_results(
    *text: str,
    photo: Path | None = None,
    limit: Count = 20,
    csv: CsvFlag = False,
    scope: ScopeOptions = NO_SCOPE,
    workspace: InjectedWorkspace,
) -> None:
    """Find products by words, by a photo, or by both.

    Example: trendloom search "leopard midi skirt" --department women

    Args:
        text: What to look for, in any language.
        photo: A photo of a garment that the products should resemble.
        limit: How many products to list.
    """
    query, garment = " ".join(text), None
    if not query.strip() and not photo:
        raise TrendloomError("Give TEXT to search for, --photo FILE, or both.")
    with open_publication(workspace) as publication:
        warn_if_simulated(publication, scope.to_scope())
        if photo:
            try:
                garment = embed_query_photo(workspace, publication, photo, query)
            except UnreadablePhotoError as error:
                raise TrendloomError(f"Cannot read --photo {photo}: {error}.") from error
            print_message(f"Comparing with the {garment.colour} {garment.category} in the photo.")
        matches = search_products(publication, scope.to_scope(), query, garment, limit=limit)
    print_rows(CSV_HEADER, matches, _RESULT_COLUMNS, csv=csv, empty_message="No products match.")
