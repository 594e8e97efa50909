"""Scales and coordinates for the SVG charts in the templates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from math import ceil, floor, log10
from operator import attrgetter

# The viewBox of a line chart, and the margins around its plot area.
WIDTH, HEIGHT = 640, 230
MARGIN_LEFT, MARGIN_RIGHT, MARGIN_TOP, MARGIN_BOTTOM = 56, 42, 12, 26

type Series = Sequence[tuple[date, float | None]]


@dataclass(frozen=True)
class Axes:
    """A date axis, and a value axis that starts at zero."""

    first_day: date
    last_day: date
    value_ticks: list[float]

    @property
    def day_ticks(self) -> list[date]:
        """Up to five evenly spaced days."""
        duration = self.last_day - self.first_day
        return sorted({self.first_day + duration * index / 4 for index in range(5)})

    def scale_x(self, day: date) -> float:
        """Return the viewBox coordinate of `day`."""
        fraction = (day - self.first_day).days / max((self.last_day - self.first_day).days, 1)
        return round(MARGIN_LEFT + fraction * (WIDTH - MARGIN_LEFT - MARGIN_RIGHT), 1)

    def scale_y(self, value: float) -> float:
        """Return the viewBox coordinate of `value`."""
        fraction = value / self.value_ticks[-1]
        return round(HEIGHT - MARGIN_BOTTOM - fraction * (HEIGHT - MARGIN_TOP - MARGIN_BOTTOM), 1)

    def format_points(self, series: Series) -> str:
        """Return the `points` attribute of a polyline or polygon, without missing values."""
        return " ".join(
            f"{self.scale_x(day)},{self.scale_y(value)}"
            for day, value in series
            if value is not None
        )


def extract_series(rows: Iterable[object], day_field: str, value_field: str) -> Series:
    """Return two fields of each row."""
    return list(map(attrgetter(day_field, value_field), rows))


def fit_axes(*all_series: Series) -> Axes:
    """Return axes that contain every point. At least one value must not be None."""
    points = [(day, value) for series in all_series for day, value in series if value is not None]
    days, values = zip(*points, strict=True)
    return Axes(min(days), max(days), compute_ticks(max(values)))


def compute_ticks(maximum: float) -> list[float]:
    """Return about five ticks from zero to at least `maximum`, 1, 2 or 5 powers of ten apart."""
    maximum = maximum or 1
    unit = 10.0 ** floor(log10(maximum / 4))
    step = next(unit * factor for factor in (1, 2, 5, 10) if maximum / (unit * factor) <= 5)
    return [round(step * index, 9) for index in range(ceil(maximum / step) + 1)]


def format_sparkline(values: Sequence[float]) -> str:
    """Return points in a 100 x 24 viewBox. The baseline is zero, so noise is not magnified."""
    maximum, step = max(values) or 1, 100 / max(len(values) - 1, 1)
    return " ".join(
        f"{index * step:.1f},{23 - 22 * value / maximum:.1f}" for index, value in enumerate(values)
    )
