"""Typed execution of the SQL in `.sql` files.

A module loads its SQL at import from the file of the same name beside it, in which `-- name: x`
lines start the scripts:

    _SOURCE_SHARES = load_query(__file__, "source_shares", SourceShare)
    shares = database.fetch_all(_SOURCE_SHARES, category="dress")

A keyword argument is a `$parameter`, or if it is an Arrow table, a table for the call's duration.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
lazy import pyarrow as pa

_BATCH_SIZE = 2048

_statements_by_sql: dict[str, list[duckdb.Statement]] = {}
_idle_instances: list[duckdb.DuckDBPyConnection] = []


@dataclass(frozen=True)
class Script:
    """One or more SQL statements. Only the last one's result can be fetched."""

    sql: str


@dataclass(frozen=True)
class Query[R](Script):
    """A script whose result columns are the keyword arguments of `row_type`."""

    row_type: Callable[..., R]


def load_script(path: str | Path, name: str | None = None) -> Script:
    """Load the script `name`, or with no name the whole file, from `path` with the suffix .sql."""
    path = Path(path).with_suffix(".sql")
    return Script(_read_named_scripts(path)[name] if name else path.read_text("utf-8"))


def load_query[R](path: str | Path, name: str, row_type: Callable[..., R]) -> Query[R]:
    """Load a script like `load_script`, together with the dataclass of its rows."""
    return Query(load_script(path, name).sql, row_type)


