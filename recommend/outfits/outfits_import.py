"""Stores a retailer's outfits, baskets and looks, for the next fit to learn from."""

import dataclasses
import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from ingest.product_lookup import ProductIndex, check_items_exist
from ingest.tables.records import Records
from recommend.outfits.lookup import detect_pieces
from recommend.outfits.pieces import MAX_OUTFIT_SIZE
from recommend.outfits.tables import (
    Item,
    describe_unused,
    extract_items,
    group_outfit_rows,
    open_item_photos,
    read_items,
    read_outfits,
    report_photo_errors,
)
from recommend.outfits.versions import Outfit, find_superseded_outfits
from warehouse import progress
from warehouse.arrays import build_text_table
from warehouse.database import Database, load_query, load_script
from warehouse.errors import TrendloomError
from warehouse.formatting import format_count
from warehouse.photo_store import open_photo_store
from warehouse.publication import Publication
from warehouse.published import discard_analysis, open_published
from warehouse.user_data import open_user_data
from warehouse.workspace import Workspace

_STORED_ITEMS = load_script(__file__, "stored_items")
_DELETE_IMPORTS = load_script(__file__, "delete_imports")
_STORE_OUTFITS = load_script(__file__, "store_outfits")
_STORE_LOOK = load_script(__file__, "store_look")

_MIN_LOOK_CONFIDENCE = 0.4


@dataclass(frozen=True, slots=True)
class _StoredOutfit:
    path: str
    name: str
    piece_ids: list[str]


_STORED_OUTFITS = load_query(__file__, "stored_outfits", _StoredOutfit)


@dataclass(frozen=True)
class ImportedOutfits:
    """A summary of an imported file."""

    outfit_count: int
    piece_count: int
    skipped_count: int
    """Outfits of one piece, or baskets too large to be one person's."""
    notes: list[str]
    """Messages on added, replaced and unused data."""


def import_outfits(
    workspace: Workspace,
    path: Path,
    items_path: Path | None = None,
    *,
    are_baskets: bool = False,
    replace: bool = False,
    encoding: str | None = None,
) -> ImportedOutfits:
    """Store a file of outfits or baskets. With `replace`, earlier ones are deleted."""
    records = read_outfits(path, encoding)
    groups = group_outfit_rows(records, are_baskets=are_baskets)
    inline_items = extract_items(records)
    listed_items = read_items(items_path, encoding) if items_path else {}
    with open_user_data(workspace) as user_data:
        stored_ids = set(user_data.fetch_column(_STORED_ITEMS))
    # A stored item takes precedence over a later product with its id, until it is replaced.
    products = _find_product_ids(
        workspace, records, {*inline_items, *listed_items, *(() if replace else stored_ids)}
    )
    keys, default_items_path = records.columns["item"], path.with_name("items.csv")
    unmatched = {key for key, product in zip(keys, products, strict=True) if not product}
    if unmatched - inline_items.keys() and not items_path and default_items_path.exists():
        listed_items = read_items(default_items_path, encoding)
    remedy = "name its image file here or in items.csv"
    check_items_exist(records, products, {*inline_items, *listed_items, *stored_ids}, remedy)
    ids = [
        key if key in listed_items else product_id or key
        for key, product_id in zip(keys, products, strict=True)
    ]
    # A basket of one piece still counts towards that piece's popularity.
    outfits = [
        Outfit(name, tuple(pieces))
        for (_, name), rows in groups.items()
        if 2 - are_baskets <= len(pieces := sorted({ids[row] for row in rows})) <= MAX_OUTFIT_SIZE
    ]
    if all(len(outfit.piece_ids) < 2 for outfit in outfits):
        raise TrendloomError(
            f"{path.name}: nothing in it has from 2 to {MAX_OUTFIT_SIZE} pieces. "
            "Give each piece a row of its own."
        )
    used_ids = {piece for outfit in outfits for piece in outfit.piece_ids}
    items = [
        *_store_photos(workspace, path, inline_items, used_ids),
        *_store_photos(
            workspace,
            items_path or default_items_path,
            listed_items,
            used_ids - inline_items.keys(),
        ),
    ]
    new_items = build_text_table(
        ("piece_id", "name", "category", "family", "tags", "photo_id"), items
    )
    with open_user_data(workspace) as user_data:
        if replace:
            user_data.execute(_DELETE_IMPORTS, is_basket=are_baskets)
            discard_analysis(workspace)
        change = _store_outfits(
            user_data, str(path.resolve()), set(outfits), new_items, are_baskets
        )
    notes = [change, *describe_unused(records, listed_items)]
    return ImportedOutfits(len(outfits), len(used_ids), len(groups) - len(outfits), notes)


