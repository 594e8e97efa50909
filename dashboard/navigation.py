"""The pages, and the sidebar that groups them by the buyer's jobs."""

from typing import NamedTuple

import streamlit as st

from dashboard.auth import LOGOUT_PATH
from dashboard.filters import FILTER_PARAMETERS, Filters
from dashboard.renderer import Renderer
from warehouse.workspace import Workspace


class PageSpec(NamedTuple):
    """A page's title and its position in the navigation."""

    title: str
    required_data: str
    """Shown while there is no publication."""
    is_in_navigation: bool = True


# Each inner key is a URL path and the name of a module in `views`. The sidebar expands one job at
# a time, so its length is the number of jobs plus the visible pages of one job.
PAGES_BY_JOB = {
    "Review the week": {
        "week": PageSpec(
            "This week", "a shop that has been read on two days at least two weeks apart"
        ),
        "reports": PageSpec("Report and alerts", "a shop or a table of listings"),
    },
    "Spot trends": {
        "styles": PageSpec("Styles", "a shop, a magazine or a folder of photos"),
        "details": PageSpec("Colours and details", "a shop, a magazine or a folder of photos"),
        "trackers": PageSpec("Trackers", "a shop or a table of listings"),
        "listen": PageSpec("Listen", "a shop's history, a magazine's looks or your shipments"),
        "subject": PageSpec("Trend", "a shop or a table of listings", is_in_navigation=False),
        "tracker": PageSpec("Tracker", "a shop or a table of listings", is_in_navigation=False),
        "style": PageSpec("Style", "a source with photos", is_in_navigation=False),
    },
    "Watch rivals": {
        "rivals": PageSpec("Rivals", "a shop or a table of listings"),
        "rival": PageSpec("Rival", "a shop or a table of listings", is_in_navigation=False),
        "matches": PageSpec("Matches", "your own range and a rival's"),
        "launches": PageSpec("Launches", "a shop that dates its products"),
        "market": PageSpec("Market", "a shop or a table of listings with prices"),
        "discounts": PageSpec("Discounts", "a shop or a table of listings with prices"),
        "sizes": PageSpec("Sizes", "a shop or a table of listings with sizes"),
    },
    "Find products": {
        "products": PageSpec("Products", "a shop or a table of listings"),
        "outfits": PageSpec("Outfits", "products with photos"),
        "twins": PageSpec("Style twins", "products with photos, to rate"),
        "garment": PageSpec("Garment", "a source with photos", is_in_navigation=False),
    },
    "Plan the range": {
        "plan": PageSpec("Range plan", "a shop or a table of listings with photos"),
        "design": PageSpec("Design check", "garments to compare yours with"),
    },
    "Set up": {
        "sources": PageSpec("Sources and models", ""),
        "rates": PageSpec("Exchange rates", "a shop or a table of listings with prices"),
        "corrections": PageSpec("Your corrections", "a source with photos"),
    },
}
PAGES = {path: spec for pages in PAGES_BY_JOB.values() for path, spec in pages.items()}
_HOME_PATH = "week"


def render_navigation(workspace: Workspace, *, has_login: bool) -> str:
    """Route the request, add the sidebar, and return the path of the requested page."""
    # Each st.Page only routes: Streamlit would reset filters rendered inside it on navigation.
    routes = [
        st.Page(lambda: None, title=spec.title, url_path=path) for path, spec in PAGES.items()
    ]
    # The default route serves only "/", so the home page needs both.
    home = st.Page(lambda: None, title=PAGES[_HOME_PATH].title, url_path="home", default=True)
    # Streamlit's own links drop the parameters of widgets that have not been rendered yet.
    route = st.navigation([home, *routes], position="hidden")
    route.run()
    path = route.url_path or _HOME_PATH
    selections = {name: st.query_params.get_all(name) for name in FILTER_PARAMETERS}
    with st.sidebar:
        Renderer(workspace, Filters(url_parameters={**selections}), key_prefix="sidebar").render(
            "navigation",
            pages_by_job=PAGES_BY_JOB,
            current_path=path,
            logout_path=has_login and LOGOUT_PATH,
            filter_parameters=FILTER_PARAMETERS,
        )
    return path
