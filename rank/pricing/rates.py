"""The exchange rates that a publication uses, and the text that states them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from operator import attrgetter

from warehouse.database import load_query
from warehouse.formatting import format_date
from warehouse.publication import Publication
from warehouse.scope import Scope


@dataclass(frozen=True, slots=True)
class ExchangeRate:
    """A currency of listed products, and the rate at which their prices are converted."""

    currency: str | None
    home_currency: str | None
    rate: float | None
    """Home units for one unit of `currency`. None if the prices are not converted."""
    valid_from: date | None
    """None for a fixed rate."""
    products: int


_RATES_IN_USE = load_query(__file__, "rates_in_use", ExchangeRate)


def list_rates_in_use(publication: Publication, scope: Scope) -> list[ExchangeRate]:
    """Return each currency and rate among the listed products in `scope`, by currency and date."""
    return publication.database.fetch_all(_RATES_IN_USE, **publication.resolve_scope(scope))


def find_missing_rates(rates: Sequence[ExchangeRate]) -> list[str | None]:
    """Return the currencies that cannot be compared with the others. None is an unknown one."""
    if len({rate.currency for rate in rates}) < 2:
        return []
    return [rate.currency for rate in rates if rate.rate is None]


def describe_rates(publication: Publication, scope: Scope) -> str:
    """Return sentences that state the rates used in `scope` and name the currencies without one.

    The result is empty if all prices are in one currency and none was converted.
    """
    rates = list_rates_in_use(publication, scope)
    converted = [rate for rate in rates if rate.rate and rate.currency != rate.home_currency]
    sentences = []
    if converted:
        groups = groupby(converted, attrgetter("currency"))
        sentences.append(f"Converted at {'; '.join(_format_rates([*g]) for _, g in groups)}.")
    missing = find_missing_rates(rates)
    if codes := ", ".join(filter(None, missing)):
        sentences.append(f"Prices in {codes} have no exchange rate, so they are kept apart.")
    if None in missing:
        sentences.append("Prices that state no currency are kept apart.")
    return " ".join(sentences)


def format_rate(rate: ExchangeRate) -> str:
    """Return text such as "0.85 GBP", "home currency" or "none"."""
    if rate.rate is None:
        return "none"
    is_home = rate.currency == rate.home_currency
    return "home currency" if is_home else f"{rate.rate:.6g} {rate.home_currency}"


def _format_rates(rates: Sequence[ExchangeRate]) -> str:
    """Format the rates of one currency, which are sorted by date."""
    values = " or ".join(f"{rate:.6g}" for rate in dict.fromkeys(rate.rate for rate in rates))
    latest = rates[-1]
    text = f"1 {latest.currency} = {values} {latest.home_currency}"
    if len(rates) > 1:
        return f"{text}, by the day on which each product was last seen"
    return f"{text} (rate of {format_date(latest.valid_from)})" if latest.valid_from else text
