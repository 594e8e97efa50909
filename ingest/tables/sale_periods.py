"""Finds and parses the period in which a table's sale price applies."""

import re
from collections.abc import Callable, Collection
from datetime import date
from itertools import pairwise

from ingest.tables.dates import create_date_parser
from ingest.tables.mapping import ColumnMapping
from ingest.tables.profiles import DATE, ColumnProfile
from warehouse.errors import TrendloomError
from warehouse.settings import DateOrder

_ISO_INTERVAL = re.compile(r"(\d{4}-\d\d-\d\d)[^/]*/\s*(\d{4}-\d\d-\d\d)")


def infer_sale_period(mapping: ColumnMapping) -> None:
    """Assign a column of ISO 8601 intervals, or adjacent columns of start and end dates."""
    if not mapping.columns.keys() >= {"price", "list_price"}:
        return
    candidates = [column for column in mapping.get_unused() if column.has_keyword("sale")]
    for column in candidates:
        if column.is_mostly(_ISO_INTERVAL.match):
            mapping.columns["sale_period"] = column
            return
    for start, end in pairwise(filter(_can_hold_dates, candidates)):
        if end.index == start.index + 1 and (start.filled_count or end.filled_count):
            mapping.columns |= {"sale_start": start, "sale_end": end}
            return


def create_period_parser(
    name: str, texts: Collection[str], date_order: DateOrder | None
) -> Callable[[str], tuple[date, date]]:
    """Return a parser of the first and last day that the column of the field `name` allows."""
    if name == "sale_period":
        return _parse_interval
    parse_date = create_date_parser(texts, date_order)
    if name == "sale_start":
        return lambda text: (parse_date(text), date.max)
    return lambda text: (date.min, parse_date(text))


def _parse_interval(text: str) -> tuple[date, date]:
    if (match := _ISO_INTERVAL.match(text)) is None:
        raise ValueError(text)
    return date.fromisoformat(match[1]), date.fromisoformat(match[2])


def _can_hold_dates(column: ColumnProfile) -> bool:
    """Return whether a column is blank, or has dates whose order of day and month is evident."""
    try:
        create_date_parser(column.value_counts, None)
    except TrendloomError:
        return False
    return not column.filled_count or column.is_mostly(DATE.match)
