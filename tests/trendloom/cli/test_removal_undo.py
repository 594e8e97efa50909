"""`remove --undo`."""

from datetime import date, timedelta

import pytest

from encode.stage import run_inference
from flows.context import open_run
from ingest.removal_undo import undo_removal
from ingest.rename import rename_source
from tests.support.commands import call_main
from tests.support.fixtures import save_table
from tests.support.pipeline import collect_sources
from tests.support.workspaces import dump_views
from warehouse.errors import TrendloomError
from warehouse.ledger import read_ledger
from warehouse.removal import reclaim_space, remove_source
from warehouse.settings import Source, load_settings
from warehouse.settings_editor import save_sources

pytestmark = pytest.mark.slow

FIRST_DAY = date(2026, 1, 5)


def collect_day(workspace, name, day_index, *skus):
    rows = [{"sku": sku, "name": f"Dress {sku}", "price": 50 + day_index} for sku in skus]
    path = save_table(workspace.root.with_name(f"{name}.csv"), rows)
    collect_sources(workspace, path, date=FIRST_DAY + timedelta(day_index), name=name)


def query_ledger(workspace, query):
    with read_ledger(workspace) as ledger:
        return ledger.connection.execute(query).fetchall()


def dump_rows(workspace, name):
    """Return the observations and products of a source."""
    return [
        query_ledger(workspace, f"{query} WHERE source = '{name}' ORDER BY ALL")
        for query in (
            "SELECT sku, observed_on, price FROM observations JOIN products USING (product_id)",
            "SELECT product_id, first_seen, last_seen FROM products",
        )
    ]


def test_undo_publishes_what_was_there_before(two_shops):
    expected = dump_views(two_shops), load_settings(two_shops.settings_path)
    remove_source(two_shops, "Goes")
    assert "Restored Goes" in call_main(two_shops, "remove", "Goes", "--undo").stdout
    assert (dump_views(two_shops), load_settings(two_shops.settings_path)) == expected
    assert "no removal of 'Goes'" in call_main(two_shops, "remove", "Goes", "--undo").stderr


def test_undo_reports_no_reclaimed_photo_as_damaged(two_shops):
    remove_source(two_shops, "Goes")
    assert reclaim_space(two_shops, delete=True).photo_count == 3
    undo_removal(two_shops, "Goes")
    with open_run(two_shops) as run:
        assert run_inference(run.ledger, run.inference, run.photos) == []
    query = "SELECT count(*) FROM photo_origins WHERE source = 'Goes'"
    assert query_ledger(two_shops, query) == [(1,)]
    collect_sources(two_shops, "Goes")
    assert query_ledger(two_shops, query) == [(4,)]


def test_undo_keeps_what_was_collected_and_removed_since(workspace):
    for name in ("north", "south", "west"):
        collect_day(workspace, name, 0, f"{name} a")
    expected_north = dump_rows(workspace, "north")
    remove_source(workspace, "north")
    collect_day(workspace, "south", 1, "south a", "south b")
    remove_source(workspace, "west")
    expected_south = dump_rows(workspace, "south")
    undo_removal(workspace, "north")
    actual = [dump_rows(workspace, name) for name in ("north", "south", "west")]
    assert actual == [expected_north, expected_south, [[], []]]


def test_undo_joins_the_histories_of_a_source_that_was_added_again(workspace):
    collect_day(workspace, "north", 0, "a", "b")
    collect_day(workspace, "north", 1, "a", "b")
    remove_source(workspace, "north")
    collect_day(workspace, "north", 1, "a", "b")
    collect_day(workspace, "north", 2, "a", "c")
    rename_source(workspace, "north", "nord")
    with pytest.raises(TrendloomError, match="Rename it back"):
        undo_removal(workspace, "north")
    rename_source(workspace, "nord", "north")
    undo_removal(workspace, "north")
    observations, products = dump_rows(workspace, "north")
    days = [f"{sku}{(day - FIRST_DAY).days}" for sku, day, _ in observations]
    assert days == ["a0", "a1", "a2", "b0", "b1", "c2"]
    assert sorted((last - first).days for _, first, last in products) == [0, 1, 2]
    assert query_ledger(workspace, "SELECT source FROM sources") == [("north",)]


def test_removal_leaves_no_credentials(workspace):
    collect_day(workspace, "north", 0, "a")
    url = "https://buyer:s3cr3tV4lue@north.example/all"
    save_sources(workspace.settings_path, [Source(name="north", locations=(url,), own=True)])
    remove_source(workspace, "north")
    files = [path for path in workspace.root.rglob("*") if path.is_file()]
    assert not any(b"s3cr3tV4lue" in path.read_bytes() for path in files)
    assert undo_removal(workspace, "north")
    [source] = load_settings(workspace.settings_path).sources
    assert (source.locations, source.own) == (("https://north.example/all",), True)
