"""Forecasts the last 52 weeks of each wide table, beside naive and statsforecast's models.

MASE is the mean absolute error over that of repeating last year within the history, averaged over
the series.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
lazy from statsforecast.models import MSTL, Theta

from ingest.tables.series import read_series
from rank.forecast.backtest import run_backtest
from rank.forecast.forecaster import forecast_series
from rank.forecast.model_averaging import Floats

WEEKS_PER_YEAR = 52
HISTORY_LENGTHS = (4, 8, 17, 40, 80)


def forecast_seasonal_naive(history: Floats) -> tuple[Floats, ...]:
    point = history[-WEEKS_PER_YEAR:]
    margin = np.quantile(np.abs(history[WEEKS_PER_YEAR:] - history[:-WEEKS_PER_YEAR]), 0.8, axis=0)
    return point, point - margin, point + margin


def forecast_with_baseline(model: Any, history: Floats) -> tuple[Floats, ...]:
    results = [model.forecast(series.copy(), WEEKS_PER_YEAR, level=[80]) for series in history.T]
    return tuple(np.array([a[key] for a in results]).T for key in ("mean", "lo-80", "hi-80"))


def load_baselines() -> dict[str, Callable[[Floats], tuple[Floats, ...]]]:
    models = {
        "STL + ETS": MSTL(season_length=WEEKS_PER_YEAR),
        "Theta": Theta(season_length=WEEKS_PER_YEAR),
    }
    return {name: partial(forecast_with_baseline, model) for name, model in models.items()}


def time_styles(steps: int, series: int, horizon: int) -> None:
    """Time a run's workload: a forecast and a backtest of styles, half of which start late."""
    rng = np.random.default_rng(0)
    history = rng.gamma(5, size=(steps, series))
    history[np.arange(steps)[:, None] < rng.integers(-steps, steps, series)] = np.nan
    started = time.perf_counter()
    forecast_series(history, horizon, WEEKS_PER_YEAR)
    run_backtest(history, horizon, WEEKS_PER_YEAR)
    print(
        f"{series} series of {steps} weeks, {horizon} ahead: {time.perf_counter() - started:.2f} s"
    )


def measure_simulated_coverage(kind: str, steps: int, batch_size: int) -> float:
    """Forecast 200 series a quarter of their length ahead, `batch_size` at a time."""
    rng, horizon = np.random.default_rng(steps), max(steps // 4, 4)
    shocks = rng.normal(size=(steps + horizon, 200))
    line = np.outer(np.arange(len(shocks)), rng.normal(0, 0.3, 200))
    values = 200 + {"Noise": shocks, "Random walk": shocks.cumsum(0), "Trend": line + shocks}[kind]
    batches = np.hsplit(values, 200 // batch_size)
    return np.mean([run_backtest(batch, horizon, WEEKS_PER_YEAR).coverage for batch in batches])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="weekly, without gaps")
    parser.add_argument("--drop", type=int, default=0, help="weeks to cut from the end first")
    parser.add_argument("--peers", action="store_true", help="needs statsforecast")
    parser.add_argument("--simulated", action="store_true", help="coverage on short histories")
    arguments = parser.parse_args()
    methods = {
        "Trendloom": partial(forecast_series, horizon=WEEKS_PER_YEAR, season_length=WEEKS_PER_YEAR),
        "Last year": forecast_seasonal_naive,
    }
    methods |= load_baselines() if arguments.peers else {}

    for path in arguments.files:
        values = read_series(path).values[: -arguments.drop or None]
        history, actual = values[:-WEEKS_PER_YEAR], values[-WEEKS_PER_YEAR:]
        scale = np.abs(history[WEEKS_PER_YEAR:] - history[:-WEEKS_PER_YEAR]).mean(axis=0)
        print(f"{path.name:40}    MASE  Covered  Seconds")
        for name, method in methods.items():
            started = time.perf_counter()
            point, low, high = method(history)
            seconds = time.perf_counter() - started
            mase = (np.abs(actual - point) / scale).mean()
            covered = ((low <= actual) & (actual <= high)).mean()
            print(f"  {name:38}{mase:8.4f}{covered:9.1%}{seconds:9.2f}")
    for kind in ("Noise", "Random walk", "Trend") if arguments.simulated else ():
        for batch_size in (200, 1):
            shares = (
                f"{n}: {measure_simulated_coverage(kind, n, batch_size):.0%}"
                for n in HISTORY_LENGTHS
            )
            print(
                f"{kind}, {batch_size} at a time, covered after so many weeks:", *shares, sep="  "
            )
    for shape in ((17, 40, 8), (52, 1500, 13), (260, 1500, 52)):
        time_styles(*shape)


if __name__ == "__main__":
    main()
