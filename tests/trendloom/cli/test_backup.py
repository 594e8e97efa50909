"""`backup` and `restore`."""

import os

import duckdb
import pytest

from tests.support.commands import call_main
from tests.support.pipeline import run_stages
from tests.support.workspaces import corrupt_database, dump_views, hash_directory, query_published
from warehouse.backup import create_backup
from warehouse.user_data import open_user_data
from warehouse.workspace import Workspace


@pytest.fixture
def backups(tmp_path):
    return tmp_path / "backups"


@pytest.fixture
def restored(tmp_path):
    return Workspace(tmp_path / "restored")


def test_restore_recovers_all_user_files_and_overwrites_no_workspace(two_shops, backups, restored):
    assert call_main(two_shops, "backup", backups).returncode == 0
    for path in (two_shops.sql_directory / "mine.sql", two_shops.model_directory / "notes/own.txt"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("SELECT 1")
    with open_user_data(two_shops) as user_data:
        user_data.connection.execute("INSERT INTO style_names VALUES (999, 'Mine')")
    snapshot_path = call_main(two_shops, "backup", backups, "--keep=1").stdout.strip()
    assert list(map(str, backups.glob("2*"))) == [snapshot_path]

    assert snapshot_path in call_main(restored, "restore", backups).stdout
    differences = hash_directory(two_shops.root).items() - hash_directory(restored.root).items()
    assert {path.parts[0] for path, _ in differences} <= {"cache", "ledger"}
    assert restored.ledger_path.read_bytes() == two_shops.ledger_path.read_bytes()
    assert [source.new_photo_count for source in run_stages(restored).sources] == [0, 0]
    assert dump_views(restored)["garments"] == dump_views(two_shops)["garments"]
    assert query_published(restored, "SELECT name FROM entered.style_names") == [("Mine",)]

    expected = hash_directory(restored.root)
    assert "never replaced" in call_main(restored, "restore", backups).stderr
    assert hash_directory(restored.root) == expected


def test_corrupt_ledger_is_neither_backed_up_nor_restored(two_shops, backups, restored):
    assert "other files" in call_main(two_shops, "backup", backups.parent).stderr
    snapshot = Workspace(backups / call_main(two_shops, "backup", backups).stdout.strip())
    corrupt_database(two_shops.ledger_path)
    assert call_main(two_shops, "backup", backups, "--keep=1").returncode == 1
    assert list(backups.glob("2*")) == [snapshot.root]
    corrupt_database(snapshot.ledger_path)
    assert "ledger.duckdb is not as it was" in call_main(restored, "restore", backups).stderr
    assert not restored.root.exists()


def test_missing_and_truncated_photos_are_reported(two_shops, backups, restored):
    photo = min(two_shops.photo_directory.rglob("*.jpg"))
    content = photo.read_bytes()
    photo.write_bytes(content[: len(content) // 2])
    assert "It lacks 1 photo" in call_main(two_shops, "backup", backups).stderr
    photo.write_bytes(content)
    assert create_backup(two_shops, backups).missing_photo_count == 0
    assert hash_directory(backups / "photos") == hash_directory(two_shops.photo_directory)

    deleted, truncated, *_ = (backups / "photos").rglob("*.jpg")
    deleted.unlink()
    os.truncate(truncated, truncated.stat().st_size // 2)
    result = call_main(restored, "restore", backups)
    assert result.returncode == 1 and "2 photos missing" in result.stderr
    assert dump_views(restored) == dump_views(two_shops)


def test_backup_does_not_migrate_an_older_format(two_shops, backups):
    with duckdb.connect(two_shops.ledger_path) as ledger:
        ledger.execute("DROP TABLE yields; DROP TABLE dead_photos; UPDATE format SET version = 2")
    expected = hash_directory(two_shops.root)
    snapshot = Workspace(create_backup(two_shops, backups).path)
    assert hash_directory(two_shops.root) == expected
    assert snapshot.ledger_path.read_bytes() == two_shops.ledger_path.read_bytes()


def test_backup_of_a_nonexistent_workspace_creates_nothing(workspace, backups):
    assert "There is no workspace" in call_main(workspace, "backup", backups).stderr
    assert list(backups.parent.iterdir()) == []
