"""Removal of a source, and garbage collection of unreferenced photos and files."""

import shutil
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from warehouse.arrays import build_text_table
from warehouse.database import Database, connect, load_query, load_script
from warehouse.errors import TrendloomError
from warehouse.files import list_temporary_files
from warehouse.ledger import lock_and_migrate, open_ledger, read_ledger, require_ledger
from warehouse.locks import acquire_workspace_lock
from warehouse.maintenance import compact_database, get_referenced_photo_ids, open_read_only
from warehouse.migration import save_database_copy
from warehouse.photo_store import QUARANTINE_SUFFIX, PhotoStore, get_photo_stores
from warehouse.redaction import redact_secrets
from warehouse.settings import load_settings
from warehouse.settings_editor import remove_saved_source
from warehouse.threads import map_in_threads
from warehouse.user_data import read_user_data
from warehouse.workspace import Workspace

_GRACE_PERIOD = timedelta(days=1)
"""A younger unreferenced file may belong to an import or a training that is still running."""


@dataclass(frozen=True, slots=True)
class SourceSize:
    """What removing a source would delete."""

    product_count: int
    observation_count: int
    photo_count: int


@dataclass(frozen=True, slots=True)
class Removal:
    """What undoing a removal needs apart from the ledger's rows. It is stored beside them."""

    name: str
    settings: str | None
    """The `Source` as JSON, without credentials. None if it was no longer in the settings."""
    had_credentials: bool


@dataclass(frozen=True, slots=True)
class UnusedSpace:
    """What `reclaim_space` deleted or would delete."""

    photo_count: int
    photo_bytes: int
    leftover_count: int
    """Temporary files of killed processes, and quarantined photos."""
    leftover_bytes: int
    kept_bytes: int
    database_bytes: int
    """Freed by compaction, so it is 0 in a dry run."""


_SOURCE_NAMES = load_script(__file__, "source_names")
_SOURCE_SIZE = load_query(__file__, "source_size", SourceSize)
_STORE_REMOVAL = load_script(__file__, "store_removal")
_HAS_REMOVAL = load_script(__file__, "has_removal")
_REMOVAL = load_query(__file__, "removal", Removal)
_DELETE_SOURCE = load_script(__file__, "delete_source")
_DELETE_PHOTO_REFERENCES = load_script(__file__, "delete_photo_references")
_EVICT_INFERENCE_RESULTS = load_script(__file__, "evict_inference_results")


def measure_source(workspace: Workspace, name: str) -> SourceSize:
    """Count the rows of the source `name`, or raise `TrendloomError` if there is no such source."""
    with read_ledger(workspace) as ledger:
        names = {source.name for source in load_settings(workspace.settings_path).sources}
        names.update(ledger.fetch_column(_SOURCE_NAMES))
        if name not in names:
            choices = ", ".join(sorted(names))
            raise TrendloomError(f"There is no source {name!r}. Choose from: {choices}.")
        return ledger.fetch_one(_SOURCE_SIZE, source=name)


def remove_source(workspace: Workspace, name: str) -> Path:
    """Delete a source, except its photos, and return the path of a copy of the previous ledger."""
    with open_ledger(workspace) as ledger:
        label = f"before-removal-{datetime.now(UTC):%Y-%m-%dT%H%M%S.%fZ}"
        copy_path = save_database_copy(workspace, workspace.ledger_path, ledger, label)
        with connect(copy_path) as connection:
            removal = _describe_removal(workspace, name)
            Database(connection).execute(_STORE_REMOVAL, **asdict(removal))
        remove_saved_source(workspace.settings_path, name)
        with ledger.transaction() as transaction:
            transaction.execute(_DELETE_SOURCE, source=name)
        shutil.rmtree(workspace.get_page_cache_directory(name), ignore_errors=True)
    return copy_path


def _describe_removal(workspace: Workspace, name: str) -> Removal:
    for source in load_settings(workspace.settings_path).sources:
        if source.name == name:
            locations = tuple(map(redact_secrets, source.locations))
            settings = source.model_copy(update={"locations": locations}).model_dump_json()
            return Removal(name, settings, locations != source.locations)
    return Removal(name, None, had_credentials=False)


