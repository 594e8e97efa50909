"""Identifying and copying DuckDB files without opening them as databases."""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path
from threading import Thread

_HEADER_BYTES = 3 * 4096


def hash_header(path: Path) -> str:
    """Return a digest of the first blocks of `path`, which DuckDB rewrites on every change."""
    with path.open("rb") as file:
        return hashlib.sha256(file.read(_HEADER_BYTES)).hexdigest()


def get_wal_path(path: Path) -> Path:
    """Return the path of the write-ahead log of the database at `path`."""
    return path.with_suffix(".duckdb.wal")


def get_database_signature(path: Path) -> str:
    """Return a value that any write to the database at `path` changes, and a rename does not."""
    status, has_wal = path.stat(), get_wal_path(path).exists()
    return f"{hash_header(path)}/{status.st_size}/{status.st_mtime_ns}/{has_wal}"


def copy_database_file(path: Path, copy_path: Path) -> None:
    """Copy the file and flush it in the background, so that a checkpoint need not wait for that."""

    def flush_copy() -> None:
        with suppress(OSError), copy_path.open("rb") as file:
            os.fsync(file)

    shutil.copyfile(path, copy_path)
    Thread(target=flush_copy).start()
