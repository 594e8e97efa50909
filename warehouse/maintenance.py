"""Read-only access to database files, integrity checks and compaction."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from warehouse.database import Database, connect, load_script, open_attached
from warehouse.errors import TrendloomError
from warehouse.files import atomic_write
from warehouse.migration import (
    create_if_missing,
    list_migrations,
    migrate_database,
    read_format_version,
)
from warehouse.workspace import Workspace

_QUALIFIED_TABLE_NAMES = load_script(__file__, "qualified_table_names")
_SCAN_TABLE = load_script(__file__, "scan_table")
_TABLES_WITH_PHOTO_IDS = load_script(__file__, "tables_with_photo_ids")
_PHOTO_IDS = load_script(__file__, "photo_ids")
_USED_ORIGIN_PHOTO_IDS = load_script(__file__, "used_origin_photo_ids")
_COPY_DATABASE = load_script(__file__, "copy_database")

PORTABLE_STORAGE_OPTION = "STORAGE_VERSION 'v1.0.0'"
"""The ATTACH option for a new file that DuckDB 1.0 can read."""


@contextmanager
def open_read_only(path: Path) -> Iterator[Database]:
    """Open the database at `path`. The caller holds its lock, since a reader fails any writer."""
    try:
        with open_attached(path, "READ_ONLY") as database:
            yield database
    except duckdb.Error as error:
        raise TrendloomError(f"{path} cannot be read: {error}") from error


@contextmanager
def read_migrated(workspace: Workspace, path: Path) -> Iterator[Database]:
    """Open the ledger or the user data at `path` in the current format, without changing the file.

    An older or missing database is migrated in a temporary directory. The caller holds its lock.
    """
    if path.exists():
        with open_read_only(path) as database:
            if read_format_version(workspace, path, database) == len(list_migrations(path.stem)):
                yield database
                return
    with TemporaryDirectory() as directory, translate_storage_errors():
        for file in path.parent.glob(f"{path.name}*"):  # Includes the write-ahead log.
            shutil.copyfile(file, Path(directory, file.name))
        create_if_missing(copy_path := Path(directory, path.name))
        with connect(copy_path) as connection:
            database = Database(connection)
            migrate_database(Workspace(copy_path.parent), copy_path, database)
            yield database


@contextmanager
def translate_storage_errors() -> Iterator[None]:
    """Reraise I/O and corruption errors as `TrendloomError`. SQL errors keep their traceback."""
    try:
        yield
    except duckdb.Error as error:
        is_io_error = isinstance(error, duckdb.IOException | duckdb.SerializationException)
        if not is_io_error and "Corrupt database" not in str(error):  # It has no class of its own.
            raise
        raise TrendloomError(
            f"The workspace's files could not be used; see `trendloom doctor`. {error}"
        ) from error


def scan_all_tables(database: Database) -> None:
    """Read every row, since DuckDB verifies a block's checksum only when it reads the block."""
    for table in database.fetch_column(_QUALIFIED_TABLE_NAMES):
        database.execute(_SCAN_TABLE, table=table)


def get_referenced_photo_ids(database: Database) -> set[str]:
    """Return the values of every column named `photo_id`, so a new table needs no change here."""
    photo_ids: set[str] = set()
    for table in database.fetch_column(_TABLES_WITH_PHOTO_IDS):
        script = _USED_ORIGIN_PHOTO_IDS if table == "photo_origins" else _PHOTO_IDS
        photo_ids.update(database.fetch_column(script, table=table))
    return photo_ids


def verify_database(workspace: Workspace, path: Path) -> set[str]:
    """Verify the ledger or the user data at `path`, and return the photo ids that it refers to.

    Raises:
        TrendloomError: The database is corrupt or of a newer format.
    """
    if not path.exists():
        return set()
    with open_read_only(path) as database:
        read_format_version(workspace, path, database)
        scan_all_tables(database)
        return get_referenced_photo_ids(database)


def compact_database(path: Path, *attach_options: str) -> None:
    """Replace the database by a copy. DuckDB reuses free blocks, but only a copy omits them."""
    with atomic_write(path) as temporary_path, connect() as connection:
        database = Database(connection)
        database.attach(path, "original")
        connection.execute("CHECKPOINT original")  # Its log must not be replayed onto the copy.
        database.attach(temporary_path, "compacted", *attach_options)
        database.execute(_COPY_DATABASE)
