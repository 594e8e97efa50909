"""Forecasts whose intervals are calibrated on rolling-origin errors."""

import numpy as np

from rank.forecast.kalman import COVERAGE
from rank.forecast.model import Forecast, predict_uncalibrated
from rank.forecast.model_averaging import Floats

MIN_VALUES = 4

MAX_STEPS = 2200  # Six years of days. Older steps would have negligible weight.
_MAX_CALIBRATION_SERIES = 200
_MIN_CALIBRATION_VALUES = 12
_PRIOR_TRIALS = 20
"""The weight of the uncalibrated interval, as a number of trials."""


def forecast_series(history: Floats, horizon: int, season_length: int) -> Forecast:
    """Forecast `horizon` steps of many series.

    A non-negative series stays non-negative. One with fewer than `MIN_VALUES` values gets NaN.

    Args:
        history: Shape (step_count, series_count), with NaN for missing values.
        season_length: Steps in a year (365, 52, 12 or 4), or 1 for no seasonality.
    """
    history = np.asarray(history, dtype=float)[-MAX_STEPS:]
    minimum = np.fmin.reduce(history, axis=0, initial=np.inf)
    constant = np.where(np.isfinite(history).sum(axis=0) >= MIN_VALUES, minimum, np.nan)
    bounds = np.tile(constant, (3, horizon, 1))
    if horizon and (is_varying := _find_varying_series(history, MIN_VALUES)).any():
        point, low, high = predict_uncalibrated(history[:, is_varying], horizon, season_length)
        scale = _calibrate_intervals(history[:, is_varying], horizon, season_length)
        bounds[..., is_varying] = point + scale * (np.array([point, low, high]) - point)
    return Forecast(*np.maximum(bounds, np.where(minimum >= 0, 0, -np.inf)))


def _find_varying_series(history: Floats, min_values: int) -> np.ndarray:
    is_varying = (history > np.fmin.reduce(history, axis=0, initial=np.inf)).any(axis=0)
    return is_varying & (np.isfinite(history).sum(axis=0) >= min_values)


def _calibrate_intervals(history: Floats, horizon: int, season_length: int) -> float:
    """Return the factor by which recent intervals were too narrow, shrunk towards 1."""
    sample = history[:, :: -(-history.shape[1] // _MAX_CALIBRATION_SERIES)]
    holdout = min(horizon, len(history) // 4)
    scores: list[float] = []
    trial_count = 0
    for origin in {len(history) - holdout, len(history) - (holdout + 1) // 2}:
        is_usable = _find_varying_series(sample[:origin], _MIN_CALIBRATION_VALUES)
        if is_usable.any():
            actual = sample[origin:, is_usable]
            point, low, high = predict_uncalibrated(
                sample[:origin, is_usable], len(actual), season_length
            )
            half_width = np.where(actual > point, high - point, point - low)
            score = np.abs(actual - point) / np.maximum(half_width, 1e-100)
            scores.extend(score[np.isfinite(score)])
            trial_count += int(np.isfinite(score).any(axis=0).sum())
    if not trial_count:
        return 1
    return np.quantile(scores, COVERAGE).clip(0.5, 3) ** (
        trial_count / (trial_count + _PRIOR_TRIALS)
    )
