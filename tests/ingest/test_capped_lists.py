"""A list that shows only its first products delists nothing, and a shop of constant size does."""

from dataclasses import replace

import numpy as np
import pytest

from tests.ingest.ledgers import URL, MemoryLedger, make_listings

SIZE = 50


def store_lists(lists, *, has_positions=True):
    ledger = MemoryLedger()
    for day, skus in enumerate(lists):
        listings = make_listings(skus)
        if has_positions:
            listings = [replace(row, position=index) for index, row in enumerate(listings)]
        ledger.store(URL, listings, day)
    return ledger


def list_newest(arrival_counts):
    """Return each day's `SIZE` newest products, newest first."""
    return [range(newest, newest - SIZE, -1) for newest in SIZE + np.cumsum([0, *arrival_counts])]


@pytest.mark.parametrize(
    ("lists", "has_positions"),
    [
        (list_newest([3, 2]), True),
        (list_newest([1]), True),
        ([range(SIZE + 20), *list_newest([2, 2])], False),
        ([range(30 * day, 30 * day + SIZE) for day in range(4)], False),
        (list_newest([3, 2, 1, 30]), False),
        ([np.random.default_rng(day).choice(120, SIZE, replace=False) for day in range(4)], False),
    ],
    ids=[
        "arrivals push products off the tail",
        "on the second day",
        "a lowered cap in the first week",
        "most products change",
        "a burst",
        "products return",
    ],
)
def test_capped_list_delists_nothing(lists, has_positions):
    ledger = store_lists(lists, has_positions=has_positions)
    assert ledger.count_presence().keys() == {"listed", "not seen"}
    assert ledger.get_partial_days() == list(range(len(lists)))


def test_new_list_delists_once_its_length_varies():
    ledger = store_lists([*list_newest([1]), range(51, 3, -1)])
    assert ledger.count_presence() == {"listed": 48, "delisted": 3}


def test_products_replaced_one_for_one_are_delisted():
    rng, lists = np.random.default_rng(0), [list(range(SIZE))]
    for day in range(1, 6):
        kept = np.delete(lists[-1], rng.choice(SIZE, 3, replace=False))
        lists.append([100 * day, 100 * day + 1, 100 * day + 2, *kept])
    assert store_lists(lists).count_presence() == {"listed": SIZE, "delisted": 15}


def test_crawls_are_complete_once_the_cap_is_lifted():
    ledger = store_lists([*list_newest([3, 2]), range(200), range(1, 200)])
    assert ledger.get_partial_days() == [0, 1, 2]
    assert ledger.count_presence() == {"listed": 199, "delisted": 1}
