"""Backup and restore of a workspace.

A backup directory holds `photos/`, which is append-only, and one timestamped snapshot of all other
files for each backup. Several workspaces may share it.
"""

import json
import os
import shutil
import stat
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from warehouse.backup_snapshots import (
    IDENTITY_NAME,
    MANIFEST_NAME,
    prune_snapshots,
    select_snapshot,
)
from warehouse.errors import TrendloomError
from warehouse.files import atomic_write, hash_file, list_files
from warehouse.identity import get_identity
from warehouse.ledger import require_ledger
from warehouse.locks import acquire_workspace_lock
from warehouse.maintenance import verify_database
from warehouse.photo_store import PhotoStore, get_photo_stores, open_photo_store
from warehouse.photos import MAX_STORED_SIDE, UnreadablePhotoError, decode_photo
from warehouse.progress import track_progress
from warehouse.threads import map_in_threads
from warehouse.user_data import acquire_user_data_lock
from warehouse.workspace import Workspace

_MARKER_NAME = "trendloom-backups"


class BackupResult(NamedTuple):
    """A snapshot that was created or restored."""

    path: Path
    missing_photo_count: int
    """Photos that its databases refer to, and that were missing or corrupt."""


def create_backup(workspace: Workspace, directory: Path, keep: int | None = None) -> BackupResult:
    """Add a snapshot to `directory`, without writing to the workspace.

    Waits for any run in the workspace and any other backup to `directory`.

    Args:
        keep: Number of this workspace's snapshots to keep; all if None.
    """
    require_ledger(workspace)
    _prepare_directory(directory, workspace)
    staging_directory, backup_store = directory / ".draft", PhotoStore(directory / "photos")
    with acquire_workspace_lock(workspace, wait=True), FileLock(directory / ".lock"):
        shutil.rmtree(staging_directory, ignore_errors=True)
        staging_directory.mkdir(_get_copy_mode(workspace.root))
        photo_ids = _copy_workspace_files(workspace, staging_directory)
        for store in get_photo_stores(workspace):
            copy_photos(store, backup_store)
        identity, digests = get_identity(workspace), _hash_workspace_files(staging_directory)
        (staging_directory / IDENTITY_NAME).write_text(identity.model_dump_json(), "utf-8")
        (staging_directory / MANIFEST_NAME).write_text(json.dumps(digests, indent=1))
        os.sync()
        snapshot = staging_directory.rename(directory / f"{datetime.now(UTC):%Y-%m-%dT%H%M%S.%fZ}")
        if keep:
            prune_snapshots(snapshot, keep)
    return BackupResult(snapshot, len(photo_ids - backup_store.list_ids()))


def restore_backup(workspace: Workspace, backup_path: Path) -> BackupResult:
    """Restore a snapshot, or the latest in a backup directory. No file is overwritten."""
    snapshot, store = Workspace(select_snapshot(backup_path)), PhotoStore(workspace.photo_directory)
    digests = _verify_manifest(snapshot.root)
    photo_ids = verify_database(snapshot, snapshot.ledger_path)
    photo_ids |= verify_database(snapshot, snapshot.user_data_path)
    for path in _list_workspace_files(workspace):
        if digests.get(str(path.relative_to(workspace.root))) != hash_file(path):
            raise TrendloomError(
                f"{path} is not as it is in the backup, and is never replaced. "
                "Restore into a new directory, with --workspace."
            )
    workspace.root.mkdir(_get_copy_mode(snapshot.root), parents=True, exist_ok=True)
    with acquire_workspace_lock(workspace):
        copy_photos(PhotoStore(snapshot.root.parent / "photos"), store)
        # No run starts with a published database and no ledger, so none sees a partial restore.
        order = {snapshot.published_path: -1, snapshot.ledger_path: 1}
        paths = sorted(_list_workspace_files(snapshot), key=lambda path: order.get(path, 0))
        _copy_files(paths, snapshot.root, workspace.root)
    return BackupResult(snapshot.root, len(photo_ids - store.list_ids()))


