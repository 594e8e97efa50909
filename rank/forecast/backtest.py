"""Holdout evaluation of the forecaster against the naive and seasonal naive baselines.

Errors are MAE. `benchmarks/forecasting.py` computes the scaled error, MASE.
"""

from dataclasses import dataclass

import numpy as np

from rank.forecast.forecaster import forecast_series
from rank.forecast.model_averaging import Floats

_MIN_SEASONAL_OVERLAP = 0.75


@dataclass(frozen=True)
class Backtest:
    """Mean absolute errors and coverage, shape (series_count,). NaN where unavailable."""

    error: Floats
    no_change_error: Floats
    """Of the naive forecast, which repeats the last value."""
    last_year_error: Floats
    """Of the seasonal naive forecast, if last year covers most of the held-out steps."""
    coverage: Floats
    """The share of values that fell within the 80% interval."""


def run_backtest(history: Floats, horizon: int, season_length: int) -> Backtest:
    """Hold out and forecast the last `horizon` steps of `history`, (step_count, series_count)."""
    history = np.asarray(history, dtype=float)
    padding = np.full((horizon + season_length, history.shape[1]), np.nan)
    padded = np.vstack([padding, history])
    past, actual = padded[:-horizon], padded[-horizon:]
    point, low, high = forecast_series(history[:-horizon], horizon, season_length)
    last_observed = len(past) - 1 - np.isfinite(past)[::-1].argmax(axis=0)
    no_change = past[last_observed, np.arange(past.shape[1])]
    last_year = past[np.arange(horizon) % season_length - season_length]
    is_comparable = _average_finite(np.isfinite(last_year) + 0 * actual) >= _MIN_SEASONAL_OVERLAP
    last_year = np.where(is_comparable, last_year, np.nan)
    is_within = np.where(np.isnan(actual + point), np.nan, (low <= actual) & (actual <= high))
    return Backtest(
        error=_average_finite(np.abs(actual - point)),
        no_change_error=_average_finite(np.abs(actual - no_change)),
        last_year_error=_average_finite(np.abs(actual - last_year)),
        coverage=_average_finite(is_within),
    )


def _average_finite(values: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0)
