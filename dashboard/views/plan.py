"""Range plan: the named plans, their inputs and editable lines, the shortlist, and downloads."""

from dataclasses import asdict
from datetime import date
from functools import partial

import streamlit as st

from dashboard.page import Page
from dashboard.plan_actions import PLAN_PARAMETER, URL_PARAMETERS_BY_FIELD, parse_field
from rank.planning import DEFAULT_LEAD_TIME, DEFAULT_PLAN_NAME, MAX_OPTION_COUNT
from rank.planning.changes import load_last_changes
from rank.planning.inputs import format_mix, format_scope, load_plans, update_inputs
from rank.planning.range_plan import plan_range
from report.plan_board import build_plan_board
from report.plan_workbook import build_plan_workbook
from warehouse.formatting import SIMULATED_CAVEAT

_XLSX_MIME_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_DOWNLOADS = {
    "Download the plan": (build_plan_workbook, "xlsx", _XLSX_MIME_TYPE),
    "Download the board to print": (build_plan_board, "html", "text/html"),
}


def render_page(page: Page) -> None:
    """Render the plan that the URL names. Only the default plan follows the filters."""
    plans = load_plans(page.workspace)
    titles = {name: name for name in plans} | {DEFAULT_PLAN_NAME: "Default plan"}
    name = page.render_tabs("plan", PLAN_PARAMETER, titles)
    changes = {
        field: parse_field(field, st.query_params[parameter])
        for field, parameter in URL_PARAMETERS_BY_FIELD.items()
        if parameter in st.query_params
    }
    if name == DEFAULT_PLAN_NAME and not page.scope.is_empty:
        changes["scope"] = page.scope
    inputs = update_inputs(page.publication, plans[name], **changes)
    # Rendered first, so that inputs that leave nothing to plan can be corrected.
    page.render(
        "plan_inputs",
        inputs=inputs,
        is_default=name == DEFAULT_PLAN_NAME,
        today=date.today(),
        lead_time=DEFAULT_LEAD_TIME,
        max_option_count=MAX_OPTION_COUNT,
        mix=format_mix(inputs.mix),
        filter_scope=asdict(page.scope),
        format_scope=format_scope,
        plan_names=list(plans),
        last_changes=load_last_changes(page.workspace),
    )
    plan = plan_range(page.workspace, page.publication, inputs)
    with st.container(horizontal=True):
        for label, (build_file, suffix, mime_type) in _DOWNLOADS.items():
            load_content = partial(build_file, page.workspace, plan)
            page.render_download(label, load_content, f"{plan.file_stem}.{suffix}", mime_type)
    # The header already shows the caveat.
    notes = [note for note in plan.notes if note != SIMULATED_CAVEAT]
    page.render("plan", plan=plan, notes=notes, market=page.replace_scope(plan.inputs.scope))
