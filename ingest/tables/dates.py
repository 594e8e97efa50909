"""Parsers for a column of dates, which must all have the same order of day and month."""

import re
from collections.abc import Callable, Collection
from datetime import UTC, date, datetime, timedelta

from dateutil import parser

from warehouse.errors import TrendloomError
from warehouse.settings import DateOrder

_NUMERIC_DATE = re.compile(r"(\d\d?)([-/. ])\s?(\d\d?)\2\s?(?:\d{4}|\d\d)(?!\d)")
_EXCEL_DAY = re.compile(r"[3-6]\d{4}(?:[.,]\d+)?")
_EXCEL_EPOCH = datetime(1899, 12, 30)
_UNIX_TIME = re.compile(r"1\d{9}(?:\d{3})?")


def create_date_parser(texts: Collection[str], order: DateOrder | None) -> Callable[[str], date]:
    """Return a parser of the dates in the column `texts`. It raises ValueError."""
    parse_datetime = create_datetime_parser(texts, order)
    return lambda text: parse_datetime(text).date()


def create_datetime_parser(
    texts: Collection[str], order: DateOrder | None
) -> Callable[[str], datetime]:
    """Return a parser of the naive datetimes in the column `texts`. It raises ValueError."""
    is_day_first = (order or _infer_date_order(texts)) == "dmy"

    def parse_datetime(text: str) -> datetime:
        if _EXCEL_DAY.fullmatch(text):
            return _EXCEL_EPOCH + timedelta(float(text.replace(",", ".")))
        if _UNIX_TIME.fullmatch(text):
            return datetime.fromtimestamp(int(text[:10]), UTC).replace(tzinfo=None)
        numeric_match = _NUMERIC_DATE.match(text)
        if numeric_match and int(numeric_match[3 if is_day_first else 1]) > 12:
            raise ValueError(text)
        # If the parser had to fill in a day, month or year, two different defaults show it.
        [value] = {
            parser.parse(
                text, default=default, dayfirst=is_day_first and bool(numeric_match), ignoretz=True
            )
            for default in (datetime(2001, 1, 1), datetime(2002, 3, 3))
        }
        return value

    return parse_datetime


def _infer_date_order(texts: Collection[str]) -> DateOrder:
    matches = [match for text in sorted(texts) if (match := _NUMERIC_DATE.match(text))]
    day_first = [m.string for m in matches if int(m[1]) > 12 >= int(m[3]) or m[2] == "."]
    month_first = [m.string for m in matches if int(m[3]) > 12 >= int(m[1])]
    ambiguous = [m.string for m in matches if int(m[1]) != int(m[3])]
    if day_first and month_first and day_first != month_first:
        raise TrendloomError(
            f"Its dates are written in two orders: {day_first[0]} and {month_first[0]}. "
            "Write them all as YYYY-MM-DD."
        )
    if ambiguous and not day_first and not month_first:
        raise TrendloomError(
            f"The date {ambiguous[0]} may have the day or the month first. "
            "Run it again with --date-order dmy or --date-order mdy."
        )
    return "mdy" if month_first else "dmy"
