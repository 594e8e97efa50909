"""Bayesian model averaging for many series, with an empirical Bayes prior over the models."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]

_EM_ITERATIONS = 10
_PRIOR_SERIES_COUNT = 4
"""The weight of the uniform prior, as a number of series."""


def compute_model_weights(log_evidence: Floats) -> Floats:
    """Return posterior weights from `log_evidence`, both of shape (model_count, series_count).

    The prior of each series is estimated from the weights of all the other series.
    """
    likelihood = np.exp(log_evidence - log_evidence.max(axis=0))
    weights = likelihood / likelihood.sum(axis=0)
    for _ in range(_EM_ITERATIONS):
        other_series_weights = weights.sum(axis=1, keepdims=True) - weights
        weights = likelihood * (other_series_weights + _PRIOR_SERIES_COUNT / len(log_evidence))
        weights /= weights.sum(axis=0)
    return weights