def _store_outfits(
    user_data: Database, path: str, outfits: set[Outfit], new_items: pa.Table, are_baskets: bool
) -> str:
    """Store `outfits` in place of those that they correct. Return a note on the change."""
    stored = defaultdict(set)
    for row in user_data.fetch_all(_STORED_OUTFITS, is_basket=are_baskets):
        stored[row.path].add(Outfit(row.name, tuple(sorted(row.piece_ids))))
    superseded = find_superseded_outfits(stored, path, outfits, are_baskets=are_baskets)
    superseded_rows = [
        (stored_path, _compute_outfit_id(outfit, are_baskets))
        for stored_path, group in superseded.items()
        for outfit in group
    ]
    piece_rows = [
        (_compute_outfit_id(outfit, are_baskets), outfit.name, piece_id)
        for outfit in sorted(outfits)
        for piece_id in outfit.piece_ids
    ]
    user_data.execute(
        _STORE_OUTFITS,
        path=path,
        is_basket=are_baskets,
        superseded=build_text_table(("path", "outfit_id"), superseded_rows),
        new_items=new_items,
        new_pieces=build_text_table(("outfit_id", "name", "piece_id"), piece_rows),
    )
    before = set[Outfit]().union(*stored.values())
    after = outfits.union(*(group - superseded[key] for key, group in stored.items()))
    added = format_count(len(after - before), "basket" if are_baskets else "outfit")
    return f"Added {added} and removed {len(before - after):,} that this file supersedes."


def _find_product_ids(
    workspace: Workspace, records: Records, items: set[str]
) -> Sequence[str | None]:
    """Return the product that each row names, unless it names one of `items`."""
    keys = [None if key in items else key for key in records.columns["item"]]
    if not workspace.published_path.exists() or not any(keys):
        return [None] * len(keys)
    product_records = dataclasses.replace(records, columns=records.columns | {"item": keys})
    with open_published(workspace) as published:
        return ProductIndex(published).find_product_ids(product_records, must_exist=False)


def _store_photos(
    workspace: Workspace, table: Path, items: dict[str, Item], used_ids: set[str]
) -> list[tuple[str | None, ...]]:
    store, keys = open_photo_store(workspace), sorted(used_ids & items.keys())
    rows: list[tuple[str | None, ...]] = []
    with open_item_photos(table.parent) as photos:
        for key in progress.track_progress("Storing photos", keys, len(keys)):
            with report_photo_errors(item := items[key]):
                photo_id = store.add(photos.read(item))
            rows.append((key, item.name, item.category, item.family, item.tags, photo_id))
    return rows


def _compute_outfit_id(outfit: Outfit, is_basket: bool) -> str:
    """Hash the pieces with the name, since two files may each have an outfit 1."""
    content = repr((outfit.name, list(outfit.piece_ids), is_basket))
    return "o" + hashlib.sha256(content.encode()).hexdigest()[:15]


def store_look(workspace: Workspace, publication: Publication, photo: bytes) -> int:
    """Store a photo of an outfit for the next fit, and return the number of its garments."""
    pieces = detect_pieces(workspace, publication, photo)
    pieces = [piece for piece in pieces if piece.confidence >= _MIN_LOOK_CONFIDENCE]
    # A flat lay has no wearer, but no category occurs twice in it.
    is_one_outfit = len({piece.category for piece in pieces}) == len(pieces)
    wearers = [1 if is_one_outfit else piece.wearer for piece in pieces]
    sizes = Counter(filter(None, wearers))
    garments = [
        {"wearer": wearer, "category": piece.category, "box": piece.box}
        for piece, wearer in zip(pieces, wearers, strict=True)
        if wearer and sizes[wearer] > 1
    ]
    if not garments:
        raise TrendloomError("No two garments were found together in this photo.")
    photo_id = open_photo_store(workspace).add(photo)
    with open_user_data(workspace) as user_data:
        new_garments = pa.Table.from_pylist(garments)
        user_data.execute(_STORE_LOOK, photo_id=photo_id, new_garments=new_garments)
    return len(garments)
