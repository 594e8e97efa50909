"""The form that adds a source."""

from typing import Any

import streamlit as st

from dashboard.renderer import Renderer
from dashboard.runs import require_idle, start_run
from dashboard.sections.column_preview import render_column_preview
from dashboard.source_edits import require_web_address
from ingest.sources import select_sources
from ingest.uploads import Upload, store_uploads
from warehouse.errors import TrendloomError
from warehouse.settings import load_settings
from warehouse.workspace import Workspace

_REVISION_KEY = "source_form_revision"
"""Session key of a counter that resets the inputs after a source is added."""


def render_source_form(renderer: Renderer) -> None:
    """Render the inputs for a new source. An `st.form` would not update the column preview."""
    renderer.render_heading(
        "Add a source", "A shop's category page, a magazine, or files of your own."
    )
    revision = st.session_state.get(_REVISION_KEY, 0)
    url = st.text_input("Web address", placeholder="https://", key=f"url {revision}").strip()
    files = st.file_uploader(
        "Or a table of listings with its photos, photos alone, or saved pages. A ZIP file will do",
        accept_multiple_files=True,
        key=f"files {revision}",
    )
    name = st.text_input(
        "Name", help="Files under an earlier name add to its history.", key=f"name {revision}"
    ).strip()
    is_own = st.checkbox("It is my own catalogue", key=f"own {revision}")
    options: dict[str, Any] = {"name": name, "own": is_own}
    try:
        with st.container():
            sources = load_settings(renderer.workspace.settings_path).sources if files else ()
            source = next((source for source in sources if source.name == name), None)
            options["columns"] = render_column_preview(renderer, files, source)
    except TrendloomError as error:
        renderer.render_notice(str(error))
    if st.button("Add and read", type="primary", key="add source"):
        uploads = [(file.name, file.getvalue()) for file in files]
        try:
            _add_source(
                renderer.workspace,
                url,
                uploads,
                {key: value for key, value in options.items() if value},
            )
        except TrendloomError as error:
            renderer.render_alert(str(error))
        else:
            st.session_state[_REVISION_KEY] = revision + 1
            st.rerun()


def _add_source(
    workspace: Workspace, url: str, uploads: list[Upload], options: dict[str, Any]
) -> None:
    """Save the source and start its run. A URL stays out of the arguments: it may hold secrets."""
    if url:
        require_web_address(url)
    if not url and not uploads:
        raise TrendloomError("Give a web address, or choose some files.")
    if uploads and "name" not in options:
        raise TrendloomError("Give the files a name, such as the shop's.")
    require_idle(workspace)
    paths = list(map(str, store_uploads(workspace, options["name"], uploads))) if uploads else []
    [selection] = select_sources(workspace, [*filter(None, [url]), *paths], options)
    start_run(workspace, "run", "--", *([selection.source.name] if url else paths))
