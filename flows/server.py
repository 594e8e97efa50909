"""The Prefect server of a run: the external one at `PREFECT_API_URL`, else one in a thread.

Prefect reads its settings on import, so open a server before importing it. Prefect's own temporary
server is unsuitable: it is a second process that imports everything again, has no scheduler and
outlives a killed run.
"""

import asyncio
import logging
import os
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
lazy import httpx
lazy import uvicorn
lazy from prefect import get_client

from warehouse.errors import TrendloomError
from warehouse.files import atomic_write
from warehouse.privacy import bypass_proxy
from warehouse.redaction import redact_secrets, redact_url
lazy from flows.prefect_internals import create_schema, create_server_app, flush_events

_SHUTDOWN_TIMEOUT_SECONDS = 5
_EPHEMERAL_SETTINGS = {
    "PREFECT_LOGGING_TO_API_ENABLED": "false",
    "PREFECT_SERVER_DATABASE_CONNECTION_URL": "sqlite+aiosqlite:///:memory:",
    "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_UI_ENABLED": "false",
}
_PERSISTENT_SETTINGS = {
    "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": "P30D",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}


@contextmanager
def open_ephemeral_server(home: Path) -> Iterator[None]:
    """Provide a server for one run. It has no UI, so its records stay in memory."""
    os.environ.setdefault("PREFECT_LOGGING_LEVEL", "CRITICAL")
    if check_external_server():
        yield
        return
    with _serve_in_thread(home, 0, _generate_credentials(), is_ephemeral=True):
        yield


@contextmanager
def open_persistent_server(home: Path, port: int) -> Iterator[Path | None]:
    """Provide a server with a scheduler, a UI and a database in `home`.

    Yields:
        The path of its password file, or None for an external server.
    """
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(home / "lock").acquire(timeout=0)
    except Timeout as error:
        raise TrendloomError(f"A schedule is already being served for {home.parent}.") from error
    with lock:
        if check_external_server():
            yield None
            return
        if not (password_path := home / "password").exists():
            with atomic_write(password_path) as temporary_path:
                temporary_path.write_text(f"{_generate_credentials()}\n")
        with _serve_in_thread(home, port, password_path.read_text().strip(), is_ephemeral=False):
            yield password_path


def check_external_server() -> str | None:
    """Return `PREFECT_API_URL` without credentials, or None if it is unset.

    Raises:
        TrendloomError: The server is unreachable or rejects the request.
    """
    if not (api_url := os.environ.get("PREFECT_API_URL")):
        return None
    try:
        with get_client(sync_client=True) as client:
            client.hello().raise_for_status()
    except httpx.HTTPError as error:
        cause = redact_secrets(str(error).partition("\n")[0] or repr(error))
        raise TrendloomError(
            f"PREFECT_API_URL is {redact_url(api_url)}, which is unreachable or rejects the "
            f"request ({cause}). Start that server, or unset the variable."
        ) from error
    return redact_url(api_url)


def _generate_credentials() -> str:
    """Return `user:password`. Loopback needs one too, because any web page can reach it."""
    return f"trendloom:{secrets.token_urlsafe()}"


@contextmanager
def _serve_in_thread(
    home: Path, port: int, credentials: str, *, is_ephemeral: bool
) -> Iterator[None]:
    home.mkdir(parents=True, exist_ok=True)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise TrendloomError(f"Port {port} is in use. Choose another with --port.") from error
    with listener:
        _configure_environment(home, f"127.0.0.1:{listener.getsockname()[1]}", credentials)
        os.environ.update(_EPHEMERAL_SETTINGS if is_ephemeral else _PERSISTENT_SETTINGS)
        app = create_server_app(is_ephemeral=is_ephemeral)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="on"))

        async def serve() -> None:
            if is_ephemeral:
                await create_schema()
            with suppress(SystemExit):
                await server.serve([listener])

        thread = threading.Thread(target=asyncio.run, args=(serve(),), daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            thread.join(0.02)
        if not server.started:
            raise TrendloomError(f"Prefect did not start. Delete {home} and run again.")
        try:
            yield
        finally:
            flush_events(_SHUTDOWN_TIMEOUT_SECONDS)
            logging.getLogger("uvicorn").disabled = True
            server.should_exit = server.force_exit = True
            thread.join(_SHUTDOWN_TIMEOUT_SECONDS)


def _configure_environment(home: Path, address: str, credentials: str) -> None:
    for name in [name for name in os.environ if name.startswith("PREFECT_") and "DATABASE" in name]:
        del os.environ[name]
    os.environ.update(
        PREFECT_HOME=str(home),
        PREFECT_PROFILES_PATH=str(home / "profiles.toml"),
        PREFECT_API_URL=f"http://{address}/api",
        PREFECT_API_AUTH_STRING=credentials,
        PREFECT_SERVER_API_AUTH_STRING=credentials,
        PREFECT_SERVER_CORS_ALLOWED_ORIGINS=f"http://{address}",
        PREFECT_SERVER_LOGGING_LEVEL="CRITICAL",
        PREFECT_SERVER_UI_API_URL="/api",
        PREFECT_SERVER_UI_STATIC_DIRECTORY=str(home / "ui"),
        PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS="false",
    )
    bypass_proxy(address)
