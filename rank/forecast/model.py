"""Seasonality plus trend, fitted additively and multiplicatively, and blended by likelihood."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit

from rank.forecast.kalman import compute_step_weights, forecast_trend
from rank.forecast.model_averaging import Floats
from rank.forecast.seasonality import fit_seasonality, get_cycles

_LOG_OFFSET = 0.3  # Relative to a series' scale, so that a zero has a logarithm.
_MULTIPLICATIVE_LOG_ODDS = 2.0
_EVIDENCE_TEMPERING = 0.5
_SPIKE_THRESHOLD = 4.0  # In mean absolute steps.
_MAX_COMPOUNDED_LOG_GROWTH = 0.4


class Forecast(NamedTuple):
    """Point forecasts and 80% intervals, each of shape (horizon, series_count)."""

    point: Floats
    low: Floats
    high: Floats


def predict_uncalibrated(history: Floats, horizon: int, season_length: int) -> Forecast:
    """Forecast `history`, shape (step_count, series_count). No series may be constant."""
    weights = compute_step_weights(np.isfinite(history))
    magnitudes = np.abs(np.nan_to_num(history))
    scale = np.maximum(
        (weights * magnitudes).sum(axis=0) / weights.sum(axis=0), magnitudes.max(axis=0) / 1000
    )
    values = history / scale
    base, changes, log_evidence = _forecast_components(values, horizon, season_length)
    bounds = base + changes
    if (is_non_negative := np.nanmin(values, axis=0) >= 0).any():
        logs = np.log(values[:, is_non_negative] + _LOG_OFFSET)
        base, changes, multiplicative_evidence = _forecast_components(logs, horizon, season_length)
        multiplicative_bounds = np.exp(base) * _compute_growth_factor(changes) - _LOG_OFFSET
        multiplicative_evidence -= np.nansum(
            weights[:, is_non_negative] * logs, axis=0
        )  # The logarithm's Jacobian.
        blend = expit(
            _MULTIPLICATIVE_LOG_ODDS
            + _EVIDENCE_TEMPERING * (multiplicative_evidence - log_evidence[is_non_negative])
        )
        bounds[..., is_non_negative] += blend * (
            multiplicative_bounds - bounds[..., is_non_negative]
        )
    return Forecast(*(bounds * scale))


def _compute_growth_factor(change: Floats) -> Floats:
    """Return exp(`change`), continued linearly above a limit so that growth stops compounding."""
    return np.exp(np.minimum(change, _MAX_COMPOUNDED_LOG_GROWTH)) * (
        1 + np.maximum(change - _MAX_COMPOUNDED_LOG_GROWTH, 0)
    )


def _forecast_components(
    values: Floats, horizon: int, season_length: int
) -> tuple[Floats, Floats, Floats]:
    """Return seasonality plus level, the point, low and high changes, and the log evidence."""
    mean, deviation = np.nanmean(values, axis=0), np.nanstd(values, axis=0) + 1e-15
    residual = (values - mean) / deviation
    seasonal, seasonal_variance = np.zeros((horizon, len(mean))), np.zeros(len(mean))
    for cycle in get_cycles(season_length):
        pattern, variance = fit_seasonality(residual, horizon, cycle)
        residual = residual - pattern[:-horizon]
        seasonal += pattern[-horizon:]
        # Doubled: the fit absorbs this much past noise, and adds as much to future errors.
        seasonal_variance += 2 * variance
    trend = forecast_trend(_clip_spikes(residual), horizon, seasonal_variance)
    total_weight = compute_step_weights(np.isfinite(values)).sum(axis=0)
    return (
        mean + deviation * (trend.base + seasonal),
        deviation * (trend.growth + np.multiply.outer([0, -1, 1], trend.margin)),
        trend.log_evidence - total_weight * np.log(deviation),
    )


def _clip_spikes(values: Floats) -> Floats:
    """Apply a Hampel-style filter: clip each value to a band around the median of seven."""
    padded = np.pad(values, ((3, 3), (0, 0)), constant_values=np.nan)
    windows = np.sort(sliding_window_view(padded, 7, axis=0))
    count = np.isfinite(windows).sum(axis=-1, keepdims=True)
    median = np.take_along_axis(windows, (count - [1, 0]) // 2, axis=-1).mean(axis=-1)
    without_gaps = np.take_along_axis(values, np.argsort(np.isnan(values), 0, stable=True), axis=0)
    limit = _SPIKE_THRESHOLD * np.nanmean(np.abs(np.diff(without_gaps, axis=0)), axis=0)
    return np.clip(values, median - limit, median + limit)
