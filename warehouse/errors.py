"""Errors that are shown to users without a traceback."""

import errno
import importlib
import os
from pathlib import Path
from types import ModuleType


class TrendloomError(Exception):
    """An expected failure. Its message names the cause and any remedy."""


class NewerWorkspaceError(TrendloomError):
    """A database has a format version that this code does not support."""

    def __init__(self, root: Path, version: int) -> None:
        super().__init__(
            f"{root} has format {version}, from a newer Trendloom. Upgrade to open it; "
            "nothing was changed."
        )


def is_disk_full_error(error: BaseException) -> bool:
    """Return whether `error` reports a full disk. DuckDB gives only the message, no errno."""
    return any(
        os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    )


def import_extra(name: str, extra: str) -> ModuleType:
    """Import the module `name`, or raise `TrendloomError` with the command to install `extra`."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise TrendloomError(
            f"This needs {name}. In a checkout, run: .venv/bin/pip install '.[{extra}]'"
        ) from error
