"""File fingerprints, with which a cache detects that its code or configuration has changed."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

_SOURCE_ROOT = Path(__file__).parents[1]

type FileStatus = tuple[str, int, int]
"""A file's name, size and modification time."""


def stat_files(paths: Iterable[Path]) -> list[FileStatus]:
    """Return the status of each of `paths`, in sorted order."""
    statuses = ((path.name, path.stat()) for path in sorted(paths))
    return [(name, status.st_size, status.st_mtime_ns) for name, status in statuses]


@cache
def stat_source_files(*packages: str) -> list[FileStatus]:
    """Return the status of the code, queries and word lists of Trendloom's `packages`.

    It is read once, so that it describes the code that this process has loaded.
    """
    paths = (path for package in packages for path in (_SOURCE_ROOT / package).rglob("*"))
    return stat_files(path for path in paths if path.suffix in (".py", ".sql", ".toml"))
