"""Reuse of DuckDB instances."""

from contextlib import suppress

import duckdb
import psutil
import pytest

from warehouse.database import open_attached


def save_database(path, value):
    with duckdb.connect(draft_path := path.with_suffix(".draft")) as connection:
        connection.execute(f"CREATE TABLE answer AS SELECT {value}")
    return draft_path.replace(path)


@pytest.mark.parametrize("last_statement", ["CREATE TEMP TABLE answer AS SELECT 0", "FROM missing"])
def test_attached_file_is_closed_and_leaves_nothing_for_the_next_caller(tmp_path, last_statement):
    for value in (1, 2):
        path = save_database(tmp_path / "a.duckdb", value)
        with suppress(duckdb.CatalogException), open_attached(path, "READ_ONLY") as database:
            rows = database.connection.sql("FROM answer").fetchall()
            database.connection.execute(last_statement)
        assert rows == [(value,)]
        assert str(path) not in [file.path for file in psutil.Process().open_files()]
