"""Selects and ranks the candidate pieces that could join an outfit."""

import numpy as np

from recommend.outfits.candidates import Candidates
from warehouse.errors import TrendloomError
from warehouse.taxonomy import parse_garment_kind

_SHORTLIST_SIZE = 100


def rank_pool(candidates: Candidates, given: list[int], pool: np.ndarray) -> list[int]:
    """Return the shortlist of `pool` by compatibility with `given`, one piece per family."""
    if not len(pool):
        return []
    ranked = candidates.scorer.rank_choices(given, retrieve_shortlist(candidates, given, pool))
    return deduplicate_families(candidates, ranked)


def retrieve_shortlist(candidates: Candidates, given: list[int], pool: np.ndarray) -> np.ndarray:
    """Return the best by ViCs of `pool`, and of its pieces that co-occur with `given`."""
    affinities = candidates.vectors @ candidates.vectors[given].sum(0)
    neighbours = pool[np.isin(pool, candidates.scorer.cooccurrences.find_neighbours(given))]
    return np.union1d(
        *(select_top_rows(rows, affinities, _SHORTLIST_SIZE) for rows in (pool, neighbours))
    )


def find_alternatives(
    candidates: Candidates, context: list[int], row: int, is_eligible: np.ndarray
) -> np.ndarray:
    """Return the other eligible pieces of the category of `row`, or if none, of its slot."""
    pieces = candidates.pieces
    same_slot = candidates.rows_by_slot[pieces.slots[row]]
    same_slot = same_slot[is_eligible[same_slot] & ~np.isin(same_slot, [*context, row])]
    same_category = same_slot[pieces.categories[same_slot] == pieces.categories[row]]
    return same_category if len(same_category) else same_slot


def find_category_rows(candidates: Candidates, name: str) -> np.ndarray:
    """Resolve `name` as a slot, else as an imported category, else as a garment kind."""
    rows_by_slot = candidates.rows_by_slot
    if name.lower() in rows_by_slot:
        return rows_by_slot[name.lower()]
    categories = candidates.table["category"].unique().to_pylist()
    if matches := [category for category in categories if category.lower() == name.lower()]:
        return np.flatnonzero(candidates.match_column("category", matches))
    if (garment := parse_garment_kind(name)) and garment.category in rows_by_slot:
        rows = rows_by_slot[garment.category]
        if not garment.kind:
            return rows
        # A product's kind is among its tags, and an imported item's is its category.
        is_tagged = [garment.kind in tags.splitlines() for tags in candidates.pieces.tags[rows]]
        matches = [category for category in categories if parse_garment_kind(category) == garment]
        return rows[candidates.match_column("category", matches)[rows] | is_tagged]
    raise TrendloomError(f"No piece is a {name!r}. Choose from: {', '.join(rows_by_slot)}.")


def select_top_rows(rows: np.ndarray, scores: np.ndarray, limit: int) -> np.ndarray:
    """Return up to `limit` of `rows`, by descending score."""
    if len(rows) > limit:
        rows = np.sort(rows[np.argpartition(-scores[rows], limit)[:limit]])
    return rows[np.argsort(-scores[rows], kind="stable")]


def deduplicate_families(candidates: Candidates, rows: np.ndarray) -> list[int]:
    """Return the first of `rows` in each family, in order."""
    _, first_indexes = np.unique(candidates.pieces.families[rows], return_index=True)
    return rows[np.sort(first_indexes)].tolist()
