"""Low-dimensional embeddings whose dot product is the similarity of two users or two items.

Model vectors are unsuitable: their parts differ in scale, and some hold only a bias. Similarity is
instead the correlation of two users' scores over the items, or of two items' over the users.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

_COMPONENT_COUNT = 32
_MAX_CANDIDATES = 1000
_SHRINKAGE = 0.25
"""Scores that deviate from the mean by less than this are weak evidence, and match weakly."""


@dataclass(frozen=True)
class ScoreProjection:
    """Projects user or item vectors so that their dot product is a covariance of scores."""

    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def fit(cls, vectors: np.ndarray, opposite: np.ndarray) -> Self:
        """Fit to `vectors`, whose scores are their dot products with `opposite`."""
        variances, axes = np.linalg.eigh(_compute_moments(opposite)[1])
        root = axes * np.sqrt(variances.clip(0))
        mean, covariance = _compute_moments(vectors)
        # The ridge keeps directions in which only a future user or item varies.
        _, components = np.linalg.eigh(root.T @ (covariance + 1e-4 * np.eye(len(root))) @ root)
        return cls(mean, (root @ components[:, -_COMPONENT_COUNT:]).astype(np.float32))

    def transform(self, vectors: np.ndarray) -> np.ndarray:
        """Return embeddings with a norm below 1, which shrinks with the evidence."""
        return _normalize_rows(vectors @ self.axes - self.mean @ self.axes, _SHRINKAGE)


def combine_item_embeddings(features: np.ndarray, audiences: np.ndarray) -> np.ndarray:
    """Return unit embeddings that weight content and audience equally, where both are known."""
    return _normalize_rows(np.hstack([_normalize_rows(features[:, 1:]), audiences]))


def select_diverse_rows(
    embeddings: np.ndarray, rows: np.ndarray, count: int, covered: np.ndarray
) -> np.ndarray:
    """Return the `count` of `rows` that best represent the rest, given the embeddings `covered`.

    Greedy facility location selects typical items, where farthest-point sampling selects outliers.
    """
    sample = np.random.default_rng(0).permutation(rows)[:_MAX_CANDIDATES]
    similarities = embeddings[sample] @ embeddings[sample].T
    coverage = (covered @ embeddings[sample].T).max(axis=0, initial=0)
    selected: list[int] = []
    for _ in range(min(count, len(sample))):
        gains = np.maximum(similarities, coverage).sum(axis=1)
        gains[selected] = -1
        selected.append(int(gains.argmax()))
        coverage = np.maximum(coverage, similarities[selected[-1]])
    return sample[selected]


def _compute_moments(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the covariance, which are zero if there are no rows."""
    mean = rows.sum(axis=0) / max(len(rows), 1)
    centred = rows - mean
    return mean, centred.T @ centred / max(len(rows), 1)


def _normalize_rows(rows: np.ndarray, shrinkage: float = 1e-6) -> np.ndarray:
    return rows / np.sqrt(np.vecdot(rows, rows) + shrinkage**2)[:, None]
