"""Markdowns, sell-outs and restocks, from every observation of one shop."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class ShelfObservations:
    """Observations sorted by product index, then day number. Unknown values are NaN.

    Of consecutive observations with equal values, only the first is required.
    """

    product: np.ndarray
    day: np.ndarray
    previous_day: np.ndarray
    """The day of the product's previous observation, even if that is left out."""
    is_marked_down: np.ndarray
    in_stock: np.ndarray


@dataclass(frozen=True)
class SizeSellOuts:
    """One entry per size that sold out at full price, sorted by product index, then day number."""

    product: np.ndarray
    day: np.ndarray

    def count_in_intervals(
        self, products: np.ndarray, start_days: np.ndarray, end_days: np.ndarray
    ) -> np.ndarray:
        """Count the entries of each interval, which excludes its start day."""
        keys = _combine_keys(self.product, self.day)
        start_rows, end_rows = (
            np.searchsorted(keys, _combine_keys(products, days), side="right")
            for days in (start_days, end_days)
        )
        return end_rows - start_rows


class ShelfHistory:
    """Price and stock events. An unknown value is treated as unchanged, so it causes no event."""

    def __init__(self, observations: ShelfObservations, product_count: int) -> None:
        self._observations, self._product_count = observations, product_count
        product, day = observations.product, observations.day
        self._sort_keys = _combine_keys(product, day)
        self._is_marked_down = observations.is_marked_down
        is_reduced, was_reduced = self._is_marked_down, np.roll(self._is_marked_down, 1)
        has_previous = np.diff(product, prepend=-1) == 0
        stock_change = np.diff(_fill_forward(product, observations.in_stock), prepend=np.nan)
        self._events = {
            "sell_outs": has_previous & (stock_change < 0) & ~is_reduced & ~was_reduced,
            "restocks": has_previous & (stock_change > 0),
            "markdowns": has_previous & is_reduced & ~was_reduced,
        }

    def count_events(self, first_day: float, last_day: float) -> dict[str, np.ndarray]:
        """Count each product's events between observations from `first_day` to `last_day`."""
        product, day = self._observations.product, self._observations.day
        is_in_range = (self._observations.previous_day >= first_day) & (day <= last_day)
        return {
            name: np.bincount(product, is_event & is_in_range, self._product_count)
            for name, is_event in self._events.items()
        }

    def compute_interval_signals(
        self, products: np.ndarray, days: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return whether each interval has a sell-out or restock, and whether it ends marked down.

        `products` and `days` are sorted observations. An interval joins two consecutive ones of
        the same product.
        """
        rows = np.searchsorted(self._sort_keys, _combine_keys(products, days), side="right") - 1
        event_totals = np.cumsum(self._events["sell_outs"] | self._events["restocks"])[rows]
        is_interval = products[1:] == products[:-1]
        return np.diff(event_totals)[is_interval] > 0, self._is_marked_down[rows[1:]][is_interval]


def _combine_keys(products: np.ndarray, days: np.ndarray) -> np.ndarray:
    return (products.astype(np.int64) << 32) + days


def _fill_forward(products: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Replace each NaN with the same product's last known value, if any."""
    is_kept = ~np.isnan(values) | (np.diff(products, prepend=-1) != 0)
    return values[np.maximum.accumulate(np.arange(len(values)) * is_kept)]
