"""Finds or installs a Chromium executable, and configures it to run offline."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy from playwright.sync_api import sync_playwright

from warehouse.errors import TrendloomError
from warehouse.workspace import Workspace
lazy from warehouse.settings import load_settings

_COMMANDS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_MACOS_APPLICATIONS = tuple(
    f"{directory}/{name}.app/Contents/MacOS/{name}"
    for name in ("Chromium", "Google Chrome")
    for directory in ("/Applications", "~/Applications")
)
_OFFLINE_ARGUMENTS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-background-networking",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # The headless shell's spelling.
)


@contextmanager
def open_offline_launch_options() -> Iterator[dict[str, Any]]:
    """Yield Playwright's launch options for a sandboxed Chromium that resolves no host."""
    # Chromium writes crash reports to XDG_CONFIG_HOME, regardless of its profile.
    with tempfile.TemporaryDirectory(prefix="trendloom-", ignore_cleanup_errors=True) as directory:
        yield {
            "args": _OFFLINE_ARGUMENTS,
            "env": {**os.environ, "XDG_CONFIG_HOME": directory, "GSETTINGS_BACKEND": "memory"},
            "chromium_sandbox": os.geteuid() != 0,  # Chromium cannot sandbox itself as root.
        }


def find_chromium(configured_path: str | None) -> str | None:
    """Return `configured_path` if it is set, else the system's Chromium, else Playwright's.

    Return None if there is no such executable.
    """
    if configured_path:
        return _find_executable(configured_path)
    return _find_executable(*_COMMANDS, *_MACOS_APPLICATIONS) or _find_executable(
        _get_playwright_path()
    )


def _find_executable(*names: str) -> str | None:
    paths = (shutil.which(str(Path(name).expanduser())) for name in names)
    return next(filter(None, paths), None)


def _get_playwright_path() -> str:
    """Query Playwright's driver for its install path, which takes about a second."""

    def query_driver() -> str:
        with sync_playwright() as playwright:
            return playwright.chromium.executable_path

    # The sync API raises in a thread that has a running event loop.
    with ThreadPoolExecutor(1) as executor:
        return executor.submit(query_driver).result()


def ensure_browser(workspace: Workspace) -> str:
    """Return the path of Chromium, downloading Playwright's build if none is installed."""
    configured_path = load_settings(workspace.settings_path).crawl.chromium
    if not configured_path and not find_chromium(None):
        command = [sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]
        subprocess.run(command, stdout=sys.stderr, check=False)
    if path := find_chromium(configured_path):
        return path
    raise TrendloomError(
        f"There is no Chromium at {configured_path}, where {workspace.settings_path} says it is."
        if configured_path
        else "Chromium could not be downloaded. Install it with your package manager."
    )
