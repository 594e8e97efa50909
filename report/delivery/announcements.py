"""Queues the report and the alerts, each once.

An event is recorded in the transaction that queues its message, so a crash loses neither.
"""

from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from rank.market.discounts import describe_sale, list_started_rival_sales
from rank.momentum.subjects import list_subjects
from rank.momentum.verdict_record import get_verdict_record
from rank.planning.shortlist import load_shortlisted_ids
from rank.pricing.rates import describe_rates
from report.delivery.outbox import Message, enqueue_message, list_subscribers
from report.weekly.changes import VerdictChange, list_undercuts, load_past_statuses
from report.weekly.content import Report, build_report, get_default_since
from report.weekly.document import render_pdf
from report.weekly.summary import summarize_report
from warehouse.database import Database, load_script
from warehouse.files import atomic_write, find_unused_path
from warehouse.formatting import SIMULATED_CAVEAT, format_count
from warehouse.publication import Publication, open_publication
from warehouse.scope import Scope
from warehouse.settings import MessageKind, Settings, load_settings
from warehouse.user_data import open_user_data, read_user_data
from warehouse.workspace import Workspace

_RECORD_EVENTS = load_script(__file__, "record_events")
_REPORT_KEYS = load_script(__file__, "report_keys")
_KNOWN_STATUSES = load_script(__file__, "known_statuses")
_REPLACE_STATUSES = load_script(__file__, "replace_statuses")

_LOOKBACK = timedelta(weeks=2)
"""Extends the latest week, for a shop that is read less often than the others."""
_MAX_LINE_COUNT = 20


class _Event(NamedTuple):
    source: str
    key: str
    """Identifies the event within its kind and source."""
    text: str


def enqueue_alerts(workspace: Workspace) -> None:
    """Queue one message for each subscribed kind of alert that has new events."""
    settings = load_settings(workspace.settings_path)
    for kind, enqueue_kind in _ENQUEUERS.items():
        if list_subscribers(settings, kind):
            with open_publication(workspace) as publication:
                enqueue_kind(workspace, publication, settings)


def enqueue_scheduled_report(workspace: Workspace) -> bool:
    """Queue the report on the days since the previous one, and return whether it was due.

    It is due once in each calendar week, and again whenever there is a later crawl.
    """
    settings = load_settings(workspace.settings_path)
    with read_user_data(workspace) as user_data:
        keys = user_data.fetch_column(_REPORT_KEYS)
    since = date.fromisoformat(keys[-1].split()[0]) if keys else None
    with open_publication(workspace) as publication:
        report = build_report(workspace, publication, Scope(), since)
        key = f"{report.last_day} {datetime.now(settings.timezone):%G-W%V}"
        if key in keys:
            return False
        message = compose_report_message(workspace, publication, report)
    with open_user_data(workspace) as user_data:
        if is_due := bool(_record_events(user_data, "report", [_Event("", key, "")])):
            enqueue_message(user_data, settings, message)
    return is_due


def compose_report_message(
    workspace: Workspace, publication: Publication, report: Report
) -> Message:
    """Save `report` as a PDF under `exports/`, and return its summary with that attachment."""
    path = find_unused_path(workspace.export_directory / f"{report.file_stem}.pdf")
    with atomic_write(path) as temporary_path:
        temporary_path.write_bytes(render_pdf(workspace, publication, report))
    body = _format_body(summarize_report(report), _list_caveats(publication))
    title = f"Trendloom: {report.title}"
    return Message("report", title, body, str(path.relative_to(workspace.root)))


def _enqueue_sales(workspace: Workspace, publication: Publication, settings: Settings) -> None:
    since = get_default_since(publication, Scope()) - _LOOKBACK
    events = [
        _Event(sale.source, str(sale.started_on), describe_sale(sale))
        for sale in list_started_rival_sales(publication, Scope(), since)
        if not sale.ended_on
    ]
    with open_user_data(workspace) as user_data:
        lines = _record_events(user_data, "sale", events)
        _enqueue_lines(user_data, settings, "sale", lines, _list_caveats(publication))


def _enqueue_undercuts(workspace: Workspace, publication: Publication, settings: Settings) -> None:
    """An undercut is new if a recent price change or launch caused it, not if it is first seen."""
    since = get_default_since(publication, Scope()) - _LOOKBACK
    events = [
        _Event(
            row.rival_source,
            f"{row.product_id} {row.rival_product_id} {row.repriced_on}",
            row.describe_prices(),
        )
        for row in list_undercuts(workspace, publication, Scope())
        if row.changed_on and row.changed_on > since
    ]
    notes = [describe_rates(publication, Scope()), *_list_caveats(publication)]
    with open_user_data(workspace) as user_data:
        lines = _record_events(user_data, "undercut", events)
        _enqueue_lines(user_data, settings, "undercut", lines, notes)


def _enqueue_verdicts(workspace: Workspace, publication: Publication, settings: Settings) -> None:
    """Compare with the status last announced or, for a newly watched subject, last week's."""
    shortlisted_ids = load_shortlisted_ids(workspace, publication)
    subjects = [
        subject
        for subject in list_subjects(publication, Scope(), "tracker", "style")
        if subject.basis == "history"
        and (subject.topic == "tracker" or subject.style_id in shortlisted_ids)
    ]
    if not subjects:
        return
    statuses = load_past_statuses(publication, Scope(), subjects, lag=1)
    notes = [get_verdict_record(publication).describe_outcomes(), *_list_caveats(publication)]
    with open_user_data(workspace) as user_data:
        statuses |= user_data.fetch_mapping(_KNOWN_STATUSES)
        lines = [
            f'The {s.topic} "{s.name}": {VerdictChange(s, statuses[s.key]).describe_transition()}. '
            f"{s.reason}"
            for s in subjects
            if s.status != statuses[s.key]
        ]
        user_data.execute(
            _REPLACE_STATUSES,
            subjects=[subject.key for subject in subjects],
            statuses=[subject.status for subject in subjects],
        )
        _enqueue_lines(user_data, settings, "verdict", lines, notes)


_ENQUEUERS: dict[MessageKind, Callable[[Workspace, Publication, Settings], None]] = {
    "sale": _enqueue_sales,
    "undercut": _enqueue_undercuts,
    "verdict": _enqueue_verdicts,
}
_NOUNS = {"sale": "new rival sale", "undercut": "new undercut", "verdict": "changed verdict"}


def _record_events(user_data: Database, kind: MessageKind, events: Sequence[_Event]) -> list[str]:
    """Record `events`, and return the text of those that were not recorded before."""
    indexes = user_data.fetch_column(
        _RECORD_EVENTS,
        kind=kind,
        sources=[event.source for event in events],
        keys=[event.key for event in events],
    )
    return [events[index].text for index in indexes]


def _enqueue_lines(
    user_data: Database, settings: Settings, kind: MessageKind, lines: list[str], notes: list[str]
) -> None:
    if lines:
        title = f"Trendloom: {format_count(len(lines), _NOUNS[kind])}"
        enqueue_message(user_data, settings, Message(kind, title, _format_body(lines, notes)))


def _list_caveats(publication: Publication) -> list[str]:
    return [SIMULATED_CAVEAT] if publication.is_simulated(Scope()) else []


def _format_body(lines: Sequence[str], notes: Sequence[str]) -> str:
    omitted_count = len(lines) - _MAX_LINE_COUNT
    remainder = f"And {omitted_count:,} more, in the dashboard." if omitted_count > 0 else ""
    return "\n\n".join(filter(None, [*lines[:_MAX_LINE_COUNT], remainder, *notes]))