@cache
def _read_named_scripts(path: Path) -> dict[str, str]:
    _, *parts = re.split(r"^-- name: (\w+)\n", path.read_text("utf-8"), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


class Database:
    """A DuckDB connection that executes scripts. It is for one thread at a time."""

    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        on_script: Callable[[Script, dict[str, Any]], None] | None = None,
        catalog: str | None = None,
    ) -> None:
        """Wrap `connection`.

        Args:
            on_script: Receives each script and its parameters, also in derived connections.
            catalog: The default catalog of transactions, if it is not the instance's.
        """
        self.connection, self._on_script, self._catalog = connection, on_script, catalog

    def execute(self, script: Script, /, **parameters: Any) -> None:
        """Execute every statement, and discard the result."""
        with self._execute(script, parameters):
            pass

    def fetch_all[R](self, query: Query[R], /, **parameters: Any) -> list[R]:
        """Return every row."""
        with self._execute(query, parameters) as result:
            names = [column[0] for column in result.description]
            return [
                query.row_type(**dict(zip(names, row, strict=True))) for row in result.fetchall()
            ]

    def fetch_one[R](self, query: Query[R], /, **parameters: Any) -> R:
        """Return the row of a query that has exactly one."""
        [row] = self.fetch_all(query, **parameters)
        return row

    def fetch_optional[R](self, query: Query[R], /, **parameters: Any) -> R | None:
        """Return the first row, or None if there is none."""
        return next(iter(self.fetch_all(query, **parameters)), None)

    def fetch_column(self, script: Script, /, **parameters: Any) -> list[Any]:
        """Return the values of the first column."""
        with self._execute(script, parameters) as result:
            return [row[0] for row in result.fetchall()]

    def fetch_value(self, script: Script, /, **parameters: Any) -> Any:
        """Return the first value of a query that has exactly one row."""
        [value] = self.fetch_column(script, **parameters)
        return value

    def fetch_mapping(self, script: Script, /, **parameters: Any) -> dict[Any, Any]:
        """Return the second of two columns by the first, in row order."""
        with self._execute(script, parameters) as result:
            return dict(result.fetchall())

    def fetch_arrow(self, script: Script, /, **parameters: Any) -> pa.Table:
        """Return the result as an Arrow table, for bulk data."""
        with self._prepare(script, parameters) as (statement, values):
            return self.connection.sql(statement, params=values).to_arrow_table()

    def iter_batches(self, script: Script, /, **parameters: Any) -> Iterator[pa.RecordBatch]:
        """Yield the result in Arrow batches, so that all of it is never in memory."""
        with self._prepare(script, parameters) as (statement, values):
            yield from self.connection.sql(statement, params=values).to_arrow_reader(_BATCH_SIZE)

    @contextmanager
    def open_session(self) -> Iterator[Database]:
        """Open another connection to the same default catalog, with its own temporary tables."""
        [(catalog,)] = self.connection.sql("SELECT current_database()").fetchall()
        with self.connection.cursor() as cursor:
            yield Database(cursor.execute(f'USE "{catalog}"'), self._on_script)

    @contextmanager
    def transaction(self) -> Iterator[Database]:
        """Open a connection for the calling thread, and commit if the block does not raise."""
        with self.connection.cursor() as cursor:
            if self._catalog:
                cursor.execute(f"USE {self._catalog}")
            cursor.begin()
            yield Database(cursor, self._on_script)
            cursor.commit()

    def attach(self, path: Path, name: str, *options: str) -> None:
        """Attach the file at `path` as the catalog `name`. ATTACH accepts no parameters."""
        quoted_path = str(path).replace("'", "''")
        option_list = f"({', '.join(options)})" if options else ""
        self.connection.execute(f"ATTACH '{quoted_path}' AS {name} {option_list}")

    @contextmanager
    def _execute(
        self, script: Script, parameters: dict[str, Any]
    ) -> Iterator[duckdb.DuckDBPyConnection]:
        with self._prepare(script, parameters) as (statement, values):
            yield self.connection.execute(statement, values)

    @contextmanager
    def _prepare(
        self, script: Script, parameters: dict[str, Any]
    ) -> Iterator[tuple[duckdb.Statement, dict[str, Any]]]:
        """Execute all statements but the last, and yield that one with its parameter values."""
        if self._on_script:
            self._on_script(script, parameters)
        with ExitStack() as registrations:
            for name, value in parameters.items():
                if hasattr(value, "__arrow_c_stream__"):
                    self.connection.register(name, value)
                    registrations.callback(self._unregister, name)
            *earlier_statements, last_statement = (
                (statement, {name: parameters[name] for name in statement.named_parameters})
                for statement in self._parse_statements(script.sql)
            )
            for statement in earlier_statements:
                self.connection.execute(*statement)
            yield last_statement

    def _parse_statements(self, sql: str) -> list[duckdb.Statement]:
        """Parse `sql` once per process. Any connection can execute the unbound statements."""
        if sql not in _statements_by_sql:
            _statements_by_sql[sql] = self.connection.extract_statements(sql)
        return _statements_by_sql[sql]

    def _unregister(self, name: str) -> None:
        # In an aborted transaction this fails too, and would hide the original error.
        with suppress(duckdb.Error):
            self.connection.unregister(name)


def connect(path: Path | str = ":memory:") -> duckdb.DuckDBPyConnection:
    """Open a connection that downloads no extension and draws no progress bar."""
    connection = duckdb.connect(path, config={"autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false")
    return connection


@contextmanager
def open_attached(path: Path, *options: str) -> Iterator[Database]:
    """Attach the file at `path` to an idle in-memory instance, as its default catalog `stored`.

    Creating an instance takes ten times as long as attaching. The next caller reuses it, so the
    block must not change its global settings or run a user's SQL.
    """
    try:
        instance = _idle_instances.pop()
    except IndexError:
        instance = connect()
    with ExitStack() as on_error:
        on_error.callback(instance.close)
        Database(instance).attach(path, "stored", *options)
        with instance.cursor() as cursor:
            cursor.execute("SET enable_progress_bar = false; USE stored")
            yield Database(cursor, catalog="stored")
        with suppress(duckdb.Error):  # If the checkpoint fails, the log has the changes.
            instance.execute("DETACH stored")
            on_error.pop_all()
            _idle_instances.append(instance)
