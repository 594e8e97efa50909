"""Forecasts and backtests the weekly shares of a group of subjects."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rank.forecast.backtest import run_backtest
from rank.forecast.forecaster import MIN_VALUES, forecast_series
from rank.momentum.weekly_shares import WeeklyShares

_WEEKS_PER_YEAR = 52
_MAX_HOLDOUT_WEEKS = 13
_WEEK = np.timedelta64(7, "D")


@dataclass(frozen=True, slots=True)
class ForecastSkill:
    """Mean absolute errors of share on held-out weeks, for the model and two naive baselines."""

    weeks: int
    styles: int
    """The number of subjects tested."""
    error: float
    no_change_error: float
    last_year_error: float | None
    coverage: float
    has_skill: bool


@dataclass(frozen=True)
class ShareForecasts:
    """The forecasts of the subjects that have had a product."""

    subjects: list[str]
    history: np.ndarray
    """Shape (past_week_count, subject_count)."""
    weeks: np.ndarray
    bounds: np.ndarray
    """The estimate and its 80% interval, shape (3, week_count, subject_count). NaN if unknown."""

    @cached_property
    def skill(self) -> ForecastSkill | None:
        """The backtest on the last third of `history`, or None if that is too short."""
        if (holdout := min(len(self.history) // 3, _MAX_HOLDOUT_WEEKS)) < 2:
            return None
        backtest = run_backtest(self.history, holdout, _WEEKS_PER_YEAR)
        if not (is_tested := np.isfinite(backtest.error)).any():
            return None

        def compute_mean(values: np.ndarray) -> float:
            known = values[is_tested & np.isfinite(values)]
            return round(float(known.mean()), 9) if len(known) else np.inf

        error, no_change, last_year, coverage = map(compute_mean, vars(backtest).values())
        return ForecastSkill(
            weeks=holdout,
            styles=int(is_tested.sum()),
            error=error,
            no_change_error=no_change,
            last_year_error=last_year if last_year < np.inf else None,
            coverage=coverage,
            has_skill=error < min(no_change, last_year),
        )


def forecast_shares(weekly: WeeklyShares) -> ShareForecasts:
    """Forecast half as many weeks as the history has, and at most a year."""
    is_known = np.isfinite(weekly.shares)
    columns = np.flatnonzero((is_known & (weekly.products > 0)).any(0))
    rows = np.flatnonzero(is_known[:, columns].any(1))
    span = slice(rows[0], rows[-1] + 1) if len(rows) else slice(0)
    history, past_weeks = weekly.shares[span, columns], weekly.weeks[span]
    horizon = min(len(history) // 2, _WEEKS_PER_YEAR) if len(history) >= MIN_VALUES else 0
    bounds = np.array(forecast_series(history, horizon, _WEEKS_PER_YEAR)).clip(0, 1).round(6)
    weeks = past_weeks[-1:].repeat(horizon) + _WEEK * np.arange(1, horizon + 1)
    return ShareForecasts([weekly.subjects[column] for column in columns], history, weeks, bounds)
