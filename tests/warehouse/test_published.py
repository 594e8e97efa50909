import re
import subprocess
import sys
from contextlib import contextmanager

import duckdb
import pytest

from tests.support.commands import call_main
from tests.support.fixtures import save_table
from tests.support.pipeline import run_stages
from tests.support.workspaces import query_published
from warehouse.published import DatabaseLockedError, open_published
from warehouse.workspace import Workspace

CONTRACT = {
    "products": "product_id source url name brand department family_id pack_size price list_price "
    "currency in_stock rating rating_count first_seen last_seen",
    "observations": "product_id observed_on price list_price in_stock rating rating_count",
    "photos": "photo_id source origin product_id",
    "garments": "garment_id photo_id product_id category kind confidence is_primary colour "
    "embedding style_id",
    "ranking": "product_id source category rank popularity popularity_low popularity_high "
    "is_predicted",
    "styles": "style_id category name size share status basis",
    "runs": "run_id source started_at outcome products photos message",
}


@pytest.fixture
def publish(run_core, tmp_path):
    return lambda name: run_core(save_table(tmp_path / "range.csv", [{"sku": 1, "name": name}]))


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """A workspace with every view."""
    directory = tmp_path_factory.mktemp("published")
    workspace = Workspace(directory / "workspace")
    run_stages(workspace, save_table(directory / "range.csv", [{"sku": 1, "name": "Tee"}]))
    return workspace


@contextmanager
def open_in_subprocess(path, *, read_only):
    script = (
        f"import duckdb; c = duckdb.connect({str(path)!r}, read_only={read_only}); "
        f"print(flush=True); input(); c.execute('SELECT 1'); c.close()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as client:
        client.stdout.readline()
        yield
        client.communicate(b"\n")
    assert client.returncode == 0


def test_views_keep_their_contract_and_are_documented(published):
    for view, columns in CONTRACT.items():
        assert set(columns.split()) <= {
            row[0] for row in query_published(published, f"DESCRIBE {view}")
        }
    undocumented = (
        "SELECT view_name FROM duckdb_views() "
        "WHERE NOT internal AND schema_name = 'main' AND comment IS NULL"
    )
    assert query_published(published, undocumented) == []


def test_spill_directory_of_a_killed_run_is_deleted(publish, workspace):
    spill = workspace.staging_path.with_suffix(".duckdb.tmp")
    save_table(spill / "block", [{"left": "over"}])
    publish("Tee")
    assert not spill.exists()


def test_older_published_format_allows_only_the_sql_command(publish, workspace):
    publish("Tee")
    with duckdb.connect(workspace.published_path) as connection:
        connection.execute("UPDATE data.workspace SET format_version = 1")
    assert "Tee" in call_main(workspace, "sql", "SELECT name FROM products").stdout
    assert "Run `trendloom analyse`" in call_main(workspace, "sonify", "--list").stderr


def test_open_readers_do_not_block_publication_and_keep_their_version(publish, workspace):
    publish("Old")
    with (
        open_in_subprocess(workspace.published_path, read_only=True),
        open_published(workspace) as old_reader,
    ):
        assert publish("New").notes == []
        assert old_reader.connection.execute("SELECT name FROM products").fetchall() == [("Old",)]
        assert query_published(workspace, "SELECT name FROM products") == [("New",)]


def test_client_open_for_writing_does_not_block_publication(publish, workspace):
    publish("Old")
    with open_in_subprocess(workspace.published_path, read_only=False):
        with pytest.raises(DatabaseLockedError, match="-readonly"), open_published(workspace):
            pass
        [note] = publish("New").notes
        assert query_published(workspace, "SELECT name FROM products") == [("New",)]
    assert "kept" in note


def test_table_made_in_the_published_file_is_kept(publish, workspace):
    publish("Old")
    with duckdb.connect(workspace.published_path) as connection:
        connection.execute("CREATE TABLE mine AS SELECT 42")
    [note] = publish("New").notes
    [kept] = workspace.kept_directory.iterdir()
    assert str(kept) in note
    with duckdb.connect(kept) as connection:
        assert connection.execute("FROM mine").fetchall() == [(42,)]
    assert publish("Newer").notes == []


def test_analyst_scripts_are_applied_and_an_invalid_one_is_reported(publish, workspace):
    workspace.sql_directory.mkdir(parents=True)
    (workspace.sql_directory / "a.sql").write_text("CREATE VIEW broken AS FROM nowhere")
    (workspace.sql_directory / "b.sql").write_text(
        "CREATE VIEW loud AS SELECT upper(name) FROM products"
    )
    [note] = publish("Tee").notes
    assert "a.sql" in note and "nowhere" in note
    assert query_published(workspace, "FROM loud") == [("TEE",)]


def test_published_database_is_compatible_with_duckdb_1_0(published):
    definitions = dict(
        query_published(
            published,
            "SELECT schema_name || '.' || view_name, sql FROM duckdb_views() WHERE NOT internal "
            "UNION ALL SELECT schema_name || '.' || function_name, macro_definition "
            "FROM duckdb_functions() WHERE NOT internal",
        )
    )
    # A client binds the public views and macros, and whatever they refer to.
    names = [name for name in definitions if name.startswith("main.")]
    for name in names:
        references = re.findall(r"data\.\w+", definitions[name].replace('"', ""))
        names += (definitions.keys() & references) - {*names}
    unportable = re.compile(r'\bWITH |\bif"?\(')
    assert names and [name for name in names if unportable.search(definitions[name])] == []
    assert (
        int.from_bytes(published.published_path.read_bytes()[12:20], "little") == 64
    )  # As 1.0 wrote.
