import duckdb
import pytest

from tests.support.commands import run_command
from tests.support.fixtures import save_table
from warehouse import migration
from warehouse.errors import NewerWorkspaceError, TrendloomError
from warehouse.ledger import get_next_run_id, open_ledger
from warehouse.migration import list_migrations


def add_migration(monkeypatch, directory, sql):
    script = directory / "999_later.sql"
    script.write_text(sql)
    monkeypatch.setattr(
        migration, "list_migrations", lambda store: [*list_migrations(store), script]
    )


def read_version(path):
    with duckdb.connect(path, read_only=True) as connection:
        return connection.execute("FROM format").fetchone()[0]


@pytest.fixture
def migrated_workspace(workspace):
    with open_ledger(workspace):
        return workspace


def test_migration_saves_a_copy_and_older_code_rejects_the_new_format(
    migrated_workspace, monkeypatch, tmp_path
):
    current = len(list_migrations("ledger"))
    add_migration(monkeypatch, tmp_path, "ALTER TABLE runs ADD COLUMN mood VARCHAR")
    with open_ledger(migrated_workspace) as ledger:
        assert ledger.connection.execute("SELECT count(mood) FROM runs").fetchall() == [(0,)]
    [backup] = migrated_workspace.kept_directory.iterdir()
    assert (read_version(backup), read_version(migrated_workspace.ledger_path)) == (
        current,
        current + 1,
    )
    monkeypatch.undo()
    before = migrated_workspace.ledger_path.read_bytes()
    with pytest.raises(NewerWorkspaceError), open_ledger(migrated_workspace):
        pass
    assert migrated_workspace.ledger_path.read_bytes() == before


def test_failed_migration_is_rolled_back(migrated_workspace, monkeypatch, tmp_path):
    add_migration(monkeypatch, tmp_path, "DROP TABLE runs; FROM nowhere")
    with pytest.raises(duckdb.CatalogException), open_ledger(migrated_workspace):
        pass
    monkeypatch.undo()
    with open_ledger(migrated_workspace) as ledger:
        assert get_next_run_id(ledger) == 1


@pytest.mark.slow
def test_second_run_exits_with_status_1_while_the_workspace_lock_is_held(
    migrated_workspace, tmp_path
):
    with open_ledger(migrated_workspace):
        result = run_command(
            migrated_workspace, "run", save_table(tmp_path / "a.csv", [{"name": "Tee"}])
        )
    assert result.returncode == 1
    assert "Another run is in progress" in result.stderr


def test_missing_ledger_beside_a_published_database_raises(migrated_workspace):
    migrated_workspace.published_path.touch()
    migrated_workspace.ledger_path.unlink()
    with pytest.raises(TrendloomError, match="is missing"), open_ledger(migrated_workspace):
        pass
