"""`trends`."""

from dataclasses import asdict, fields
from itertools import chain
from textwrap import fill, indent
from typing import Any

from trendloom.cli.output import (
    print_csv,
    print_line,
    print_message,
    print_table,
    warn_if_simulated,
)
from trendloom.cli.parameters import NO_SCOPE, Count, CsvFlag, InjectedWorkspace, ScopeOptions
lazy from rank.momentum.movements import (
    SNAPSHOT_CAVEAT,
    Movement,
    TrendStatus,
    get_status_labels,
    list_movements,
)
lazy from rank.momentum.queries import format_momentum
lazy from rank.momentum.subjects import Subject, Topic, has_shop, list_subjects
lazy from rank.momentum.verdict_record import get_verdict_record
lazy from rank.styles.queries import format_style_rating
lazy from warehouse.publication import open_publication

_MAX_RELATED = 6


def show_trends(
    *,
    limit: Count = 10,
    csv: CsvFlag = False,
    scope: ScopeOptions = NO_SCOPE,
    workspace: InjectedWorkspace,
) -> None:
    """List the strongest rises and falls: styles, kinds, colours, details and your trackers.

    Magazine and street photos are counted apart: name them with --source to list their styles.

    Example: trendloom trends --department women --price mid

    Args:
        limit: How many to list in each direction.
    """
    selection = scope.to_scope()
    with open_publication(workspace) as publication:
        warn_if_simulated(publication, selection)
        topics: tuple[Topic, ...] = () if has_shop(publication, selection) else ("editorial",)
        subjects = list_subjects(publication, selection, *topics)
        labels = get_status_labels(subjects)
        movements = {
            status: list_movements(publication, selection, status, limit, *topics)
            for status in labels
        }
        if is_from_history := any(subject.basis == "history" for subject in subjects):
            print_message(get_verdict_record(publication).describe_outcomes())
    if not any(movements.values()):
        print_message(
            "Nothing is clearly rising or fading."
            if is_from_history
            else "No style stands out: there are too few garments, or the styles are of a size."
        )
    elif csv:
        header = [*(field.name for field in fields(Subject)), "related"]
        print_csv(header, map(_to_csv_row, chain(*movements.values())))
    elif is_from_history:
        _print_history_trends(movements, labels)
    else:
        _print_snapshot_trends(movements, labels)


def _to_csv_row(movement: Movement) -> list[Any]:
    return [*asdict(movement.subject).values(), "; ".join(movement.related_names)]


def _print_history_trends(
    movements: dict[TrendStatus, list[Movement]], labels: dict[TrendStatus, str]
) -> None:
    for status, label in labels.items():
        print(f"{label} ({status}, from history)")
        for movement in movements[status]:
            subject, related = movement.subject, ", ".join(movement.related_names[:_MAX_RELATED])
            title = ": ".join(filter(None, (subject.name, format_momentum(subject))))
            print_line(f"{subject.style_id or subject.topic:>9}  {title}")
            text = subject.reason + (related and f" Moving with it: {related}.")
            for line in indent(fill(text, 89), " " * 11).split("\n"):
                print_line(line)
        print("" if movements[status] else "None.\n")
    print("The change is in share times demand per option, with its 95% interval.")


def _print_snapshot_trends(
    movements: dict[TrendStatus, list[Movement]], labels: dict[TrendStatus, str]
) -> None:
    header = ("Id", "Style", "Category", "Garments", "Share", "Rating")
    for status, label in labels.items():
        print(f"{label} ({status}, from a snapshot)")
        rows = (_format_subject(movement.subject) for movement in movements[status])
        print_table(header, rows, ("Id", "Garments", "Share"))
        print()
    print(SNAPSHOT_CAVEAT)


def _format_subject(subject: Subject) -> list[str]:
    rating = format_style_rating(subject) if subject.topic == "style" else ""
    statistics = [f"{subject.size:,}", f"{subject.share:.1%}", rating]
    return [str(subject.style_id or ""), subject.name, subject.category, *statistics]
