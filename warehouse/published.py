"""The published database. A run builds a staging database and renames it into place."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import duckdb
from filelock import FileLock

from warehouse.database import Database, connect, load_script
from warehouse.database_files import (
    copy_database_file,
    get_database_signature,
    get_wal_path,
    hash_header,
)
from warehouse.errors import NewerWorkspaceError, TrendloomError, is_disk_full_error
from warehouse.files import atomic_write
from warehouse.maintenance import PORTABLE_STORAGE_OPTION
from warehouse.migration import list_migrations
from warehouse.progress import report_progress
from warehouse.workspace import Workspace

_FORMAT_VERSION = load_script(__file__, "format_version")
_RECORD_PUBLICATION = load_script(__file__, "record_publication")
_HEADER_DIGESTS = load_script(__file__, "header_digests")

_NO_WAL_OPTION = "RECOVERY_MODE no_wal_writes"
"""Saves an fsync per statement. After a crash, the staging database is deleted, not recovered."""

type DatabaseEdit = Callable[[Database], None]


class NothingPublishedError(TrendloomError):
    """No run has finished in this workspace."""


class DatabaseLockedError(TrendloomError):
    """Another client has the published database open for writing, which excludes readers."""


@contextmanager
def open_published(workspace: Workspace, *, allow_older_format: bool = False) -> Iterator[Database]:
    """Open the latest published file read-only, even while this process has an earlier one open."""
    path = workspace.published_path
    if not path.exists():
        raise NothingPublishedError(
            f"No run has finished in {workspace.root}. Start with `trendloom run SOURCE`, "
            "or see the sample market with `trendloom demo`."
        )
    with connect() as connection:
        database = Database(connection)
        try:
            database.attach(path, "trendloom", "READ_ONLY")
            connection.execute("USE trendloom")
            version = database.fetch_value(_FORMAT_VERSION)
        except duckdb.Error as error:
            if "lock" in str(error).partition(str(workspace.root))[0]:
                raise DatabaseLockedError(
                    f"Another program has {path} open for writing. "
                    "Close it, or open it with `duckdb -readonly`."
                ) from error
            raise TrendloomError(
                f"{path} cannot be read; `trendloom run` rebuilds it. {error}"
            ) from error
        current_version = len(list_migrations("ledger"))
        if version > current_version:
            raise NewerWorkspaceError(workspace.root, version)
        if version < current_version and not allow_older_format:
            raise TrendloomError(
                "An older Trendloom made these results. Run `trendloom analyse` once: it upgrades "
                "the workspace and reads no source. If the workspace is read-only, copy it first."
            )
        yield database


@contextmanager
def open_staging_database(workspace: Workspace, ledger: Database) -> Iterator[Database]:
    """Attach an empty database to `ledger` as `staging`, and yield a connection that uses it.

    The catalog `ledger` stays visible. The file is deleted on exit unless it was published.
    """
    _delete_staging_files(workspace)
    ledger.attach(workspace.staging_path, "staging", PORTABLE_STORAGE_OPTION, _NO_WAL_OPTION)
    try:
        with ledger.connection.cursor() as cursor:
            yield Database(cursor.execute("USE staging"))
    finally:
        _delete_staging_files(workspace)


def acquire_publication_lock(workspace: Workspace) -> AbstractContextManager[object]:
    """Wait until no other thread or process copies or replaces the published file."""
    return FileLock(workspace.publication_lock_path)


def restore_analysis(workspace: Workspace, ledger: Database, signature: str) -> bool:
    """Replace the empty staging database by the analysis with `signature`, if it still exists."""

    def is_intact(path: Path) -> bool:
        return path.exists() and get_database_signature(path) == signature

    with acquire_publication_lock(workspace):
        paths = [workspace.published_path, workspace.unedited_analysis_path]
        if not (path := next(filter(is_intact, paths), None)):
            return False
        ledger.connection.execute("DETACH staging")
        copy_database_file(path, workspace.staging_path)
        if not (is_restored := is_intact(path)):  # A client wrote to it during the copy.
            workspace.staging_path.unlink()
    ledger.attach(workspace.staging_path, "staging", PORTABLE_STORAGE_OPTION, _NO_WAL_OPTION)
    return is_restored


def discard_analysis(workspace: Workspace) -> None:
    """Make the next analysis start from an empty file, whose free blocks hold no deleted row."""
    shutil.rmtree(workspace.analysis_cache_directory, ignore_errors=True)


def close_staging_database(workspace: Workspace, ledger: Database) -> str:
    """Write the staging database, whose connections must be closed, and return its signature."""
    report_progress("Publishing")
    # Closing a file checkpoints it too, but ignores a full disk.
    ledger.connection.execute("CHECKPOINT staging; DETACH staging")
    return get_database_signature(workspace.staging_path)


def publish_database(
    workspace: Workspace, ledger: Database, run_id: int, edit: DatabaseEdit | None = None
) -> list[str]:
    """Swap in the closed staging database, and return warnings. The caller holds the lock.

    Args:
        edit: Applied before the analyst's scripts. The next run starts from neither's changes.
    """
    warnings: list[str] = []
    unedited_path = workspace.unedited_analysis_path
    unedited_path.unlink(missing_ok=True)
    if edit or any(workspace.sql_directory.glob("*.sql")):
        with atomic_write(unedited_path) as temporary_path:
            shutil.copy2(workspace.staging_path, temporary_path)
        with connect(workspace.staging_path) as connection:
            if edit:
                edit(Database(connection))
            warnings += _apply_analyst_sql(workspace, Database(connection))
            connection.checkpoint()
    ledger.execute(_RECORD_PUBLICATION, run_id=run_id, digest=hash_header(workspace.staging_path))
    warnings += _preserve_modified_database(workspace, ledger, run_id)
    workspace.staging_path.replace(workspace.published_path)
    report_progress("Publishing", 1, 1, "done")
    return warnings


def edit_published(workspace: Workspace, edit: DatabaseEdit) -> None:
    """Replace the published file by an edited copy. The caller holds the publication lock.

    Raises:
        DatabaseLockedError: A client is writing to the published file.
    """
    path, unedited_path = workspace.published_path, workspace.unedited_analysis_path
    signature = get_database_signature(path)
    with atomic_write(path) as copy_path:
        copy_database_file(path, copy_path)
        with connect() as connection:
            database = Database(connection)
            database.attach(copy_path, "edited", PORTABLE_STORAGE_OPTION, _NO_WAL_OPTION)
            connection.execute("USE edited")
            edit(database)
            connection.checkpoint()
        if (
            get_wal_path(path).exists()
            or _is_locked(workspace)
            or get_database_signature(path) != signature
        ):
            raise DatabaseLockedError(f"Another program has {path} open for writing.")
        if not unedited_path.exists():
            unedited_path.parent.mkdir(parents=True, exist_ok=True)
            unedited_path.hardlink_to(path)
        digests = dict.fromkeys(map(hash_header, (path, copy_path)), _get_run_digest(workspace))
        with atomic_write(workspace.edit_digests_path) as temporary_path:
            temporary_path.write_text(json.dumps(digests))


def _get_run_digest(workspace: Workspace) -> str:
    """Return the header digest that the published file had before any `edit_published`."""
    digest = hash_header(workspace.published_path)
    with suppress(OSError, ValueError):
        return str(json.loads(workspace.edit_digests_path.read_text()).get(digest, digest))
    return digest


def _is_modified(workspace: Workspace, ledger: Database) -> bool:
    """Return whether the published file differs from every file that a run wrote."""
    return _get_run_digest(workspace) not in ledger.fetch_column(_HEADER_DIGESTS)


def _delete_staging_files(workspace: Workspace) -> None:
    with acquire_publication_lock(workspace):  # `edit_published` has a temporary file there too.
        for path in workspace.root.glob(".draft-*.duckdb*"):
            if path.is_dir():  # DuckDB's spill directory.
                shutil.rmtree(path)
            else:
                path.unlink()


def _apply_analyst_sql(workspace: Workspace, staging: Database) -> Iterator[str]:
    """Run each of the analyst's scripts in its own transaction. Yield a warning if one fails."""
    for path in sorted(workspace.sql_directory.glob("*.sql")):
        try:
            with staging.transaction() as transaction:
                transaction.connection.execute(path.read_text("utf-8-sig"))
        except (duckdb.Error, UnicodeDecodeError) as error:
            if is_disk_full_error(error):
                raise
            yield f"{path} was left out: {str(error).splitlines()[0]}"


def _preserve_modified_database(workspace: Workspace, ledger: Database, run_id: int) -> list[str]:
    """Link the published file into `kept/` if a client wrote to it or may. Return warnings."""
    path = workspace.published_path
    wal_path = get_wal_path(path)
    if not path.exists():
        wal_path.unlink(missing_ok=True)
        return []
    if not (wal_path.exists() or _is_modified(workspace, ledger) or _is_locked(workspace)):
        return []
    kept_path = workspace.kept_directory / f"trendloom-before-run-{run_id}.duckdb"
    kept_path.parent.mkdir(exist_ok=True)
    kept_path.hardlink_to(path)  # The same inode, so an open client's writes still reach it.
    with suppress(FileNotFoundError):
        wal_path.rename(get_wal_path(kept_path))
    return [
        f"{path.name} had been opened for writing, so the old one is kept as {kept_path}. "
        f"Views in {workspace.sql_directory} are applied to every new one."
    ]


def _is_locked(workspace: Workspace) -> bool:
    try:
        with open_published(workspace):
            return False
    except TrendloomError as error:
        return isinstance(error, DatabaseLockedError)
