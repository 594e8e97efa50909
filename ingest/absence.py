"""Decides whether the products that a source's crawls lack were delisted or only not seen."""

import calendar
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import pairwise
from operator import attrgetter
from statistics import median_low
from typing import Literal, NamedTuple

from ingest.capped_lists import ListChange, find_caps

_MIN_BLOCK_SIZE = 5
"""A block is a set of products that disappear together, in excess of the usual churn."""
_MIN_MAJORITY_SIZE = 3
"""In a small catalogue, so many products are a block if they are at least half of it."""
_BASE_CHURN, _CHURN_PER_DAY, _MAX_DEFAULT_CHURN = 0.02, 0.01, 0.2
"""The share of a catalogue that may leave between two snapshots without being a block."""
_CHURN_WINDOW, _MIN_CHURN_SAMPLES = 7, 3
_CONFIRMING_SNAPSHOTS, _CONFIRMING_DAYS = 3, 7
"""A missing block is delisted after this many complete snapshots or days."""
_MAX_OUTAGE_DAYS = 14
"""A block that returns later than this was delisted and relisted."""
_CAP_SIZE_FACTOR, _CAP_DAYS = 1.5, 28
"""A cap may vary by this factor within this period, for example as duplicates are removed."""
_MIN_SERIES_OVERLAP = 0.1
_MONTHS = "|".join([*calendar.month_name[1:], *calendar.month_abbr[1:]])
_SERIAL_PARTS = re.compile(rf"(?<![a-z])(?:{_MONTHS})(?![a-z])|\d+", re.IGNORECASE)
_get_day = attrgetter("day")


class Transition(NamedTuple):
    """Products of one crawl that were next observed in the same other crawl."""

    next_crawl: Crawl | None
    product_count: int
    """Without those whose removal is confirmed."""
    mean_shift: float | None
    """The mean change in their position in the list."""


@dataclass(eq=False)
class Crawl:
    """One location on one day. `classify_absences` sets the fields that have defaults."""

    crawl_id: int
    location: str
    day: date
    is_complete: bool
    product_count: int
    transitions: list[Transition] = field(repr=False)
    is_partial: bool = False
    """It lacks a block of products that came back, or whose removal is not confirmed."""
    is_capped: bool = False
    """It shows only the first products of a longer list, so it is incomplete."""
    unconfirmed_count: int = 0
    presence: Literal["listed", "not seen", "delisted"] = "listed"
    """Of the products that were last observed in this crawl."""
    missing_since: date | None = None
    """The day of the first complete snapshot that lacks those products."""


class _Snapshot(NamedTuple):
    day: date
    crawls: list[Crawl]


class _Cohort:
    """The crawls of a location that have the same next complete snapshot, and what that lacks."""

    def __init__(self, crawls: list[Crawl], later_snapshots: list[_Snapshot]) -> None:
        self.crawls, self.later_snapshots = crawls, later_snapshots
        self.catalogue_size = max(crawl.product_count for crawl in crawls)
        self.missing_count = 0
        """Products that have not been observed since."""
        self.return_counts: Counter[date] = Counter()
        """The other absent products, by the day on which they returned."""
        for crawl in crawls:
            for next_crawl, count, _ in crawl.transitions:
                if not next_crawl:
                    self.missing_count += count
                elif next_crawl.day > later_snapshots[0].day:
                    self.return_counts[next_crawl.day] += count
        self.churn_rate = (self.missing_count + self.return_counts.total()) / self.catalogue_size


def classify_absences(crawls: Sequence[Crawl]) -> None:
    """Set the verdict fields of one source's `crawls`, which are sorted by day."""
    by_location: dict[str, list[Crawl]] = defaultdict(list)
    for crawl in crawls:
        by_location[crawl.location].append(crawl)
    by_list: dict[str, list[Crawl]] = defaultdict(list)
    for crawl in filter(attrgetter("is_complete"), crawls):
        is_repeated = len(by_location[crawl.location]) > 1
        by_list[crawl.location if is_repeated else get_series_key(crawl.location)].append(crawl)
    for group in by_list.values():
        _mark_capped_crawls(group)
    successors = {location: _find_successors(group[-1]) for location, group in by_location.items()}
    by_series: dict[str, list[_Cohort]] = defaultdict(list)
    for location in by_location:
        by_series[get_series_key(location)] += _build_cohorts(location, by_location, successors)
    for cohorts in by_series.values():
        cohorts.sort(key=lambda cohort: cohort.crawls[0].day)
        for index, cohort in enumerate(cohorts):
            # The first cohorts have too few predecessors, so their window includes later ones.
            window = cohorts[max(index - _CHURN_WINDOW, 0) :][: _CHURN_WINDOW + 1]
            _classify_cohort(cohort, [other.churn_rate for other in window if other is not cohort])


def get_series_key(location: str) -> str:
    """Return a key that the files of one series share, such as week01.csv and week02.csv."""
    return location if "://" in location else _SERIAL_PARTS.sub("", location)


