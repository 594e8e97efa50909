"""The snapshots in a backup directory, and the workspace that each belongs to."""

import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from warehouse.database import load_script
from warehouse.errors import TrendloomError
from warehouse.identity import WorkspaceIdentity
from warehouse.maintenance import open_read_only
from warehouse.workspace import Workspace

_SOURCE_RUNS = load_script(__file__, "source_runs")

MANIFEST_NAME = ".manifest.json"
IDENTITY_NAME = ".workspace.json"


def prune_snapshots(latest: Path, keep: int) -> None:
    """Delete the snapshots of the workspace of `latest`, except it and `keep` - 1 others."""
    others = [path for path in _list_snapshots(latest.parent) if path != latest]
    for snapshot in _select_by_identity([latest, *others])[keep:]:
        (snapshot / MANIFEST_NAME).unlink()
        shutil.rmtree(snapshot)


def select_snapshot(path: Path) -> Path:
    """Return `path` if it is a snapshot, else the latest in it if all are of one workspace."""
    if (path / MANIFEST_NAME).exists():
        return path
    remaining, latest = _list_snapshots(path), []
    read_runs = cache(_read_runs)
    while remaining:
        latest.append(remaining[0])
        group = _select_by_identity(remaining)
        remaining = [
            snapshot
            for snapshot in remaining
            if snapshot not in group
            and (
                _read_identity(snapshot)
                or not _is_history_prefix(read_runs(snapshot), read_runs(group[-1]))
            )
        ]
    if not latest:
        raise TrendloomError(f"There is no backup in {path}.")
    if len(latest) > 1:
        lines = [
            f"  restore {shlex.quote(str(snapshot))}  # {_describe_origin(snapshot)}"
            for snapshot in latest
        ]
        heading = f"{path} may hold backups of several workspaces. Name the snapshot to restore:"
        raise TrendloomError("\n".join([heading, *lines]))
    return latest[0]


def _list_snapshots(directory: Path) -> list[Path]:
    """Return the complete snapshots, newest first."""
    manifests = directory.glob(f"[0-9]*Z/{MANIFEST_NAME}")
    return sorted((manifest.parent for manifest in manifests), reverse=True)


def _select_by_identity(snapshots: Sequence[Path]) -> list[Path]:
    """Return the first snapshot, and those whose identity matches that of one already selected."""
    first, *others = snapshots
    selected = {first: _read_identity(first)}
    for snapshot in others:
        identity = _read_identity(snapshot)
        if identity and any(known and known.matches(identity) for known in selected.values()):
            selected[snapshot] = identity
    return list(selected)


def _read_identity(snapshot: Path) -> WorkspaceIdentity | None:
    """Return None for a snapshot that has no identity file, or a damaged one."""
    with suppress(FileNotFoundError, ValidationError):
        return WorkspaceIdentity.model_validate_json((snapshot / IDENTITY_NAME).read_bytes())
    return None


def _read_runs(snapshot: Path) -> dict[str, set[str]]:
    """Return the runs of each source in the ledger of `snapshot`; none if it is unreadable."""
    with suppress(TrendloomError), open_read_only(Workspace(snapshot).ledger_path) as ledger:
        return {source: set(runs) for source, runs in ledger.fetch_mapping(_SOURCE_RUNS).items()}
    return {}


def _is_history_prefix(earlier: dict[str, set[str]], later: dict[str, set[str]]) -> bool:
    """Return whether `later` has every run of `earlier`, except those of removed sources."""
    sources = earlier.keys() & later.keys()
    return bool(sources) and all(earlier[source] <= later[source] for source in sources)


def _describe_origin(snapshot: Path) -> str:
    if identity := _read_identity(snapshot):
        return f"{identity.root} on {identity.host}"
    return f"sources: {', '.join(sorted(_read_runs(snapshot))) or 'unknown'}"
