"""Score statistics for the change in each product's demand over a quarter.

The model is a weighted linear trend with fixed effects for product and snapshot. Scores and Fisher
information are additive: the slope of any set of products is their ratio of sums.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rank.momentum.deltas import ObservationDeltas

_SATURATION_COUNT = 3
"""The expected ratings per delta above which overdispersion limits their weight."""
_MIN_SALE_SHARE, _MIN_SALE_SIZE = 0.12, 50
_DEMEANING_ITERATIONS = 6
_EPSILON = 1e-12
_TIME_TOLERANCE = 1e-9
"""A product with one delta has no slope. Rounding errors must not give it a score."""


@dataclass(frozen=True)
class SlopeScores:
    """Arrays have shape (product_count,)."""

    score: np.ndarray
    information: np.ndarray
    variance: np.ndarray
    """The variance of `score`, from the dispersion of all the shop's products."""
    unadjusted_score: np.ndarray
    """The score without the snapshot effects."""


class _TrendModel:
    """The weights of a quarter's deltas, which any number of signals can be scored against."""

    def __init__(
        self,
        deltas: ObservationDeltas,
        weights: np.ndarray,
        snapshot_times: np.ndarray,
        product_count: int,
    ) -> None:
        self._shape = product_count, len(snapshot_times)
        self._columns = deltas.end.astype(np.intp)
        self._row_starts = np.searchsorted(deltas.product, np.arange(product_count + 1))
        self._weights = self._build_matrix(weights)
        self._product_weights = self._sum_by_product(weights) + _EPSILON
        self._snapshot_weights = self._sum_by_snapshot(weights) + _EPSILON
        times = (snapshot_times[deltas.start] + snapshot_times[deltas.end]) / 2
        times -= (self._sum_by_product(weights * times) / self._product_weights)[deltas.product]
        times[abs(times) < _TIME_TOLERANCE] = 0
        self._weighted_times = self._build_matrix(weights * times)
        self.information = self._sum_by_product(self._weighted_times.data * times)

    def score_signal(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Score each product, with and without snapshot effects, on one value per delta."""
        weighted_values = self._weights.data * values
        product_sums = self._sum_by_product(weighted_values)
        snapshot_sums = self._sum_by_snapshot(weighted_values)
        snapshot_effects, transposed = np.zeros(self._shape[1]), self._weights.T
        for _ in range(_DEMEANING_ITERATIONS):
            effects = (product_sums - self._weights @ snapshot_effects) / self._product_weights
            snapshot_effects = (snapshot_sums - transposed @ effects) / self._snapshot_weights
        # The times are centred within each product, so its own effect adds nothing.
        score = self._sum_by_product(self._weighted_times.data * values)
        return score - self._weighted_times @ snapshot_effects, score

    def _sum_by_product(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(self._build_matrix(values) @ np.ones(self._shape[1]))

    def _sum_by_snapshot(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._columns, values, self._shape[1])

    def _build_matrix(self, values: np.ndarray) -> sparse.csr_array:
        """Arrange one value per delta by product and final snapshot."""
        return sparse.csr_array((values, self._columns, self._row_starts), self._shape)


def score_rating_slopes(
    deltas: ObservationDeltas, snapshot_times: np.ndarray, style_ids: np.ndarray
) -> SlopeScores:
    """Score the change in rating rate over the quarter, relative to each product's mean rate.

    Args:
        deltas: Those that are representative and have a known gain.
        snapshot_times: From 0 to 1 over the quarter, shape (snapshot_count,).
        style_ids: Shape (product_count,).
    """
    gained, days = (np.bincount(deltas.product, values) for values in (deltas.gained, deltas.days))
    expected = (gained / (days + _EPSILON))[deltas.product] * deltas.days
    weights = expected / (1 + expected / _SATURATION_COUNT)
    model = _TrendModel(deltas, weights, snapshot_times, len(style_ids))
    score, unadjusted_score = model.score_signal(deltas.gained / (expected + _EPSILON))
    information = model.information
    # Measure dispersion around each style's slope, or real trends would count as noise.
    totals = np.bincount(style_ids, information) + _EPSILON
    unexplained = score - information * (np.bincount(style_ids, score) / totals)[style_ids]
    degrees_of_freedom = (information * (1 - information / totals[style_ids])).sum()
    dispersion = ((unexplained**2).sum() + 1) / (degrees_of_freedom + 1)
    return SlopeScores(score, information, dispersion * information, unadjusted_score)


def score_shelf_slopes(
    deltas: ObservationDeltas,
    has_stock_event: np.ndarray,
    is_marked_down: np.ndarray,
    snapshot_times: np.ndarray,
    product_count: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each product's score and variance for more stock events and fewer markdowns.

    `has_stock_event` and `is_marked_down` have one value for each of `deltas`. Markdowns are
    ignored in a quarter with a sale, which marks down whatever is in season.
    """
    total_score, variance = np.zeros((2, product_count))
    model = _TrendModel(deltas, np.ones(len(deltas.product)), snapshot_times, product_count)
    markdown_weight = 0.0 if _has_sale(deltas, is_marked_down) else -1.0
    for signal in (has_stock_event, markdown_weight * is_marked_down):
        score, _ = model.score_signal(signal)
        if (dispersion := (score**2).sum() / (model.information.sum() + _EPSILON)) > _EPSILON:
            total_score += score / np.sqrt(dispersion)
            variance += model.information
    return total_score, variance


def _has_sale(deltas: ObservationDeltas, is_marked_down: np.ndarray) -> bool:
    """Return whether a large part of the shop was newly marked down at any one snapshot."""
    was_marked_down = np.roll(is_marked_down, 1) & (np.diff(deltas.product, prepend=-1) == 0)
    is_new = (
        is_marked_down
        & ~was_marked_down
        & (deltas.end > deltas.end.min(initial=np.iinfo(np.int16).max))
    )
    min_counts = np.maximum(_MIN_SALE_SHARE * np.bincount(deltas.end), _MIN_SALE_SIZE)
    return bool((np.bincount(deltas.end, is_new) >= min_counts).any())
