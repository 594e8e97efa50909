"""Decide which stored records a new file supersedes.

Imports are grouped into feeds, such as the web shop's exports and the stores'. Within a feed a
newer record replaces the older one; the feeds add up. A file belongs to the feed of its path, and
to any feed whose records it repeats.
"""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ingest.imports.comparison import (
    Key,
    Relation,
    Table,
    compare_feeds,
    compare_unattributed,
    compare_versions,
    equals_sum,
    get_date_range,
    is_redated_copy,
    select_dates,
)
from warehouse.errors import TrendloomError

UNATTRIBUTED = "earlier"
"""Stands for the path of the records whose file was not recorded. Their feed id is 0."""


@dataclass(frozen=True)
class Overlap:
    """The user's statement of how a file relates to earlier imports. By default it is inferred."""

    add: bool = False
    updates: Sequence[str] = ()
    replaces: Sequence[str] = ()


@dataclass(frozen=True)
class StoredImport:
    """An earlier import, with those of its records that are not superseded."""

    import_id: int
    path: str
    feed_id: int
    table: Table = field(default_factory=dict)


@dataclass(frozen=True)
class Reconciliation:
    """The changes that storing a file requires."""

    feed_ids: set[int]
    """The feeds that the file continues, which become one."""
    superseded_keys: dict[int, list[Key]]
    """By import id."""


def reconcile_file(
    imports: list[StoredImport], path: str, new: Table, overlap: Overlap
) -> Reconciliation:
    """Return the feeds of the file at `path` and the stored records that `new` supersedes.

    Args:
        imports: Oldest first.

    Raises:
        TrendloomError: The records do not show how the file relates to an earlier one.
    """
    own_imports = [stored for stored in imports if stored.path == path]
    replaced = [_find_import(imports, name, "--replaces") for name in overlap.replaces]
    named = replaced + [_find_import(imports, name, "--updates") for name in overlap.updates]
    date_range, entities = get_date_range(new), {key.entity for key in new}
    if overlap.add:
        # Even so, a file is not added to an earlier import of its own records.
        return Reconciliation(
            set(),
            {
                stored.import_id: list(select_dates(stored.table, *date_range))
                for stored in own_imports
                if compare_feeds(stored.table, new) is Relation.UPDATE
            },
        )
    identical = next((stored for stored in own_imports if stored.table == new), None)
    latest = identical or (own_imports[-1] if own_imports else None)
    feed_ids = {stored.feed_id for stored in (*named, latest) if stored} - {0}
    if not named:
        feed_ids = _infer_feeds(imports, path, new, feed_ids)
    members = [stored for stored in imports if stored.feed_id in feed_ids and stored.table]
    if latest and not latest.table and members and len(members[-1].table) == len(new):
        latest = members[-1]  # A copy under another name has superseded it.
    overlapping = [stored for stored in members if stored.table.keys() & new.keys()]
    corrected = replaced
    if not named and not identical:
        corrected = [
            stored for stored in overlapping or members if _is_corrected(stored, new, latest)
        ]
    superseded_keys = {
        # Another file may cover more products or clients than this one does.
        stored.import_id: [
            key
            for key in select_dates(stored.table, *date_range)
            if stored.path == path or key.entity in entities
        ]
        for stored in members
    }
    for stored in imports:
        if stored.feed_id == 0 and not any(
            stored.table.keys() & member.table.keys() for member in members
        ):
            if (
                stored not in named
                and compare_unattributed(stored.table, new) is Relation.AMBIGUOUS
            ):
                raise _create_overlap_error([stored])
            superseded_keys[stored.import_id] = list(stored.table.keys() & new.keys())
    superseded_keys |= {stored.import_id: list(stored.table) for stored in corrected}
    return Reconciliation(feed_ids, superseded_keys)


