"""The Streamlit script: navigation, queued actions, filters, and then the selected view."""

import pkgutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

import streamlit as st

from dashboard.actions import execute_queued_actions
from dashboard.filters import Filters, render_filters
from dashboard.navigation import PAGES, render_navigation
from dashboard.page import Page
from dashboard.polling import poll_run_state
from dashboard.renderer import Renderer, get_last_action_time
from dashboard.runs import RunState, get_run_state, read_run_error, read_run_progress
from rank.styles.corrections import has_unpublished_changes
from warehouse.errors import TrendloomError
from warehouse.formatting import SIMULATED_CAVEAT
from warehouse.publication import Publication, open_publication
from warehouse.published import NothingPublishedError
from warehouse.scope import Scope
from warehouse.settings import load_settings
from warehouse.workspace import Workspace
lazy from dashboard.sections.source_editor import render_source_table
lazy from dashboard.sections.source_form import render_source_form

_ASSET_DIRECTORY = Path(__file__).parent
_WAS_BUSY_KEY = "was_busy"
_render_ids = count()
"""The last element of each render has a new id, on which scripts, tests and benchmarks wait."""


def render_app(workspace: Workspace, *, has_login: bool) -> None:
    """Render the whole app. Streamlit calls this after every interaction."""
    icon_path = str(_ASSET_DIRECTORY / "icon.svg")
    st.set_page_config("Trendloom", icon_path, "wide", initial_sidebar_state=210)
    st.logo(str(_ASSET_DIRECTORY / "logo.svg"), size="large")
    st.html(_ASSET_DIRECTORY / "style.css")
    path = render_navigation(workspace, has_login=has_login)
    try:
        execute_queued_actions(workspace)  # First, so that the page shows their effects.
    except TrendloomError as error:
        Renderer(workspace, Filters(), key_prefix="action_error").render_alert(str(error))
    _render_view(workspace, path)


def _render_view(workspace: Workspace, path: str) -> None:
    spec, run_state, render_id = PAGES[path], get_run_state(workspace), next(_render_ids)
    fallback = Renderer(workspace, Filters(), key_prefix="fallback")
    title = spec.is_in_navigation and spec.title
    try:
        with _open_session(workspace, run_state.publication_id) as publication:
            page = Page(workspace, render_filters(publication), publication, key_prefix=path)
            if unknown_values := ", ".join(page.filters.unknown_values):
                page.render_notice(f"There is no {unknown_values}, so more is shown.")
            caveat = publication.is_simulated(Scope()) and SIMULATED_CAVEAT
            page.render("header", title=title, caveat=caveat)
            _render_run_status(page, run_state, publication)
            pkgutil.resolve_name(f"dashboard.views.{path}:render_page")(page)
    except NothingPublishedError:
        fallback.render("header", title=title, caveat=None)
        _render_run_status(fallback, run_state, None)
        fallback.render("no_publication", required_data=spec.required_data)
        if path == "sources":
            _render_first_sources(fallback)
    except TrendloomError as error:
        fallback.render_alert(str(error))
    poll_run_state(run_state, render_id)
    action_time = get_last_action_time()
    st.html(f'<span data-render-id="{render_id}" data-last-action-time="{action_time}"></span>')


def _render_first_sources(renderer: Renderer) -> None:
    try:
        render_source_table(renderer, None)
    except TrendloomError as error:
        renderer.render_alert(str(error))
    render_source_form(renderer)


def _render_run_status(
    renderer: Renderer, run_state: RunState, publication: Publication | None
) -> None:
    workspace = renderer.workspace
    has_just_ended = st.session_state.get(_WAS_BUSY_KEY) and not run_state.is_busy
    st.session_state[_WAS_BUSY_KEY] = run_state.is_busy
    run_error = read_run_error(workspace, publication)
    renderer.render(
        "run_status",
        is_busy=run_state.is_busy,
        progress=read_run_progress(workspace),
        has_unpublished_changes=publication and has_unpublished_changes(workspace, publication),
        run_error=run_error,
        has_just_ended=has_just_ended,
    )


@st.cache_resource(max_entries=1, show_spinner=False)
def _open_shared_publication(
    workspace: Workspace, publication_id: int
) -> tuple[ExitStack, Publication]:
    """Keep the file open for DuckDB's buffer cache. It closes when the stack is unreferenced."""
    stack = ExitStack()
    return stack, stack.enter_context(open_publication(workspace))


@contextmanager
def _open_session(workspace: Workspace, publication_id: int) -> Iterator[Publication]:
    _stack, shared_publication = _open_shared_publication(workspace, publication_id)
    # The settings may have changed since the file was opened.
    default_verticals = load_settings(workspace.settings_path).verticals
    with shared_publication.open_session() as publication:
        yield replace(publication, default_verticals=default_verticals)