def _mark_capped_crawls(crawls: list[Crawl]) -> None:
    """Mark one list's crawls at a capped length, and those of a similar length around them."""
    caps = find_caps([_compare_crawls(*pair) for pair in pairwise(crawls)])
    capped = [crawl for crawl in crawls if crawl.product_count in caps]
    for crawl in crawls:
        if any(
            crawl.product_count < _CAP_SIZE_FACTOR * other.product_count
            and abs((crawl.day - other.day).days) <= _CAP_DAYS
            for other in capped
        ):
            crawl.is_capped, crawl.is_partial, crawl.is_complete = True, True, False


def _compare_crawls(before: Crawl, after: Crawl) -> ListChange:
    absent = [t for t in before.transitions if not t.next_crawl or t.next_crawl.day > after.day]
    return ListChange(
        size_before=before.product_count,
        size_after=after.product_count,
        elapsed_days=(after.day - before.day).days,
        absent_count=sum(t.product_count for t in absent),
        returned_count=sum(t.product_count for t in absent if t.next_crawl),
        mean_shift=next((t.mean_shift for t in before.transitions if t.next_crawl is after), None),
    )


def _find_successors(last_crawl: Crawl) -> set[str]:
    """Return the locations that supersede a file, judging by where its products appear next."""
    if "://" in last_crawl.location:
        return set()
    moved = {crawl: count for crawl, count, _ in last_crawl.transitions if crawl}
    if 2 * sum(moved.values()) >= last_crawl.product_count:
        return {crawl.location for crawl in moved}
    return {
        crawl.location
        for crawl, count in moved.items()
        if crawl.day > last_crawl.day
        and get_series_key(crawl.location) == get_series_key(last_crawl.location)
        and count >= _MIN_SERIES_OVERLAP * min(crawl.product_count, last_crawl.product_count)
    }


def _build_cohorts(
    location: str, by_location: dict[str, list[Crawl]], successors: dict[str, set[str]]
) -> list[_Cohort]:
    """Group the crawls of `location`, and mark those with any later crawl as not seen."""
    own_crawls = by_location[location]
    reachable, frontier = {location}, {location}
    while frontier := set().union(*(successors[node] for node in frontier)) - reachable:
        reachable |= frontier
    by_day: dict[date, list[Crawl]] = defaultdict(list)
    for other in reachable:
        for crawl in by_location[other]:
            if other == location or crawl.day > own_crawls[-1].day:
                by_day[crawl.day].append(crawl)
    snapshots = [
        _Snapshot(day, crawls)
        for day, crawls in sorted(by_day.items())
        if all(crawl.is_complete for crawl in crawls)
    ]
    groups: dict[int, list[Crawl]] = defaultdict(list)
    last_day = max(by_day)
    for crawl in own_crawls:
        if crawl.day < last_day:
            crawl.presence = "not seen"
        groups[bisect_right(snapshots, crawl.day, key=_get_day)].append(crawl)
    return [_Cohort(groups[start], snapshots[start:]) for start in groups if snapshots[start:]]


def _classify_cohort(cohort: _Cohort, churn_rates: list[float]) -> None:
    """Classify the products that the cohort's next snapshot lacks, given its neighbours' churn."""
    snapshots, first_day = cohort.later_snapshots, cohort.later_snapshots[0].day
    return_counts, missing_count = cohort.return_counts, cohort.missing_count
    churn_limit = _compute_churn_limit((first_day - cohort.crawls[0].day).days, churn_rates)

    def is_block(count: int) -> bool:
        min_size = _MIN_MAJORITY_SIZE if 2 * count >= cohort.catalogue_size else _MIN_BLOCK_SIZE
        return count >= min_size and count > churn_limit * cohort.catalogue_size

    is_pending = (
        is_block(missing_count)
        and len(snapshots) < _CONFIRMING_SNAPSHOTS
        and (snapshots[-1].day - first_day).days < _CONFIRMING_DAYS
    )
    for crawl in cohort.crawls:
        crawl.presence = "not seen" if is_pending else "delisted"
        crawl.missing_since = first_day
    outage_days = [day for day in return_counts if (day - first_day).days <= _MAX_OUTAGE_DAYS]
    outage_days += [s.day for s in snapshots[1:2] if s.day not in outage_days]
    for snapshot in snapshots:
        returning_count = sum(return_counts[day] for day in outage_days if day > snapshot.day)
        if not is_pending and not is_block(returning_count):
            break
        for crawl in snapshot.crawls:
            crawl.is_partial = True
            crawl.unconfirmed_count += missing_count if is_pending else 0


def _compute_churn_limit(elapsed_days: int, churn_rates: list[float]) -> float:
    """Return the largest share of a catalogue that may leave between two snapshots as churn."""
    limit = min(_BASE_CHURN + _CHURN_PER_DAY * elapsed_days, _MAX_DEFAULT_CHURN)
    if len(churn_rates) < _MIN_CHURN_SAMPLES:
        return limit
    median_rate = median_low(churn_rates)
    return max(limit, min(2 * median_rate, (1 + median_rate) / 2))
