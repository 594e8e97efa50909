"""Chain-linked weekly shares, which do not move when a shop or page is added or lost.

Over the latest quarter the shops have the weights that the verdict gives them, so a chart starts
and ends at the verdict's `share_before` and `share_after`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Unpack

import numpy as np
import pyarrow as pa

from rank.momentum.snapshots import QUARTER_WEEKS, Snapshots, to_mondays
from warehouse.arrays import to_numpy_columns
from warehouse.database import Database, load_query, load_script
from warehouse.scope import ScopeParameters


@dataclass(frozen=True)
class WeeklyShares:
    """`shares` and `products` have shape (week_count, subject_count). An unknown share is NaN."""

    subjects: list[str]
    subject_indices: np.ndarray
    weeks: np.ndarray
    """Consecutive Mondays."""
    shares: np.ndarray
    products: np.ndarray

    def select_weeks(self, since: date) -> np.ndarray:
        """Return a mask of the weeks that end on or after `since`."""
        return self.weeks + np.timedelta64(6, "D") >= np.datetime64(since)


@dataclass(frozen=True, slots=True)
class _Shop:
    source: str
    days: list[int]
    series: list[int]
    panel_start: int | None
    panel_end: int | None
    """The two snapshots that the latest verdict compares."""


@dataclass(frozen=True)
class _Segment:
    """One shop's comparable counts in consecutive weeks, shape (week_count, subject_count)."""

    first_week: int
    products: np.ndarray
    totals: np.ndarray

    @property
    def weeks(self) -> slice:
        return slice(self.first_week, self.first_week + len(self.products))

    @property
    def steps(self) -> slice:
        """The weeks that have a previous one."""
        return slice(self.weeks.start + 1, self.weeks.stop)

    @property
    def shares(self) -> np.ndarray:
        return self.products / self.totals.clip(1)


_SHOPS = load_query(__file__, "shops", _Shop)
_SUBJECTS = load_script(__file__, "subjects")
_COUNT_CHANGES = load_script(__file__, "count_changes")


def load_weekly_shares(
    database: Database,
    topic: str | None,
    subjects: Sequence[str] | None = None,
    **scope: Unpack[ScopeParameters],
) -> WeeklyShares:
    """Return the shares of `subjects` of `topic` within `scope`. None selects all."""
    selection = database.fetch_arrow(_SUBJECTS, topic=topic, subjects=subjects)
    subject_indices, total_indices, names = to_numpy_columns(selection).values()
    shops = database.fetch_all(_SHOPS, **scope)
    if not (shops and selection):
        no_rows = np.zeros((0, len(selection)))
        return WeeklyShares(list(names), subject_indices, to_mondays(np.arange(0)), *[no_rows] * 2)
    columns = np.union1d(subject_indices, total_indices)
    changes = database.fetch_arrow(
        _COUNT_CHANGES,
        selection=pa.table({"subject_index": columns}),
        shops=[shop.source for shop in shops],
        **scope,
    )
    shop_index, snapshot, subject_index, change = to_numpy_columns(changes).values()
    counts = np.zeros((len(shops), max(len(shop.days) for shop in shops), len(columns)), np.int32)
    counts[shop_index, snapshot, np.searchsorted(columns, subject_index)] = change
    counts = counts.cumsum(1, np.int32)
    products, totals = (
        counts[..., np.searchsorted(columns, indices)]
        for indices in (subject_indices, total_indices)
    )
    return WeeklyShares(list(names), subject_indices, *_chain_shares(shops, products, totals))


