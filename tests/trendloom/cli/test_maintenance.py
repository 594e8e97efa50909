"""`remove` and `reclaim`, and commands on damaged or newer workspaces."""

import os

import duckdb
import pytest

from tests.support.commands import call_main
from tests.support.fixtures import draw_garment, encode_image
from tests.support.pipeline import run_stages
from tests.support.processes import find_free_port
from tests.support.workspaces import dump_views, hash_directory, prepend_settings, query_published
from warehouse.errors import TrendloomError
from warehouse.photo_store import PhotoStore, open_photo_store
from warehouse.removal import reclaim_space, remove_source
from warehouse.settings import load_settings
from warehouse.user_data import open_user_data


def list_source_names(workspace):
    return [source.name for source in load_settings(workspace.settings_path).sources]


def test_remove_needs_confirmation_and_keeps_a_copy_of_the_ledger(two_shops):
    expected = dump_views(two_shops)
    assert "Choose from: Goes, Stays" in call_main(two_shops, "remove", "Gone", "--yes").stderr
    assert "4 products, 4 observations" in call_main(two_shops, "remove", "Goes").stdout
    assert dump_views(two_shops) == expected and len(list_source_names(two_shops)) == 2

    assert call_main(two_shops, "remove", "Goes", "--yes").returncode == 0
    assert list_source_names(two_shops) == ["Stays"]
    assert "Goes" not in str(dump_views(two_shops))
    [copy_path] = two_shops.kept_directory.iterdir()
    for path, observation_count in ((copy_path, 6), (two_shops.ledger_path, 2)):
        with duckdb.connect(path, read_only=True) as ledger:
            assert len(ledger.sql("FROM observations").fetchall()) == observation_count
            tables = ledger.sql("SHOW TABLES").fetchall()
            rows = [ledger.table(name).fetchall() for (name,) in tables]
            assert ("Goes" in str(rows)) == (path == copy_path)


def test_reclaim_deletes_only_old_unreferenced_photos(two_shops):
    assert call_main(two_shops, "remove", "Goes", "--yes").returncode == 0
    store = open_photo_store(two_shops)
    referenced_id, recent_id, orphan_id = (
        store.add(encode_image(draw_garment("dress", seed).pixels)) for seed in range(3)
    )
    with open_user_data(two_shops) as user_data:
        user_data.connection.execute(f"CREATE TABLE later AS SELECT '{referenced_id}' AS photo_id")
    (temporary_path := two_shops.photo_directory / f".draft-{'0' * 32}.jpg").touch()
    for stem in (referenced_id, orphan_id, temporary_path.stem):
        os.utime(next(two_shops.photo_directory.rglob(f"{stem}.jpg")), (0, 0))

    assert "Would delete 4 unused photos" in call_main(two_shops, "reclaim").stdout
    assert len(store.list_ids()) == 8
    assert "Deleted 1 leftover" in call_main(two_shops, "reclaim", "--yes").stdout
    published_ids = {row[0] for row in query_published(two_shops, "SELECT photo_id FROM photos")}
    assert store.list_ids() == published_ids | {referenced_id, recent_id}
    assert len(list(two_shops.kept_directory.iterdir())) == 1
    expected = dump_views(two_shops)["garments"]
    assert run_stages(two_shops).notes == [] and dump_views(two_shops)["garments"] == expected


def test_reclaim_keeps_user_files_and_other_workspaces_photos(two_shops, tmp_path):
    shared_store = PhotoStore(two_shops.photo_directory.rename(tmp_path / "shared"))
    prepend_settings(two_shops, f'photo_store = "{shared_store.root}"')
    external_id = shared_store.add(encode_image(draw_garment("dress", 0).pixels))
    (notes_path := two_shops.root / ".draft-notes.md").touch()
    for path in (notes_path, *shared_store.root.rglob("*.jpg")):
        os.utime(path, (0, 0))
    remove_source(two_shops, "Goes")
    assert reclaim_space(two_shops, delete=True).photo_count == 3
    assert external_id in shared_store and notes_path.exists()


def test_missing_user_data_is_not_replaced_by_an_empty_database(two_shops, tmp_path):
    two_shops.user_data_path.unlink()
    for command in (["reclaim", "--yes"], ["backup", tmp_path / "backups"]):
        assert "entries.duckdb is missing" in call_main(two_shops, *command).stderr
    assert not two_shops.user_data_path.exists()


def test_missing_user_data_is_detected_with_an_older_published_format(two_shops):
    two_shops.user_data_path.unlink()
    with duckdb.connect(two_shops.published_path) as published:
        published.execute("UPDATE data.workspace SET format_version = 2")
    with pytest.raises(TrendloomError, match=r"entries\.duckdb is missing"):
        reclaim_space(two_shops, delete=True)


def test_truncated_database_raises_a_user_error(two_shops):
    with open_user_data(two_shops) as user_data:
        user_data.connection.execute("INSERT INTO style_names SELECT range, 'a' FROM range(9999)")
    os.truncate(two_shops.user_data_path, 2**14)
    with (
        pytest.raises(TrendloomError, match="trendloom doctor"),
        open_user_data(two_shops) as user_data,
    ):
        user_data.connection.table("style_names").fetchall()


@pytest.mark.parametrize("path_attribute", ["ledger_path", "user_data_path"])
def test_newer_format_is_rejected_without_modification(two_shops, path_attribute):
    with duckdb.connect(getattr(two_shops, path_attribute)) as database:
        database.execute("UPDATE format SET version = 999")
    expected = hash_directory(two_shops.root)
    for command in (["run"], ["reclaim", "--yes"], ["schedule", f"--port={find_free_port()}"]):
        assert "from a newer Trendloom" in call_main(two_shops, *command).stderr
    assert hash_directory(two_shops.root) == expected
