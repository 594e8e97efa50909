"""An empirical Bayes beta-binomial model of popularity, from mean stars and rating counts.

A rating of s stars counts as (s - 1) / 4 of a success. With a beta prior on the success rate, n
ratings give a beta posterior, whose interval narrows as n grows.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special
lazy from scipy import optimize

_MAX_PRIOR_MEAN = 0.85
"""4.4 stars. Even where most ratings are high, a few are no evidence of more."""
_PRIOR_WEIGHT_BOUNDS = (20.0, 200.0)
"""In ratings. The minimum makes 50 ratings of 4.7 outrank 10 of 5.0 under any prior mean."""
_HYPERPRIOR_MEAN = 0.75
_TAIL_PROBABILITY = 0.025


@dataclass(frozen=True)
class BetaPrior:
    """The prior of one source: its `mean`, and its `weight` (alpha + beta) in ratings."""

    mean: float
    weight: float


@dataclass(frozen=True)
class Posterior:
    """The mean and 95% credible interval, from 0 to 1, each of shape (product_count,)."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


def fit_prior(stars: np.ndarray, counts: np.ndarray) -> BetaPrior:
    """Fit a prior to one source's ratings by penalised beta-binomial maximum likelihood."""
    stars, counts, rows = _find_distinct_ratings(stars, counts)
    successes, multiplicities = _count_successes(stars, counts), np.bincount(rows)
    scale = (counts @ multiplicities) ** 0.5

    def compute_loss(parameters: np.ndarray) -> float:
        mean, weight = parameters[0], np.exp(parameters[1])
        alpha, beta = mean * weight, (1 - mean) * weight
        log_likelihood = special.betaln(
            alpha + successes, beta + counts - successes
        ) - special.betaln(alpha, beta)
        # A Gaussian hyperprior on the mean regularises a source with few products.
        penalty = 0.5 * ((mean - _HYPERPRIOR_MEAN) / 0.15) ** 2
        return float((penalty - log_likelihood @ multiplicities) / scale)

    bounds = [(0.05, _MAX_PRIOR_MEAN), tuple(np.log(_PRIOR_WEIGHT_BOUNDS))]
    result = optimize.minimize(
        compute_loss, [_HYPERPRIOR_MEAN, np.log(40)], bounds=bounds, method="Nelder-Mead"
    )
    return BetaPrior(float(result.x[0]), float(np.exp(result.x[1])))


def compute_posterior(stars: np.ndarray, counts: np.ndarray, prior: BetaPrior) -> Posterior:
    """Return each product's posterior. `stars` and `counts` have shape (product_count,)."""
    stars, counts, rows = _find_distinct_ratings(stars, counts)
    alpha = prior.mean * prior.weight + _count_successes(stars, counts)
    beta = prior.weight + counts - alpha
    low, high = (
        special.betaincinv(alpha, beta, quantile)
        for quantile in (_TAIL_PROBABILITY, 1 - _TAIL_PROBABILITY)
    )
    return Posterior((alpha / (alpha + beta))[rows], low[rows], high[rows])


def _find_distinct_ratings(
    stars: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the stars and counts of the distinct pairs, and each product's index among them."""
    pairs, rows = np.unique(stars + 1j * counts, return_inverse=True)
    return pairs.real, pairs.imag, rows


def _count_successes(stars: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return counts * (stars - 1) / 4
