"""Copies a removed source back from `kept/`, and keeps everything that was stored since."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from ingest.storage import refresh_derived_tables
from warehouse.arrays import build_text_table
from warehouse.database import Database, connect, load_script
from warehouse.errors import TrendloomError
from warehouse.ledger import get_next_run_id, open_ledger
from warehouse.migration import migrate_database
from warehouse.photo_store import get_photo_stores
from warehouse.removal import find_removal
from warehouse.settings import Source, load_settings
from warehouse.settings_editor import save_sources
from warehouse.workspace import Workspace

_NAMESPACE_OWNERS = load_script(__file__, "namespace_owners")
_DROP_SUPERSEDED_ROWS = load_script(__file__, "drop_superseded_rows")
_DROP_RECLAIMED_PHOTOS = load_script(__file__, "drop_reclaimed_photos")
_ROW_CONDITIONS = load_script(__file__, "row_conditions")
_MARK_PRODUCTS_CHANGED = load_script(__file__, "mark_products_changed")
_MERGE_HISTORIES = load_script(Path(__file__).with_name("rename.sql"), "merge_histories")


def undo_removal(workspace: Workspace, name: str) -> bool:
    """Undo the last removal of the source `name`. Repeating an interrupted call completes it.

    If the source has been added again, its two histories are joined under its current settings.

    Returns:
        Whether its restored URLs lack credentials that they had.
    """
    with TemporaryDirectory() as directory, open_ledger(workspace) as ledger:
        copy_path, removal = find_removal(workspace, name)
        ledger.attach(_copy_and_migrate(copy_path, Path(directory)), "removed")
        rows = [[photo] for store in get_photo_stores(workspace) for photo in store.list_ids()]
        ledger.execute(_DROP_RECLAIMED_PHOTOS, stored_photos=build_text_table(["photo_id"], rows))
        _restore_rows(ledger, name)
        sources = load_settings(workspace.settings_path).sources
        is_saved = any(source.name == name for source in sources)
        if removal.settings and not is_saved:
            save_sources(workspace.settings_path, [Source.model_validate_json(removal.settings)])
        copy_path.unlink()
    return removal.had_credentials and not is_saved


def _copy_and_migrate(ledger_copy: Path, directory: Path) -> Path:
    scratch = Workspace(directory)
    scratch.ledger_path.parent.mkdir()
    shutil.copyfile(ledger_copy, scratch.ledger_path)
    with connect(scratch.ledger_path) as connection:
        migrate_database(scratch, scratch.ledger_path, Database(connection))
    return scratch.ledger_path


def _restore_rows(ledger: Database, name: str) -> None:
    """Insert the source's rows from the attached database `removed`, in one transaction."""
    owners = ledger.fetch_mapping(_NAMESPACE_OWNERS, source=name)
    if other_name := next((owner for owner in owners if owner != name), None):
        raise TrendloomError(
            f"{name!r} was added again and renamed to {other_name!r}. Rename it back first."
        )
    if not all(owners.values()):
        raise TrendloomError(
            f"Another source is now called {name!r}. Rename it first. If it is the same shop, "
            "join the two afterwards with `trendloom rename --merge`."
        )
    ledger.execute(_DROP_SUPERSEDED_ROWS)
    with ledger.transaction() as transaction:
        for table, condition in transaction.fetch_mapping(_ROW_CONDITIONS).items():
            transaction.connection.execute(
                f"INSERT INTO {table} FROM removed.{table} WHERE {condition} "
                f"EXCEPT ALL FROM {table} WHERE {condition}",
                {"source": name},
            )
        if owners:
            no_pairs = build_text_table(("kept_id", "dropped_id"), [])
            transaction.execute(_MERGE_HISTORIES, source=name, id_pairs=no_pairs)
            transaction.execute(_MARK_PRODUCTS_CHANGED, source=name)
            refresh_derived_tables(transaction, name, get_next_run_id(transaction))
