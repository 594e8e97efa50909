"""Starts the Streamlit server with the custom routes and the login middleware."""

import os
import socket
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from ipaddress import ip_address

lazy import streamlit as st
lazy from starlette.middleware import Middleware

from warehouse.errors import TrendloomError
from warehouse.workspace import Workspace
lazy from dashboard.app import render_app
lazy from dashboard.auth import protect_app
lazy from dashboard.images import create_thumbnail_route
lazy from dashboard.polling import create_state_route

_LOOPBACK = "127.0.0.1"
_MIN_PASSWORD_LENGTH = 12

# Passed as flags, which override the user's Streamlit configuration for other apps.
_STREAMLIT_OPTIONS = {
    "server.headless": True,
    "server.baseUrlPath": "",
    "server.fileWatcherType": "none",
    "server.enableCORS": True,
    "server.enableXsrfProtection": True,
    "server.enableAgentApi": False,
    "server.showEmailPrompt": False,
    "server.maxUploadSize": 100,
    "browser.gatherUsageStats": False,
    "client.toolbarMode": "minimal",
    "client.showErrorLinks": False,
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,
    "global.developmentMode": False,
    "logger.level": "error",
    "theme.base": "light",
    "theme.primaryColor": "#8a3b2a",
    "theme.backgroundColor": "#fbfaf7",
    "theme.secondaryBackgroundColor": "#f1eee7",
    "theme.textColor": "#23201c",
    "theme.headingFont": "serif",
}


def serve_dashboard(
    workspace: Workspace, port: int | None, *, open_browser: bool, host: str = _LOOPBACK
) -> None:
    """Serve until interrupted. If `TRENDLOOM_PASSWORD` is set, users must log in."""
    password = os.environ.get("TRENDLOOM_PASSWORD", "")
    if (password or not _is_loopback(host)) and len(password) < _MIN_PASSWORD_LENGTH:
        raise TrendloomError(
            f"Set TRENDLOOM_PASSWORD to at least {_MIN_PASSWORD_LENGTH} characters. "
            "Beyond this computer, the dashboard is served only behind a login."
        )
    port = _find_free_port(host, port)

    @asynccontextmanager
    async def open_browser_on_startup(_: st.App) -> AsyncIterator[None]:
        if open_browser:
            webbrowser.open(f"http://{host if _is_loopback(host) else _LOOPBACK}:{port}")
        yield

    app = st.App(
        partial(render_app, workspace, has_login=bool(password)),
        routes=[create_thumbnail_route(workspace), create_state_route(workspace)],
        middleware=[Middleware(protect_app, password=password)],
        lifespan=open_browser_on_startup,
    )
    # Without an explicit address, Streamlit requests this machine's from an external service.
    address_options = {"server.address": host, "server.port": port, "browser.serverAddress": host}
    app.run(config=_STREAMLIT_OPTIONS | address_options)


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _find_free_port(host: str, requested_port: int | None) -> int:
    for port in [requested_port] if requested_port else range(8501, 8600):
        try:
            with socket.create_server((host, port)):
                return port
        except OSError as error:
            cause = error.strerror
    raise TrendloomError(f"{host}:{port} cannot be served: {cause}. Try another --port or --host.")
