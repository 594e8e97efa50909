"""The page of one tracker: its trend, and the review of its products."""

import streamlit as st

from dashboard.page import Page
from dashboard.renderer import get_integer_parameter
from dashboard.sections.subjects import render_subject
from rank.momentum.subjects import find_subject
from rank.trackers.queries import describe_tracker, list_tracked_products
from rank.trackers.store import Tracker, load_removed_names, load_trackers
lazy from rank.search.queries import search_products
lazy from rank.trackers.membership import compute_membership

_ROW_SIZE, _PAGE_SIZE = 12, 24


def render_page(page: Page) -> None:
    """Render the tracker with the URL's `id`. Until it is published, it has only its review."""
    tracker_id = get_integer_parameter("id") or 0
    trackers = {tracker.tracker_id: tracker for tracker in load_trackers(page.workspace)}
    if not (tracker := trackers.get(tracker_id)):
        if name := load_removed_names(page.workspace).get(tracker_id):
            page.render("trackers", unpublished=[], removed_names={tracker_id: name})
        else:
            page.render_notice("There is no such tracker.")
        return
    subject = find_subject(page.publication, page.scope, "tracker", tracker_id)
    titles = ({"trend": "Trend"} if subject else {}) | {"review": "Review its products"}
    if page.render_tabs("tracker", "tab", titles, id=tracker_id) == "trend" and subject:
        render_subject(page, subject)
    else:
        _render_review(page, tracker)


def _render_review(page: Page, tracker: Tracker) -> None:
    """Render the members under the current answers, which may not be published yet."""
    publication, words = page.publication, st.query_params.get("words", "").strip()
    membership = compute_membership(page.workspace, publication, tracker, page.scope)
    members, page_number = membership.select_members(), get_integer_parameter("page") or 1
    start = (page_number - 1) * _PAGE_SIZE
    matches = search_products(publication, page.scope, words, limit=_ROW_SIZE) if words else []
    page.render(
        "tracker_review",
        tracker=tracker,
        description=f"{describe_tracker(tracker)} {membership.describe_members()}",
        warnings=membership.warnings,
        borderline=list_tracked_products(publication, membership.select_borderline(_ROW_SIZE)),
        members=list_tracked_products(publication, members[start : start + _PAGE_SIZE]),
        page_number=page_number,
        has_next_page=len(members) > start + _PAGE_SIZE,
        words=words,
        matches=matches,
    )
