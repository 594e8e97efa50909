"""The database of what users enter or import. It has its own lock, so a run never blocks it."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from filelock import FileLock, Timeout
lazy import pyarrow as pa

from warehouse.database import Database, load_script, open_attached
from warehouse.errors import TrendloomError
from warehouse.locks import acquire_shared_lock, is_writable, require_writable
from warehouse.maintenance import read_migrated, translate_storage_errors
from warehouse.migration import create_if_missing, migrate_database
from warehouse.published import open_published
from warehouse.workspace import Workspace

_TABLE_NAMES = load_script(__file__, "table_names")
_COPIED_TABLE_NAMES = load_script(__file__, "copied_table_names")

_LOCK_TIMEOUT_SECONDS = 60


@contextmanager
def acquire_user_data_lock(workspace: Workspace) -> Iterator[None]:
    """Exclude all writers of the user data and, unless the workspace is read-only, all readers."""
    path, lock_path = workspace.user_data_path, workspace.user_data_lock_path
    with ExitStack() as stack:
        try:
            stack.enter_context(
                FileLock(lock_path, timeout=_LOCK_TIMEOUT_SECONDS)
                if is_writable(lock_path)
                else acquire_shared_lock(lock_path, _LOCK_TIMEOUT_SECONDS)
            )
        except Timeout as error:
            raise TrendloomError(f"Another program is holding {path}. Try again.") from error
        if not path.exists() and _has_published_user_data(workspace):
            raise TrendloomError(
                f"{path} is missing, and a run would replace its last copy, the schema `entered` "
                f"in {workspace.published_path.name}. Restore a backup, or move that database "
                "away to go on without what was imported and entered."
            )
        yield


@contextmanager
def open_user_data(workspace: Workspace) -> Iterator[Database]:
    """Open a write transaction on the user data. It blocks other threads, so keep it short."""
    path = workspace.user_data_path
    require_writable(workspace, path, path.parent, workspace.user_data_lock_path)
    with acquire_user_data_lock(workspace), translate_storage_errors():
        create_if_missing(path)
        with open_attached(path) as database:
            migrate_database(workspace, path, database)
            with database.transaction() as transaction:
                yield transaction


@contextmanager
def read_user_data(workspace: Workspace) -> Iterator[Database]:
    """Open the user data for reading only. Nothing is created or migrated; writers wait."""
    with ExitStack() as stack:
        if workspace.user_data_path.exists() or workspace.published_path.exists():
            stack.enter_context(acquire_user_data_lock(workspace))
        yield stack.enter_context(read_migrated(workspace, workspace.user_data_path))


def list_user_tables(user_data: Database) -> list[str]:
    """Return the names of the tables that hold user data, sorted."""
    return user_data.fetch_column(_TABLE_NAMES)


def copy_user_data(workspace: Workspace, staging: Database) -> dict[str, bool]:
    """Copy the user data to the staging schema `entered`, so that all stages read one version.

    Returns:
        Whether each table differs from the copy that `staging` had.
    """
    with open_user_data(workspace) as user_data:
        tables = {
            name: user_data.connection.table(name).to_arrow_table()
            for name in list_user_tables(user_data)
        }
    return copy_user_tables(tables, staging)


def copy_user_tables(tables: Mapping[str, pa.Table], database: Database) -> dict[str, bool]:
    """Write `tables` to the schema `entered`, and return whether each differs from its old copy."""
    connection, is_changed = database.connection, {}
    copied_names = database.fetch_column(_COPIED_TABLE_NAMES)
    connection.execute("CREATE SCHEMA IF NOT EXISTS entered")
    for name, table in tables.items():
        copy_name = f"entered.{name}"
        is_changed[name] = (
            name not in copied_names or connection.table(copy_name).to_arrow_table() != table
        )
        if is_changed[name]:
            connection.execute(f"DROP TABLE IF EXISTS {copy_name}")
            connection.from_arrow(table).create(copy_name)
    return is_changed


def _has_published_user_data(workspace: Workspace) -> bool:
    with suppress(TrendloomError), open_published(workspace, allow_older_format=True) as published:
        return bool(published.fetch_column(_COPIED_TABLE_NAMES))
    return False
