"""File system helpers: recursive listing, hashing and atomic writes."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from warehouse.workspace import Workspace

_TEMPORARY_PREFIX = ".draft-"


def list_files(directory: Path) -> list[Path]:
    """Return the files below `directory`, sorted, except hidden ones and those of a workspace."""
    paths = []
    for parent, directory_names, file_names in os.walk(directory):
        if Workspace(Path(parent)).ledger_path.exists():
            directory_names.clear()
        directory_names[:] = [name for name in directory_names if not name.startswith(".")]
        paths += [Path(parent, name) for name in file_names if not name.startswith(".")]
    return sorted(paths)


def hash_file(path: Path) -> str:
    """Return the SHA-256 digest of the file at `path`, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find_unused_path(path: Path) -> Path:
    """Add a numeric suffix if `path` exists, because the user may have edited that file."""
    candidates = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return next(candidate for candidate in candidates if not candidate.exists())


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which is renamed to `path` unless the block raises."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f"{_TEMPORARY_PREFIX}{uuid.uuid4().hex}{path.suffix}")
    try:
        yield temporary_path
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def list_temporary_files(directory: Path) -> list[Path]:
    """Return the temporary files of `atomic_write`, and no user's file with a similar name."""
    return list(directory.rglob(f"{_TEMPORARY_PREFIX}{'[0-9a-f]' * 32}*"))
