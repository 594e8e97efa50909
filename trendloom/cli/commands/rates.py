"""`rates` and `import rates`."""

from pathlib import Path
from typing import Any

from trendloom.cli.output import Columns, format_optional, print_line, print_message, print_rows
from trendloom.cli.parameters import (
    NO_SCOPE,
    CsvFlag,
    DateOrder,
    Encoding,
    InjectedWorkspace,
    ScopeOptions,
)
from warehouse.errors import TrendloomError
lazy from rank.pricing.dated_rates import import_rates, undo_rate_import
lazy from rank.pricing.rates import ExchangeRate, find_missing_rates, format_rate, list_rates_in_use
lazy from trendloom.cli.flow_session import publish_changes
lazy from warehouse.publication import open_publication

_RATE_COLUMNS: Columns[Any] = {
    "Currency": lambda row: row.currency or "unknown",
    "Products": lambda row: f"{row.products:,}",
    "Rate": lambda row: format_rate(row),
    "Dated": lambda row: format_optional(row.valid_from),
}


def show_rates(
    *, csv: CsvFlag = False, scope: ScopeOptions = NO_SCOPE, workspace: InjectedWorkspace
) -> None:
    """List the currencies of listed products, and the exchange rates in use.

    Example: trendloom rates --source zipwick
    """
    with open_publication(workspace) as publication:
        rates = list_rates_in_use(publication, scope.to_scope())
    message = "No products with prices match."
    print_rows(ExchangeRate, rates, _RATE_COLUMNS, csv=csv, empty_message=message)
    if find_missing_rates(rates):
        print_message(
            "Prices without a rate are kept apart. Set `currency` and `[exchange_rates]` in "
            f"{workspace.settings_path}, then run `trendloom analyse`."
        )


def import_rates_file(
    file: Path | None = None,
    /,
    *,
    base: str | None = None,
    undo: bool = False,
    date_order: DateOrder = None,
    encoding: Encoding = None,
    workspace: InjectedWorkspace,
) -> None:
    """Import dated exchange rates, which take precedence over those in the settings.

    Example: trendloom import rates eurofxref-hist.csv --base EUR

    Args:
        file: A table of date, currency and rate, or of dates and a column for each currency.
        base: The values are units of each currency for one unit of this currency. By default
            they are home units for one unit of each currency.
        undo: Remove the last imported table instead.
    """
    if undo == bool(file):
        raise TrendloomError("Give either a file or --undo.")
    if file:
        summary, notes = import_rates(workspace, file, base, date_order, encoding)
        print_line(f"Imported {summary}.")
        print_message(*notes)
    else:
        print_line(f"Removed {undo_rate_import(workspace)}.")
    publish_changes(workspace)
