"""The file locks of a workspace. They also work in a workspace that this process cannot write."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from warehouse.errors import TrendloomError
from warehouse.workspace import Workspace

_POLL_INTERVAL_SECONDS = 0.05
_WORKSPACE_LOCK_TIMEOUT_SECONDS = 0.5
"""Far longer than `is_workspace_locked` holds the lock."""


class WorkspaceLockedError(TrendloomError):
    """Another process holds the workspace lock."""


def is_writable(path: Path) -> bool:
    """Return whether `path` can be written or, if it is missing, created."""
    return os.access(next(filter(Path.exists, (path, *path.parents))), os.W_OK)


def require_writable(workspace: Workspace, *paths: Path) -> None:
    """Raise `TrendloomError` unless all `paths` of `workspace` can be written."""
    for path in paths:
        if not is_writable(path):
            raise TrendloomError(
                f"This changes the workspace {workspace.root}, but {path} is read-only."
            )


def is_workspace_locked(workspace: Workspace) -> bool:
    """Return whether a run holds the workspace lock, without failing a run that is starting."""
    try:
        with acquire_shared_lock(workspace.lock_path, timeout=0):
            return False
    except Timeout:
        return True


@contextmanager
def acquire_workspace_lock(workspace: Workspace, *, wait: bool = False) -> Iterator[bool]:
    """Exclude the runs of other processes. The lock is reentrant, and released if the process dies.

    Yields:
        Whether this is the outermost acquisition in this process.

    Raises:
        WorkspaceLockedError: Another process holds the lock, and `wait` is false.
    """
    timeout = -1 if wait else _WORKSPACE_LOCK_TIMEOUT_SECONDS
    lock = FileLock(workspace.lock_path, is_singleton=True, thread_local=False)
    with ExitStack() as stack:
        try:
            stack.enter_context(
                lock.acquire(timeout=timeout)
                if is_writable(workspace.lock_path)
                else acquire_shared_lock(workspace.lock_path, timeout)
            )
        except Timeout as error:
            raise WorkspaceLockedError(
                f"Another run is in progress in {workspace.root}. Try again when it has ended."
            ) from error
        yield lock.lock_counter == 1


@contextmanager
def acquire_shared_lock(path: Path, timeout: float) -> Iterator[None]:
    """Exclude holders of a `FileLock` on `path`, which needs write access, using read access only.

    Args:
        path: The lock file. If it is missing, no writer has used it and nothing is locked.
        timeout: Seconds until `Timeout` is raised; negative to wait indefinitely.
    """
    if not path.exists():
        yield
        return
    deadline = time.monotonic() + timeout
    with path.open("rb") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                break
            except BlockingIOError as error:
                if timeout >= 0 and time.monotonic() >= deadline:
                    raise Timeout(str(path)) from error
                time.sleep(_POLL_INTERVAL_SECONDS)
        yield
