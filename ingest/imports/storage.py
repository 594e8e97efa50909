"""Store a file of sales or shipments, and report what it added and replaced."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

import pyarrow as pa

from ingest.imports.comparison import Key, Table, Value, get_date_range
from ingest.imports.reconciliation import (
    UNATTRIBUTED,
    Overlap,
    Reconciliation,
    StoredImport,
    describe_origin,
    reconcile_file,
)
from warehouse.database import Database, load_query, load_script
from warehouse.formatting import format_count
from warehouse.user_data import open_user_data
from warehouse.workspace import Workspace

type Kind = Literal["sales", "shipments"]


@dataclass(frozen=True, slots=True)
class _ImportedFile:
    import_id: int
    path: str
    feed_id: int


@dataclass(frozen=True, slots=True)
class _StoredRecord:
    import_id: int
    entity: str
    day: date
    content: int | list[str]
    revenue: float | None


_IMPORTED_FILES = load_query(__file__, "imported_files", _ImportedFile)
_ADD_FILE = load_script(__file__, "add_file")
_STORED_RECORDS = {
    "sales": load_query(__file__, "stored_sales", _StoredRecord),
    "shipments": load_query(__file__, "stored_shipments", _StoredRecord),
}
_REPLACE_RECORDS = {
    "sales": load_script(__file__, "replace_sales"),
    "shipments": load_script(__file__, "replace_shipments"),
}

_RECORD_NOUNS = {"sales": "daily product total", "shipments": "shipment"}
_SUPERSEDED_SCHEMA = pa.schema({"import_id": pa.int32(), "entity": pa.string(), "day": pa.date32()})


def store_import(
    workspace: Workspace,
    kind: Kind,
    path: Path,
    new: Table,
    rows: pa.Table,
    overlap: Overlap | None,
) -> list[str]:
    """Insert `rows` in place of the records that they supersede. Return notes on the changes.

    Args:
        new: The content of `rows` by key, for comparison with earlier imports.
    """
    absolute_path = str(path.resolve())
    with open_user_data(workspace) as user_data:
        imports = _load_imports(user_data, kind)
        result = reconcile_file(imports, absolute_path, new, overlap or Overlap())
        import_id = max((stored.import_id for stored in imports), default=0) + 1
        user_data.execute(
            _ADD_FILE,
            kind=kind,
            path=absolute_path,
            import_id=import_id,
            feed_id=min(result.feed_ids, default=import_id),
            merged_feed_ids=sorted(result.feed_ids),
        )
        superseded = [
            {"import_id": old_id, **key._asdict()}
            for old_id, keys in result.superseded_keys.items()
            for key in keys
        ]
        user_data.execute(
            _REPLACE_RECORDS[kind],
            superseded=pa.Table.from_pylist(superseded, _SUPERSEDED_SCHEMA),
            new_rows=rows,
            import_id=import_id,
        )
    return _describe_changes(_RECORD_NOUNS[kind], imports, new, result)


def _load_imports(user_data: Database, kind: Kind) -> list[StoredImport]:
    imports = {0: StoredImport(0, UNATTRIBUTED, 0)} | {
        file.import_id: StoredImport(file.import_id, file.path, file.feed_id)
        for file in user_data.fetch_all(_IMPORTED_FILES, kind=kind)
    }
    for row in user_data.fetch_all(_STORED_RECORDS[kind]):
        content = frozenset(row.content) if isinstance(row.content, list) else row.content
        imports[row.import_id].table[Key(row.entity, row.day)] = Value(content, row.revenue)
    return [stored for stored in imports.values() if stored.table or stored.import_id]


def _describe_changes(
    noun: str, imports: list[StoredImport], new: Table, result: Reconciliation
) -> list[str]:
    notes, repeated_keys = [], set[Key]()
    for stored in imports:
        superseded = set(result.superseded_keys.get(stored.import_id, ()))
        repeated = superseded & new.keys()
        repeated_keys |= repeated
        changed = {key for key in repeated if stored.table[key] != new[key]}
        for keys, template in (
            (repeated - changed, "Not counted again: {} already imported {}."),
            (changed, "Replaced {} imported {}."),
            (superseded - repeated, "Removed {} imported {}."),
            (
                (stored.table.keys() & new.keys()) - superseded,
                "Counted in addition to {} imported {}.",
            ),
        ):
            if keys:
                notes.append(template.format(_describe_keys(keys, noun), describe_origin(stored)))
    added_keys = new.keys() - repeated_keys
    return [f"Added {_describe_keys(added_keys, noun)}.", *notes] if added_keys else notes


def _describe_keys(keys: set[Key], noun: str) -> str:
    days = " to ".join(map(str, dict.fromkeys(get_date_range(keys))))
    return f"{format_count(len(keys), noun)} ({days})"