def _chain_shares(
    shops: Sequence[_Shop], products: np.ndarray, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the weeks, and the shares and product counts by week and subject.

    Args:
        products, totals: Shape (shop_count, snapshot_count, subject_count).
    """
    snapshots = [Snapshots(np.array(shop.days), np.array(shop.series), None) for shop in shops]
    weeks = np.arange(min(s.weeks[0] for s in snapshots), max(s.weeks[-1] for s in snapshots) + 1)
    shape = len(weeks), products.shape[-1]
    sums, panels = np.zeros((4, *shape)), []
    for shop, own, *counts in zip(shops, snapshots, products, totals, strict=True):
        week_indices = own.weeks - weeks[0]
        sums += _link_segments(_iter_series(own, week_indices, *counts), shape)
        if shop.panel_start is not None and shop.panel_end is not None:
            indices = np.arange(shop.panel_start, shop.panel_end + 1)
            indices = indices[own.series[indices] == own.series[shop.panel_start]]
            panels.append(_interpolate_weeks(week_indices, indices, *counts))
    weighted_change, weight, market_products, market_totals = sums
    changes, is_spanned = weighted_change / weight.clip(1), (weight + np.roll(weight, -1, 0)) > 0
    subjects, anchor_weeks = np.arange(shape[1]), len(weeks) - 1 - is_spanned[::-1].argmax(0)
    anchors = (market_products / market_totals.clip(1))[anchor_weeks, subjects]
    if panels:
        period = slice(min(p.steps.start for p in panels), max(p.steps.stop for p in panels))
        panel_changes, panel_anchors = _average_panels(panels, shape)
        has_panel = ~np.isnan(panel_anchors)
        changes[period, has_panel] = panel_changes[period, has_panel]
        anchors[has_panel], anchor_weeks[has_panel] = panel_anchors[has_panel], period.stop - 1
    levels = changes.cumsum(0)
    shares = (levels - levels[anchor_weeks, subjects] + anchors).clip(0, 1).round(9)
    return to_mondays(weeks), np.where(is_spanned, shares, np.nan), market_products


def _iter_series(
    snapshots: Snapshots, week_indices: np.ndarray, *counts: np.ndarray
) -> Iterator[_Segment]:
    for series in snapshots.list_series(np.arange(len(week_indices))):
        yield _interpolate_weeks(week_indices, np.flatnonzero(snapshots.series == series), *counts)


def _interpolate_weeks(
    week_indices: np.ndarray, indices: np.ndarray, *counts: np.ndarray
) -> _Segment:
    """Return the counts at the snapshots `indices`, interpolated over the weeks between them."""
    weeks = week_indices[indices]
    position = np.interp(np.arange(weeks[0], weeks[-1] + 1), weeks, np.arange(len(weeks)))
    lower, upper = indices[np.floor(position).astype(int)], indices[np.ceil(position).astype(int)]
    fraction = (position % 1)[:, None]
    return _Segment(weeks[0], *(c[lower] + fraction * (c[upper] - c[lower]) for c in counts))


def _link_segments(segments: Iterator[_Segment], shape: tuple[int, int]) -> np.ndarray:
    """Return one shop's weighted changes, weights, products and totals, shape (4, *shape).

    Where `segments` overlap, the later one is used. If the shop's last crawls failed, its last
    counts are repeated for up to half a quarter.
    """
    weighted_change, weight, products, totals = sums = np.zeros((4, *shape))
    stop = 0
    for segment in segments:
        products[segment.weeks], totals[segment.weeks] = segment.products, segment.totals
        weight[segment.steps] = np.minimum(segment.totals[1:], segment.totals[:-1])
        weighted_change[segment.steps] = np.diff(segment.shares, axis=0) * weight[segment.steps]
        stop = max(stop, segment.weeks.stop)
    sums[2:, stop : stop + QUARTER_WEEKS // 2] = sums[2:, [stop - 1]]
    return sums


def _average_panels(
    panels: Sequence[_Segment], shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weekly changes and the final value of a mean share with constant weights."""
    changes, (final_shares, total_weight) = np.zeros(shape), np.zeros((2, shape[1]))
    for panel in panels:
        ends = panel.totals[[0, -1]]
        weight = ends.mean(0) * ends.all(0)
        changes[panel.steps] += weight * np.diff(panel.shares, axis=0)
        final_shares += weight * panel.shares[-1]
        total_weight += weight
    total_weight[total_weight == 0] = np.nan
    return changes / total_weight, final_shares / total_weight
