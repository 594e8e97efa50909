"""Backup directories that several workspaces share."""

import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from warehouse.backup import create_backup, restore_backup
from warehouse.backup_snapshots import IDENTITY_NAME
from warehouse.errors import TrendloomError
from warehouse.ledger import open_ledger
from warehouse.workspace import Workspace


@pytest.fixture(scope="module")
def templates(tmp_path_factory):
    """Two unrelated workspaces, each with one run of a source named `shop`."""
    directory = tmp_path_factory.mktemp("templates")
    for day, name in enumerate("ab", 1):
        record_run(Workspace(directory / name), day)
    return directory


@pytest.fixture
def first(templates, tmp_path):
    return Workspace(shutil.copytree(templates / "a", tmp_path / "a"))


@pytest.fixture
def second(templates, tmp_path):
    return Workspace(shutil.copytree(templates / "b", tmp_path / "b"))


@pytest.fixture
def backups(tmp_path):
    return tmp_path / "backups"


def record_run(workspace, day):
    with open_ledger(workspace) as ledger:
        ledger.connection.execute(
            "INSERT INTO runs (run_id, source, started_at, outcome, products, photos) "
            f"VALUES ({day}, 'shop', '2026-01-{day:02}', 'complete', 0, 0)"
        )


def list_snapshots(backups):
    return sorted(backups.glob("2*"))


def back_up_without_identity(workspace, backups):
    snapshot = create_backup(workspace, backups).path
    (snapshot / IDENTITY_NAME).unlink()
    return snapshot


@pytest.mark.parametrize("relation", ["unrelated", "copied", "restored", "at the former path"])
def test_another_workspace_neither_prunes_nor_is_restored_instead(first, second, backups, relation):
    original = create_backup(first, backups).path
    other = Workspace(backups.with_name("other"))
    match relation:
        case "unrelated":
            other = second
        case "copied":
            shutil.copytree(first.root, other.root)
            shutil.rmtree(first.root)
        case "restored":
            restore_backup(other, backups)
        case "at the former path":
            first.root.rename(other.root)
            other = Workspace(second.root.rename(first.root))
    create_backup(other, backups)
    latest = create_backup(other, backups, keep=1).path
    assert list_snapshots(backups) == [original, latest]

    target = Workspace(backups.with_name("target"))
    with pytest.raises(TrendloomError, match="several workspaces") as error:
        restore_backup(target, backups)
    assert f"{original}  # {first.root}" in str(error.value) and str(latest) in str(error.value)
    assert not target.root.exists()
    assert restore_backup(target, original).path == original


def test_a_workspace_keeps_its_snapshots_when_restored_in_place_and_moved(first, backups):
    create_backup(first, backups)
    shutil.rmtree(first.root)
    restore_backup(first, backups)
    previous = create_backup(first, backups).path
    moved = Workspace(first.root.rename(backups.with_name("moved")))
    latest = create_backup(moved, backups, keep=2).path
    assert list_snapshots(backups) == [previous, latest]
    assert restore_backup(first, backups).path == latest


def test_a_workspace_without_an_id_keeps_its_snapshots_when_it_gets_one(first, second, backups):
    for workspace in (first, second):
        workspace.ledger_path.with_name("workspace-id").unlink()
    create_backup(first, backups)
    unrelated = create_backup(second, backups, keep=1).path
    assert len(list_snapshots(backups)) == 2
    record_run(first, 3)
    latest = create_backup(first, backups, keep=1).path
    assert list_snapshots(backups) == [unrelated, latest]


def test_snapshots_without_identity_are_kept_and_attributed_by_their_runs(first, second, backups):
    back_up_without_identity(first, backups)
    record_run(first, 3)
    latest = back_up_without_identity(first, backups)
    assert restore_backup(Workspace(backups.with_name("one")), backups).path == latest
    latest = create_backup(first, backups, keep=1).path
    assert restore_backup(Workspace(backups.with_name("two")), backups).path == latest
    assert len(list_snapshots(backups)) == 3

    back_up_without_identity(second, backups)
    with pytest.raises(TrendloomError, match="sources: shop"):
        restore_backup(Workspace(backups.with_name("three")), backups)


def test_concurrent_backups_do_not_mix(first, second, backups):
    def back_up_repeatedly(workspace):
        return [create_backup(workspace, backups, keep=1).path for _ in range(2)][-1]

    for workspace in (first, second):
        (workspace.root / f"{workspace.root.name}.txt").touch()
    with ThreadPoolExecutor() as pool:
        snapshots = list(pool.map(back_up_repeatedly, (first, second)))
    assert list_snapshots(backups) == sorted(snapshots)
    names = [[path.name for path in snapshot.glob("*.txt")] for snapshot in snapshots]
    assert names == [["a.txt"], ["b.txt"]]


def test_private_files_stay_private_and_a_restored_workspace_is_writable(first, backups):
    first.settings_path.touch(0o400)
    first.root.chmod(0o700)
    snapshot = Workspace(create_backup(first, backups).path)
    restore_backup(restored := Workspace(backups.with_name("restored")), backups)
    for copy in (snapshot, restored):
        modes = [stat.S_IMODE(path.stat().st_mode) for path in (copy.root, copy.settings_path)]
        assert modes == [0o700, 0o600]
