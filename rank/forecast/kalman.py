"""Trend forecasts from a bank of Kalman filters, combined by Bayesian model averaging.

Each value is a level, plus an AR(1) term, plus noise. The level is a random walk with a damped
slope. Variances are multiples of the noise variance, which is integrated out.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import ndtri, stdtrit

from rank.forecast.model_averaging import Floats, compute_model_weights

COVERAGE = 0.8

_LEVEL_VARIANCES = (1e-4, 2e-3, 0.02, 0.2, 2, 10, 100)
_SLOPE_PARAMETERS = (
    (0, 0),
    (1e-4, 0.98),
    (1e-3, 0.98),
    (0.01, 0.98),
    (0.3, 0.98),
    (0.1, 1),
    (100, 1),
)
"""Pairs of stationary variance and damping factor per step, like `_AR_PARAMETERS`."""
_AR_PARAMETERS = ((0.1, 0.7), (1, 0.9))
_FORGETTING_FACTOR = 0.993
_TEMPERING_STEPS = 200
"""The history length at which the log likelihood is halved."""
_DIFFUSE_VARIANCE = 1e7


@dataclass(frozen=True)
class TrendForecast:
    """Arrays have shape (horizon, series_count), except `log_evidence`."""

    base: Floats
    growth: Floats
    """The slope's contribution, to be added to `base`."""
    margin: Floats
    """Half the width of the interval."""
    log_evidence: Floats
    """The log likelihood of each history, shape (series_count,)."""


class _FilterBank:
    """The state (level, slope, AR term) of every model for every series."""

    def __init__(self, pattern_indices: np.ndarray) -> None:
        models = [
            (level, *a, *b)
            for level, a, b in product(_LEVEL_VARIANCES, _SLOPE_PARAMETERS, _AR_PARAMETERS)
        ]
        level, slope, slope_damping, ar, ar_damping = np.array(models).T[..., None]
        diagonal = np.eye(3)[..., None, None]
        self.damping = np.array([np.ones_like(level), slope_damping, ar_damping])
        self.process_noise = diagonal * [
            level,
            slope * (1 - slope_damping**2),
            ar * (1 - ar_damping**2),
        ]
        self.state = np.zeros((3, len(models), len(pattern_indices)))
        # Series with the same pattern of missing values share one covariance.
        self.pattern_indices = pattern_indices
        initial_covariance = diagonal * [np.full_like(level, _DIFFUSE_VARIANCE), slope, ar]
        self.covariance = np.repeat(initial_covariance, pattern_indices.max() + 1, axis=-1)

    def predict_step(self) -> tuple[Floats, Floats]:
        """Advance one step, and return the mean by model and series, and variance by pattern."""
        state, covariance = self.state, self.covariance
        state[0] += state[1]
        state *= self.damping
        covariance[0] += covariance[1]
        covariance[:, 0] += covariance[:, 1]
        covariance *= self.damping[:, None] * self.damping
        covariance += self.process_noise
        return state[0] + state[2], covariance[0, 0] + 2 * covariance[0, 2] + covariance[2, 2] + 1

    def update_state(self, innovation: Floats, precision: Floats) -> None:
        """Apply an observation. `precision` is 1 / variance, or 0 where the value is missing."""
        cross_covariance = self.covariance[0] + self.covariance[2]
        gain = cross_covariance * precision
        self.state += gain.take(self.pattern_indices, axis=-1) * innovation
        self.covariance -= gain[:, None] * cross_covariance


def forecast_trend(values: Floats, horizon: int, extra_variance: Floats) -> TrendForecast:
    """Forecast standardised, deseasonalised series.

    Args:
        values: Shape (step_count, series_count), with NaN for missing values.
        extra_variance: Added to the forecast variance of each series, shape (series_count,).
    """
    patterns, pattern_indices = np.unique(np.isfinite(values), axis=1, return_inverse=True)
    bank = _FilterBank(pattern_indices.ravel())
    log_evidence, noise_variance, degrees_of_freedom = _run_filters(
        bank, np.nan_to_num(values), patterns
    )
    # Every model is misspecified, so a long history must not concentrate the weight on one.
    tempering = 1 / (1 + degrees_of_freedom / _TEMPERING_STEPS)
    weights = compute_model_weights(tempering * log_evidence)
    t_quantile, normal_quantile = (
        stdtrit(degrees_of_freedom, (1 + COVERAGE) / 2),
        ndtri((1 + COVERAGE) / 2),
    )
    level = (weights * bank.state[0]).sum(axis=0)
    point, growth, margin = np.empty((3, horizon, values.shape[1]))
    for step in range(horizon):
        means, variance = bank.predict_step()
        point[step] = (weights * means).sum(axis=0)
        growth[step] = (weights * bank.state[0]).sum(axis=0) - level
        within_model = t_quantile**2 * (
            noise_variance * variance[:, bank.pattern_indices] + extra_variance
        )
        between_models = normal_quantile**2 * (means - point[step]) ** 2
        margin[step] = np.sqrt((weights * (within_model + between_models)).sum(axis=0))
    return TrendForecast(point - growth, growth, margin, (weights * log_evidence).sum(axis=0))


def compute_step_weights(is_observed: np.ndarray) -> Floats:
    """Return each value's exponentially decaying weight, shape (step_count, series_count).

    A series' first value has no weight, because it only initialises the level.
    """
    later_count = is_observed[::-1].cumsum(axis=0)[::-1] - is_observed
    return is_observed * (is_observed.cumsum(axis=0) > 1) * _FORGETTING_FACTOR**later_count


def _run_filters(
    bank: _FilterBank, values: Floats, patterns: np.ndarray
) -> tuple[Floats, Floats, Floats]:
    """Return log evidence and noise variance by model and series, and degrees of freedom."""
    step_weights = compute_step_weights(patterns)
    squared_errors = np.zeros(bank.state.shape[1:])
    log_determinants = np.zeros(bank.covariance.shape[2:])
    for row, is_observed, weight in zip(values, patterns, step_weights, strict=True):
        means, variance = bank.predict_step()
        innovation = row - means
        squared_errors += innovation**2 * (weight / variance).take(bank.pattern_indices, axis=-1)
        log_determinants += weight * np.log(variance)
        bank.update_state(innovation, is_observed / variance)
    degrees_of_freedom = step_weights.sum(axis=0)[bank.pattern_indices]
    noise_variance = squared_errors / degrees_of_freedom + 1e-18
    return (
        -(log_determinants[:, bank.pattern_indices] + degrees_of_freedom * np.log(noise_variance))
        / 2,
        noise_variance,
        degrees_of_freedom,
    )
