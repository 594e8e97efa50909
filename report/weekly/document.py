"""Renders a report as one HTML file or as a PDF."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from operator import attrgetter

from rank.matching.queries import format_position_interval, format_price_difference
from rank.momentum.history import list_subject_weeks
from rank.momentum.movements import HISTORY_LABELS, list_movements
from rank.momentum.subjects import Subject, list_subject_examples
from rank.momentum.verdict_record import get_verdict_record
from rank.pricing.rates import describe_rates
from report.pdf import convert_to_pdf
from report.templating import render_document
from report.weekly.changes import ProductChange
from report.weekly.content import Report, select_distinct
from report.weekly.summary import summarize_report
from warehouse.formatting import SIMULATED_CAVEAT, format_date_range
from warehouse.publication import Publication
from warehouse.scope import Scope
from warehouse.workspace import Workspace

_MAX_VERDICT_COUNT = 8
_MAX_MOVEMENT_COUNT = 5
_EXAMPLES_PER_SUBJECT = 3
_CHART_PERIOD = timedelta(weeks=26)


def render_html(workspace: Workspace, publication: Publication, report: Report) -> bytes:
    """Return one HTML file that holds its photos, and prints on A4."""
    scope, verdict_changes = report.scope, report.verdict_changes[:_MAX_VERDICT_COUNT]
    subjects = [*report.trackers, *(change.subject for change in verdict_changes)]
    return render_document(
        workspace,
        "weekly_report",
        report=report,
        summary=summarize_report(report),
        filters=_list_filters(publication, scope),
        caveat=publication.is_simulated(scope) and SIMULATED_CAVEAT,
        rates=describe_rates(publication, replace(scope, sources=())),
        verdict_changes=verdict_changes,
        verdict_record=get_verdict_record(publication).describe_outcomes(),
        movements={
            label: list_movements(publication, scope, status, _MAX_MOVEMENT_COUNT)
            for status, label in HISTORY_LABELS.items()
            if report.verdict_lag
        },
        examples=list_subject_examples(publication, scope, subjects, _EXAMPLES_PER_SUBJECT),
        format_sparkline=partial(_format_sparkline, publication, report),
        select_designs=_select_designs,
        format_date_range=format_date_range,
        format_position_interval=format_position_interval,
        format_price_difference=format_price_difference,
    ).encode()


def render_pdf(workspace: Workspace, publication: Publication, report: Report) -> bytes:
    """Return the result of `render_html` as a PDF."""
    return convert_to_pdf(workspace, render_html(workspace, publication, report).decode())


def _list_filters(publication: Publication, scope: Scope) -> list[str]:
    verticals = scope.verticals or publication.default_verticals
    prices = [f"{band} price" for band in scope.prices]
    return list(filter(None, [*scope.sources, scope.department, *verticals, *prices]))


def _select_designs(rows: Sequence[ProductChange], limit: int) -> list[ProductChange]:
    """Return one colourway of each of the first `limit` designs, those with a photo first."""
    designs = select_distinct(
        sorted(rows, key=lambda row: not row.photo_id), attrgetter("family_id")
    )
    return select_distinct(designs, attrgetter("name", "photo_id"))[:limit]


def _format_sparkline(publication: Publication, report: Report, subject: Subject) -> str:
    """Return the SVG points of the weekly shares, in a box of 100 by 20 whose base is zero."""
    weeks = list_subject_weeks(publication, report.scope, subject, report.last_day - _CHART_PERIOD)
    if len(weeks) < 2:
        return ""
    start, maximum = weeks[0].week, max(row.share for row in weeks) or 1
    return " ".join(
        f"{100 * (row.week - start) / (weeks[-1].week - start):.1f},"
        f"{20 * (1 - row.share / maximum):.1f}"
        for row in weeks
    )
