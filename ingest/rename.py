"""Renames a source, or merges it into another, keeping product ids and history."""

import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from ingest.storage import refresh_derived_tables
from warehouse.arrays import build_text_table
from warehouse.database import Database, load_query, load_script
from warehouse.errors import TrendloomError
from warehouse.ledger import get_next_run_id, open_ledger, require_ledger
from warehouse.migration import save_database_copy
from warehouse.settings import load_settings
from warehouse.settings_editor import rename_saved_source
from warehouse.user_data import list_user_tables, open_user_data, read_user_data
from warehouse.workspace import Workspace


@dataclass(frozen=True, slots=True)
class _ProductMatch:
    earlier_id: str
    later_id: str


_SOURCES_WITH_HISTORY = load_script(__file__, "sources_with_history")
_MERGE_HISTORIES = load_script(__file__, "merge_histories")
_RESOLVE_NAME_CONFLICTS = load_script(__file__, "resolve_name_conflicts")
_SOURCE_TABLES = load_script(__file__, "source_tables")
_REFERENCED_IDS = load_script(__file__, "referenced_ids")
_MATCHING_PRODUCTS = load_query(__file__, "matching_products", _ProductMatch)


@dataclass(frozen=True)
class MergeResult:
    """The outcome of merging two sources that both have history."""

    merged_count: int
    conflict_count: int
    """Matching products that stay apart because user data refers to both."""
    ledger_copy: Path


def rename_source(
    workspace: Workspace, old_name: str, new_name: str, *, merge: bool = False
) -> MergeResult | None:
    """Rename a source in the settings, the page cache, the user data and the ledger.

    The ledger changes last, in one transaction, so repeating an interrupted call completes it.
    Settings that were already edited are accepted for the same reason.

    Args:
        merge: Allow `new_name` to be an existing source.
    """
    require_ledger(workspace)
    with open_ledger(workspace) as ledger:
        saved_names = {source.name for source in load_settings(workspace.settings_path).sources}
        with_history = set(ledger.fetch_column(_SOURCES_WITH_HISTORY))
        _validate_names(old_name, new_name, saved_names | with_history)
        names = {old_name, new_name}
        is_merge = names <= with_history
        if (is_merge or names <= saved_names) and not merge:
            raise TrendloomError(
                f"There already is a source {new_name!r}. If {old_name!r} is the same shop, "
                "add --merge to join their histories."
            )
        label = f"before-merge-{datetime.now(UTC):%Y-%m-%dT%H%M%S.%fZ}"
        ledger_copy = (
            save_database_copy(workspace, workspace.ledger_path, ledger, label)
            if is_merge
            else None
        )
        rename_saved_source(workspace.settings_path, old_name, new_name)
        _move_page_cache(
            workspace.get_page_cache_directory(old_name),
            workspace.get_page_cache_directory(new_name),
        )
        with open_user_data(workspace) as user_data:
            _rename_rows(user_data, old_name, new_name)
        with ledger.transaction() as transaction:
            matches = transaction.fetch_all(_MATCHING_PRODUCTS, old=old_name, new=new_name)
            transaction.execute(
                _RESOLVE_NAME_CONFLICTS,
                old=old_name,
                new=new_name,
                is_merge=new_name in with_history,
            )
            _rename_rows(transaction, old_name, new_name)
            if not ledger_copy:
                return None
            id_pairs = _select_kept_ids(workspace, matches)
            table = build_text_table(("kept_id", "dropped_id"), id_pairs)
            transaction.execute(_MERGE_HISTORIES, source=new_name, id_pairs=table)
            refresh_derived_tables(transaction, new_name, get_next_run_id(transaction))
        return MergeResult(len(id_pairs), len(matches) - len(id_pairs), ledger_copy)


def _validate_names(old_name: str, new_name: str, known_names: set[str]) -> None:
    if old_name not in known_names:
        choices = ", ".join(sorted(known_names))
        raise TrendloomError(f"There is no source {old_name!r}. Choose from: {choices}.")
    if not new_name.strip() or new_name == old_name:
        raise TrendloomError(f"The new name must be neither empty nor {old_name!r}.")


def _move_page_cache(old_directory: Path, new_directory: Path) -> None:
    if new_directory.exists():
        shutil.rmtree(old_directory, ignore_errors=True)
    elif old_directory.exists():
        old_directory.rename(new_directory)


def _rename_rows(database: Database, old_name: str, new_name: str) -> None:
    """Update every table that has a `source` column."""
    for table in database.fetch_column(_SOURCE_TABLES):
        query = f'UPDATE "{table}" SET source = ? WHERE source = ?'
        database.connection.execute(query, [new_name, old_name])


def _select_kept_ids(workspace: Workspace, matches: list[_ProductMatch]) -> list[tuple[str, str]]:
    """Return (kept, dropped) id pairs. An id that user data refers to is never dropped."""
    pairs = [(match.earlier_id, match.later_id) for match in matches]
    candidates = build_text_table(["id"], [[product_id] for pair in pairs for product_id in pair])
    referenced: set[str] = set()
    with read_user_data(workspace) as user_data:
        for table in list_user_tables(user_data):
            referenced.update(
                user_data.fetch_column(_REFERENCED_IDS, table=table, candidates=candidates)
            )
    return [
        (later_id, earlier_id) if later_id in referenced else (earlier_id, later_id)
        for earlier_id, later_id in pairs
        if not {earlier_id, later_id} <= referenced
    ]
