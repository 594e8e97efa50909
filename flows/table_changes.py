"""Tells which tables differ from the last analysis, and scans as few of them as possible."""

from collections.abc import Collection, Iterable, Mapping

from warehouse.database import Database, load_script
from warehouse.database_files import get_database_signature
from warehouse.workspace import Workspace

_LEDGER_TABLES = load_script(__file__, "ledger_tables")
_HASH_TABLE = load_script(__file__, "hash_table")
_CHECKPOINT_INFERENCE_CACHE = load_script(__file__, "checkpoint_inference_cache")

_CRAWLS = "ledger.crawls"
_HISTORY_PREFIXES = ("ledger.observations", "ledger.checkpoint")
"""The tables that grow with the history. They change only together with `ledger.crawls`."""
_INFERENCE_CACHE = "seen"
"""Its tables are too wide to hash, so the file's signature stands for all of them."""
_LEDGER_PREFIXES = ("ledger.", "seen.")


class TableChanges:
    """Compares tables, by qualified name, with their checksums in the last analysis."""

    def __init__(
        self, workspace: Workspace, ledger: Database, checksums: Mapping[str, str]
    ) -> None:
        self._workspace, self._ledger = workspace, ledger
        self._old_checksums = dict(checksums)
        self._checksums: dict[str, str] = {}
        self._written_tables: set[str] = set()
        self.source_tables: set[str] = set(ledger.fetch_column(_LEDGER_TABLES))
        """The tables that no stage creates."""

    def add_user_tables(self, is_changed_by_name: Mapping[str, bool]) -> None:
        """Register the tables of the schema `entered`."""
        for name, is_changed in is_changed_by_name.items():
            self.source_tables.add(f"entered.{name}")
            if is_changed:
                self._written_tables.add(f"entered.{name}")

    def hash_old_tables(self, tables: Iterable[str]) -> None:
        """Hash staging tables before they are dropped, so that an equal table is no change."""
        for table in tables:
            self._old_checksums[table] = self._compute_checksum(table)

    def add_writes(self, tables: Collection[str]) -> None:
        """Register that a stage has written `tables`."""
        self._written_tables.update(tables)
        for table in tables:
            self._checksums.pop(table, None)

    def has_new_crawls(self) -> bool:
        """Return whether any observation has been added, replaced or deleted."""
        return self.has_changed([_CRAWLS])

    def has_changed(self, tables: Iterable[str]) -> bool:
        """Return whether the rows of any of `tables` may differ from the last analysis."""
        keys = {
            _get_checksum_key(table)
            for table in tables
            if table.startswith(_LEDGER_PREFIXES) or table in self._written_tables
        }
        return not keys <= self._old_checksums.keys() or any(
            self._get_checksum(key) != self._old_checksums[key]
            for key in sorted(keys, key=lambda key: key not in self._checksums)
        )

    def hash_ledger_tables(self, tables: Iterable[str]) -> dict[str, str]:
        """Return the current checksums for those of `tables` that are outside staging."""
        self._checksums.pop(_INFERENCE_CACHE, None)  # Stages add parsed and embedded titles.
        keys = {_get_checksum_key(table) for table in tables if table.startswith(_LEDGER_PREFIXES)}
        return {key: self._get_checksum(key) for key in keys}

    def _get_checksum(self, key: str) -> str:
        if key not in self._checksums:
            self._checksums[key] = self._compute_checksum(key)
        return self._checksums[key]

    def _compute_checksum(self, key: str) -> str:
        if key == _INFERENCE_CACHE:
            self._ledger.execute(_CHECKPOINT_INFERENCE_CACHE)
            return get_database_signature(self._workspace.inference_cache_path)
        table = key if key.startswith(_LEDGER_PREFIXES) else f"staging.{key}"
        return str(self._ledger.fetch_value(_HASH_TABLE, table=table))


def _get_checksum_key(table: str) -> str:
    if table.startswith(_HISTORY_PREFIXES):
        return _CRAWLS
    return _INFERENCE_CACHE if table.startswith("seen.") else table
