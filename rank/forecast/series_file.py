"""Forecasts for a user's table of time series."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ingest.tables.series import SeriesTable, read_series
from rank.forecast.backtest import Backtest, run_backtest
from rank.forecast.calendar import infer_calendar
from rank.forecast.forecaster import MAX_STEPS, MIN_VALUES, forecast_series
from rank.forecast.model import Forecast
from warehouse.errors import TrendloomError
from warehouse.settings import DateOrder

_MAX_SERIES = 20_000
_MAX_CELLS = 5_000_000


@dataclass(frozen=True)
class FileForecast:
    """The rows that follow a table."""

    header: list[str]
    dates: list[str]
    forecast: Forecast
    notes: list[str]
    """The backtest's result, and the columns and sheets that were skipped."""


def forecast_file(
    path: Path, horizon: int, date_order: DateOrder | None = None, encoding: str | None = None
) -> FileForecast:
    """Forecast the next `horizon` rows of the table at `path`."""
    try:
        return _forecast_table(read_series(path, date_order, encoding), horizon)
    except TrendloomError as error:
        raise TrendloomError(f"{path.name}: {error}") from error


def _forecast_table(table: SeriesTable, horizon: int) -> FileForecast:
    if np.isfinite(table.values).sum(axis=0).max(initial=0) < MIN_VALUES:
        raise TrendloomError(f"A forecast needs a series with at least {MIN_VALUES} values.")
    calendar = infer_calendar(table.days)
    days = calendar.list_future_dates(horizon)
    past_steps, future_steps = (
        np.array(calendar.get_steps(table.days)),
        np.array(calendar.get_steps(days)),
    )
    step_count, series_count = min(1 - past_steps[0], MAX_STEPS), table.values.shape[1]
    if series_count > _MAX_SERIES or (step_count + future_steps[-1]) * series_count > _MAX_CELLS:
        raise TrendloomError(
            f"The limit is {_MAX_SERIES:,} series, and {_MAX_CELLS:,} values past and future. "
            "Split its series into several files."
        )
    history = np.full((step_count, series_count), np.nan)
    history[past_steps[past_steps > -step_count] - 1] = table.values[past_steps > -step_count]
    bounds = forecast_series(history, future_steps[-1], calendar.season_length)
    holdout = min(future_steps[-1], step_count // 3)
    notes = _describe_backtest(run_backtest(history, holdout, calendar.season_length), holdout)
    if blank_columns := [
        table.header[1 + index] for index in np.flatnonzero(np.isnan(bounds.point[0]))
    ]:
        names = ", ".join(blank_columns[:5]) + (
            f" and {len(blank_columns) - 5} more" if blank_columns[5:] else ""
        )
        notes.append(f"Left blank, with fewer than {MIN_VALUES} recent values: {names}.")
    notes += [f"Not read: {sheet}." for sheet in table.unused_sheets]
    if table.unused_columns:
        notes.append(f"Unused columns, which have no numbers: {', '.join(table.unused_columns)}.")
    rows = Forecast(*(bound[future_steps - 1] for bound in bounds))
    return FileForecast(table.header, list(map(table.format_date, days)), rows, notes)


def _describe_backtest(result: Backtest, holdout: int) -> list[str]:
    if np.isnan(result.error).all():
        return ["The history is too short to test the forecast on."]
    coverage = np.nanmean(result.coverage)
    notes = [f"With the last {holdout} steps held out, the 80% intervals held {coverage:.0%}."]
    for baseline, error in (
        ("no change", result.no_change_error),
        ("last year", result.last_year_error),
    ):
        if tested_count := np.isfinite(result.error + error).sum():
            win_count = (result.error < error).sum()
            verdict = (
                "" if 2 * win_count > tested_count else f": it is no better than {baseline} here"
            )
            notes.append(
                f"The forecast beat {baseline} in {win_count} of {tested_count} series{verdict}."
            )
    return notes
