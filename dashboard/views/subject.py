"""The page of a pool, category, kind, attribute value or combination."""

import streamlit as st

from dashboard.page import Page
from dashboard.sections.subjects import render_subject, render_subject_grid
from rank.momentum.queries import get_pools
from rank.momentum.subjects import list_subjects


def render_page(page: Page) -> None:
    """Render the subject with the URL's `topic` and `id`."""
    key = f"{st.query_params.get('topic')}:{st.query_params.get('id')}"
    subjects = {subject.key: subject for subject in list_subjects(page.publication, page.scope)}
    if not (subject := subjects.get(key)):
        page.render_notice("There is no such trend within these filters.")
        return
    render_subject(page, subject)
    if subject.topic == "pool":
        style_id = int(subject.subject)
        keys = (f"style:{member}" for member in [style_id, *get_pools(page.publication)[style_id]])
        render_subject_grid(page, "Its styles", [subjects[key] for key in keys if key in subjects])
