"""Trackers: the trends that the user has named, and the form that "Track this" opens."""

from typing import cast

import streamlit as st

from dashboard.page import Page
from dashboard.query_photos import encode_preview_url, get_query_photo, render_photo_uploader
from dashboard.runs import request_analysis
from dashboard.sections.subjects import render_subject_grid, render_verdict_record
from rank.catalog.items import GarmentDetails, find_garment, find_product
from rank.momentum.subjects import list_subjects
from rank.styles.corrections import MAX_NAME_LENGTH
from rank.trackers import store
from rank.trackers.queries import suggest_words
from warehouse.errors import TrendloomError
from warehouse.scope import Scope
lazy from rank.trackers.examples import store_example_photo


def render_page(page: Page) -> None:
    """Render the trackers, or only the form if the URL has `words`, a `photo` or an `item`."""
    if {"words", "photo", "item"} & set(st.query_params):
        _render_form(page)
        return
    trackers = store.load_trackers(page.workspace)
    subjects = {
        int(row.subject): row for row in list_subjects(page.publication, page.scope, "tracker")
    }
    with st.expander("Track something new", expanded=not trackers):
        _render_form(page)
    published = [subjects[row.tracker_id] for row in trackers if row.tracker_id in subjects]
    render_subject_grid(page, "Your trackers", published)
    if published:
        render_verdict_record(page)
        page.render_csv_download("trackers", lambda: published)
    page.render(
        "trackers",
        unpublished=[tracker for tracker in trackers if tracker.tracker_id not in subjects],
        removed_names=store.load_removed_names(page.workspace),
    )


def _render_form(page: Page) -> None:
    publication, item_id = page.publication, st.query_params.get("item", "")
    garment, photo = find_garment(publication, item_id), get_query_photo(page)
    product = find_product(publication, garment.product_id if garment else item_id)
    words = st.query_params.get("words", "")
    if product and not garment:
        words = suggest_words(publication, product.product_id)
    photo_url = photo and encode_preview_url(photo)
    page.render("tracker_examples", item=garment or product, photo_url=photo_url)
    if not (garment or photo):
        render_photo_uploader("A photo of such a garment, if you have one")
    default_name = words.capitalize() or (_name_garment(garment) if garment else "")
    with st.form(f"tracker-{item_id}-{words}", border=False):
        text = st.text_input("Words", words, store.MAX_TEXT_LENGTH, placeholder="barrel-leg jeans")
        name = st.text_input(
            "Name", default_name, MAX_NAME_LENGTH, placeholder="The same as the words"
        )
        is_scoped = not page.scope.is_empty and st.checkbox("Only within the current filters", True)
        if not st.form_submit_button("Start tracking", type="primary"):
            return
    try:
        photos = [store.ExamplePhoto(garment.photo_id, garment.category)] if garment else []
        if photo:
            subject_text = f"{text} {st.query_params.get('garment', '')}"
            photos.append(store_example_photo(page.workspace, publication, photo, subject_text))
        tracker_id = store.add_tracker(
            page.workspace,
            name or text[:MAX_NAME_LENGTH].capitalize(),
            text,
            scope=page.scope if is_scoped else Scope(),
            photos=photos,
            product_ids=[product.product_id] if product else [],
        )
    except TrendloomError as error:
        page.render_notice(str(error))
        return
    request_analysis(page.workspace)
    selections = cast(dict[str, str | list[str]], page.filters.url_parameters)
    query = selections | {"id": str(tracker_id), "tab": "review"}
    st.switch_page(st.Page(lambda: None, url_path="tracker"), query_params=query)


def _name_garment(garment: GarmentDetails) -> str:
    pattern = garment.pattern != "plain" and garment.pattern
    words = [garment.colour, pattern, garment.kind or garment.category]
    return " ".join(word for word in words if word).capitalize()
