"""The sentences on a report's first page, which are also the body of its message."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from statistics import fmean

from rank.market.discounts import describe_sale
from rank.matching.queries import format_price_difference
from report.weekly.changes import ProductChange
from report.weekly.content import DEFAULT_PERIOD, Report
from warehouse.formatting import format_count, format_date

_MAX_NAME_COUNT = 3
_VERDICT_PHRASES = {
    "trending": "Now clearly up over 13 weeks",
    "lagging": "Now clearly down over 13 weeks",
    "steady": "No longer clearly up or down",
}


def summarize_report(report: Report) -> list[str]:
    """Return a few sentences: the changes or their absence, the price position, and any gaps."""
    sentences = list(_describe_changes(report)) or [_describe_no_change(report)]
    if date.today() - report.last_day > DEFAULT_PERIOD:
        sentences.insert(0, f"There are no listings later than {format_date(report.last_day)}.")
    sentences += _describe_price_position(report)
    if names := list(report.coverage_notes):
        sentences.append(f"Not read in full, so changes may be missing: {_join_names(names)}.")
    return sentences


def _describe_changes(report: Report) -> Iterator[str]:
    yield from map(describe_sale, report.sales[:_MAX_NAME_COUNT])
    if rows := report.select_changes("new in"):
        yield f"Rivals added {_describe_products(rows)}."
    if rows := report.select_changes("price cut"):
        depth = fmean(row.depth or 0 for row in rows)
        yield f"Prices were cut, by {depth:.0%} on average, on {_describe_products(rows)}."
    if rows := report.select_changes("sold out"):
        yield f"Rivals sold out of {_describe_products(rows)}."
    verdicts = []
    for status, phrase in _VERDICT_PHRASES.items():
        subjects = (change.subject for change in report.verdict_changes)
        if names := list(dict.fromkeys(s.name for s in subjects if s.status == status)):
            verdicts.append(f"{phrase}: {_join_names(names)}.")
    if verdicts:
        yield " ".join(verdicts)
    if undercuts := report.new_undercuts:
        yield f"A close rival newly or further undercuts {len(undercuts):,} of your products."


def _describe_no_change(report: Report) -> str:
    if not any(shop.is_comparable for shop in report.rivals):
        return (
            "Nothing can be compared: that takes a rival that was read after "
            f"{format_date(report.since)} and on an earlier day."
        )
    period = "week" if report.last_day - report.since == DEFAULT_PERIOD else "period"
    where = " in what was read" if report.coverage_notes else ""
    return f"A quiet {period}{where}: no new-in, price cut, sell-out or change of verdict."


def _describe_price_position(report: Report) -> Iterator[str]:
    clauses = []
    for verdict in ("dearer", "cheaper"):
        if names := [
            f"{kind.kind} ({format_price_difference(kind.price_ratio)})"
            for kind in report.matches.kinds
            if kind.verdict == verdict
        ]:
            clauses.append(f"{verdict} in {_join_names(names)}")
    if clauses:
        yield f"Against close rivals you are {', and '.join(clauses)}."


def _describe_products(rows: Sequence[ProductChange]) -> str:
    """Return text such as "12 products, 9 of them at Zipwick"."""
    [(source, count)] = Counter(row.source for row in rows).most_common(1)
    share = "" if count == len(rows) else f", {count:,} of them"
    return f"{format_count(len(rows), 'product')}{share} at {source}"


def _join_names(names: Sequence[str]) -> str:
    text, omitted_count = "; ".join(names[:_MAX_NAME_COUNT]), len(names) - _MAX_NAME_COUNT
    return f"{text} and {omitted_count:,} more" if omitted_count > 0 else text
