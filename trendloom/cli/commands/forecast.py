"""`forecast`."""

import math
from pathlib import Path
from typing import Annotated

lazy import numpy as np

from trendloom.cli.output import print_csv, print_message
from trendloom.cli.parameters import DateOrder, Encoding, define_bounds
lazy from rank.forecast.series_file import forecast_file


def forecast_series(
    file: Path,
    /,
    *,
    horizon: Annotated[int, define_bounds(int, 1, 1000, "a whole number from 1 to 1000")],
    intervals: bool = False,
    date_order: DateOrder = None,
    encoding: Encoding = None,
) -> None:
    """Forecast a table of time series, and print the new rows as CSV.

    Example: trendloom forecast weekly-sales.csv --horizon 8 --intervals

    Args:
        file: CSV or XLSX, with dates in the first column and a series in each other.
        horizon: How many rows to add.
        intervals: Append NAME_low and NAME_high, the 80% interval, after the table's columns.
    """
    result = forecast_file(file, horizon, date_order, encoding)
    header, (values, lower_bounds, upper_bounds) = result.header, result.forecast
    if intervals:
        header = header + [f"{name}_{bound}" for name in header[1:] for bound in ("low", "high")]
        bounds = np.dstack([lower_bounds, upper_bounds]).reshape(len(values), -1)
        values = np.hstack([values, bounds])
    rows = zip(result.dates, values, strict=True)
    print_csv(header, ([day, *map(_round_value, row)] for day, row in rows))
    print_message(*result.notes)


def _round_value(value: float) -> float | None:
    return None if math.isnan(value) else float(f"{value:.10g}")
