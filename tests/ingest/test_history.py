"""The history that runs record for files, days and products."""

import shutil
from dataclasses import replace
from datetime import date

import pytest

from flows.context import open_run
from ingest.collect import collect_source
from ingest.sources import select_sources
from tests.support.fixtures import save_catalog, save_photo, save_table
from tests.support.pipeline import run_core_stages, run_stages
from tests.support.workspaces import query_published
from warehouse.errors import TrendloomError
from warehouse.workspace import Workspace

MARCH, APRIL = date(2025, 3, 1), date(2025, 4, 1)
VIEWS = ("products", "observations", "photos", "garments", "ranking", "styles")


def build_rows(*skus, **columns):
    return [{"sku": sku, "name": f"Tee {sku}", **columns} for sku in skus]


def read_views(workspace):
    return {view: query_published(workspace, f"FROM {view} ORDER BY ALL") for view in VIEWS}


def read_presence(workspace):
    return dict(query_published(workspace, "SELECT sku, presence FROM products"))


def test_rerun_on_a_later_day_changes_nothing(run, workspace, tmp_path):
    table = save_catalog(tmp_path / "shop" / "range.csv", {"red tee": 3, "jeans": 2}, rating=4)
    directory = save_photo(tmp_path / "looks", "dress").parent
    run(table, directory, date=MARCH)
    before = read_views(workspace)
    report = run()
    assert read_views(workspace) == before
    assert all(before.values())
    assert [(s.product_count, s.photo_count, s.new_photo_count) for s in report.sources] == [
        (5, 5, 0),
        (0, 1, 0),
    ]


def test_each_content_of_a_file_is_observed_once(collect, run_core, workspace, tmp_path):
    table = tmp_path / "range.csv"
    for price, day in ((10, MARCH), (12, APRIL)):
        collect(save_table(table, build_rows("a", price=price)), date=day)
    run_core(save_table(table, build_rows("a", price=10)))
    history = query_published(workspace, "SELECT observed_on, price FROM observations ORDER BY ALL")
    assert history == [(MARCH, 10), (APRIL, 12)]


def test_corrected_file_replaces_the_days_observation(run_core, workspace, tmp_path):
    run_core(save_table(tmp_path / "range.csv", build_rows("a", price=10, rating=5)))
    run_core(save_table(tmp_path / "range.csv", build_rows("a", price=11)))
    assert query_published(workspace, "SELECT price, rating FROM observations") == [(11, None)]


def test_date_column_loads_history_in_any_order(run_core, workspace, tmp_path):
    history = build_rows("a", date=APRIL, price=8) + build_rows("a", "b", date=MARCH, price=10)
    run_core(save_table(tmp_path / "range.csv", history))
    assert query_published(
        workspace, "SELECT sku, price, first_seen, last_seen FROM products ORDER BY 1"
    ) == [
        ("a", 8, MARCH, APRIL),
        ("b", 10, MARCH, MARCH),
    ]
    assert read_presence(workspace) == {"a": "listed", "b": "delisted"}


def test_table_with_an_invalid_row_delists_nothing(run_core, workspace, tmp_path):
    history = (
        build_rows("a", "b", date=MARCH)
        + build_rows("a", date=APRIL)
        + build_rows("b", date="soon")
    )
    [report] = run_core(save_table(tmp_path / "range.csv", history)).sources
    assert report.outcome == "cut short"
    assert read_presence(workspace) == {"a": "listed", "b": "not seen"}


def test_later_export_delists_but_another_department_does_not(
    collect, run_core, workspace, tmp_path
):
    collect(save_table(tmp_path / "march.csv", build_rows("a", "b", "c")), name="shop", date=MARCH)
    collect(save_table(tmp_path / "kids.csv", build_rows("k")), name="shop", date=MARCH)
    run_core(save_table(tmp_path / "april.csv", build_rows("a", "b")), name="shop", date=APRIL)
    assert read_presence(workspace) == {
        "a": "listed",
        "b": "listed",
        "c": "delisted",
        "k": "listed",
    }


def test_delisted_product_keeps_its_garment_and_style_but_is_not_counted(run, workspace, tmp_path):
    run(save_catalog(tmp_path / "range.csv", {"red tee": 3}), date=MARCH)
    run(save_catalog(tmp_path / "range.csv", {"red tee": 2}), date=APRIL)
    assert query_published(workspace, "SELECT count(style_id) FROM garments") == [(3,)]
    assert query_published(workspace, "SELECT size FROM styles") == [(2,)]


def test_products_are_keyed_by_sku_then_url_then_name_and_photo(run_core, workspace, tmp_path):
    photos = [save_photo(tmp_path, "red tee", seed).name for seed in (0, 1)]
    table = [
        *({"name": "Tee", "sku": sku, "url": "https://shop.example/tee"} for sku in "ab"),
        *({"name": "Tee", "url": f"https://shop.example/{slug}"} for slug in "cd"),
        *({"name": "Tee", "image": photo} for photo in photos + photos),
    ]
    run_core(save_table(tmp_path / "range.csv", table))
    assert query_published(
        workspace, "SELECT count(DISTINCT product_id), count(*) FROM products"
    ) == [(6, 6)]


def test_product_keeps_its_history_when_it_gains_a_sku(run_core, workspace, tmp_path):
    url = "https://shop.example/tee"
    run_core(save_table(tmp_path / "range.csv", [{"url": url}]), date=MARCH)
    run_core(save_table(tmp_path / "range.csv", [{"url": url, "sku": "a"}]), date=APRIL)
    assert query_published(workspace, "SELECT sku, first_seen, last_seen FROM products") == [
        ("a", MARCH, APRIL)
    ]


