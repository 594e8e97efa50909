"""The table of sources, and the forms that edit and remove one."""

from dataclasses import asdict, fields

import streamlit as st

from dashboard.renderer import Renderer
from dashboard.runs import require_idle, start_run
from dashboard.source_edits import edit_source
from ingest.sources import redact_location
from rank.catalog.queries import SourceRun, SourceStatus, list_runs, list_sources
from warehouse.publication import Publication
from warehouse.settings import Source, load_settings
from warehouse.taxonomy import DEPARTMENTS

_STATUS_FIELDS = [field.name for field in fields(SourceStatus)]


def list_source_records(
    saved_sources: list[Source], publication: Publication | None
) -> list[dict[str, object]]:
    """Return the fields of `SourceStatus` for each source, including those never read."""
    statuses = list_sources(publication) if publication else []
    runs: list[SourceRun] = list_runs(publication) if publication else []
    last_runs = {run.source: asdict(run) for run in reversed(runs)}
    records = {status.source: asdict(status) for status in statuses}
    for source in saved_sources:
        flags = {"source": source.name, "is_own": source.own, "is_simulated": source.simulated}
        values = {"outcome": "not read yet"} | last_runs.get(source.name, {}) | flags
        records.setdefault(source.name, {name: values.get(name) for name in _STATUS_FIELDS})
    return [records[name] for name in sorted(records)]


def render_source_table(renderer: Renderer, publication: Publication | None) -> None:
    """Render every source, and the forms of the one that the URL's `edit` names."""
    saved_sources = list(load_settings(renderer.workspace.settings_path).sources)
    if not (records := list_source_records(saved_sources, publication)):
        return
    renderer.render("sources", records=records)
    renderer.render_csv_download("sources", lambda: records, dict)
    if (name := st.query_params.get("edit", "")) in [record["source"] for record in records]:
        with st.container(border=True):
            renderer.render_heading(f"Edit {name}")
            if source := next((saved for saved in saved_sources if saved.name == name), None):
                _render_edit_form(renderer, source)
            _render_removal_form(renderer, name)


def _render_edit_form(renderer: Renderer, source: Source) -> None:
    with st.form(f"edit {source.name}", border=False):
        name = st.text_input("New name", source.name, help="Its history is kept.")
        locations = st.text_area(
            "Web addresses and files, one on each line",
            "\n".join(map(redact_location, source.locations)),
        )
        with st.container(horizontal=True):
            departments = [None, *DEPARTMENTS]
            department = st.selectbox(
                "Department, where a listing states none",
                departments,
                departments.index(source.department),
                lambda name: name or "Unknown",
            )
            currency = st.text_input("Currency, where a price states none", source.currency or "")
        is_own = st.checkbox("This is my own catalogue", source.own)
        if not st.form_submit_button("Save", type="primary"):
            return
    require_idle(renderer.workspace)
    changes = {
        "name": name.strip(),
        "own": is_own,
        "department": department,
        "currency": currency.strip().upper() or None,
    }
    edited = edit_source(renderer.workspace, source, locations.splitlines(), changes)
    has_new_location = not set(edited.locations) <= set(source.locations)
    _start_and_close(renderer, *(["run", "--", edited.name] if has_new_location else ["analyse"]))


def _render_removal_form(renderer: Renderer, name: str) -> None:
    is_confirmed = st.checkbox(
        "Remove this source, with all its products and their history",
        key=f"remove {name}",
        help="The command `trendloom remove NAME --undo` brings it back.",
    )
    if st.button("Remove it", disabled=not is_confirmed):
        _start_and_close(renderer, "remove", "--yes", "--", name)


def _start_and_close(renderer: Renderer, *arguments: str) -> None:
    start_run(renderer.workspace, *arguments)
    del st.query_params["edit"]
    st.rerun()
