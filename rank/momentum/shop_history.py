"""Per-product statistics from one shop's history."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rank.momentum.cell_sums import Columns
from rank.momentum.deltas import ObservationDeltas, RatingObservations, compute_observation_deltas
from rank.momentum.demand_change import score_rating_slopes, score_shelf_slopes
from rank.momentum.rating_rate import estimate_rating_rates
from rank.momentum.shelf import ShelfHistory, SizeSellOuts
from rank.momentum.size_demand import score_size_sell_outs
from rank.momentum.snapshots import MIN_HISTORY_DAYS, WINDOW_LAGS, Snapshots

_MIN_PANEL_OVERLAP = 0.1
"""If a smaller fraction of products is in both snapshots, the coverage or the ids changed."""


@dataclass(frozen=True)
class QuarterStatistics:
    """One quarter of a shop's history. Days are counted from 1970-01-01."""

    weeks_ago: int
    first_day: int
    last_day: int
    panel: tuple[int, int] | None
    """The indices of the two snapshots between which shares are compared."""
    statistics: Columns
    """Additive columns, with one value per product or per group of products."""


class ShopHistory:
    """One shop's observations. `products` has the columns `family`, `style_id` and `has_photo`."""

    def __init__(
        self,
        snapshots: Snapshots,
        observations: RatingObservations,
        shelf_history: ShelfHistory,
        size_sell_outs: SizeSellOuts,
        products: Columns,
    ) -> None:
        self.snapshots, self.observations = snapshots, observations
        self._style_ids, self._has_photo = products["style_id"], products["has_photo"]
        self._shelf_history, self._size_sell_outs = shelf_history, size_sell_outs
        self._deltas = compute_observation_deltas(observations, snapshots.days, products["family"])
        self._is_listed = np.zeros((len(snapshots.days), len(self._style_ids)), bool)
        self._is_listed[observations.snapshot, observations.product] = True
        self._shelf_signals = shelf_history.compute_interval_signals(
            observations.product, snapshots.days[observations.snapshot]
        )

    def iter_quarters(self) -> Iterator[QuarterStatistics]:
        """Yield the quarters that have enough history, latest first."""
        for weeks_ago in WINDOW_LAGS:
            indices = self.snapshots.select_quarter(weeks_ago)
            days = self.snapshots.days[indices]
            if len(days) and days[-1] - days[0] >= MIN_HISTORY_DAYS:
                panel = self._find_panel(indices)
                statistics = self._compute_statistics(indices, panel)
                yield QuarterStatistics(weeks_ago, int(days[0]), int(days[-1]), panel, statistics)

    def find_listing_changes(self) -> Columns:
        """Return the snapshots at which each product joins (1) and leaves (-1) the shop's list."""
        product, snapshot = self.observations.product, self.observations.snapshot
        is_first = (np.diff(product, prepend=-1) != 0) | (np.diff(snapshot, prepend=-2) != 1)
        is_last = np.roll(is_first, -1) & (snapshot < len(self.snapshots.days) - 1)
        return {
            "product": np.append(product[is_first], product[is_last]),
            "snapshot": np.append(snapshot[is_first], snapshot[is_last] + 1),
            "change": np.repeat([1, -1], [is_first.sum(), is_last.sum()]),
        }

    def compute_product_statistics(self) -> Columns:
        """Return each product's rating rate and events in the last quarter."""
        indices, product_count = self.snapshots.select_quarter(0), len(self._style_ids)
        return {
            "product": np.arange(product_count),
            **vars(
                estimate_rating_rates(
                    self._deltas.select(self._find_deltas(indices)),
                    self.snapshots.days,
                    product_count,
                )
            ),
            **self._count_events(indices),
        }

    def _find_deltas(self, indices: np.ndarray) -> np.ndarray:
        first, last = indices[[0, -1]].tolist()
        return np.flatnonzero((self._deltas.start >= first) & (self._deltas.end <= last))

    def _sum_by_product(self, deltas: ObservationDeltas, values: np.ndarray) -> np.ndarray:
        return np.bincount(deltas.product, values, len(self._style_ids))

    def _count_events(self, indices: np.ndarray) -> Columns:
        """Count a quarter's events, including those before the first or after the last snapshot."""
        days, first, last = self.snapshots.days, indices[0], indices[-1]
        return self._shelf_history.count_events(
            days[first] if first > 0 else -np.inf, days[last] if last < len(days) - 1 else np.inf
        )

    def _find_panel(self, indices: np.ndarray) -> tuple[int, int] | None:
        if not (panel := self.snapshots.find_panel(indices)):
            return None
        first, last = self._is_listed[list(panel)]
        return panel if (first & last).sum() >= _MIN_PANEL_OVERLAP * first.sum() else None

    def _compute_statistics(self, indices: np.ndarray, panel: tuple[int, int] | None) -> Columns:
        rows, days = self._find_deltas(indices), self.snapshots.days
        deltas = self._deltas.select(rows)
        snapshot_times = (days - days[indices[0]]) / (days[indices[-1]] - days[indices[0]])
        rated = deltas.select(np.flatnonzero(deltas.is_representative & ~np.isnan(deltas.gained)))
        ratings = score_rating_slopes(rated, snapshot_times, self._style_ids)
        has_stock_event, is_marked_down = (signal[rows] for signal in self._shelf_signals)
        shelf_score, shelf_variance = score_shelf_slopes(
            deltas, has_stock_event, is_marked_down, snapshot_times, len(self._style_ids)
        )
        size_statistics = {}
        if len(self._size_sell_outs.day) and not ratings.information.any():
            size_statistics = score_size_sell_outs(
                deltas,
                self._size_sell_outs.count_in_intervals(
                    deltas.product, days[deltas.start], days[deltas.end]
                ),
                deltas.sizes_in_stock * ~is_marked_down,
                snapshot_times,
                len(self._style_ids),
            )
        before = after = np.zeros(len(self._style_ids), bool)
        if panel:
            before, after = self._is_listed[list(panel)]
        return {
            "products": self._is_listed[indices].any(0),
            "before": before,
            "after": after,
            "photos_before": before & self._has_photo,
            "photos_after": after & self._has_photo,
            "rating_score": ratings.score,
            "rating_information": ratings.information,
            "rating_variance": ratings.variance,
            "rating_own_score": ratings.unadjusted_score,
            "shelf_score": shelf_score,
            "shelf_variance": shelf_variance,
            "gained": self._sum_by_product(rated, rated.gained),
            "rated_days": self._sum_by_product(rated, rated.days),
            **size_statistics,
        }