def test_files_of_one_name_are_different_sources(run_core, workspace, tmp_path):
    run_core(
        *(save_table(tmp_path / top / "data" / "listings.csv", build_rows("a")) for top in "xy")
    )
    assert query_published(workspace, "SELECT source FROM products ORDER BY 1") == [
        ("data/listings.csv",),
        ("y/data/listings.csv",),
    ]


def test_location_cannot_join_a_second_source(collect, tmp_path):
    table = save_table(tmp_path / "range.csv", build_rows("a"))
    collect(table, name="first")
    with pytest.raises(TrendloomError, match="already remembered as part of 'first'"):
        collect(table, name="second")


def test_directory_source_reflects_deleted_and_modified_files(run_core, workspace, tmp_path):
    deleted_path, modified_path = (
        save_photo(tmp_path / "looks", "red tee", seed) for seed in (0, 1)
    )
    run_core(deleted_path.parent)
    deleted_path.unlink()
    modified_path.write_bytes(save_photo(tmp_path, "jeans").read_bytes())
    run_core()
    assert query_published(workspace, "SELECT category FROM garments") == [("trousers",)]


def test_moved_workspace_gives_the_same_results_without_its_cache(run, workspace, tmp_path):
    run(save_catalog(tmp_path / "range.csv", {"red tee": 12, "breton": 9}))
    before = read_views(workspace)
    moved = Workspace(workspace.root.rename(tmp_path / "it's moved"))
    shutil.rmtree(moved.cache_directory)
    run_stages(moved)
    assert read_views(moved) == before


def test_table_within_a_moved_workspace_keeps_its_products(run_core, workspace, tmp_path):
    listing = {"name": "Tee", "image": save_photo(workspace.root, "red tee").name}
    run_core(save_table(workspace.root / "range.csv", [listing | {"price": 10}]))
    moved = Workspace(workspace.root.rename(tmp_path / "moved"))
    save_table(moved.root / "range.csv", [listing | {"price": 12}])
    run_core_stages(moved)
    assert query_published(moved, "SELECT price, presence FROM products") == [(12, "listed")]


def test_run_interrupted_after_collection_is_resumed(run_core, workspace, tmp_path):
    table = save_catalog(tmp_path / "range.csv", {"red tee": 2})
    [selection] = select_sources(workspace, [str(table)], {})
    with open_run(workspace) as context:
        collect_source(replace(context, today=MARCH), selection, None)
    assert not workspace.published_path.exists()
    run_core()
    assert query_published(workspace, "SELECT DISTINCT observed_on FROM observations") == [(MARCH,)]
    assert query_published(workspace, "SELECT count(*) FROM garments") == [(2,)]


def test_correcting_a_mistyped_date_retracts_that_day(run_core, workspace, tmp_path):
    for last in (APRIL, MARCH):
        history = build_rows("a", "b", date=date(2025, 2, 1)) + build_rows("a", "b", date=MARCH)
        run_core(save_table(tmp_path / "range.csv", history + build_rows("c", date=last)))
    assert read_presence(workspace) == dict.fromkeys("abc", "listed")
    assert query_published(workspace, "SELECT max(observed_on), count(*) FROM observations") == [
        (MARCH, 5)
    ]


def test_rolling_export_keeps_the_days_it_drops(run_core, workspace, tmp_path):
    for months in ((1, 2), (2, 3)):
        history = [row for month in months for row in build_rows("a", date=date(2025, month, 1))]
        run_core(save_table(tmp_path / "range.csv", history))
    assert query_published(workspace, "SELECT count(*) FROM observations") == [(3,)]


def test_changed_date_order_replaces_the_observations(run_core, workspace, tmp_path):
    table = save_table(tmp_path / "range.csv", build_rows("a", date="01/03/2025"))
    for order in ("mdy", "dmy"):
        run_core(table, date_order=order)
    assert query_published(workspace, "SELECT observed_on FROM observations") == [(MARCH,)]


def test_row_removed_on_the_same_day_is_dropped(run_core, workspace, tmp_path):
    for skus in ("ab", "a", "ba"):
        run_core(save_table(tmp_path / "range.csv", build_rows(*skus)))
        assert read_presence(workspace) == dict.fromkeys(skus, "listed")


def test_weekly_exports_in_separate_directories_share_product_ids(run_core, workspace, tmp_path):
    for day in (MARCH, APRIL):
        table = [
            {"name": "Tee", "image": "a.jpg"},
            {"url": f"https://a.example/t?utm_source={day}"},
        ]
        run_core(save_table(tmp_path / str(day) / "range.csv", table), name="shop", date=day)
    assert (
        query_published(workspace, "SELECT first_seen, last_seen FROM products")
        == [(MARCH, APRIL)] * 2
    )


def test_directory_source_excludes_a_nested_workspace(collect, tmp_path):
    save_photo(tmp_path, "dress")
    collect(tmp_path)
    assert collect()[0].photo_count == 1


def test_styles_are_refitted_when_most_photos_are_replaced(run, workspace, tmp_path):
    for designs in (["hoodie"], ["red tee", "breton"]):
        for old in sorted(tmp_path.glob("looks/*"))[1:]:
            old.unlink()
        for seed in range(30):
            save_photo(tmp_path / "looks", designs[seed % len(designs)], seed)
        run(tmp_path / "looks")
    assert query_published(workspace, "SELECT size FROM styles ORDER BY 1") == [(1,), (15,), (15,)]


def test_day_with_unparsable_rows_is_not_retracted(run_core, workspace, tmp_path):
    for last in (APRIL, "########"):
        run_core(
            save_table(
                tmp_path / "range.csv", build_rows("a", date=MARCH) + build_rows("a", date=last)
            )
        )
    assert query_published(workspace, "SELECT max(observed_on) FROM observations") == [(APRIL,)]
