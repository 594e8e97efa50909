"""Schema migrations of the ledger and the user data, from the numbered files in `migrations/`."""

import shutil
from pathlib import Path

from warehouse.database import Database, load_script, open_attached
from warehouse.errors import NewerWorkspaceError
from warehouse.files import atomic_write
from warehouse.workspace import Workspace

_CREATE_FORMAT_TABLE = load_script(__file__, "create_format_table")
_FORMAT_VERSION = load_script(__file__, "format_version")
_SET_FORMAT_VERSION = load_script(__file__, "set_format_version")

_MIGRATION_DIRECTORY = Path(__file__).with_name("migrations")


def list_migrations(database_name: str) -> list[Path]:
    """Return the scripts of `ledger` or `entries` in order. The nth migrates to format n."""
    return sorted((_MIGRATION_DIRECTORY / database_name).glob("*.sql"))


def create_if_missing(path: Path) -> None:
    """Create an empty database of format 0 unless `path` exists."""
    if not path.exists():
        with atomic_write(path) as temporary_path, open_attached(temporary_path) as database:
            database.execute(_CREATE_FORMAT_TABLE)
            database.connection.checkpoint()  # Closing checkpoints too, but ignores a full disk.


def read_format_version(workspace: Workspace, path: Path, database: Database) -> int:
    """Return the format of `database`, which is open on `path`, or raise `NewerWorkspaceError`."""
    version: int = database.fetch_value(_FORMAT_VERSION)
    if version > len(list_migrations(path.stem)):
        raise NewerWorkspaceError(workspace.root, version)
    return version


def save_database_copy(workspace: Workspace, path: Path, database: Database, label: str) -> Path:
    """Copy `database`, which is open on `path`, to `kept/` and return the path of the copy."""
    database.connection.checkpoint()
    copy_path = workspace.kept_directory / f"{path.stem}-{label}.duckdb"
    with atomic_write(copy_path) as temporary_path:
        shutil.copyfile(path, temporary_path)
    return copy_path


def migrate_database(workspace: Workspace, path: Path, database: Database) -> None:
    """Apply the pending migrations to `database`, which is open on `path`, after saving a copy."""
    migrations = list_migrations(path.stem)
    version = read_format_version(workspace, path, database)
    if 0 < version < len(migrations):
        save_database_copy(workspace, path, database, f"format-{version}")
    for new_version, migration in enumerate(migrations[version:], version + 1):
        with database.transaction() as transaction:
            transaction.execute(load_script(migration))
            transaction.execute(_SET_FORMAT_VERSION, version=new_version)
