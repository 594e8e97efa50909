"""The lag by which magazine coverage precedes changes in shop shares."""

from dataclasses import dataclass

import numpy as np

_MAX_LAG_WEEKS = 12
_PERMUTATION_COUNT = 399
_MIN_STYLES, _MIN_OVERLAP_WEEKS = 6, 8


@dataclass(frozen=True)
class LeadEstimate:
    """The lag with the highest mean cross-correlation."""

    weeks: int
    correlation: float
    p_value: float
    """Corrected for the search over lags."""


def estimate_lead(story_counts: np.ndarray, shares: np.ndarray) -> LeadEstimate | None:
    """Return the best lag, or None with too few weeks or styles.

    Both arrays have shape (week_count, style_count). The p-value comes from a max-statistic
    permutation test, which reassigns story counts between styles.
    """
    changes = np.nan_to_num(np.diff(shares, axis=0, prepend=shares[:1]))
    is_varying = (story_counts.std(0) > 0) & (changes.std(0) > 0)
    lags = range(1, min(_MAX_LAG_WEEKS, len(shares) - _MIN_OVERLAP_WEEKS) + 1)
    if is_varying.sum() < _MIN_STYLES or not lags:
        return None
    coverage, growth = (
        _standardize_values(story_counts[:, is_varying]),
        _standardize_values(changes[:, is_varying]),
    )
    cross_correlations = np.array(
        [coverage[:-lag].T @ growth[lag:] / np.sqrt(len(coverage) - lag) for lag in lags]
    )
    styles, rng = np.arange(is_varying.sum()), np.random.default_rng(0)
    observed = cross_correlations[:, styles, styles].mean(1)
    null_maxima = [
        cross_correlations[:, styles, rng.permutation(styles)].mean(1).max()
        for _ in range(_PERMUTATION_COUNT)
    ]
    weeks = lags[observed.argmax()]
    p_value = (1 + (null_maxima >= observed.max()).sum()) / (1 + _PERMUTATION_COUNT)
    return LeadEstimate(
        weeks, float(observed.max() / np.sqrt(len(coverage) - weeks)), float(p_value)
    )


def _standardize_values(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(0)) / values.std(0)
