"""A stage runs again exactly if one of its inputs has changed."""

import os
import shutil
from contextlib import nullcontext
from dataclasses import replace
from datetime import timedelta

import duckdb
import pytest

from flows.context import open_run
from flows.local import run_locally
from flows.pipeline import analyse_and_publish, call_stage
from flows.sql_trace import SqlTrace
from rank.planning.sales import import_sales
from rank.trackers.store import add_tracker
from recommend.twins.ratings_import import import_ratings
from sonify.shipments import import_shipments
from tests.flows.test_incremental_analysis import list_stale_views
from tests.support.fixtures import save_table
from tests.support.pipeline import run_stages
from tests.support.workspaces import dump_views, prepend_settings, query_published
from warehouse.database import Script
from warehouse.removal import remove_source
from warehouse.workspace import Workspace

pytestmark = pytest.mark.slow

UNCACHED_STAGES = {"copy_user_data", "load_semantic_model", "run_inference", "publish_database"}
SECRET_NAME = "Unannounced jumpsuit"


class Killed(BaseException):
    pass


def list_executed_stages(workspace, *, abort_at=None, days_later=0):
    """Analyse until the stage `abort_at`, and return the cached stages that were called."""
    names = []

    def record_stage(stage, *args, **kwargs):
        names.append(stage.__name__)
        if stage.__name__ == abort_at:
            raise Killed
        return call_stage(stage, *args, **kwargs)

    with pytest.raises(Killed) if abort_at else nullcontext(), open_run(workspace) as run:
        analyse_and_publish(replace(run, today=run.today + timedelta(days_later)), record_stage)
    return [name for name in names if name not in UNCACHED_STAGES]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    directory = tmp_path_factory.mktemp("analysed")
    workspace = Workspace(directory / "workspace")
    rows = [{"sku": "A", "name": SECRET_NAME, "price": 10}]
    run_stages(workspace, save_table(directory / "range.csv", rows), name="range", own=True)
    return workspace


@pytest.fixture
def analysed(original, workspace):
    shutil.copytree(original.root, workspace.root)
    return workspace


def test_unchanged_inputs_publish_the_same_views_and_the_new_run(analysed):
    expected, stages = dump_views(analysed), set()
    run_stages(analysed, call=lambda stage, *a: stages.add(stage.__name__) or call_stage(stage, *a))
    assert stages == UNCACHED_STAGES
    assert dump_views(analysed) == expected
    assert query_published(analysed, "SELECT count(*), max(run_id) FROM runs") == [(2, 2)]
    assert query_published(analysed, "SELECT run_id FROM workspace") == [(2,)]


def test_user_data_that_only_views_read_reruns_nothing(analysed, tmp_path):
    rows = [{"client": "Ada", "date": "2026-01-05", "sku": "A"}]
    import_shipments(analysed, save_table(tmp_path / "shipments.csv", rows))
    assert list_executed_stages(analysed) == []
    assert query_published(analysed, "SELECT client FROM shipments") == [("Ada",)]


def test_killed_run_is_repeated_from_the_last_publication(analysed, tmp_path):
    sales = [{"sku": "A", "date": "2026-01-05", "units": 3}]
    import_sales(analysed, save_table(tmp_path / "sales.csv", sales))
    killed_stages = list_executed_stages(analysed, abort_at="compute_market_stats")
    assert killed_stages[0] == "estimate_demand"
    assert list_executed_stages(analysed, abort_at="compute_market_stats") == killed_stages


def test_new_date_reruns_only_the_stage_that_receives_it(analysed):
    assert list_executed_stages(analysed, days_later=1) == ["assign_styles"]


def test_analyst_scripts_start_from_the_unedited_analysis(analysed):
    analysed.sql_directory.mkdir()
    (script := analysed.sql_directory / "a.sql").write_text(
        "UPDATE data.products SET price = 2 * price"
    )
    for expected_price in (20, 20, 10):
        if expected_price == 10:
            script.unlink()
        assert list_executed_stages(analysed) == []
        assert query_published(analysed, "SELECT price FROM products") == [(expected_price,)]


@pytest.mark.parametrize("change", ["settings", "vocabulary", "model", "code", "client", "record"])
def test_changed_configuration_rebuilds_the_database(analysed, monkeypatch, change):
    match change:
        case "settings":
            prepend_settings(analysed, 'currency = "GBP"')
        case "vocabulary":
            analysed.vocabulary_path.write_text("")
        case "model":
            analysed.model_directory.mkdir(exist_ok=True)
            (analysed.model_directory / "twins.npz").touch()
        case "code":
            monkeypatch.setattr("flows.stage_cache.stat_source_files", lambda *_: [])
        case "client":
            with duckdb.connect(analysed.published_path) as connection:
                connection.execute("DELETE FROM data.products")
        case "record":
            os.truncate(analysed.analysis_cache_directory / "record.json", 100)
    assert list_executed_stages(analysed, abort_at="stage_products") == ["stage_products"]


def test_removed_source_is_left_in_no_file_of_the_analysis(analysed):
    def list_files_with_name():
        paths = [analysed.published_path, *analysed.analysis_cache_directory.iterdir()]
        return [path for path in paths if SECRET_NAME.encode() in path.read_bytes()]

    assert list_files_with_name()
    remove_source(analysed, "range")
    run_locally(analysed)
    assert not list_files_with_name()


def test_replaced_import_rebuilds_the_database(analysed, tmp_path):
    path = save_table(tmp_path / "ratings.csv", [{"user": "Ada", "item": "A", "rating": 4}])
    import_ratings(analysed, path, replace=True)
    assert list_executed_stages(analysed, abort_at="stage_products") == ["stage_products"]


def test_comparison_with_a_full_rebuild_detects_a_forgotten_input(analysed):
    record_path = analysed.analysis_cache_directory / "record.json"
    record_path.write_text(record_path.read_text().replace("entered.trackers", "entered.plans"))
    add_tracker(analysed, "Jumpsuits", "jumpsuit")
    assert "trackers" in list_stale_views(analysed)


def test_trace_finds_reads_writes_and_retained_tables():
    trace = SqlTrace()
    sql = """
        CREATE TABLE IF NOT EXISTS staging.data.days AS FROM crawls, "seen".photos; -- not runs
        CREATE MACRO data.latest(day) AS TABLE FROM data.prices WHERE note = 'sources; x';
        DELETE FROM styles USING query_table($schema || '.trackers');
    """
    trace.add_script("ledger", Script(sql), {"schema": "entered"})
    assert trace.reads >= {"ledger.crawls", "seen.photos", "entered.trackers"}
    assert trace.reads.isdisjoint({"ledger.runs", "ledger.sources", "data.prices"})
    assert "data.prices" in trace.references["data.latest"]
    assert trace.writes == {"data.days", "data.latest", "ledger.styles"}
    assert trace.kinds == {"data.days": "table", "data.latest": "macro table"}
    assert trace.retained == {"data.days"}
