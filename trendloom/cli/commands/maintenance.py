"""`doctor`, `backup`, `restore`, `rename`, `remove`, `reclaim` and the `install-*` commands."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
lazy from rich.filesize import decimal

from trendloom.cli.output import print_line, print_message
from trendloom.cli.parameters import COUNT, InjectedWorkspace
from warehouse.workspace import Workspace
lazy from encode.model_selection import install_semantic_model
lazy from ingest.removal_undo import undo_removal
lazy from ingest.rename import rename_source
lazy from spiders.crawl.chromium import ensure_browser
lazy from trendloom.cli.flow_session import publish_changes
lazy from trendloom.cli.progress import show_progress
lazy from trendloom.doctor import run_all_checks
lazy from warehouse.backup import create_backup, restore_backup
lazy from warehouse.formatting import format_count
lazy from warehouse.ledger import lock_and_migrate, require_ledger
lazy from warehouse.locks import is_workspace_locked
lazy from warehouse.removal import measure_source, reclaim_space, remove_source
lazy from warehouse.settings import SEMANTIC_MODEL_OFF, load_settings

_DRY_RUN_NOTICE = "Nothing was changed. Add --yes to do it."

type _Confirmation = Annotated[bool, Parameter(help="Do it. Without this, only describe it.")]


def run_doctor(*, deep: bool = False, workspace: InjectedWorkspace) -> int:
    """Check the installation and the workspace, and fail if there is a fault.

    Example: trendloom doctor --deep

    Args:
        deep: Also decode every stored photo.
    """
    has_fault = False
    for level, subject, detail in run_all_checks(workspace, deep=deep):
        for index, line in enumerate(detail.split("\n")):
            print_line(f"{'':20}{line}" if index else f"{level:9}{subject:11}{line}")
        has_fault |= level == "fault"
    return int(has_fault)


def back_up_workspace(
    directory: Path, /, *, keep: Annotated[int | None, COUNT] = None, workspace: InjectedWorkspace
) -> None:
    """Add a snapshot of the workspace to a backup directory, and print its path.

    Example: trendloom backup /mnt/backups/trendloom --keep 7

    Args:
        directory: New, empty, or with earlier backups.
        keep: Keep only this many of the workspace's snapshots.
    """
    if is_workspace_locked(workspace):
        print_message("Waiting for the run to end...")
    with show_progress():
        result = create_backup(workspace, directory.expanduser().resolve(), keep)
    print(result.path)
    if result.missing_photo_count:
        photos = format_count(result.missing_photo_count, "photo")
        print_message(f"It lacks {photos}. See `trendloom doctor --deep`.")


def restore_workspace(directory: Path, /, *, workspace: InjectedWorkspace) -> int:
    """Create the workspace from a backup, and fail if photos are missing.

    Example: trendloom --workspace restored restore /mnt/backups/trendloom

    Args:
        directory: A backup directory, or a snapshot in one.
    """
    with show_progress():
        result = restore_backup(workspace, directory.expanduser().resolve())
    print(f"Restored {result.path} to {workspace.root}")
    if result.missing_photo_count:
        photos = format_count(result.missing_photo_count, "photo")
        print_message(
            f"Error: {photos} missing from, or damaged in, "
            f"{result.path.with_name('photos')}. A run fetches those that a source still has."
        )
    return int(result.missing_photo_count > 0)


def rename_or_merge_source(
    old: str, new: str, /, *, merge: bool = False, workspace: InjectedWorkspace
) -> None:
    """Rename a source and keep its history.

    Example: trendloom rename shop.example "Example Shop"

    Args:
        old: The source's name.
        new: Its new name.
        merge: Join it with the existing source NEW, which is the same shop.
    """
    require_ledger(workspace)
    with lock_and_migrate(workspace):
        if result := rename_source(workspace, old, new, merge=merge):
            print_line(
                f"Merged {old} into {new}: {format_count(result.merged_count, 'product')} "
                f"in common. The ledger as it was is {result.ledger_copy}"
            )
            if result.conflict_count:
                products = format_count(result.conflict_count, "product")
                print_message(f"Not merged: {products} with user data in both sources.")
        else:
            print_line(f"Renamed {old} to {new}.")
        publish_changes(workspace)


def remove_named_source(
    source: str, /, *, yes: _Confirmation = False, undo: bool = False, workspace: InjectedWorkspace
) -> None:
    """Remove a source and all its history.

    Example: trendloom remove shop.example --yes

    Args:
        source: The source's name.
        undo: Bring a removed source back instead, and keep all that was collected since.
    """
    if undo:
        _undo_removal(workspace, source)
        return
    size = measure_source(workspace, source)
    counts = (
        f"{format_count(size.product_count, 'product')}, "
        f"{format_count(size.observation_count, 'observation')}, "
        f"{format_count(size.photo_count, 'photo')}"
    )
    if not yes:
        print_line(f"Would remove {source}: {counts}. {_DRY_RUN_NOTICE}")
        return
    with lock_and_migrate(workspace):
        ledger_copy = remove_source(workspace, source)
        print_line(f"Removed {source}: {counts}. The ledger as it was is {ledger_copy}")
        publish_changes(workspace)
    print_message("--undo brings it back. Its photos stay until `trendloom reclaim`.")


def _undo_removal(workspace: Workspace, source: str) -> None:
    require_ledger(workspace)
    with lock_and_migrate(workspace):
        needs_credentials = undo_removal(workspace, source)
        print_line(f"Restored {source}.")
        publish_changes(workspace)
    if needs_credentials:
        print_message("Its removal erased its credentials. Run its URL with them again.")


def reclaim_disk_space(
    *, kept: bool = False, yes: _Confirmation = False, workspace: InjectedWorkspace
) -> None:
    """Delete unused photos, and compact the databases.

    Example: trendloom reclaim --yes

    Args:
        kept: Also delete the databases in kept/, which `remove --undo` needs.
    """
    space = reclaim_space(workspace, delete=yes, include_kept=kept)
    verb = "Deleted" if yes else "Would delete"
    print(f"{verb} {format_count(space.photo_count, 'unused photo')}: {decimal(space.photo_bytes)}")
    leftovers = format_count(space.leftover_count, "leftover file")
    print(f"{verb} {leftovers}: {decimal(space.leftover_bytes)}")
    if space.kept_bytes:
        print(f"{verb if kept else '--kept would delete'} kept/: {decimal(space.kept_bytes)}")
    print(f"Compacted the databases: {decimal(space.database_bytes)}" if yes else _DRY_RUN_NOTICE)


def install_browser(*, workspace: InjectedWorkspace) -> None:
    """Download Chromium, unless it is already installed.

    Example: trendloom install-browser
    """
    print_message(f"Using Chromium at {ensure_browser(workspace)}")


def install_models(*, workspace: InjectedWorkspace) -> None:
    """Download and convert the semantic model, so that runs need no network for it.

    Example: trendloom install-models
    """
    settings = load_settings(workspace.settings_path)
    if settings.semantic_model == SEMANTIC_MODEL_OFF:
        print_message('semantic_model is "off", so there is nothing to install.')
        return
    with show_progress():
        model = install_semantic_model(workspace, settings)
    print_message(f"Using {model.name} at {model.directory}")
