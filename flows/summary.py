"""A run's report, its alerts, and its summary artifact in Prefect's UI."""

import re
from dataclasses import dataclass, field

lazy from prefect.artifacts import create_markdown_artifact

from ingest.source_report import SourceReport
from warehouse.formatting import format_count
from warehouse.records import Outcome, Problem
from warehouse.redaction import redact_secrets

_COLUMNS = ("Source", "Outcome", "Products", "Photos", "New photos", "Problems", "Message")
_MAX_NOTE_COUNT = 100
_MIN_ALERT_PROBLEM_COUNT = 3
_MIN_ALERT_PROBLEM_RATIO = 0.1


@dataclass(frozen=True)
class RunReport:
    """The outcome of a run that published."""

    sources: list[SourceReport]
    damaged_photos: list[Problem]
    """Stored photos that could not be decoded. The next run fetches them again."""
    warnings: list[str]
    """Publication warnings, such as a failed script in `sql/`."""
    notices: list[str] = field(default_factory=list)
    """What the run lacks without a semantic model. It is no failure, so it causes no alert."""

    @property
    def notes(self) -> list[str]:
        """The messages that belong to no source."""
        photo_notes = [
            f"Stored photo {problem.subject}: {problem.cause}" for problem in self.damaged_photos
        ]
        return photo_notes + self.warnings

    def list_alerts(self) -> list[str]:
        """Return a redacted line for each condition that needs the user's attention."""
        alerts = [
            f"{source.source} ({source.outcome}): {' '.join(messages)}"
            for source in self.sources
            if (messages := _list_source_messages(source)) or source.outcome != Outcome.COMPLETE
        ]
        if len(self.damaged_photos) >= _MIN_ALERT_PROBLEM_COUNT:
            alerts.append(f"Damaged stored photos: {len(self.damaged_photos):,}.")
        return [redact_secrets(alert) for alert in alerts + self.warnings]


def _list_source_messages(source: SourceReport) -> list[str]:
    """Return the source's messages, and a summary of its problems unless they are isolated."""
    problem_count = len(source.problems)
    threshold = _MIN_ALERT_PROBLEM_RATIO * max(source.product_count, source.photo_count)
    if problem_count < _MIN_ALERT_PROBLEM_COUNT or problem_count <= threshold:
        return source.messages
    first = source.problems[0]
    summary = f"{format_count(problem_count, 'problem')}, such as {first.subject}: {first.cause}"
    return [*source.messages, summary]


def attach_summary(report: RunReport) -> None:
    """Attach `report` to the current flow run as a Markdown artifact."""
    rows = [map(_escape_markdown, _list_cells(source)) for source in report.sources]
    table = [_COLUMNS, ["---"] * len(_COLUMNS), *rows] if rows else []
    notes = [*report.notices, *report.notes]
    notes += [note for source in report.sources for note in source.notes]
    lines = [
        "Published.\n",
        *(f"| {' | '.join(cells)} |" for cells in table),
        *(f"\n{_escape_markdown(note)}" for note in notes[:_MAX_NOTE_COUNT]),
    ]
    create_markdown_artifact("\n".join(lines), description="Summary")


def _list_cells(source: SourceReport) -> list[object]:
    counts = (
        source.product_count,
        source.photo_count,
        source.new_photo_count,
        len(source.problems),
    )
    return [source.source, source.outcome, *counts, " ".join(source.messages)]


def _escape_markdown(value: object) -> str:
    """Return one redacted line with its punctuation escaped. Messages quote scraped text."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(redact_secrets(str(value)).split()))
