"""The all-thresholds margin loss, which links real scores to ordinal ratings.

A rating of level k (from 0) requires its score to exceed the user's first k thresholds and to stay
below the rest, each by a margin. Each violation costs a softplus. Throughout, `gaps` holds scores
minus thresholds, with shape (rating_count, level_count - 1).
"""

import numpy as np

_MARGIN = 1.0


def compute_loss_derivatives(gaps: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the loss's gradient and curvature with respect to each gap.

    The curvature is that of Jaakkola and Jordan's quadratic upper bound, so a Newton step cannot
    overshoot and needs no line search.
    """
    signs = _compute_signs(levels, gaps.shape[1])
    violations = _MARGIN - signs * gaps
    violations[violations == 0] = 1e-6
    tanh = np.tanh(violations / 2)
    return -signs * (1 + tanh) / 2, tanh / (2 * violations)


def compute_ranked_probability_score(gaps: np.ndarray, levels: np.ndarray) -> float:
    """Return the mean score, which ranks hyperparameters with less noise than absolute error."""
    is_above = _compute_signs(levels, gaps.shape[1]) > 0
    return float(np.square(_compute_exceedance_probabilities(gaps) - is_above).sum(axis=1).mean())


def predict_median_levels(gaps: np.ndarray) -> np.ndarray:
    """Return the number of thresholds exceeded: the median, which minimises absolute error."""
    return (gaps > 0).sum(axis=-1)


def predict_mean_levels(gaps: np.ndarray) -> np.ndarray:
    """Return the expected level, which minimises squared error."""
    return _compute_exceedance_probabilities(gaps).sum(axis=-1)


def _compute_signs(levels: np.ndarray, threshold_count: int) -> np.ndarray:
    return np.where(levels[:, None] > np.arange(threshold_count), np.float32(1), np.float32(-1))


def _compute_exceedance_probabilities(gaps: np.ndarray) -> np.ndarray:
    """Return the P(level > threshold) under which each gap minimises the expected loss."""
    above, below = 1 + np.tanh((_MARGIN + gaps) / 2), 1 + np.tanh((_MARGIN - gaps) / 2)
    return above / (above + below)
