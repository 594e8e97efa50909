"""Selects one crawl per week as a shop's snapshot, and groups comparable crawls into series."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from math import log, sqrt

import numpy as np

QUARTER_WEEKS = 13
"""The weeks over which a change is measured."""
WINDOW_LAGS = (0, 1, 4, 8, *range(QUARTER_WEEKS, 8 * QUARTER_WEEKS, QUARTER_WEEKS))
"""The weeks before a shop's last snapshot at which a measured quarter ends."""
MIN_HISTORY_DAYS = 14
"""No change is measured over a shorter period."""
PARTIAL = -1
"""The series id of an incomplete crawl, which is comparable with no other."""

_MAX_EXCESS_GROWTH = 0.2
"""The log change in product count, beyond the tolerance, that starts a new series."""
_WEEKLY_GROWTH_TOLERANCE = 0.02


@dataclass(frozen=True, slots=True)
class Crawl:
    """Everything collected from one shop on one day."""

    source: str
    day: int
    """Days since 1970-01-01."""
    is_complete: bool
    product_count: int
    locations: list[str]


@dataclass(frozen=True)
class Snapshots:
    """At most one crawl per week, in order. Arrays have shape (snapshot_count,)."""

    days: np.ndarray
    series: np.ndarray
    """Snapshots with the same series id covered the same part of the shop."""
    comparable_since: int | None
    """The day of the first crawl in the latest series, which need not be a snapshot."""

    @property
    def weeks(self) -> np.ndarray:
        """The week number of each snapshot."""
        return to_week_numbers(self.days)

    def select_quarter(self, weeks_ago: int) -> np.ndarray:
        """Return the indices in the quarter that ends `weeks_ago`, including both endpoints."""
        age = self.weeks[-1] - self.weeks - weeks_ago
        return np.flatnonzero((age >= 0) & (age <= QUARTER_WEEKS))

    def find_panel(self, indices: np.ndarray) -> tuple[int, int] | None:
        """Return the two comparable snapshots among `indices` that are furthest apart."""
        ends = [
            indices[self.series[indices] == other][[0, -1]] for other in self.list_series(indices)
        ]
        spans = [(self.days[last] - self.days[first], first, last) for first, last in ends]
        span, first, last = max(spans, default=(0, 0, 0))
        return (int(first), int(last)) if span >= MIN_HISTORY_DAYS else None

    def list_series(self, indices: np.ndarray) -> list[int]:
        """Return the series ids of the snapshots at `indices`, shortest series first."""
        lengths = Counter(self.series[indices].tolist())
        return sorted(lengths.keys() - {PARTIAL}, key=lambda other: (lengths[other], other))


def to_date(day: int) -> date:
    """Convert a day number to its date."""
    return date(1970, 1, 1) + timedelta(int(day))


def to_week_numbers(days: np.ndarray) -> np.ndarray:
    """Convert day numbers to weeks that start on Monday. Day 0 is a Thursday."""
    return (days + 3) // 7


def to_mondays(weeks: np.ndarray) -> np.ndarray:
    """Convert week numbers to the dates of their Mondays."""
    return (weeks * 7 - 3).astype("datetime64[D]")


def select_snapshots(crawls: Sequence[Crawl]) -> Snapshots:
    """Select each week's last crawl of the longest series. `crawls` are sorted by day."""
    days = np.array([crawl.day for crawl in crawls])
    series = _exclude_dips(crawls, np.array(_assign_series(crawls)))
    lengths = Counter(series.tolist())
    lengths[PARTIAL] = 0
    weeks = to_week_numbers(days)
    by_priority = sorted(range(len(crawls)), key=lambda index: (lengths[series[index]], index))
    index_by_week = {weeks[index]: index for index in by_priority}
    selected = sorted(index_by_week.values())
    # The latest series may be too short to have a snapshot. It counts if it covers more.
    complete = np.flatnonzero(series != PARTIAL).tolist()
    candidates = [*[index for index in selected if series[index] != PARTIAL][-1:], *complete[-1:]]
    latest = max(candidates, key=lambda index: crawls[index].product_count, default=None)
    first_day = None if latest is None else int(days[series == series[latest]][0])
    return Snapshots(days[selected], series[selected], first_day)


def _assign_series(crawls: Sequence[Crawl]) -> list[int]:
    """Assign each crawl to the latest comparable series, so one outlier does not end a series."""
    latest: dict[int, Crawl] = {}
    series = []
    for crawl in crawls:
        series_id = PARTIAL
        if crawl.is_complete:
            candidates = (
                other for other in reversed(latest) if _is_comparable(latest[other], crawl)
            )
            series_id = next(candidates, len(latest))
            latest.pop(series_id, None)
            latest[series_id] = crawl
        series.append(series_id)
    return series


def _exclude_dips(crawls: Sequence[Crawl], series: np.ndarray) -> np.ndarray:
    """Mark a crawl as partial if it is much smaller than its neighbours in its series."""
    result = series.copy()
    for members in (
        np.flatnonzero(series == series_id).tolist() for series_id in np.unique(series)
    ):
        for position, index in enumerate(members if len(members) > 2 else ()):
            neighbours = [
                other for other in members[max(position - 1, 0) : position + 2] if other != index
            ]
            if all(
                _compute_excess_growth(crawls[index], crawls[other]) > 0 for other in neighbours
            ):
                result[index] = PARTIAL
    return result


def _compute_excess_growth(smaller: Crawl, larger: Crawl) -> float:
    """Return the log ratio of product counts, less a tolerance for chance and elapsed weeks."""
    weeks = min(abs(larger.day - smaller.day) / 7, QUARTER_WEEKS)
    tolerance = _WEEKLY_GROWTH_TOLERANCE * weeks + 1 / sqrt(smaller.product_count)
    return log(larger.product_count / smaller.product_count) - tolerance


def _is_comparable(earlier: Crawl, later: Crawl) -> bool:
    # File names may differ between exports, but a different URL is a different listing.
    urls = [{url for url in crawl.locations if "://" in url} for crawl in (earlier, later)]
    if len(earlier.locations) != len(later.locations) or (all(urls) and urls[0] != urls[1]):
        return False
    return (
        max(_compute_excess_growth(earlier, later), _compute_excess_growth(later, earlier))
        <= _MAX_EXCESS_GROWTH
    )
