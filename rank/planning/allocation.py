"""Allocates a number of options to candidate lines, in proportion to their weights."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Literal

import numpy as np

from warehouse.arrays import encode_labels

Role = Literal["carry-over", "core", "trend", "test"]

_TREND_SHARE, _TEST_SHARE, _PEAK_SEASON_SHARE = 0.3, 0.1, 0.15
_RESERVED_SHARE_PER_TREND = 0.15
_MAX_OPTIONS_PER_TEST = 2


@dataclass(frozen=True, slots=True, kw_only=True)
class Candidate:
    """A line that may be allocated options: one subject in one colour at one price point."""

    subject: Hashable
    category: str
    kind: str | None = None
    colour: str = ""
    role: Role = "core"
    weight: float
    """Its expected demand. A line of weight 0 gets no option unless it is required."""
    is_required: bool = False
    """Whether its subject gets at least one option."""
    is_in_peak_season: bool = False
    pool: Hashable = None
    """Identifies the subjects that form one trend."""


def allocate_options(
    total: int,
    candidates: Sequence[Candidate],
    *,
    mix: Mapping[str, float] = frozendict(),
    trend_factor: float = 1,
    edited_counts: Mapping[int, int | None] = frozendict(),
) -> list[int]:
    """Return the option count of each candidate.

    Required subjects come first, then the quotas of trends, tests and kinds in peak season. Core
    and trend lines share the remainder by weight. Edits are applied to that result, so they move
    as few options as possible.

    Args:
        mix: The share of `total` by kind or category. Other garments share what is left.
        trend_factor: Scales the quota and the weights of trends, from 0 to 1.
        edited_counts: The fixed count of each edited candidate, by index. None fixes the count
            that it has without edits, or 1 if that is 0.
    """
    candidates = [
        replace(line, weight=line.weight * trend_factor) if line.role == "trend" else line
        for line in candidates
    ]
    unedited = _Allocator(total, candidates, mix, {})
    unedited.add_required()
    unedited.add_trends(trend_factor)
    unedited.add_tests()
    unedited.add_seasonal_kinds()
    unedited.add_remainder()
    fixed_counts = {
        index: max(int(unedited.counts[index]), 1) if count is None else count
        for index, count in edited_counts.items()
    }
    edited = _Allocator(total, candidates, mix, fixed_counts)
    edited.add_required()
    surplus = edited.counts.copy()
    for index in unedited.order:
        surplus[index] -= 1
        if surplus[index] < 0 and edited.get_available()[index]:
            edited.add_option(index)
    edited.add_remainder()
    return list(map(int, edited.counts))


def get_mix_key(category: str, kind: str | None, mix: Collection[str]) -> str | None:
    """Return the most specific key of `mix` that covers a garment, if any does."""
    return next((name for name in (kind, category) if name in mix), None)


class _Allocator:
    """Adds options one at a time, each to the line that is furthest below its share."""

    def __init__(
        self,
        total: int,
        candidates: Sequence[Candidate],
        mix: Mapping[str, float],
        fixed_counts: Mapping[int, int],
    ) -> None:
        self.counts = np.zeros(len(candidates), int)
        self.counts[list(fixed_counts)] = list(fixed_counts.values())
        self.order: list[int] = []
        """The index of the candidate of each option that was added."""
        self._total = total
        self._is_free = ~np.isin(np.arange(len(candidates)), list(fixed_counts))
        self._weights = np.array([line.weight for line in candidates], float)
        self._roles = np.array([line.role for line in candidates])
        self._is_required = np.array([line.is_required for line in candidates], bool)
        self._is_in_peak_season = np.array([line.is_in_peak_season for line in candidates], bool)
        self._categories = encode_labels(line.category for line in candidates)
        self._kinds = encode_labels((line.category, line.kind) for line in candidates)
        self._colours = encode_labels(line.colour for line in candidates)
        self._subjects = encode_labels(line.subject for line in candidates)
        self._pools = encode_labels(line.pool or line.subject for line in candidates)
        mix_keys = [get_mix_key(line.category, line.kind, mix) for line in candidates]
        self._groups = encode_labels(mix_keys)
        shares = [mix[key] if key else 1 - sum(mix.values()) for key in dict.fromkeys(mix_keys)]
        self._vacancies = self._count_vacancies(shares)

    def get_available(self) -> np.ndarray:
        """Return whether each line can take another option."""
        return np.asarray(self._is_free & (self._vacancies[self._groups] > 0))

    def add_option(self, index: int) -> None:
        self.counts[index] += 1
        self._vacancies[self._groups[index]] -= 1
        self.order.append(index)

    def add_required(self) -> None:
        """Add an option for each required subject. A full group borrows it from the emptiest."""
        for subject in dict.fromkeys(self._subjects[self._is_required]):
            is_member = self._subjects == subject
            if self._vacancies.any() and self._is_free[is_member].all():
                index = int(np.where(is_member, self._weights, -1).argmax())
                if not self._vacancies[self._groups[index]]:
                    self._vacancies[self._vacancies.argmax()] -= 1
                    self._vacancies[self._groups[index]] += 1
                self.add_option(index)

    def add_trends(self, factor: float) -> None:
        """Give each trend as many options as a test may get, and then fill the scaled quota."""
        is_trend = self._roles == "trend"
        for limit in range(1, _MAX_OPTIONS_PER_TEST + 1):
            self._fill_quota(is_trend, _TREND_SHARE, self._pools, limit)
        limit = ceil(_RESERVED_SHARE_PER_TREND * factor * self._total)
        self._fill_quota(is_trend, _TREND_SHARE * factor, self._pools, limit)

    def add_tests(self) -> None:
        for limit in range(1, _MAX_OPTIONS_PER_TEST + 1):
            self._fill_quota(self._roles == "test", _TEST_SHARE, self._pools, limit)

    def add_seasonal_kinds(self) -> None:
        """Add an option for each kind in its peak season, however small its share."""
        is_missing = np.bincount(self._kinds, self.counts)[self._kinds] == 0
        mask = is_missing & self._is_in_peak_season & (self._roles == "core")
        self._fill_quota(mask, _PEAK_SEASON_SHARE, self._kinds, 1)

    def add_remainder(self) -> None:
        """Fill each group of the mix. Only a group with no other line adds to its tests."""
        for group in np.flatnonzero(self._vacancies):
            is_member = self._is_free & (self._groups == group)
            for mask in (is_member & (self._roles != "test"), is_member):
                while self._vacancies[group] and self._add_largest_deficit(mask):
                    pass

    def _fill_quota(self, mask: np.ndarray, share: float, labels: np.ndarray, limit: int) -> None:
        """Give the lines in `mask` up to `share` of the options, and up to `limit` per label."""
        while self.counts[mask].sum() < round(share * self._total):
            is_below_limit = np.bincount(labels, self.counts)[labels] < limit
            if not self._add_largest_deficit(mask & is_below_limit & self.get_available()):
                return

    def _add_largest_deficit(self, mask: np.ndarray) -> bool:
        """Add an option to a line in `mask`, or return False if none has any weight.

        Deficits are summed by category, kind, colour and subject in turn, so that a range smaller
        than the number of lines still has the right mix of each. A colour's deficit in the
        selected kind counts twice, and in the rest of the range once.
        """
        weights, counts = self._weights * mask, self.counts * mask
        if not weights.any():
            return False
        deficits = weights / weights.sum() * (counts.sum() + 1) - counts
        is_selected = mask
        for labels in (self._categories, self._kinds, self._colours, self._subjects):
            totals = np.bincount(labels, deficits * (1 + is_selected))[labels]
            best = np.where(is_selected & (deficits > 0), totals, -np.inf).argmax()
            is_selected = is_selected & (labels == labels[best])
        self.add_option(int(np.where(is_selected, deficits, -np.inf).argmax()))
        return True

    def _count_vacancies(self, shares: Sequence[float]) -> np.ndarray:
        """Apportion the options that are not fixed among the groups, by the Sainte-Laguë method."""
        has_lines = np.bincount(self._groups, self._weights * self._is_free) > 0
        # A group without a share takes options only if no other can.
        weights = np.maximum(shares, 1e-9) * has_lines
        fixed_counts = np.bincount(self._groups, self.counts)
        counts = fixed_counts.copy()
        for _ in range(self._total - int(fixed_counts.sum())):
            counts[(weights / (2 * counts + 1)).argmax()] += 1
        return np.asarray(counts - fixed_counts, int)
