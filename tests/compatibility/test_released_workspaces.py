"""A workspace written by a released version opens, runs and keeps all of its data.

Each `format-N.tar.xz` holds `workspace/` and `backups/` as that release wrote them, from drawn
photos and invented tables. `workspace/imports/` holds the files that were imported.
"""

import csv
import shutil
from pathlib import Path

import duckdb
import pytest

from encode.semantic.errors import ModelUnavailableError
from rank.planning.inputs import PlanInputs
from rank.planning.range_plan import plan_range
from rank.planning.sales import import_sales
from tests.support.fixtures import save_photo
from tests.support.pipeline import run_stages
from tests.support.workspaces import prepend_settings, query_published
from trendloom.cli.main import main
from warehouse.ledger import open_ledger
from warehouse.publication import open_publication
from warehouse.workspace import Workspace

ARCHIVES = sorted(Path(__file__).parent.glob("format-*.tar.xz"))

# Query and expected row count. The rows must equal those that the release itself published.
QUERIES = {
    "SELECT product_id, source, sku, name, price, first_seen, presence FROM products": 34,
    "SELECT product_id, observed_on, price, rating_count FROM observations": 101,
    "SELECT product_id, photo_id, style_id FROM garments": 34,
    "SELECT style_id, size FROM styles": 4,
    "SELECT style_id FROM styles WHERE name = 'Hero tee'": 1,
    "SELECT product_id FROM garments WHERE category = 'trousers' AND colour = 'black'": 1,
    "SELECT style_id, product_id, added_on FROM entered.shortlist": 2,
    "SELECT photo_id, category FROM entered.uploaded_looks": 2,
    "SELECT product_id, sold_on, units, revenue FROM sales": 12,
    "SELECT user_id, item_id, stars, origin FROM ratings": 65,
    "SELECT owner, trait, amount FROM entered.rating_facts": 4,
    "SELECT user_id FROM twins_of('ada', how_many := 1)": 1,
    "SELECT name, is_basket, piece_id FROM entered.outfit_pieces": 26,
    "SELECT piece_id, photo_id FROM entered.outfit_items": 1,
    "SELECT client, shipped_on, product_id FROM shipments": 6,
    "SELECT piece_id, mapping, name, note FROM music_keys": 9,
    "FROM cheap": 4,
}


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name)
def released(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return Workspace(tmp_path / "workspace")


def read_results(workspace):
    with duckdb.connect() as connection:
        connection.execute(
            f"ATTACH '{workspace.published_path}' AS results (READ_ONLY); USE results"
        )
        return {query: connection.sql(query).order("ALL").fetchall() for query in QUERIES}


def read_models(workspace):
    return {path.name: path.read_bytes() for path in workspace.model_directory.iterdir()}


def test_a_run_keeps_every_kind_of_data(released, capsys):
    expected, models = read_results(released), read_models(released)
    assert {query: len(rows) for query, rows in expected.items()} == QUERIES
    assert sorted(models) == ["outfits.npz", "twins.npz"]

    report = run_stages(released)

    assert [source.outcome for source in report.sources] == ["complete", "complete"]
    assert read_results(released) == expected
    assert read_models(released) == models
    assert released.settings_path.read_text().startswith("# Written by the buyer.")
    with open_publication(released) as publication:
        plan = plan_range(released, publication, PlanInputs(option_count=10))
    edited = [(line.name, line.options, line.note) for line in plan.lines if line.note]
    assert edited == [("Hero tee", 9, "Reorder in May")]
    assert plan.count_options() == 10
    assert main(["--workspace", str(released.root), "recommend", "twins", "ada", "--csv"]) == 0
    assert "bea" in list(csv.reader(capsys.readouterr().out.splitlines()))[1]


def test_semantic_model_keeps_user_data_and_survives_an_outage(
    released, semantic_model, disconnect_hub, tmp_path
):
    expected, models = read_results(released), read_models(released)
    prepend_settings(released, f'semantic_model = "{semantic_model.name}"')

    assert run_stages(released).notices == []

    assert read_results(released) == expected
    assert all(content != models[name] for name, content in read_models(released).items())
    revision_query = "SELECT semantic_revision FROM workspace"
    assert query_published(released, revision_query) == [(semantic_model.revision,)]

    disconnect_hub()
    with pytest.raises(ModelUnavailableError, match="kept for the next run"):
        run_stages(released, save_photo(tmp_path / "street", "dress").parent)
    assert read_results(released) == expected
    with open_ledger(released) as ledger:
        counts = ledger.connection.sql(
            "SELECT count(*), (SELECT count(*) FROM photo_origins WHERE source LIKE '%street%') "
            "FROM seen.semantic_embeddings"
        ).fetchall()
    assert counts == [(34, 1)]


def test_a_backup_restores_and_its_sales_import_again_without_doubling(released):
    restored = Workspace(released.root.with_name("restored"))
    backups = released.root.with_name("backups")
    assert main(["--workspace", str(restored.root), "restore", str(backups)]) == 0
    run_stages(restored)
    import_sales(restored, restored.root / "imports" / "sales.csv")
    run_stages(restored)
    assert read_results(restored) == read_results(released)
    assert query_published(restored, "SELECT sum(units) FROM sales") == [(54,)]
