"""`sql`."""

from collections.abc import Iterator
from itertools import chain
from textwrap import shorten
from typing import Any

from trendloom.cli.output import print_csv, print_table
from trendloom.cli.parameters import CsvFlag, InjectedWorkspace
from warehouse.csv_export import format_value
lazy from warehouse.publication import execute_user_query

_FETCH_BATCH_SIZE = 10_000
_MAX_LIST_WIDTH = 60


def run_sql(query: str, /, *, csv: CsvFlag = False, workspace: InjectedWorkspace) -> None:
    """Query the published database.

    Example: trendloom sql "SELECT source, count(*) FROM products GROUP BY ALL"

    Args:
        query: DuckDB SQL.
    """
    with execute_user_query(workspace, query) as result:
        header = [column[0] for column in result.description or ()]
        batches = iter(lambda: result.fetchmany(_FETCH_BATCH_SIZE), [])
        rows: Iterator[Any] = chain.from_iterable(batches)
        if csv:
            print_csv(header, rows)
        else:
            print_table(header, (list(map(_format_sql_value, row)) for row in rows))


def _format_sql_value(value: Any) -> str:
    text = format_value(value)
    return shorten(text, _MAX_LIST_WIDTH) if isinstance(value, list | tuple) else text
