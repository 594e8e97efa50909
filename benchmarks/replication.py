"""Grows a published database by copying its rows, to time queries without an analysis."""

from collections.abc import Mapping, Sequence

from duckdb import DuckDBPyConnection


def replicate_rows(
    connection: DuckDBPyConnection, unique_columns: Mapping[str, Sequence[str]], copy_count: int
) -> None:
    """Insert `copy_count` copies of each table of `data`, with a suffix in its `unique_columns`."""
    for table, columns in unique_columns.items():
        replacements = ", ".join(f"{column} || ' ' || n AS {column}" for column in columns)
        connection.execute(
            f"INSERT INTO data.{table} SELECT t.* REPLACE ({replacements}) "
            f"FROM data.{table} AS t, range({copy_count}) AS copies(n)"
        )