def find_removal(workspace: Workspace, name: str) -> tuple[Path, Removal]:
    """Return the last removal of the source `name`, and the ledger copy that has its rows."""
    for path in sorted(workspace.kept_directory.glob("*-before-removal-*.duckdb"), reverse=True):
        with open_read_only(path) as copy:
            removal = copy.fetch_one(_REMOVAL) if copy.fetch_value(_HAS_REMOVAL) else None
        if removal and removal.name == name:
            return path, removal
    raise TrendloomError(f"There is no removal of {name!r} in {workspace.kept_directory} to undo.")


def reclaim_space(workspace: Workspace, *, delete: bool, include_kept: bool = False) -> UnusedSpace:
    """Measure what is unused and, only with `delete`, migrate the workspace and delete it.

    Args:
        include_kept: Also delete the database copies in `kept/`.
    """
    require_ledger(workspace)
    with lock_and_migrate(workspace) if delete else acquire_workspace_lock(workspace):
        photo_sizes = _find_unused_photos(workspace)
        leftover_sizes = _get_file_sizes(_find_leftover_files(workspace))
        kept_sizes = _get_file_sizes(workspace.kept_directory.glob("*.duckdb*"))
        database_bytes = 0
        if delete:
            _delete_photos(workspace, list(photo_sizes))
            for path in leftover_sizes | kept_sizes if include_kept else leftover_sizes:
                path.unlink()
            for path in (workspace.ledger_path, workspace.inference_cache_path):
                previous_size = path.stat().st_size
                compact_database(path)
                database_bytes += previous_size - path.stat().st_size
        return UnusedSpace(
            photo_count=len(photo_sizes),
            photo_bytes=sum(photo_sizes.values()),
            leftover_count=len(leftover_sizes),
            leftover_bytes=sum(leftover_sizes.values()),
            kept_bytes=sum(kept_sizes.values()),
            database_bytes=max(0, database_bytes),
        )


def _find_unused_photos(workspace: Workspace) -> dict[tuple[PhotoStore, str], int]:
    """Return the size in bytes of each stored photo that nothing refers to."""
    with read_ledger(workspace) as ledger, read_user_data(workspace) as user_data:
        referenced_ids = get_referenced_photo_ids(user_data) | get_referenced_photo_ids(ledger)
    cached_ids, sizes = set(), {}
    if workspace.inference_cache_path.exists():
        with open_read_only(workspace.inference_cache_path) as inference_cache:
            cached_ids = get_referenced_photo_ids(inference_cache)
    for store in get_photo_stores(workspace):
        unreferenced_ids = store.list_ids() - referenced_ids
        # In an external store, a photo that is not in our cache may be another workspace's.
        if not (isinstance(store.root, Path) and workspace.root in store.root.resolve().parents):
            unreferenced_ids &= cached_ids
        stats = map_in_threads(store.stat, unreferenced_ids)
        for photo_id, (size, modified_at) in zip(unreferenced_ids, stats, strict=True):
            if photo_id in cached_ids or _is_past_grace_period(modified_at.timestamp()):
                sizes[store, photo_id] = size
    return sizes


def _delete_photos(workspace: Workspace, photos: list[tuple[PhotoStore, str]]) -> None:
    unused_photos = build_text_table(["photo_id"], [[photo_id] for _, photo_id in photos])
    with open_ledger(workspace) as ledger:
        # A transaction can write to only one database.
        for script in (_DELETE_PHOTO_REFERENCES, _EVICT_INFERENCE_RESULTS):
            with ledger.transaction() as transaction:
                transaction.execute(script, unused_photos=unused_photos)
    list(map_in_threads(lambda photo: PhotoStore.delete(*photo), photos))


def _find_leftover_files(workspace: Workspace) -> list[Path]:
    paths = [
        *list_temporary_files(workspace.root),
        workspace.staging_path,
        *workspace.photo_directory.rglob(f"*{QUARANTINE_SUFFIX}"),
    ]
    return [
        path for path in paths if path.is_file() and _is_past_grace_period(path.stat().st_mtime)
    ]


def _is_past_grace_period(timestamp: float) -> bool:
    return timestamp < (datetime.now(UTC) - _GRACE_PERIOD).timestamp()


def _get_file_sizes(paths: Iterable[Path]) -> dict[Path, int]:
    return {path: path.stat().st_size for path in paths}
