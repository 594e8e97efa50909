"""Detects a list that shows only the first products of a longer one.

Such a list keeps its length while its products change, so leaving it is not leaving the shop. A
shop may also replace products one for one, so further evidence is required. Until a new list has
had the time to give it, what left the list stays unknown.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import pi, prod, sqrt
from statistics import median_low

_MIN_CAP = 20
_MIN_BALANCED_SHARE = 0.7
_MAX_CHANCE, _MAX_SLIDING_CHANCE = 0.003, 0.06
_MIN_SHIFT_RATIO, _MIN_RETURN_SHARE = 0.8, 0.1
_MAX_SUSPECT_CHANCE, _MAX_SUSPECT_CHANGES = 0.1, 3
_UNDECIDED_CHANGES, _UNDECIDED_DAYS = 5, 14
"""After this many changes or days without further evidence, a list is not taken as capped."""
_BURST_SHARE, _BURST_FACTOR, _BURST_DAYS = 0.25, 3, 2


@dataclass(frozen=True, slots=True)
class ListChange:
    """The difference between two consecutive crawls of one list."""

    size_before: int
    size_after: int
    elapsed_days: int
    absent_count: int
    returned_count: int
    """The absent products that a later crawl has again."""
    mean_shift: float | None
    """The mean change in the position of the products that stayed, if positions are known."""

    @property
    def is_sliding(self) -> bool:
        """Whether arrivals at the head pushed the absent products off the tail."""
        return (self.mean_shift or 0) >= _MIN_SHIFT_RATIO * self.absent_count

    def is_burst(self, usual_count: int) -> bool:
        """Return whether far more than `usual_count` products, but not all, left within days."""
        min_count = max(_BURST_SHARE * self.size_before, _BURST_FACTOR * usual_count)
        return (
            min_count <= self.absent_count < self.size_before and self.elapsed_days <= _BURST_DAYS
        )


def find_caps(changes: Sequence[ListChange]) -> set[int]:
    """Return the lengths at which a list was cut off, or may be if it is too new to tell."""
    by_size = defaultdict(list)
    for change in changes:
        if change.absent_count and change.size_before >= _MIN_CAP:
            by_size[change.size_before].append(change)
    caps = {size for size, group in by_size.items() if _is_cap(group)}
    if changes and _may_be_capped(changes):
        caps.add(changes[-1].size_after)
    return caps


def _may_be_capped(changes: Sequence[ListChange]) -> bool:
    """Return whether half of a new list's few changes kept the length that it has now.

    They must also slide, replace most of the list, or be too many for chance within days.
    """
    size = changes[-1].size_after
    departures = [change for change in changes if change.absent_count]
    balanced = [change for change in departures if change.size_before == change.size_after == size]
    if size < _MIN_CAP or not 0 < len(departures) <= 2 * len(balanced) < 2 * _UNDECIDED_CHANGES:
        return False
    return all(c.is_sliding or size <= 2 * c.absent_count < 2 * size for c in balanced) or (
        len(balanced) <= _MAX_SUSPECT_CHANGES
        and sum(change.elapsed_days for change in changes) < _UNDECIDED_DAYS
        and _compute_balance_chance(balanced) <= _MAX_SUSPECT_CHANCE
    )


def _compute_balance_chance(balanced: Sequence[ListChange]) -> float:
    """Return the probability that as many products arrive as leave in each of `balanced`."""
    # Two Poisson counts with mean n are equal with a probability of about 1 / sqrt(4 pi n).
    return prod(1 / sqrt(4 * pi * change.absent_count) for change in balanced)


def _is_cap(changes: Sequence[ListChange]) -> bool:
    balanced = [change for change in changes if change.size_after == change.size_before]
    if len(balanced) < _MIN_BALANCED_SHARE * len(changes):
        return False
    chance = _compute_balance_chance(balanced)
    if 2 * sum(change.is_sliding for change in balanced) > len(balanced):
        return chance <= _MAX_SLIDING_CHANCE
    counts = [change.absent_count for change in balanced]
    is_rotating = sum(c.returned_count for c in balanced) >= _MIN_RETURN_SHARE * sum(counts)
    has_burst = any(change.is_burst(median_low(counts)) for change in balanced)
    return chance <= _MAX_CHANCE and (is_rotating or has_burst)
