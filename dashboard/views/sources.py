"""Sources and models: the sources, the outcome of each crawl, and the skill of each model."""

import streamlit as st

from dashboard.page import Page
from dashboard.renderer import Columns
from dashboard.runs import is_busy, start_run
from dashboard.sections.source_editor import render_source_table
from dashboard.sections.source_form import render_source_form
from rank.catalog.queries import SourceProblem, SourceRun, list_problems, list_runs
lazy from dashboard.sections.models import render_models_tab

_RUN_COLUMNS: Columns[SourceRun] = {
    "Source": lambda run: run.source,
    "Started (UTC)": lambda run: f"{run.started_at:%d %b %Y, %H:%M}",
    "Outcome": lambda run: f"{run.outcome.capitalize()}. {run.message or ''}",
    "Products": lambda run: f"{run.products:,}",
    "Photos": lambda run: f"{run.photos:,}",
    "Problems": lambda run: f"{run.problems:,}",
}
_PROBLEM_COLUMNS: Columns[SourceProblem] = {
    "Source": lambda problem: problem.source,
    "Photo, page or row": lambda problem: problem.subject,
    "Cause": lambda problem: problem.cause,
}


def render_page(page: Page) -> None:
    """Render the tab that the URL selects."""
    titles = {"now": "Sources", "past": "Every crawl", "models": "Models"}
    match page.render_tabs("sources", "tab", titles):
        case "now":
            _render_sources(page)
        case "past":
            page.render_table("crawls", list_runs(page.publication), _RUN_COLUMNS)
        case "models":
            render_models_tab(page)


def _render_sources(page: Page) -> None:
    render_source_table(page, page.publication)
    if st.button("Read all sources now", disabled=is_busy(page.workspace)):
        start_run(page.workspace, "run")
        st.rerun()
    render_source_form(page)
    if problems := list_problems(page.publication):
        page.render_heading("What could not be read")
        page.render_table("problems", problems, _PROBLEM_COLUMNS)
