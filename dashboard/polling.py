"""Shows a run's progress, and reruns the page when a run starts, publishes or ends.

The browser polls, because a Streamlit fragment on a timer can truncate a page that renders slowly.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from dashboard.runs import RunState, get_run_state, read_run_progress
from warehouse.workspace import Workspace

_STATE_PATH = "/state"


def poll_run_state(rendered_state: RunState, render_id: int) -> None:
    """Rerun the page once the state differs from `rendered_state`.

    `render_id` changes the component's data on every render, which restarts its timer.
    """
    data = {"url": _STATE_PATH, "renderedState": repr(rendered_state), "renderId": render_id}
    _get_component()(key="polling", data=data, on_changed_change=lambda: None)


def create_state_route(workspace: Workspace) -> Route:
    """Return the route that the browser polls."""

    def serve_state(_: Request) -> Response:
        body = {"state": repr(get_run_state(workspace)), "progress": read_run_progress(workspace)}
        return JSONResponse(body, headers={"Cache-Control": "no-store"})

    return Route(_STATE_PATH, serve_state)


@cache
def _get_component() -> Callable[..., Any]:
    script = Path(__file__).with_suffix(".js").read_text("utf-8")
    return st.components.v2.component("trendloom_polling", js=script)
