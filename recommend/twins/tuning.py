"""Tunes the prior scales by cross-validation on the training set."""

from typing import NamedTuple

import numpy as np

from recommend.twins.model import PriorScales, Ratings
from recommend.twins.ordinal_thresholds import (
    compute_ranked_probability_score,
    predict_median_levels,
)
from recommend.twins.training import fit_model

_MIN_RATINGS = 200
_PARTITION_COUNT = 8
_TARGET_HELD_OUT_COUNT = 5000
_SWEEP_COUNT = 6
_MAX_RATINGS_FOR_WEIGHTS = 50_000
_MAX_RATINGS_FOR_LATENT = 300_000
_MAX_DIMENSIONS = 50
_LATENT_SCALES = 1.5 * 1.2 ** np.arange(8)
_RELATIVE_TOLERANCE = 0.001
"""A smaller relative change in the loss counts as none."""


class ValidationResult(NamedTuple):
    """Mean absolute errors on the held-out ratings, in levels. The order is stored."""

    held_out_count: int
    error: float
    baseline_error: float
    """Of always predicting the median rating."""


def tune_prior_scales(
    ratings: Ratings,
    user_features: np.ndarray,
    item_features: np.ndarray,
    level_count: int,
    dimensions: int,
) -> tuple[PriorScales, ValidationResult | None]:
    """Return the tuned scales, or the defaults and None if there are too few ratings.

    All scales but `latent` are tuned without latent factors, which makes each fit cheap.
    """
    if len(ratings.levels) < _MIN_RATINGS:
        return PriorScales(), None
    names = ["user_bias", "item_bias", "thresholds"]
    if item_features.shape[1] > 1:
        names += ["user_weights", "interactions"]
    if user_features.shape[1] > 1:
        names += ["item_weights"]
    data = ratings, user_features, item_features, level_count
    scales = _search_coordinates(_CrossValidator(*data, _MAX_RATINGS_FOR_WEIGHTS), names)
    validator = _CrossValidator(*data, _MAX_RATINGS_FOR_LATENT)
    return _search_latent_scale(validator, scales, min(dimensions, _MAX_DIMENSIONS))


class _CrossValidator:
    """Cross-validates on a sample of the users, with just enough folds for a stable estimate."""

    def __init__(
        self,
        ratings: Ratings,
        user_features: np.ndarray,
        item_features: np.ndarray,
        level_count: int,
        max_ratings: int,
    ) -> None:
        random = np.random.default_rng(0)
        user_ranks = random.permutation(len(user_features))[ratings.users]
        ratings = ratings.filter_rows(user_ranks <= np.sort(user_ranks)[:max_ratings][-1])
        users, user_rows = np.unique(ratings.users, return_inverse=True)
        items, item_rows = np.unique(ratings.items, return_inverse=True)
        ratings = Ratings(user_rows, item_rows, ratings.levels)
        self._features, self._level_count = (
            (user_features[users], item_features[items]),
            level_count,
        )
        partitions = random.permutation(len(user_rows)) % _PARTITION_COUNT
        fold_count = _TARGET_HELD_OUT_COUNT * _PARTITION_COUNT // len(partitions)
        self._folds = [
            (ratings.filter_rows(partitions != fold), ratings.filter_rows(partitions == fold))
            for fold in range(np.clip(fold_count, 1, _PARTITION_COUNT // 2))
        ]

    def evaluate_scales(
        self, scales: PriorScales, dimensions: int = 0
    ) -> tuple[float, ValidationResult]:
        """Return the held-out ranked probability score and absolute errors."""
        results = []
        for train, test in self._folds:
            _, users, item_vectors = fit_model(
                train,
                *self._features,
                level_count=self._level_count,
                prior_scales=scales,
                dimensions=dimensions,
                sweep_count=_SWEEP_COUNT,
            )
            gaps = users.compute_gaps(item_vectors, test.users, test.items)
            results.append((gaps, test.levels, test.levels - np.median(train.levels)))
        gaps, levels, baseline_residuals = map(np.concatenate, zip(*results, strict=True))
        error = float(np.abs(predict_median_levels(gaps) - levels).mean())
        result = ValidationResult(len(levels), error, float(np.abs(baseline_residuals).mean()))
        return compute_ranked_probability_score(gaps, levels), result


def _search_coordinates(validator: _CrossValidator, names: list[str]) -> PriorScales:
    """Halve, or else double, each scale in `names` for as long as the loss improves."""
    best = PriorScales()
    best_loss = validator.evaluate_scales(best)[0]
    for name in names:
        initial = best
        for factor in (0.5, 2):
            for _ in range(3):
                candidate = best._replace(**{name: factor * getattr(best, name)})
                loss = validator.evaluate_scales(candidate)[0]
                if loss >= best_loss * (1 - _RELATIVE_TOLERANCE):
                    break
                best, best_loss = candidate, loss
            if best != initial:
                break
    return best


def _search_latent_scale(
    validator: _CrossValidator, scales: PriorScales, dimensions: int
) -> tuple[PriorScales, ValidationResult]:
    """Return the largest scale that is no worse: a small one erases differences between users."""
    best_loss, accepted = np.inf, []
    for latent in _LATENT_SCALES.tolist():
        candidate = scales._replace(latent=round(latent, 2))
        loss, result = validator.evaluate_scales(candidate, dimensions)
        if loss > best_loss * (1 + _RELATIVE_TOLERANCE):
            break
        best_loss = min(best_loss, loss)
        accepted.append((candidate, result))
    return accepted[-1]
