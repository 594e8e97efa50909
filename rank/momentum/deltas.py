"""The change in each product's rating count between consecutive snapshots."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pyarrow as pa

_JUMP_FACTOR, _JUMP_MARGIN = 5, 10
_MIN_DELTAS_FOR_TWO_JUMPS = 6


@dataclass(frozen=True)
class RatingObservations:
    """One shop's observations, sorted by product index and snapshot index. Unknown is NaN.

    Product indices start at 0, in order of first observation.
    """

    product: np.ndarray
    snapshot: np.ndarray
    rating_count: np.ndarray
    is_rounded: np.ndarray
    sizes_in_stock: np.ndarray


@dataclass(frozen=True)
class ObservationDeltas:
    """One entry for each observation except a product's first."""

    product: np.ndarray
    start: np.ndarray
    end: np.ndarray
    """A snapshot index, like `start`."""
    days: np.ndarray
    gained: np.ndarray
    """New ratings, or NaN where a count is rounded, falls, rebounds or jumps."""
    is_representative: np.ndarray
    """True for exactly one of the colourways that share their ratings."""
    sizes_in_stock: np.ndarray
    """At the start."""

    def select(self, rows: np.ndarray) -> Self:
        """Return the deltas at the indices `rows`."""
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


def compute_observation_deltas(
    observations: RatingObservations, snapshot_days: np.ndarray, family_ids: np.ndarray
) -> ObservationDeltas:
    """Return the change in rating count between consecutive snapshots of each product.

    Args:
        snapshot_days: Day number of each snapshot, shape (snapshot_count,).
        family_ids: Colourway family of each product, shape (product_count,).
    """
    later = np.flatnonzero(observations.product[1:] == observations.product[:-1]) + 1
    earlier = later - 1
    product = observations.product[later]
    start, end = observations.snapshot[earlier], observations.snapshot[later]
    elapsed = snapshot_days[end] - snapshot_days[start]
    before, after = observations.rating_count[earlier], observations.rating_count[later]
    looks_rounded = (before >= 1000) & (before % 100 == 0) & (after % 100 == 0)
    is_exact = ~(observations.is_rounded[earlier] | observations.is_rounded[later] | looks_rounded)
    # Complex numbers are ordered by their real part first, so each product restarts the maximum.
    counts = np.nan_to_num(observations.rating_count)
    peak = np.maximum.accumulate(observations.product + 1j * counts).imag[earlier]
    is_rebound = (before < peak) & (after >= 0.9 * peak)
    gained = np.where(is_exact & (after >= before) & ~is_rebound, after - before, np.nan)
    gained[_find_jumps(product, gained, elapsed)] = np.nan
    pools = family_ids[product].astype(np.int64) * len(snapshot_days) + end
    return ObservationDeltas(
        product=product,
        start=start,
        end=end,
        days=elapsed,
        gained=gained,
        is_representative=_find_representatives(pools, after),
        sizes_in_stock=observations.sizes_in_stock[earlier],
    )


def _find_representatives(pools: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return a mask of the first row of each pool and count, and of rows whose count is NaN."""
    is_representative = np.isnan(counts)
    rated = np.flatnonzero(~is_representative)
    encoded = pa.array(counts[rated]).dictionary_encode()  # Unlike `np.unique`, it does not sort.
    keys = pools[rated] * len(encoded.dictionary) + encoded.indices.to_numpy()
    is_representative[rated[np.unique(keys, return_index=True)[1]]] = True
    return is_representative


def _find_jumps(product: np.ndarray, gained: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Return a mask of gains far above the product's others, which indicate merged listings.

    The fastest delta of each product is tested, or the fastest two in a long history.
    """
    rates, delta_counts = np.nan_to_num(gained / days), np.bincount(product, minlength=1)

    def get_max_rates() -> np.ndarray:
        max_rates = np.zeros(len(delta_counts))
        np.maximum.at(max_rates, product, rates)
        return max_rates[product]

    for min_count in (1, _MIN_DELTAS_FOR_TWO_JUMPS):
        maxima = np.flatnonzero((rates == get_max_rates()) & (delta_counts[product] >= min_count))
        rates[maxima[np.diff(product[maxima], prepend=-1) > 0]] = 0
    return gained > _JUMP_FACTOR * get_max_rates() * days + _JUMP_MARGIN
