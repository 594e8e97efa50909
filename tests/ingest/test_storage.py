"""A corrected table replaces its own rows, and nothing else."""

import threading
from dataclasses import replace
from random import Random

import pytest

from ingest import listing_arrays, storage
from tests.ingest.ledgers import URL, MemoryLedger, get_day, make_listings
from warehouse.cancellation import WorkCancelledError, watch_cancellation
from warehouse.records import Listing, Outcome, Problem

PUBLISHED_QUERIES = (
    "FROM staging.data.listings",
    "FROM staging.data.observations",
    "SELECT * EXCLUDE (run_id) FROM staging.data.crawls",
    "SELECT holder, origin, position FROM photo_uses "
    "QUALIFY rank() OVER (PARTITION BY holder ORDER BY seen_on DESC, run_id DESC) = 1",
)


def draw_listings(random, days):
    return [
        Listing(
            sku=f"sku{sku}",
            name=random.choice(["Tee", "Top", None]),
            price=random.choice([10, 12, None]),
            rating=random.choice([4, None]),
            images=tuple(random.sample("abc", random.randrange(3))),
            observed_on=None if day is None else get_day(day),
        )
        for day in days
        for sku in random.sample(range(20), random.randint(1, 15))
    ]


def read_published(ledger):
    ledger.stage_tables()
    return [ledger.query(f"FROM ({query}) ORDER BY ALL") for query in PUBLISHED_QUERIES]


def count_by_day(ledger):
    ledger.stage_tables()
    rows = ledger.query("SELECT observed_on, count(*) FROM staging.data.observations GROUP BY ALL")
    return {(day - get_day(0)).days: row_count for day, row_count in rows}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_corrected_ledger_equals_a_fresh_one(seed):
    random = Random(seed)

    def draw_table(location):
        days = [0, *random.sample([7, 14, 21], random.randrange(4))]
        return draw_listings(random, days if location == "dated.csv" else [None])

    days = {"dated.csv": 0, "week1.csv": 7, "week2.csv": 14, "other.csv": 14, URL: 14}
    priorities = {location: index for index, location in enumerate(days)}
    tables = {location: draw_table(location) for location in days}
    corrected, fresh = MemoryLedger(), MemoryLedger()
    for location, listings in tables.items():
        corrected.store(location, listings, days[location], priority=priorities[location])
    for location in random.choices(list(days)[:-1], [3, 1, 1, 1], k=4):
        tables[location] = draw_table(location)
        corrected.store(location, tables[location], days[location], priority=priorities[location])
    for location, listings in tables.items():
        fresh.store(location, listings, days[location], priority=priorities[location])
    assert read_published(corrected) == read_published(fresh)


def test_mistyped_first_day_is_retracted():
    ledger = MemoryLedger()
    rows = make_listings("ab", day=0) + make_listings("ab", day=7)
    for day in (-3650, 7):
        ledger.store("range.csv", rows + make_listings("c", day=day))
    assert count_by_day(ledger) == {0: 2, 7: 3}


def test_rolling_export_keeps_dropped_days_and_a_truncated_first_day():
    ledger = MemoryLedger()
    rows = [listing for day in range(4) for listing in make_listings("abc", day=day)]
    for window in (rows[:9], rows[3:9], rows[7:]):
        ledger.store("range.csv", window)
    assert count_by_day(ledger) == dict.fromkeys(range(4), 3)


def test_correcting_an_old_period_keeps_later_ones_of_the_same_file():
    ledger = MemoryLedger()
    for days, skus in (((0, 1), "ab"), ((2, 3), "ab"), ((0, 1), "a")):
        ledger.store("range.csv", [row for day in days for row in make_listings(skus, day=day)])
    assert count_by_day(ledger) == {0: 1, 1: 1, 2: 2, 3: 2}


def test_table_with_unreadable_rows_deletes_nothing():
    ledger = MemoryLedger()
    ledger.store("range.csv", make_listings("ab"))
    problems = (Problem("row 3", "left out"),)
    ledger.store("range.csv", make_listings("a"), outcome=Outcome.CUT_SHORT, problems=problems)
    assert count_by_day(ledger) == {0: 2}


def test_partial_crawl_adds_to_the_same_days_complete_one():
    ledger = MemoryLedger()
    first, second = make_listings("ab", price=10, brand="Acme")
    ledger.store(URL, [first, second])
    ledger.store(URL, [replace(first, price=None, brand=None, rating=4)], outcome=Outcome.CUT_SHORT)
    ledger.stage_tables()
    assert ledger.query(
        "SELECT sku, brand, price, rating FROM staging.data.listings ORDER BY sku"
    ) == [
        ("a", "Acme", 10, 4),
        ("b", "Acme", 10, None),
    ]
    assert ledger.query("SELECT is_complete, products FROM crawls") == [(True, 2)]


def test_batch_size_does_not_change_the_ledger(monkeypatch):
    def store_overlapping_tables():
        random, ledger = Random(0), MemoryLedger()
        ledger.store("a.csv", draw_listings(random, [2, 0, 1]), 2)
        problems = (Problem("a.csv, row 2", "left out"),)
        listings = draw_listings(random, [1, 2, 1])
        ledger.store("a.csv", listings, 2, outcome=Outcome.CUT_SHORT, problems=problems)
        return [ledger.query(f"FROM {name} ORDER BY ALL") for name in ("observations", "products")]

    expected = store_overlapping_tables()
    monkeypatch.setattr(listing_arrays, "_BATCH_ROW_COUNT", 3)
    assert store_overlapping_tables() == expected


def test_cancelled_table_changes_nothing_and_lifts_the_memory_limit(monkeypatch):
    ledger, cancelled, limits = MemoryLedger(), threading.Event(), []
    ledger.store("a.csv", make_listings(range(4), 0, price=9))
    state_query = "SELECT *, current_setting('memory_limit') FROM observations ORDER BY ALL"
    expected = ledger.query(state_query)

    def cancel_second_batch(*arguments):
        for batch in listing_arrays.iterate_observation_batches(*arguments):
            yield batch
            limits.extend(ledger.query("SELECT current_setting('memory_limit')"))
            cancelled.set()

    monkeypatch.setattr(listing_arrays, "_BATCH_ROW_COUNT", 3)
    monkeypatch.setattr(storage, "_MAX_UNLIMITED_ROW_COUNT", 3)
    monkeypatch.setattr(storage, "iterate_observation_batches", cancel_second_batch)
    with (
        pytest.raises(WorkCancelledError),
        watch_cancellation(cancelled),
        monkeypatch.context() as patch,
        ledger.database.transaction() as transaction,
    ):
        patch.setattr(ledger, "database", transaction)
        ledger.store("a.csv", make_listings(range(9), 0, price=5))
    assert limits == [("320.0 MiB",)] and ledger.query(state_query) == expected
