"""Collects the content of a report."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from operator import attrgetter

from rank.catalog.queries import get_extent, list_sources
from rank.market.discounts import ShopSale, list_started_rival_sales
from rank.matching.queries import MatchSummary, summarize_matches
from rank.momentum.subjects import Subject, Topic, list_subjects
from report.weekly.changes import (
    ChangeKind,
    ProductChange,
    ShopPeriod,
    Undercut,
    VerdictChange,
    list_product_changes,
    list_shop_periods,
    list_undercuts,
    load_past_statuses,
    select_verdict_lag,
)
from warehouse.formatting import format_date
from warehouse.publication import Publication
from warehouse.records import Outcome
from warehouse.redaction import redact_secrets
from warehouse.scope import Scope
from warehouse.workspace import Workspace

DEFAULT_PERIOD = timedelta(weeks=1)
_VERDICT_TOPICS: tuple[Topic, ...] = ("tracker", "style", "kind", "category", "attribute")


@dataclass(frozen=True, kw_only=True)
class Report:
    """What changed in `scope` after `since`, up to `last_day`."""

    scope: Scope
    since: date
    last_day: date
    """The day of the latest crawl, or `since` if that is later."""
    rivals: Sequence[ShopPeriod]
    product_changes: Sequence[ProductChange]
    sales: Sequence[ShopSale]
    verdict_lag: int | None
    """The age in weeks of the verdicts compared with. None if there is nothing to compare."""
    verdict_changes: Sequence[VerdictChange]
    trackers: Sequence[Subject]
    matches: MatchSummary
    undercuts: Sequence[Undercut]
    """One for each own product, the latest change first."""
    coverage_notes: Mapping[str, str]
    """Why each source was not read in full."""

    @property
    def title(self) -> str:
        """Text such as "Week to 3 Oct 2026"."""
        if self.last_day - self.since == DEFAULT_PERIOD:
            return f"Week to {format_date(self.last_day)}"
        return f"Changes since {format_date(self.since)}"

    @property
    def file_stem(self) -> str:
        """The name of its file, without a suffix."""
        return f"report-{self.last_day}"

    @property
    def new_undercuts(self) -> list[Undercut]:
        """The undercuts that began or widened in the period."""
        return [row for row in self.undercuts if (row.changed_on or date.min) > self.since]

    def select_changes(self, kind: ChangeKind, source: str | None = None) -> list[ProductChange]:
        """Return the changes of `kind` at `source`, by default at every rival."""
        return [
            row
            for row in self.product_changes
            if row.change == kind and source in (None, row.source)
        ]


def get_default_since(publication: Publication, scope: Scope) -> date:
    """Return the day one week before the latest crawl in `scope`."""
    return (get_extent(publication, scope).last_day or date.today()) - DEFAULT_PERIOD


def build_report(
    workspace: Workspace, publication: Publication, scope: Scope, since: date | None = None
) -> Report:
    """Return the report on the days after `since`, by default on the latest week of crawls."""
    since = since or get_default_since(publication, scope)
    shops = list_shop_periods(publication, scope, since)
    last_day = max((shop.last_day for shop in shops), default=date.today())
    subjects = list_subjects(publication, scope, *_VERDICT_TOPICS)
    classified = [
        subject for subject in subjects if subject.basis == "history" and last_day > since
    ]
    lag = select_verdict_lag((last_day - since).days)
    statuses = load_past_statuses(publication, scope, classified, lag)
    classified.sort(key=lambda s: (s.status == "steady", -abs(s.strength or 0)))
    changes = (VerdictChange(s, statuses[s.key]) for s in classified if s.status != statuses[s.key])
    undercuts = list_undercuts(workspace, publication, scope)
    return Report(
        scope=scope,
        since=since,
        last_day=max(last_day, since),
        rivals=[shop for shop in shops if not shop.is_own],
        product_changes=list_product_changes(publication, scope, since),
        sales=list_started_rival_sales(publication, scope, since),
        verdict_lag=lag if classified else None,
        # Values of two attributes can share a name. Trackers and styles are always distinct.
        verdict_changes=select_distinct(
            changes, lambda c: c.subject.name if c.subject.topic == "attribute" else c.subject.key
        ),
        trackers=[subject for subject in subjects if subject.topic == "tracker"],
        matches=summarize_matches(publication, scope, workspace),
        undercuts=select_distinct(undercuts, attrgetter("product_id")),
        coverage_notes=_describe_coverage(publication, scope, shops, since),
    )


def select_distinct[R](rows: Iterable[R], get_key: Callable[[R], Hashable]) -> list[R]:
    """Return the first of `rows` for each key."""
    rows_by_key: dict[Hashable, R] = {}
    for row in rows:
        rows_by_key.setdefault(get_key(row), row)
    return list(rows_by_key.values())


def _describe_coverage(
    publication: Publication, scope: Scope, shops: Sequence[ShopPeriod], since: date
) -> dict[str, str]:
    notes = {}
    for shop in shops:
        if shop.last_day <= since:
            notes[shop.source] = f"No listings later than {format_date(shop.last_day)}."
        elif shop.incomplete_on:
            notes[shop.source] = f"Only part of it was read on {format_date(shop.incomplete_on)}."
    for status in list_sources(publication):
        if status.outcome != Outcome.COMPLETE and status.source in (
            scope.sources or [status.source]
        ):
            outcome = f"Last run, {format_date(status.started_at)}: {status.outcome}."
            parts = (notes.get(status.source), outcome, redact_secrets(status.message or ""))
            notes[status.source] = " ".join(filter(None, parts))
    return notes
