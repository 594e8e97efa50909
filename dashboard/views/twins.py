"""Style twins: rating garments, and the similar users and recommendations that result."""

import streamlit as st

from dashboard.page import Page
from recommend.twins.queries import (
    get_model_skill,
    list_dashboard_raters,
    list_items_to_rate,
    list_own_ratings,
    list_recommendations,
    list_twins,
)

_UNRATED_COUNT, _RECOMMENDATION_COUNT, _TWIN_COUNT = 6, 12, 4


def render_page(page: Page) -> None:
    """Render the page for the URL's `user`, who is remembered for the rest of the session."""
    workspace = page.workspace
    user = st.query_params.get("user", "").strip() or st.session_state.get("rater", "me")
    st.session_state["rater"] = user
    rated_items = list_own_ratings(workspace, user)
    page.render(
        "twins",
        user=user,
        other_raters=[name for name in list_dashboard_raters(workspace) if name != user],
        unrated_items=list_items_to_rate(workspace, user, _UNRATED_COUNT, page.scope),
        rated_items=rated_items,
        twins=rated_items and list_twins(workspace, user, _TWIN_COUNT),
        recommendations=rated_items
        and list_recommendations(workspace, user, _RECOMMENDATION_COUNT, page.scope),
        skill=get_model_skill(workspace),
    )
