"""Access to the ledger, the database of observations. It has one writing process at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

from warehouse.database import Database, connect, load_script, open_attached
from warehouse.errors import TrendloomError
from warehouse.identity import get_workspace_id, store_workspace_id
from warehouse.locks import acquire_workspace_lock, require_writable
from warehouse.maintenance import read_migrated, translate_storage_errors
from warehouse.migration import create_if_missing, migrate_database
from warehouse.scrubbing import scrub_workspace
from warehouse.user_data import open_user_data
from warehouse.workspace import Workspace

_CREATE_INFERENCE_CACHE = load_script(__file__, "create_inference_cache")
_DEFER_CHECKPOINTS = load_script(__file__, "defer_checkpoints")
_NEXT_RUN_ID = load_script(__file__, "next_run_id")


@contextmanager
def lock_and_migrate(workspace: Workspace, *, wait: bool = False) -> Iterator[None]:
    """Acquire the workspace lock, and create the ledger or migrate it to the current format."""
    require_writable(workspace, workspace.root, workspace.ledger_path, workspace.lock_path)
    with acquire_workspace_lock(workspace, wait=wait) as is_outermost, translate_storage_errors():
        if is_outermost:
            _migrate_workspace(workspace)
        yield


@contextmanager
def open_ledger(workspace: Workspace) -> Iterator[Database]:
    """Open the ledger for writing, with the inference cache attached as `seen`."""
    with lock_and_migrate(workspace), connect(workspace.ledger_path) as connection:
        ledger = Database(connection)
        ledger.execute(_DEFER_CHECKPOINTS)
        create_if_missing(workspace.inference_cache_path)
        ledger.attach(workspace.inference_cache_path, "seen")
        ledger.execute(_CREATE_INFERENCE_CACHE)
        yield ledger


@contextmanager
def read_ledger(workspace: Workspace) -> Iterator[Database]:
    """Open an existing ledger for reading only, without migrating it."""
    require_ledger(workspace)
    with (
        acquire_workspace_lock(workspace),
        read_migrated(workspace, workspace.ledger_path) as ledger,
    ):
        yield ledger


def require_ledger(workspace: Workspace) -> None:
    """Raise `TrendloomError` if there is no ledger, so that a mistyped path creates none."""
    _reject_missing_ledger(workspace)
    if not workspace.ledger_path.exists():
        raise TrendloomError(f"There is no workspace in {workspace.root}.")


def get_next_run_id(ledger: Database) -> int:
    """Return an id greater than that of every run that collected or published."""
    return int(ledger.fetch_value(_NEXT_RUN_ID))


def _reject_missing_ledger(workspace: Workspace) -> None:
    if not workspace.ledger_path.exists() and workspace.published_path.exists():
        raise TrendloomError(
            f"{workspace.ledger_path} is missing, and a run would replace the history in "
            f"{workspace.published_path.name}. Restore a backup, or start another workspace."
        )


def _migrate_workspace(workspace: Workspace) -> None:
    _reject_missing_ledger(workspace)
    if workspace.user_data_path.exists():
        with open_user_data(workspace):
            pass  # Rejects user data of a newer format before the ledger is modified.
    workspace_id = get_workspace_id(workspace)
    create_if_missing(workspace.ledger_path)
    scrub_workspace(workspace)
    with open_attached(workspace.ledger_path) as ledger:
        migrate_database(workspace, workspace.ledger_path, ledger)
    store_workspace_id(workspace, workspace_id)
