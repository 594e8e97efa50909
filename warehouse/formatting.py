"""Formatting of counts, prices, changes and dates, shared by the command line and the dashboard."""

from datetime import date

SIMULATED_CAVEAT = "Simulated data: the sample market's shops, products and ratings are invented."

_MAX_DAYS_WITHOUT_YEAR = 300
_MIN_MULTIPLE = 3


def format_count(count: int, noun: str) -> str:
    """Return text such as "1 photo" or "1,200 photos"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_price(amount: float | None, currency: str | None) -> str:
    """Return text such as "1,200.00 EUR", or an empty string if `amount` is None."""
    return "" if amount is None else f"{amount:,.2f} {currency or ''}".strip()


def format_change(change: float) -> str:
    """Return a relative change as text such as "+40%", or from a tripling on as a multiple."""
    if (multiple := 1 + change) < _MIN_MULTIPLE:
        return f"{change:+z.0%}"
    return f"{multiple:,.{int(multiple < 10)}f}\N{MULTIPLICATION SIGN}"


def format_date(value: date) -> str:
    """Return text such as "3 Oct 2026"."""
    return f"{value.day} {value:%b %Y}"


def format_date_range(first: date, last: date) -> str:
    """Return text such as "3 Oct to 2 Jan 2027", or "on 3 Oct 2026" for a single day."""
    if first == last:
        return f"on {format_date(last)}"
    needs_year = (last - first).days > _MAX_DAYS_WITHOUT_YEAR
    start = format_date(first) if needs_year else f"{first.day} {first:%b}"
    return f"{start} to {format_date(last)}"
