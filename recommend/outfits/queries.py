"""Queries for a garment's complements, an outfit's score, and what would complete or improve it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from statistics import fmean

import numpy as np

from recommend.outfits.candidates import Candidates, ExternalPiece, Piece, get_candidates
from recommend.outfits.lookup import PieceReference, find_outfit, find_piece
from recommend.outfits.model import VICS
from recommend.outfits.retrieval import (
    deduplicate_families,
    find_alternatives,
    find_category_rows,
    rank_pool,
    retrieve_shortlist,
    select_top_rows,
)
from warehouse.publication import Publication
from warehouse.scope import Scope

_OVERFETCH_FACTOR = 20
"""Candidates per result, since all colourways of a family yield only one."""
_SWAP_TRIALS_PER_RESULT = 2
_SLOTS_REPLACED_BY_DRESS = (("top",), ("trousers", "skirt", "shorts"))
_OTHER_LOOK_SLOTS = (("outerwear",), ("shoes",), ("bag",))


@dataclass(frozen=True, slots=True)
class Complement(Piece):
    """A piece with the cosine between its complement vector and the query's."""

    affinity: float


@dataclass(frozen=True, slots=True)
class RankedPiece(Piece):
    """A piece with the fraction of its category that it outscores, if there is any other."""

    standing: float | None


@dataclass(frozen=True, slots=True)
class OutfitScore:
    """The assessment of an outfit. The field names are JSON keys."""

    score: float | None
    """The mean standing, which is 0.5 for random pieces."""
    raw_score: float
    """The default model's own, which the AUC measures. It has no unit."""
    pieces: list[RankedPiece]
    weakest: RankedPiece | None
    swaps: list[RankedPiece]
    """Replacements for `weakest` that raise `score`, the best first."""


def list_complements(
    publication: Publication, piece: PieceReference, scope: Scope, limit: int = 5
) -> tuple[Piece, list[Complement]]:
    """Return the piece, and its best `limit` complements by ViCs in each other slot."""
    publication.resolve_scope(scope)  # Rejects an unknown source or vertical.
    candidates, row = get_candidates(publication), find_piece(publication, piece)
    if isinstance(row, ExternalPiece):
        table = candidates.build_external_table([row])
        query = Piece(*(table[field.name][0].as_py() for field in fields(Piece)))
        vector = candidates.model.compute_complement_vectors(np.array(row.embedding, np.float32))
    else:
        [query], vector = candidates.build_pieces(Piece, [row]), candidates.vectors[row]
    affinities, is_eligible = candidates.vectors @ vector, candidates.match_eligible(scope, [query])
    best = []
    for slot, rows in candidates.rows_by_slot.items():
        if slot != query.slot:
            nearest = select_top_rows(
                rows[is_eligible[rows]], affinities, limit * _OVERFETCH_FACTOR
            )
            best += deduplicate_families(candidates, nearest)[:limit]
    return query, candidates.build_pieces(Complement, best, affinity=affinities[best])


def fill_blank(
    publication: Publication,
    given: Sequence[PieceReference],
    scope: Scope,
    *,
    category: str | None = None,
    choices: Sequence[PieceReference] = (),
    limit: int = 5,
) -> list[RankedPiece]:
    """Rank `choices`, or if there are none the pieces of `category`, as additions to `given`."""
    publication.resolve_scope(scope)
    candidates, rows = find_outfit(publication, given, min_size=1, choices=choices)
    outfit = rows[: len(given)]
    is_eligible = candidates.match_eligible(scope, candidates.build_pieces(Piece, outfit))
    if not choices:
        pool = find_category_rows(candidates, category or "")
        return _suggest_pieces(
            candidates, outfit, np.setdiff1d(pool[is_eligible[pool]], outfit), limit
        )
    ranked = candidates.scorer.rank_choices(outfit, np.unique(rows[len(given) :]))
    standings = [_compute_standing(candidates, outfit, row, is_eligible) for row in ranked]
    return candidates.build_pieces(RankedPiece, ranked, standing=standings)


def complete_look(
    publication: Publication, given: Sequence[PieceReference], scope: Scope
) -> list[Piece]:
    """Return `given`, extended greedily by the best piece for each missing part of a look."""
    publication.resolve_scope(scope)
    candidates, outfit = find_outfit(publication, given, min_size=1)
    for slots in _list_unfilled_parts(set(candidates.pieces.slots[outfit])):
        is_eligible = candidates.match_eligible(scope, candidates.build_pieces(Piece, outfit))
        pool = np.flatnonzero(is_eligible & candidates.match_column("slot", slots))
        if len(pool):
            shortlist = retrieve_shortlist(candidates, outfit, pool)
            outfit.append(int(candidates.scorer.rank_choices(outfit, shortlist)[0]))
    return candidates.build_pieces(Piece, outfit)


def describe_missing_parts(look: Sequence[Piece]) -> str | None:
    """Return a sentence that names the parts that a result of `complete_look` lacks, if any."""
    parts = _list_unfilled_parts({piece.slot for piece in look})
    names = ", no ".join(" or ".join(slots) for slots in parts)
    return f"The shops have no {names} to go with this look." if parts else None


