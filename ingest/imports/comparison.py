"""Compare the records of a new file with those of earlier imports."""

import math
from collections import Counter
from collections.abc import Collection, Iterable
from datetime import date
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

# Thresholds on the share of records that agree. Independent channels agree by chance, since
# many products sell one unit a day, but rarely on half of their records.
_SAME_SHARE = 0.75
_SIMILAR_SHARE = 0.5
_MIN_CONCLUSIVE_COUNT = 3
_PERIOD_DAYS = (7, 14, 21, 28, 29, 30, 31)


class Key(NamedTuple):
    """Identifies a record within one feed."""

    entity: str
    """A product for sales, a client for shipments."""
    day: date


class Value(NamedTuple):
    """What a file states for a key."""

    content: int | frozenset[str]
    """The units sold, or the items shipped."""
    revenue: float | None = None


type Table = dict[Key, Value]


class Relation(Enum):
    """How a new file relates to stored records."""

    INDEPENDENT = auto()
    """It has other records, which add up with the stored ones."""
    UPDATE = auto()
    """It is another export of the same records, and supersedes them within its dates."""
    CORRECTION = auto()
    """It supersedes all records of one import, whatever their dates."""
    AMBIGUOUS = auto()


def get_date_range(keys: Iterable[Key]) -> tuple[date, date]:
    """Return the first and the last day of `keys`."""
    days = {key.day for key in keys}
    return min(days), max(days)


def select_dates(table: Table, first_day: date, last_day: date) -> Table:
    """Return the records from `first_day` to `last_day`, inclusive."""
    return {key: value for key, value in table.items() if first_day <= key.day <= last_day}


def compare_feeds(stored: Table, new: Table) -> Relation:
    """Decide from the dates that both cover whether `new` exports the same records as `stored`."""
    shared_keys = stored.keys() & new.keys()
    if not shared_keys:
        return Relation.INDEPENDENT
    stored_range, new_range = get_date_range(stored), get_date_range(new)
    first_day, last_day = max(stored_range[0], new_range[0]), min(stored_range[1], new_range[1])
    smaller_count, larger_count = sorted(
        len(select_dates(table, first_day, last_day)) for table in (stored, new)
    )
    equal_count = sum(_are_equal(stored[key], new[key]) for key in shared_keys)
    if equal_count >= _SAME_SHARE * larger_count or (
        equal_count == smaller_count >= 2 * _MIN_CONCLUSIVE_COUNT
    ):
        return Relation.UPDATE
    similar_count = sum(stored[key].content == new[key].content for key in shared_keys)
    # An export made during its last day has only a part of that day's records.
    earlier_range, later_range = sorted((stored_range, new_range))
    overlaps_on_last_day = earlier_range[0] < first_day == last_day < later_range[1]
    if similar_count >= _SIMILAR_SHARE * smaller_count or overlaps_on_last_day:
        return Relation.AMBIGUOUS
    return Relation.INDEPENDENT


def compare_unattributed(stored: Table, new: Table) -> Relation:
    """Compare `new` with records that may come from several files, on their shared keys only."""
    shared_keys = stored.keys() & new.keys()
    equal_count = sum(stored[key].content == new[key].content for key in shared_keys)
    return Relation.UPDATE if equal_count >= _SAME_SHARE * len(shared_keys) else Relation.AMBIGUOUS


def equals_sum(feeds: Collection[Table], new: Table) -> bool:
    """Return whether `new` states the summed units of `feeds` wherever several have a record."""
    matches = []
    for key, value in new.items() if len(feeds) > 1 else ():
        contents = [feed[key].content for feed in feeds if key in feed]
        if (
            len(units := [content for content in contents if isinstance(content, int) and content])
            > 1
        ):
            matches.append(sum(units) == value.content)
    return sum(matches) >= _SAME_SHARE * len(matches) > 0


def compare_versions(stored: Table, new: Table, *, is_latest: bool) -> Relation:
    """Decide whether `new` corrects the import `stored` of its own feed, or only continues it.

    Args:
        is_latest: `stored` is the latest import from the path of `new`.
    """
    first_day, last_day = get_date_range(new)
    outside = {key: value for key, value in stored.items() if not first_day <= key.day <= last_day}
    if not outside:
        return Relation.UPDATE
    if len(outside) == len(stored) and not stored.keys() & new.keys():
        return _compare_disjoint_dates(stored, new, is_latest)
    added = {key: value for key, value in new.items() if key not in stored}
    if not added and len(new) < len(stored) and is_latest:
        is_most = len(new) >= _SIMILAR_SHARE * len(stored)
        return Relation.CORRECTION if is_most else Relation.AMBIGUOUS
    if _count_contents(outside) - _count_contents(added):
        return Relation.UPDATE
    # Every record that left the date range is back under another date.
    if not _is_rolling_window(stored, new, outside):
        return Relation.CORRECTION
    return Relation.AMBIGUOUS if is_latest and len(outside) == len(added) else Relation.UPDATE


def is_redated_copy(stored: Table, new: Table) -> bool:
    """Return whether `new` has the values of `stored` on other dates, beyond a coincidence."""
    return (
        len(stored) == len(new) >= 2 * _MIN_CONCLUSIVE_COUNT
        and len(set(new.values())) >= _MIN_CONCLUSIVE_COUNT
        and _count_contents(stored) == _count_contents(new)
        and (get_date_range(new)[0] - get_date_range(stored)[0]).days not in _PERIOD_DAYS
    )


def _compare_disjoint_dates(stored: Table, new: Table, is_latest: bool) -> Relation:
    """Tell the next period's export from the same records with corrected dates."""
    if _count_contents(stored) != _count_contents(new):
        return Relation.UPDATE
    if not is_latest:
        return Relation.AMBIGUOUS if len(new) >= 2 * _MIN_CONCLUSIVE_COUNT else Relation.UPDATE
    day_shift = (get_date_range(new)[0] - get_date_range(stored)[0]).days
    # A client may well receive the same styles again, after any interval.
    is_shipment = isinstance(next(iter(new.values())).content, frozenset)
    is_next_period = day_shift >= 7 and (is_shipment or day_shift in _PERIOD_DAYS)
    is_conclusive = len(set(new.values())) >= _MIN_CONCLUSIVE_COUNT
    return Relation.AMBIGUOUS if is_next_period and not is_conclusive else Relation.CORRECTION


def _is_rolling_window(stored: Table, new: Table, outside: Table) -> bool:
    """Return whether `outside` adjoins `new` as earlier or later days of the same time series."""
    new_days = sorted({key.day for key in new})
    max_step = max(((b - a).days for a, b in pairwise(new_days)), default=0)
    first_day, last_day = get_date_range(outside)
    gap = max((new_days[0] - last_day).days, (first_day - new_days[-1]).days)
    continued_entities = {key.entity for key in stored.keys() & new.keys()}
    return 0 < gap <= max_step and any(key.entity in continued_entities for key in outside)


def _count_contents(table: Table) -> Counter[tuple[str, int | frozenset[str]]]:
    return Counter((key.entity, value.content) for key, value in table.items())


def _are_equal(a: Value, b: Value) -> bool:
    return a.content == b.content and (
        a.revenue is None or b.revenue is None or math.isclose(a.revenue, b.revenue, abs_tol=0.011)
    )
