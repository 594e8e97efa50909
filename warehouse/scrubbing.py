"""Removes the credentials that ledger formats 1 to 3 stored in URLs. Product ids do not change."""

import shutil
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import duckdb

from warehouse.arrays import build_text_table
from warehouse.database import Database, connect, load_query, load_script
from warehouse.errors import TrendloomError
from warehouse.maintenance import PORTABLE_STORAGE_OPTION, compact_database, open_read_only
from warehouse.migration import read_format_version
from warehouse.redaction import create_token_mask, redact_secrets, remove_credentials
from warehouse.settings import load_settings
from warehouse.stored_urls import get_photo_origin, map_page_urls
from warehouse.user_data import acquire_user_data_lock
from warehouse.workspace import Workspace


@dataclass(frozen=True, slots=True)
class _NamedUrl:
    url: str
    name: str | None


@dataclass(frozen=True, slots=True)
class _TextColumn:
    schema_name: str
    table_name: str
    column_name: str


_NAMED_URLS = load_query(__file__, "named_urls", _NamedUrl)
_CRAWLED_URLS = load_script(__file__, "crawled_urls")
_TEXT_COLUMNS = load_query(__file__, "text_columns", _TextColumn)
_VALUES_WITH_URLS = load_script(__file__, "values_with_urls")

_UNREDACTED_FORMATS = (1, 2, 3)
_PAGE_URL_COLUMNS = ("url", "story_url", "holder")

type _Redactor = Callable[[str, str], str]
"""Returns the stored form of a value, given its column's name and the value."""

type _Replacements = dict[tuple[str, str], list[tuple[str, str]]]
"""Pairs of an old and a new value, by quoted table name and column name."""


def scrub_workspace(workspace: Workspace) -> None:
    """Scrub a workspace of an unredacted format. The caller holds its lock and then migrates it.

    The ledger is rewritten last, so an interrupted call is completed by the next one.
    """
    with open_read_only(workspace.ledger_path) as ledger:
        if read_format_version(workspace, workspace.ledger_path, ledger) not in _UNREDACTED_FORMATS:
            return
        page_urls = map_page_urls((row.url, row.name) for row in ledger.fetch_all(_NAMED_URLS))
        redact_value = _create_redactor(workspace, page_urls, ledger.fetch_column(_CRAWLED_URLS))
        ledger_replacements = _find_replacements(ledger, redact_value)
    if ledger_replacements:
        shutil.rmtree(workspace.cache_directory / "pages", ignore_errors=True)
        (workspace.cache_directory / "dashboard-run.log").unlink(missing_ok=True)
        _scrub_prefect_database(workspace.prefect_directory / "prefect.db")
    if workspace.settings_path.exists():
        workspace.settings_path.chmod(0o600)
    _get_pending_marker(workspace).touch()
    _scrub_kept_databases(workspace, redact_value)
    if workspace.user_data_path.exists():
        with acquire_user_data_lock(workspace):
            _scrub_database(workspace.user_data_path, redact_value)
    # Also without replacements, since free blocks may hold the rows of a removed source.
    _rewrite_database(workspace.ledger_path, ledger_replacements)


def finish_scrubbing(workspace: Workspace) -> list[str]:
    """Scrub `kept/` after each publication until all of it succeeds, and return warnings.

    The first publication may move the unredacted published file there.
    """
    marker_path = _get_pending_marker(workspace)
    if not marker_path.exists():
        return []
    failed_paths = _scrub_kept_databases(workspace, _create_redactor(workspace, {}, []))
    if not failed_paths:
        marker_path.unlink()
    return [
        f"{path} is open or damaged, so any credentials in its URLs were not removed. "
        "Close it or delete it; the next run tries again."
        for path in failed_paths
    ]


def _get_pending_marker(workspace: Workspace) -> Path:
    return workspace.ledger_path.with_name("scrub-pending")


def _scrub_kept_databases(workspace: Workspace, redact_value: _Redactor) -> list[Path]:
    """Return the paths that could not be scrubbed, which must not fail a run."""
    failed_paths = []
    for path in sorted(workspace.kept_directory.glob("*.duckdb")):
        try:
            _scrub_database(path, redact_value)
        except TrendloomError, duckdb.Error:
            failed_paths.append(path)
    return failed_paths


def _scrub_database(path: Path, redact_value: _Redactor) -> None:
    with open_read_only(path) as database:
        replacements = _find_replacements(database, redact_value)
    if replacements:
        _rewrite_database(path, replacements)


def _create_redactor(
    workspace: Workspace, page_urls: Mapping[str, str], crawled_urls: Sequence[str]
) -> _Redactor:
    sources = load_settings(workspace.settings_path).sources
    saved_urls = [url for source in sources for url in source.locations if "://" in url]
    mask = create_token_mask(*saved_urls, *crawled_urls).mask_text

    def redact_value(column: str, value: str) -> str:
        if column == "origin":
            return mask(get_photo_origin(value))
        if column in _PAGE_URL_COLUMNS and value in page_urls:
            return mask(page_urls[value])
        return (
            redact_secrets(mask(value)) if column == "message" else mask(remove_credentials(value))
        )

    return redact_value


def _find_replacements(database: Database, redact_value: _Redactor) -> _Replacements:
    replacements: _Replacements = {}
    for row in database.fetch_all(_TEXT_COLUMNS):
        table, column = (
            f"{_quote_identifier(row.schema_name)}.{_quote_identifier(row.table_name)}",
            row.column_name,
        )
        values = database.fetch_column(_VALUES_WITH_URLS, table=table, column=column)
        if pairs := [(old, new) for old in values if (new := redact_value(column, old)) != old]:
            replacements[table, column] = pairs
    return replacements


def _rewrite_database(path: Path, replacements: _Replacements) -> None:
    """Apply `replacements`, then copy the database so that no free block holds an old value."""
    with connect(path) as connection, Database(connection).transaction() as database:
        for (table, column), pairs in replacements.items():
            quoted_column = _quote_identifier(column)
            database.connection.register(
                "replacements", build_text_table(("before", "after"), pairs)
            )
            database.connection.execute(
                f"UPDATE {table} AS target SET {quoted_column} = replacements.after "
                f"FROM replacements WHERE target.{quoted_column} = replacements.before"
            )
    is_publication = path.name.startswith("trendloom")
    options = [PORTABLE_STORAGE_OPTION] if is_publication else []
    compact_database(path, *options)


def _scrub_prefect_database(path: Path) -> None:
    """Redact Prefect's records in place, since the file also holds the user's blocks."""
    if not path.exists():
        return
    with closing(sqlite3.connect(path, timeout=60, autocommit=True)) as connection:
        connection.create_function("redact_secrets", 1, redact_secrets, deterministic=True)
        columns = connection.execute(
            "SELECT tables.name, columns.name FROM sqlite_schema AS tables, "
            "pragma_table_info(tables.name) AS columns "
            "WHERE tables.type = 'table' AND tables.name NOT LIKE 'block%'"
        ).fetchall()
        for table, column in (map(_quote_identifier, names) for names in columns):
            connection.execute(
                f"UPDATE OR REPLACE {table} SET {column} = redact_secrets({column}) "
                f"WHERE typeof({column}) = 'text' AND instr({column}, '://')"
            )
        connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")


def _quote_identifier(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'
