"""The sections of This week and Styles that show what is moving."""

from dashboard.page import Page
from dashboard.sections.subjects import (
    SubjectBoard,
    render_subject_boards,
    render_subject_grid,
    render_verdict_record,
)
from rank.momentum.movements import SNAPSHOT_CAVEAT, get_status_labels, list_movements
from rank.momentum.subjects import Topic, list_subjects

_CARDS_PER_BOARD, _MAGAZINE_CARDS_PER_BOARD, _TRACKER_COUNT = 4, 2, 6
_HELD_STAGES = ("staple", "seasonal", "peaking")


def build_trend_boards(page: Page, limit: int, *topics: Topic) -> list[SubjectBoard]:
    """Return the boards of the trending and the lagging subjects of `topics`, by default all."""
    publication, scope = page.publication, page.scope
    return [
        SubjectBoard(label, "", list_movements(publication, scope, status, limit, *topics))
        for status, label in get_status_labels(list_subjects(publication, scope, *topics)).items()
    ]


def render_movements(page: Page) -> None:
    """Add what rose, held and fell, or without a history what is most and least stocked."""
    if not list_subjects(page.publication, page.scope, "style", "category"):
        page.render_empty_state("Trends need photos, or titles that name a garment.")
        return
    if not page.has_shop:
        return
    trending, lagging = build_trend_boards(page, _CARDS_PER_BOARD)
    styles, kinds = (
        [subject for subject in list_subjects(page.publication, page.scope, topic) if subject.size]
        for topic in ("style", "kind")
    )
    if page.has_history:
        render_verdict_record(page)
        steady = [subject for subject in styles + kinds if subject.stage in _HELD_STAGES]
        boards = [
            SubjectBoard("Rose", "Clearly, in share or demand.", trending.subjects),
            SubjectBoard("Held", "Large, with no clear change.", steady[:_CARDS_PER_BOARD]),
            SubjectBoard("Fell", "Clearly, in share or demand.", lagging.subjects),
        ]
    else:
        page.render_notice(
            f"{SNAPSHOT_CAVEAT} Crawls of a shop two weeks apart show what is moving."
        )
        largest = trending.subjects or (styles or kinds)[:_CARDS_PER_BOARD]
        boards = [trending._replace(subjects=largest), lagging]
    render_subject_boards(page, boards)


def render_tracker_grid(page: Page) -> None:
    """Add the user's trackers, those with the strongest change first."""
    trackers = list_subjects(page.publication, page.scope, "tracker")
    trackers.sort(key=lambda tracker: -abs(tracker.strength or 0))
    render_subject_grid(page, "Your trackers", trackers[:_TRACKER_COUNT])


def render_magazine_boards(page: Page, limit: int = _MAGAZINE_CARDS_PER_BOARD) -> None:
    """Add the trending and lagging styles of magazine and street photos, if there are any."""
    if not (styles := list_subjects(page.publication, page.scope, "editorial")):
        return
    page.render_heading(
        "In magazines and on the street", "Evidence of its own: it adds to no shop's share."
    )
    trending, lagging = build_trend_boards(page, limit, "editorial")
    if not trending.subjects and not lagging.subjects:
        render_subject_grid(page, "Most shown", styles[: limit + 1])
    else:
        render_subject_boards(page, [trending, lagging])
