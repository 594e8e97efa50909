"""Scores pairs of products by the modalities that both have, and finds the closest pairs."""

from collections.abc import Iterator, Sequence
from itertools import compress, product
from typing import NamedTuple

import numpy as np

from rank.matching.features import Modality
from warehouse.nearest_neighbours import find_nearest_neighbours

MIN_SCORE = 0.5
"""The score at a modality's `min_similarity`. Identical products score 1."""


class ScoredPairs(NamedTuple):
    """Arrays of shape (pair_count,)."""

    query_rows: np.ndarray
    candidate_rows: np.ndarray
    scores: np.ndarray


def find_close_pairs(
    modalities: Sequence[Modality], query_rows: np.ndarray, candidate_rows: np.ndarray, count: int
) -> Iterator[ScoredPairs]:
    """Yield pairs from `MIN_SCORE` on, among which are each query's `count` closest candidates."""
    for (queries, query_has), (candidates, candidate_has) in product(
        _group_by_modalities(modalities, query_rows),
        _group_by_modalities(modalities, candidate_rows),
    ):
        if shared := list(compress(modalities, query_has & candidate_has)):
            yield _search_pairs(shared, queries, candidates, count)


def _group_by_modalities(
    modalities: Sequence[Modality], rows: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield subsets of `rows`, each with the mask of the modalities that its products have."""
    masks = np.column_stack([modality.vectors[rows].any(1) for modality in modalities])
    codes = np.packbits(masks, axis=1)[:, 0]
    for code, index in zip(*np.unique(codes, return_index=True), strict=True):
        yield rows[codes == code], masks[index]


def _search_pairs(
    modalities: Sequence[Modality], query_rows: np.ndarray, candidate_rows: np.ndarray, count: int
) -> ScoredPairs:
    """Search concatenated vectors, whose cosine is linear in the weighted mean of the scores."""
    weights = np.array([modality.weight for modality in modalities])
    tolerances = np.array([1 - modality.min_similarity for modality in modalities])
    slopes = (1 - MIN_SCORE) / tolerances * weights / weights.sum()
    scales = np.sqrt(slopes / slopes.sum()).tolist()
    queries, candidates = (
        np.hstack([m.vectors[rows] * scale for m, scale in zip(modalities, scales, strict=True)])
        for rows in (query_rows, candidate_rows)
    )
    indices, similarities = find_nearest_neighbours(queries, candidates, count)
    scores = 1 - slopes.sum() * (1 - similarities.astype(np.float64))
    is_close = scores >= MIN_SCORE
    return ScoredPairs(
        query_rows[is_close.nonzero()[0]], candidate_rows[indices[is_close]], scores[is_close]
    )
