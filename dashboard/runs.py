"""Runs `trendloom` commands as subprocesses, and reports their state."""

import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from threading import Lock, Thread

from rank.catalog.queries import list_sources
from warehouse.errors import TrendloomError
from warehouse.locks import is_workspace_locked, require_writable
from warehouse.publication import Publication, get_file_signature
from warehouse.records import Outcome
from warehouse.workspace import Workspace

_CLI_COMMAND = (
    sys.executable,
    "-P",
    "-c",
    "from trendloom.cli.main import main; raise SystemExit(main())",
)

_ERROR_PREFIX = "Error: "
_POLL_INTERVAL_SECONDS = 0.2


@dataclass(frozen=True)
class _StartedRun:
    process: subprocess.Popen[bytes]
    previous_publication_id: int


_runs: list[_StartedRun] = []
"""The last run that this server started, if any."""
_waiting_lock = Lock()
"""Held while a thread waits to start an analysis."""


@dataclass(frozen=True)
class RunState:
    """The state on which a rendered page depends."""

    publication_id: int
    """Changes whenever the published database is replaced."""
    is_busy: bool


def is_busy(workspace: Workspace) -> bool:
    """Return whether a run is in progress, including one that has not yet acquired the lock."""
    return _is_running_here() or is_workspace_locked(workspace)


def require_idle(workspace: Workspace) -> None:
    """Raise `TrendloomError` if a run is in progress."""
    if is_busy(workspace):
        raise TrendloomError("A run is in progress. Try again when it has ended.")


def start_run(workspace: Workspace, *arguments: str | Path) -> None:
    """Start a `trendloom` command in its own session, so that it outlives the dashboard."""
    require_idle(workspace)
    require_writable(workspace, workspace.cache_directory)
    workspace.cache_directory.mkdir(parents=True, exist_ok=True)
    with _get_log_path(workspace).open("wb") as log:
        publication_id = _get_publication_id(workspace)
        process = subprocess.Popen(
            [*_CLI_COMMAND, "--workspace", workspace.root, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            cwd=workspace.cache_directory,
            start_new_session=True,
        )
    _runs[:] = [_StartedRun(process, publication_id)]


def start_run_if_idle(workspace: Workspace, *arguments: str) -> bool:
    """Start a command unless a run is in progress, and return whether it was started."""
    if is_idle := not is_busy(workspace):
        start_run(workspace, *arguments)
    return is_idle


def request_analysis(workspace: Workspace) -> None:
    """Start an analysis now or, if a run is in progress, as soon as it has ended."""
    if not start_run_if_idle(workspace, "analyse") and _waiting_lock.acquire(blocking=False):
        Thread(target=_analyse_when_idle, args=[workspace], daemon=True).start()


def read_run_progress(workspace: Workspace) -> str:
    """Return the latest stage and count of a run started here, or else an empty string."""
    return next(reversed(_read_log_lines(workspace)), "") if _is_running_here() else ""


def read_run_error(workspace: Workspace, publication: Publication | None) -> str | None:
    """Return why the last run started here failed, if it did."""
    if not (_runs and (status := _runs[0].process.poll())):
        return None
    if status < 0:
        return f"It was stopped by signal {-status}. What was finished is kept."
    lines = _read_log_lines(workspace)
    if indexes := [index for index, line in enumerate(lines) if line.startswith(_ERROR_PREFIX)]:
        return " ".join(lines[indexes[-1] :]).removeprefix(_ERROR_PREFIX)
    if not publication or _runs[0].previous_publication_id == _get_publication_id(workspace):
        return next(reversed(lines), f"It exited with status {status}.")
    return " ".join(
        f"{source.source}: {source.outcome}. {source.message or ''}".strip()
        for source in list_sources(publication)
        if source.outcome != Outcome.COMPLETE or source.message
    )


def get_run_state(workspace: Workspace) -> RunState:
    """Return the current state."""
    return RunState(_get_publication_id(workspace), is_busy(workspace))


def _analyse_when_idle(workspace: Workspace) -> None:
    while is_busy(workspace):
        time.sleep(_POLL_INTERVAL_SECONDS)
    _waiting_lock.release()
    request_analysis(workspace)


def _is_running_here() -> bool:
    return any(run.process.poll() is None for run in _runs)


def _get_publication_id(workspace: Workspace) -> int:
    return hash(get_file_signature(workspace.published_path))


def _read_log_lines(workspace: Workspace) -> list[str]:
    return _get_log_path(workspace).read_text("utf-8", "replace").strip().splitlines()


def _get_log_path(workspace: Workspace) -> Path:
    return workspace.cache_directory / "dashboard-run.log"