def _infer_feeds(
    imports: list[StoredImport], path: str, new: Table, own_feed_ids: set[int]
) -> set[int]:
    """Return `own_feed_ids` and the other feeds whose records `new` repeats."""
    tables: dict[int, Table] = defaultdict(dict)
    last_imports = {stored.feed_id: stored for stored in imports if stored.feed_id}
    for stored in imports:
        tables[stored.feed_id] |= stored.table
    relations = {feed_id: compare_feeds(tables[feed_id], new) for feed_id in last_imports}
    feed_ids, added_to = set(own_feed_ids), []
    for feed_id in sorted(relations, key=lambda key: relations[key] is not Relation.UPDATE):
        table, last_import = tables[feed_id], last_imports[feed_id]
        # Feeds that both store a key are already known to add up.
        if feed_id in feed_ids or any(table.keys() & tables[own].keys() for own in feed_ids):
            continue
        if relations[feed_id] is Relation.UPDATE:
            feed_ids.add(feed_id)
        elif table.keys() & new.keys():
            if relations[feed_id] is Relation.AMBIGUOUS or _is_moved(last_import.path, path):
                raise _create_overlap_error([last_import])
            added_to.append(last_import)
        elif not own_feed_ids and is_redated_copy(last_import.table, new):
            feed_ids.add(feed_id)
    if equals_sum([tables[stored.feed_id] for stored in added_to], new):
        raise _create_overlap_error(added_to)
    return feed_ids


def _is_moved(old_path: str, new_path: str) -> bool:
    return Path(old_path).name == Path(new_path).name and not Path(old_path).exists()


def _is_corrected(stored: StoredImport, new: Table, latest: StoredImport | None) -> bool:
    relation = compare_versions(stored.table, new, is_latest=stored is latest)
    name, (first_day, last_day) = shlex.quote(stored.path), get_date_range(stored.table)
    if relation is Relation.AMBIGUOUS:
        raise TrendloomError(
            f"This file may correct the import of {stored.path} ({first_day} to {last_day}), or "
            "be an export of other dates. Nothing was stored. "
            f"Run it again with `--updates {name}` to keep the dates that it lacks, "
            f"or with `--replaces {name}` to drop them."
        )
    if stored is latest and _has_other_entities(stored.table, new):
        raise _create_overlap_error([stored])
    return relation is Relation.CORRECTION


def _has_other_entities(stored: Table, new: Table) -> bool:
    """Return whether `new` would supersede records while sharing no entity or value with them."""
    superseded = select_dates(stored, *get_date_range(new))
    return bool(superseded) and not (
        {key.entity for key in stored} & {key.entity for key in new}
        or set(superseded.values()) == set(new.values())
    )


def _create_overlap_error(imports: list[StoredImport]) -> TrendloomError:
    options = " ".join(f"--updates {shlex.quote(stored.path)}" for stored in imports)
    return TrendloomError(
        "This file has other values for dates that were imported "
        f"{' and '.join(describe_origin(stored) for stored in imports)}. Nothing was stored. "
        f"Run it again with `{options}` if it has the same records and should replace them, "
        "or with `--add` if it has other records, such as those of another channel."
    )


def describe_origin(stored: StoredImport) -> str:
    """Return the phrase that follows "imported" in a message."""
    return f"from {stored.path}" if stored.feed_id else "earlier, from an unrecorded file"


def _find_import(imports: list[StoredImport], name: str, option: str) -> StoredImport:
    """Return the latest import from the file with the path or the base name `name`."""
    latest = {stored.path: stored for stored in imports}
    if name == UNATTRIBUTED and option == "--replaces":
        raise TrendloomError(f"The {name} records may be from several files. Use --updates {name}.")
    if exact_match := latest.get(name) or latest.get(str(Path(name).resolve())):
        return exact_match
    matches = [stored for path, stored in latest.items() if Path(path).name == name]
    if len(matches) != 1:
        raise TrendloomError(
            f"{option} {name!r} does not name one imported file. "
            f"Imported files: {', '.join(latest) or 'none'}."
        )
    return matches[0]
