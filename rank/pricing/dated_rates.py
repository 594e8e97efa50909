"""Imports dated exchange rates. Each import is kept whole, and the latest has precedence."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain
from math import log
from pathlib import Path

import pyarrow as pa

from ingest.tables.cells import BLANKS
from ingest.tables.records import Column, Records, parse_texts, read_records
from spiders.currencies import parse_currency_sign
from spiders.numbers import create_number_parser
from warehouse.database import load_query, load_script
from warehouse.errors import TrendloomError
from warehouse.formatting import format_count, format_date_range
from warehouse.settings import DateOrder, Settings, load_settings, normalize_currency_code
from warehouse.user_data import open_user_data, read_user_data
from warehouse.workspace import Workspace

type _RatesByDay = dict[date, dict[str, float]]

_COLUMNS = {
    "date": Column("date validfrom startdate effectivedate from day timeperiod", "date"),
    "currency": Column("currencycode currency code ccy", "text", is_required=False),
    "rate": Column("rate exchangerate fxrate value obsvalue", "number", is_required=False),
}
_MIN_INVERSION_RATIO = 1.25
"""A smaller difference from the fixed rate is plausible in either direction of quotation."""


@dataclass(frozen=True, slots=True)
class RateImport:
    """A summary of one imported table."""

    rate_count: int
    currencies: str
    home_currency: str
    first_day: date
    last_day: date

    def __str__(self) -> str:
        """Return text such as "2 rates from EUR to GBP, 1 Jun to 1 Jul 2026"."""
        return (
            f"{format_count(self.rate_count, 'rate')} from {self.currencies} to "
            f"{self.home_currency}, {format_date_range(self.first_day, self.last_day)}"
        )


_STORE_IMPORT = load_script(__file__, "store_import")
_DELETE_LAST_IMPORT = load_script(__file__, "delete_last_import")
_IMPORTS = load_query(__file__, "imports", RateImport)


def import_rates(
    workspace: Workspace,
    path: Path,
    base_currency: str | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
) -> tuple[RateImport, list[str]]:
    """Store a table of date, currency and rate, or of dates and a column for each currency.

    Args:
        base_currency: If given, each value is the units of its currency for one unit of this, as
            central banks publish them. Otherwise it is the home units for one unit of its currency.

    Returns:
        The summary, and notes on unused sheets and columns.
    """
    settings = load_settings(workspace.settings_path)
    if not (home_currency := settings.currency):
        raise TrendloomError('Set the home currency first, such as currency = "GBP".')
    records = read_records(path, _COLUMNS, date_order, encoding=encoding)
    is_long = {"currency", "rate"} <= records.titles.keys()
    rate_titles = [] if is_long else list(filter(_is_currency_code, records.other_columns))
    if not (is_long or rate_titles):
        raise TrendloomError(
            f"{path.name}: It needs the columns date, currency and rate, or a date and a column "
            "for each currency, such as EUR."
        )
    rates_by_day = _group_by_day(records, rate_titles)
    if base_currency:
        rates_by_day = _convert_quotations(rates_by_day, base_currency.upper(), home_currency)
    _validate_direction(rates_by_day, settings)
    rows = [
        {"valid_from": day, "currency": currency, "rate": rate}
        for day, rates in rates_by_day.items()
        for currency, rate in rates.items()
        if currency != home_currency
    ]
    if not rows:
        raise TrendloomError(f"{path.name}: It has no rate to the home currency, {home_currency}.")
    with open_user_data(workspace) as user_data:
        new_rates = pa.Table.from_pylist(rows)
        user_data.execute(_STORE_IMPORT, new_rates=new_rates, home_currency=home_currency)
        summary = user_data.fetch_all(_IMPORTS)[0]
    unused_titles = [title for title in records.other_columns if title not in rate_titles]
    return summary, records.describe_unused(unused_titles)


def list_rate_imports(workspace: Workspace) -> list[RateImport]:
    """Return the imports, latest first."""
    with read_user_data(workspace) as user_data:
        return user_data.fetch_all(_IMPORTS)


def undo_rate_import(workspace: Workspace) -> RateImport:
    """Delete the latest import, which restores the rates that it overrode, and return it."""
    with open_user_data(workspace) as user_data:
        if not (summary := user_data.fetch_optional(_IMPORTS)):
            raise TrendloomError("No table of exchange rates has been imported.")
        user_data.execute(_DELETE_LAST_IMPORT)
    return summary


def _is_currency_code(title: str) -> bool:
    return parse_currency_sign(title.upper()) == title.upper()


def _iter_rates(records: Records, rate_titles: list[str]) -> Iterator[tuple[int, str, float]]:
    """Yield the row index, currency and value of each filled cell, in either layout."""
    if not rate_titles:
        texts = [text or "" for text in records.columns["currency"]]
        codes = parse_texts(
            records, "currency", texts, dict.fromkeys(texts), normalize_currency_code
        )
        for index, rate in enumerate(records.columns["rate"]):
            if rate is not None:
                yield index, codes[index], rate
    records = replace(records, titles={title: title for title in rate_titles})
    filled_texts = {
        title: [text for text in records.other_columns[title] if text.lower() not in BLANKS]
        for title in rate_titles
    }
    parse_number = create_number_parser(chain(*filled_texts.values()))
    for title, filled in filled_texts.items():
        rates = parse_texts(records, title, records.other_columns[title], filled, parse_number)
        yield from ((i, title.upper(), rate) for i, rate in enumerate(rates) if rate is not None)


def _group_by_day(records: Records, rate_titles: list[str]) -> _RatesByDay:
    rates_by_day: _RatesByDay = {}
    for index, currency, rate in _iter_rates(records, rate_titles):
        day = records.columns["date"][index]
        if rate <= 0:
            raise records.create_row_error(index, f"the rate of {currency} is not above 0.")
        if (earlier := rates_by_day.setdefault(day, {}).setdefault(currency, rate)) != rate:
            raise records.create_row_error(
                index, f"{currency} has two rates on {day}: {earlier:g} and {rate:g}."
            )
    return rates_by_day


def _convert_quotations(quotations: _RatesByDay, base: str, home_currency: str) -> _RatesByDay:
    """Convert units per unit of `base` to cross rates. Days without the home currency are lost."""
    completed = {day: {base: 1.0} | values for day, values in quotations.items()}
    return {
        day: {currency: values[home_currency] / value for currency, value in values.items()}
        for day, values in completed.items()
        if home_currency in values
    }


def _validate_direction(rates_by_day: _RatesByDay, settings: Settings) -> None:
    """Raise `TrendloomError` if the latest rates seem not to be in home units."""
    home = str(settings.currency)
    latest = {key: rate for day in sorted(rates_by_day) for key, rate in rates_by_day[day].items()}
    if latest.get(home, 1) != 1:
        raise TrendloomError(
            f"The table gives the home currency, {home}, the rate {latest[home]:g}. Name the "
            "currency that its values are quoted against, as in --base EUR."
        )
    for currency in sorted(latest.keys() & settings.exchange_rates.keys()):
        rate, fixed_rate = latest[currency], settings.exchange_rates[currency]
        if abs(log(rate / fixed_rate)) > max(
            abs(log(rate * fixed_rate)), log(_MIN_INVERSION_RATIO)
        ):
            raise TrendloomError(
                f"The table gives 1 {currency} = {rate:g} {home}, but the fixed rate is "
                f"{fixed_rate:g}. If it is quoted against {home}, say so: --base {home}."
            )