def copy_photos(source: PhotoStore, target: PhotoStore) -> None:
    """Copy the photos that `target` lacks, except corrupt ones, which would mask a valid copy."""

    def copy_photo(photo_id: str) -> None:
        with suppress(UnreadablePhotoError):
            decode_photo(jpeg := source.read(photo_id), MAX_STORED_SIDE // 8)
            target.write(photo_id, jpeg)

    photo_ids = source.list_ids() - target.list_ids()
    list(track_progress("Copying photos", map_in_threads(copy_photo, photo_ids), len(photo_ids)))


def _copy_workspace_files(workspace: Workspace, target: Path) -> set[str]:
    """Verify the databases, copy all but the photos, and return the referenced photo ids."""
    photo_root, user_data_path = open_photo_store(workspace).root, workspace.user_data_path
    photo_ids = verify_database(workspace, workspace.ledger_path)
    with acquire_user_data_lock(workspace):
        photo_ids |= verify_database(workspace, user_data_path)
        user_data_paths = list(user_data_path.parent.glob(f"{user_data_path.name}*"))
        _copy_files(user_data_paths, workspace.root, target)
    other_paths = [
        path
        for path in _list_workspace_files(workspace)
        if path not in user_data_paths and photo_root not in path.parents
    ]
    _copy_files(other_paths, workspace.root, target)
    return photo_ids


def _list_workspace_files(workspace: Workspace) -> list[Path]:
    """Return the files of a snapshot. The inference cache is one, as it takes hours to rebuild."""
    excluded_directories = {
        workspace.photo_directory,
        workspace.cache_directory,
        workspace.kept_directory,
        workspace.prefect_directory,
    }
    paths = list(workspace.cache_directory.glob(f"{workspace.inference_cache_path.name}*"))
    for child in set(workspace.root.glob("[!.]*")) - excluded_directories:
        paths += list_files(child) or [child]
    lock_paths = (workspace.lock_path, workspace.user_data_lock_path)
    return sorted(path for path in paths if path.is_file() and path not in lock_paths)


def _prepare_directory(directory: Path, workspace: Workspace) -> None:
    if directory.is_relative_to(workspace.root):
        raise TrendloomError("A backup inside its workspace would be lost with it.")
    names = {path.name for path in directory.glob("[!.]*")} - {"lost+found"}
    if _MARKER_NAME not in names:
        if names:
            raise TrendloomError(f"{directory} holds other files. Name a new or empty directory.")
        directory.mkdir(parents=True, exist_ok=True)
        instructions = "To restore: trendloom --workspace NEW restore THIS-DIRECTORY\n"
        (directory / _MARKER_NAME).write_text(instructions)


def _get_copy_mode(path: Path) -> int:
    """Return the mode of `path` plus owner write access, which a restored workspace needs."""
    return stat.S_IMODE(path.stat().st_mode) | stat.S_IWUSR


def _verify_manifest(snapshot: Path) -> dict[str, str]:
    """Return the digests of the files of `snapshot`, after comparing them with its manifest."""
    actual = _hash_workspace_files(snapshot)
    try:
        expected = json.loads((snapshot / MANIFEST_NAME).read_text())
    except ValueError:
        expected = {MANIFEST_NAME: ""}
    for name in expected | actual:
        if expected.get(name) != actual.get(name):
            raise TrendloomError(
                f"{snapshot / name} is not as it was backed up. Name an earlier snapshot."
            )
    return actual


def _copy_files(paths: list[Path], source: Path, target: Path) -> None:
    for path in track_progress("Copying files", paths, len(paths)):
        with atomic_write(target / path.relative_to(source)) as temporary_path:
            temporary_path.touch(0o600)  # Private until copied: the settings may hold credentials.
            shutil.copy2(path, temporary_path)
            temporary_path.chmod(_get_copy_mode(path))


def _hash_workspace_files(root: Path) -> dict[str, str]:
    paths = _list_workspace_files(Workspace(root))
    return {str(path.relative_to(root)): hash_file(path) for path in paths}