def score_outfit(
    publication: Publication, pieces: Sequence[PieceReference], scope: Scope, limit: int = 3
) -> OutfitScore:
    """Score by the default model. `scope` selects what the pieces are compared with."""
    publication.resolve_scope(scope)
    candidates, outfit = find_outfit(publication, pieces, min_size=2)
    standings = _compute_standings(candidates, outfit, scope)
    ranked = candidates.build_pieces(RankedPiece, outfit, standing=standings)
    known = {index: standing for index, standing in enumerate(standings) if standing is not None}
    raw_score = candidates.scorer.score_outfit(outfit)
    if not known:
        return OutfitScore(None, raw_score, ranked, None, [])
    weakest = min(known, key=known.__getitem__)
    score = _average_standings(standings)
    swaps = _suggest_swaps(candidates, outfit, weakest, scope, score, limit)
    return OutfitScore(score, raw_score, ranked, ranked[weakest], swaps)


def describe_model(publication: Publication, *, for_complements: bool = False) -> str:
    """Return a sentence on which model is used, and its held-out accuracy."""
    model = get_candidates(publication).model
    name = VICS if for_complements else model.default
    if model.is_starter and (name == VICS or not model.metrics):
        return (
            "From starter weights, which learnt from street photos and on shop photos do no "
            "better than plain likeness. Add your own with `trendloom import outfits FILE`."
        )
    if not model.metrics:
        return "Untested: there were too few outfits to hold any out."
    metrics = model.get_metrics(name)
    baseline = max((row for row in model.metrics if row.is_baseline), key=lambda row: row.accuracy)
    comparison = "against" if metrics.accuracy > baseline.accuracy else "which is no better than"
    return (
        f"In {metrics.questions:,} tests, {name} picked an outfit's missing piece out of four "
        f"{metrics.accuracy:.0%} of the time, {comparison} {baseline.accuracy:.0%} for the best "
        f"simple rule ({baseline.model.lower()})."
    )


def describe_rejected_training(publication: Publication) -> str | None:
    """Return both held-out accuracies if the last retraining was worse than the model in use."""
    if accuracies := get_candidates(publication).model.rejected_accuracies:
        return (
            f"The retrained model was right in {accuracies[0]:.1%} of the held-out tests and the "
            f"one in use in {accuracies[1]:.1%}, so the one in use stays."
        )
    return None


def _list_unfilled_parts(filled_slots: set[str]) -> list[tuple[str, ...]]:
    parts = (*(() if "dress" in filled_slots else _SLOTS_REPLACED_BY_DRESS), *_OTHER_LOOK_SLOTS)
    return [slots for slots in parts if filled_slots.isdisjoint(slots)]


def _suggest_pieces(
    candidates: Candidates, given: list[int], pool: np.ndarray, limit: int
) -> list[RankedPiece]:
    if not (best := rank_pool(candidates, given, pool)[:limit]):
        return []
    standings = candidates.scorer.compute_percentiles(given, np.array(best), pool)
    return candidates.build_pieces(RankedPiece, best, standing=standings)


def _suggest_swaps(
    candidates: Candidates, outfit: list[int], index: int, scope: Scope, score: float, limit: int
) -> list[RankedPiece]:
    """Return replacements for `outfit[index]` with which the outfit scores above `score`.

    Each is scored in full, because a replacement also changes the other pieces' standings.
    """
    context = outfit[:index] + outfit[index + 1 :]
    is_eligible = candidates.match_eligible(scope, candidates.build_pieces(Piece, outfit))
    pool = find_alternatives(candidates, context, outfit[index], is_eligible)
    standings = {
        row: _compute_standings(candidates, [*context, row], scope)
        for row in rank_pool(candidates, context, pool)[: limit * _SWAP_TRIALS_PER_RESULT]
    }
    scores = {row: _average_standings(values) for row, values in standings.items()}
    best = sorted((row for row in scores if scores[row] > score), key=lambda row: -scores[row])
    return candidates.build_pieces(
        RankedPiece, best[:limit], standing=[standings[row][-1] for row in best[:limit]]
    )


def _compute_standings(
    candidates: Candidates, outfit: list[int], scope: Scope
) -> list[float | None]:
    is_eligible = candidates.match_eligible(scope, candidates.build_pieces(Piece, outfit))
    return [
        _compute_standing(candidates, [other for other in outfit if other != row], row, is_eligible)
        for row in outfit
    ]


def _average_standings(standings: Sequence[float | None]) -> float:
    """Return the mean of the known standings, rounded so that their order has no effect."""
    return round(fmean([standing for standing in standings if standing is not None] or [0]), 6)


def _compute_standing(
    candidates: Candidates, context: list[int], row: int, is_eligible: np.ndarray
) -> float | None:
    if not len(pool := find_alternatives(candidates, context, row, is_eligible)):
        return None
    return candidates.scorer.compute_percentiles(context, np.array([row]), pool)[0]
