"""The login middleware, in front of every page, photo, download and WebSocket."""

import asyncio
import secrets
from functools import partial
from urllib.parse import parse_qs

from starlette.middleware.sessions import SessionMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from dashboard.templating import render_template

LOGOUT_PATH = "/logout"
_COOKIE_NAME = "trendloom-login"
_SESSION_KEY = "token"
_MAX_FORM_BYTES = 2000
_FAILURE_DELAY_SECONDS = 1


def protect_app(app: ASGIApp, password: str) -> ASGIApp:
    """Require `password`, or if it is empty a loopback Host header, which stops DNS rebinding."""
    if password:
        return _LoginMiddleware(app, password)
    return TrustedHostMiddleware(app, ["127.0.0.1", "localhost"])


class _LoginMiddleware:
    """A session ends at logout, when the browser closes, or when the server restarts."""

    def __init__(self, app: ASGIApp, password: str) -> None:
        self._app, self._password = app, password.encode()
        self._attempt_lock = asyncio.Lock()
        self._active_tokens: set[str] = set()
        create_sessions = partial(
            SessionMiddleware, self._dispatch, secrets.token_urlsafe(), _COOKIE_NAME, max_age=None
        )
        # Behind a TLS proxy, the scheme is known only for each request.
        self._http, self._https = create_sessions(), create_sessions(https_only=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        sessions = self._https if scope.get("scheme") == "https" else self._http
        await sessions(scope, receive, send)

    async def _dispatch(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (scope.get("method"), scope.get("path")) == ("POST", LOGOUT_PATH):
            self._active_tokens.discard(scope["session"].pop(_SESSION_KEY, ""))
            await RedirectResponse("/", 303)(scope, receive, send)
        elif (
            scope["type"] == "lifespan" or scope["session"].get(_SESSION_KEY) in self._active_tokens
        ):
            # A copy, because Streamlit's own SessionMiddleware replaces scope["session"].
            await self._app(dict(scope), receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            response = await self._log_in(Request(scope, receive))
            await response(scope, receive, send)

    async def _log_in(self, request: Request) -> Response:
        size = request.headers.get("content-length", "")
        is_attempt = request.method == "POST" and size.isdecimal() and int(size) <= _MAX_FORM_BYTES
        if is_attempt:
            form = parse_qs((await request.body()).decode("latin-1"))
            # The lock spans the delay, so that parallel attempts are no faster than serial ones.
            async with self._attempt_lock:
                if secrets.compare_digest(form.get("password", [""])[0].encode(), self._password):
                    request.session[_SESSION_KEY] = token = secrets.token_urlsafe()
                    self._active_tokens.add(token)
                    # Keep the requested URL. A path that starts with // would name another host.
                    path = "/" + request.url.path.lstrip("/\\")
                    return RedirectResponse(f"{path}?{request.url.query}", 303)
                await asyncio.sleep(_FAILURE_DELAY_SECONDS)
        has_expired = _COOKIE_NAME in request.cookies
        page = render_template("login", has_failed=is_attempt, has_expired=has_expired)
        return HTMLResponse(page, 401)
