"""Checks of a workspace's databases, photos and sources."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from rich.filesize import decimal

from ingest.sources import is_url
from trendloom.doctor.findings import Finding, NonFatalError, run_check
from warehouse.database import load_query
from warehouse.errors import TrendloomError
from warehouse.formatting import format_count
from warehouse.ledger import require_ledger
from warehouse.locks import acquire_workspace_lock
from warehouse.maintenance import open_read_only, scan_all_tables, verify_database
from warehouse.photo_store import open_photo_store
from warehouse.photos import UnreadablePhotoError
from warehouse.published import open_published
from warehouse.records import Outcome
from warehouse.settings import Settings, load_settings
from warehouse.threads import map_in_threads
from warehouse.user_data import acquire_user_data_lock
from warehouse.workspace import Workspace

_MAX_SOURCE_AGE = timedelta(days=8)
_RESTORE_ADVICE = "If it is damaged, restore a backup."


@dataclass(frozen=True, slots=True)
class _SourceRun:
    source: str
    started_at: datetime
    outcome: str
    message: str | None


_LATEST_RUNS = load_query(__file__, "latest_runs", _SourceRun)


def check_workspace(workspace: Workspace, *, deep: bool) -> Iterator[Finding]:
    """Yield the findings. The stores are skipped during a run, or if the settings are invalid."""
    if not workspace.ledger_path.exists() and not workspace.published_path.exists():
        yield Finding("warning", "Workspace", f"There is none yet in {workspace.root}.")
        return
    yield run_check("Published", lambda: _check_published(workspace))
    with ExitStack() as stack:

        def lock_workspace() -> str:
            require_ledger(workspace)
            stack.enter_context(acquire_workspace_lock(workspace))
            return str(workspace.root)

        yield (lock_finding := run_check("Workspace", lock_workspace))
        try:
            settings = load_settings(workspace.settings_path)
        except TrendloomError, OSError:  # `check_installation` reports it.
            return
        if lock_finding.level == "ok":
            yield from _check_stores(workspace, settings, deep=deep)


def _check_stores(workspace: Workspace, settings: Settings, *, deep: bool) -> Iterator[Finding]:
    used_photo_ids: set[str] = set()

    def check_database(path: Path) -> str:
        used_photo_ids.update(verify_database(workspace, path))
        return _format_file_size(path)

    def check_user_data() -> str:
        with acquire_user_data_lock(workspace):
            return check_database(workspace.user_data_path)

    ledger_finding = run_check(
        "Ledger", lambda: check_database(workspace.ledger_path), _RESTORE_ADVICE
    )
    yield ledger_finding
    yield run_check("Entries", check_user_data, _RESTORE_ADVICE)
    yield run_check(
        "Cache", lambda: _check_inference_cache(workspace), "Delete it; a run computes it again."
    )
    if ledger_finding.level == "ok":
        yield run_check("Photos", lambda: _check_photos(workspace, used_photo_ids, deep=deep))
        yield run_check("Sources", lambda: _check_sources(workspace, settings))


def _format_file_size(path: Path) -> str:
    return decimal(path.stat().st_size) if path.exists() else "none yet"


def _check_published(workspace: Workspace) -> str:
    with open_published(workspace, allow_older_format=True) as database:
        scan_all_tables(database)
    modified_at = datetime.fromtimestamp(workspace.published_path.stat().st_mtime)
    return f"written on {modified_at:%Y-%m-%d at %H:%M}"


def _check_inference_cache(workspace: Workspace) -> str:
    if workspace.inference_cache_path.exists():
        with open_read_only(workspace.inference_cache_path) as database:
            scan_all_tables(database)
    return _format_file_size(workspace.inference_cache_path)


def _check_photos(workspace: Workspace, photo_ids: set[str], *, deep: bool) -> str:
    store = open_photo_store(workspace)

    def get_id_if_unreadable(photo_id: str) -> str | None:
        try:
            store.decode(photo_id)
        except UnreadablePhotoError:
            return photo_id
        return None

    if deep:
        faulty_ids = sorted(filter(None, map_in_threads(get_id_if_unreadable, photo_ids)))
    else:
        faulty_ids = sorted(photo_ids - store.list_ids())
    if faulty_ids:
        state = "missing from, or damaged in," if deep else "missing from"
        photos = format_count(len(faulty_ids), "photo")
        raise TrendloomError(
            f"{photos} {state} {store.root}: {', '.join(faulty_ids[:5])}. "
            "Delete any that is damaged. A run fetches a missing photo again if its source still "
            "has it; a backup has the rest."
        )
    return f"{format_count(len(photo_ids), 'photo')} in {store.root}"


def _check_sources(workspace: Workspace, settings: Settings) -> str:
    with open_read_only(workspace.ledger_path) as ledger:
        latest_runs = {run.source: run for run in ledger.fetch_all(_LATEST_RUNS)}
    warnings = []
    for source in settings.sources:
        paths = [workspace.root / location for location in source.locations if not is_url(location)]
        warnings += [f"{source.name} lacks {path}." for path in paths if not path.exists()]
        if not (run := latest_runs.get(source.name)):
            warnings.append(f"{source.name} has never been read.")
        elif run.outcome != Outcome.COMPLETE or run.message:
            warnings.append(f"{source.name}: {run.outcome}. {run.message or ''}".strip())
        elif datetime.now(UTC) - run.started_at.replace(tzinfo=UTC) > _MAX_SOURCE_AGE:
            warnings.append(f"{source.name} was last read on {run.started_at:%Y-%m-%d}.")
    if warnings:
        raise NonFatalError("\n".join(warnings))
    return "all were read whole, and lately" if settings.sources else "none"
