"""Design check: the nearest style, look-alikes and predicted rating of a photo or sketch."""

import streamlit as st

from dashboard.page import Page
from dashboard.query_photos import encode_preview_url, get_query_photo, render_photo_uploader
from rank.popularity.queries import get_prediction_skill
from warehouse.taxonomy import CATEGORIES
lazy from rank.popularity.photo_scoring import score_photo

_LOOK_ALIKE_COUNT = 5


def render_page(page: Page) -> None:
    """Score the URL's photo, which is held only in memory."""
    upload_column, category_column = st.columns([3, 1])
    with upload_column:
        render_photo_uploader("A photo or sketch of your design")
    category = category_column.selectbox(
        "It is a",
        CATEGORIES,
        None,
        key="garment",
        placeholder="Let the photo tell",
        bind="query-params",
    )
    if not (photo := get_query_photo(page)):
        verdict = get_prediction_skill(page.publication)["photo"].verdict
        page.render_heading(
            "", f"You get its style, its look-alikes and its likely rating. {verdict}"
        )
        return
    scores = score_photo(
        page.workspace, page.publication, photo, page.scope, _LOOK_ALIKE_COUNT, category
    )
    image_url = encode_preview_url(photo)
    page.render("design", photo_id=st.query_params["photo"], image_url=image_url, scores=scores)
    if look_alikes := [look_alike for score in scores for look_alike in score.look_alikes]:
        page.render_csv_download("look-alikes", lambda: look_alikes)
