"""The page of one style: its photos, history, forecast, prices and stockists."""

import streamlit as st

from dashboard.actions import publish_corrections
from dashboard.page import Page
from dashboard.renderer import get_integer_parameter
from dashboard.sections.subjects import render_subject
from rank.momentum.subjects import Subject, find_subject
from rank.styles.corrections import MAX_NAME_LENGTH, rename_style
from rank.styles.merges import merge_style
from rank.styles.queries import list_shared_attributes
from warehouse.errors import TrendloomError


def render_page(page: Page) -> None:
    """Render the style with the URL's `id`, or the style that it was merged into."""
    root_ids = {merge.style_id: merge.merged_into for merge in page.corrections.merges}
    requested_id = get_integer_parameter("id") or 0
    style_id = requested_id if requested_id in page.styles else root_ids.get(requested_id, 0)
    publication, scope = page.publication, page.scope
    if not (style := find_subject(publication, scope, "style", style_id)):
        page.render_notice("There is no such style within these filters.")
        return
    render_subject(page, style)
    page.render(
        "style",
        attributes=list_shared_attributes(publication, scope, style_id),
        pool=find_subject(publication, scope, "pool", style_id),
        editorial=find_subject(publication, scope, "editorial", style_id),
    )
    if merges := [merge for merge in page.corrections.merges if merge.merged_into == style_id]:
        page.render("merges", merges=merges)
    with st.expander("Rename or merge this style"):
        _render_correction_form(page, style_id, style)


def _render_correction_form(page: Page, style_id: int, style: Subject) -> None:
    other_names = {
        other.style_id: other.name
        for other in page.styles.values()
        if other.category == style.category and other.style_id != style_id
    }
    with st.form(f"style-{style_id}", border=False):
        name = st.text_input(
            "Name", style.name, MAX_NAME_LENGTH, help="Empty gives its own name back."
        )
        merged_ids = st.multiselect(
            "Merge these into it", other_names, format_func=other_names.__getitem__
        )
        if not st.form_submit_button("Save", type="primary"):
            return
        try:
            if name != style.name:
                rename_style(page.workspace, style_id, name, merged_ids)
        except TrendloomError as error:
            page.render_notice(str(error))
            return
        for merged_id in merged_ids:
            merge_style(page.workspace, page.publication, merged_id, into=style_id)
        publish_corrections(page.workspace)
