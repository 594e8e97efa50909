"""Checkpoints and the retained history give the results of reading every observation again."""

from dataclasses import replace
from random import Random

import pytest

from ingest.presence import compute_presence
from rank.catalog import observations
from rank.catalog.observations import update_observations
from tests.ingest.ledgers import URL, MemoryLedger, get_day, make_listings
from warehouse.records import Outcome

RETAINED_TABLES = ("linked_observations", "latest_observations", "product_keys", "observed_days")
PRESENCE_TABLES = ("transitions", "product_presence", "partial_crawls")


def store_random_crawl(ledger, random, day):
    listings = [
        replace(
            listing,
            name=random.choice(["Tee", "Top"]),
            price=random.choice([10, 10, 12, None]),
            in_stock=random.choice([True, False, None]),
            position=position,
        )
        for position, listing in enumerate(make_listings(random.sample(range(12), 8)))
    ]
    location = random.choice([URL, f"{URL}/new", "export.csv"])
    outcome = random.choice([Outcome.COMPLETE, Outcome.COMPLETE, Outcome.CUT_SHORT])
    ledger.store(location, listings, day, priority=random.randrange(2), outcome=outcome)


def read_results(ledger):
    update_observations(ledger.database)
    compute_presence(ledger.database)
    tables = [*PRESENCE_TABLES, *(f"staging.data.{table}" for table in RETAINED_TABLES)]
    return {table: ledger.query(f"FROM {table} ORDER BY ALL") for table in tables}


@pytest.mark.parametrize("seed", range(2))
def test_late_and_repeated_crawls_give_the_results_of_a_rebuild(seed, monkeypatch):
    ledger, random = MemoryLedger(), Random(seed)
    for day in (2, 3, 5, 5, 6, 4, 7, 6, 0, 8):
        store_random_crawl(ledger, random, day)
        update_observations(ledger.database)
    incremental = read_results(ledger)
    assert ledger.query("SELECT product_id, first_seen, last_seen FROM products ORDER BY ALL") == (
        ledger.query(
            "SELECT product_id, min(observed_on), max(observed_on) FROM observations "
            "GROUP BY ALL ORDER BY ALL"
        )
    )

    ledger.query("DELETE FROM checkpoint_observations; DELETE FROM checkpoint_transitions")
    ledger.query("DROP SCHEMA staging.data CASCADE")
    monkeypatch.setattr(observations, "_BATCH_ROW_COUNT", 40)
    assert read_results(ledger) == incremental


def test_deleted_days_leave_the_retained_history():
    ledger = MemoryLedger()
    for day in range(3):
        ledger.store(URL, make_listings(range(day + 1)), day)
    update_observations(ledger.database)
    for table in ("crawls", "observations"):
        ledger.query(f"DELETE FROM {table} WHERE observed_on > '{get_day(0)}'")
    incremental = read_results(ledger)
    ledger.query("DROP SCHEMA staging.data CASCADE")
    assert read_results(ledger) == incremental
    assert len(incremental["staging.data.linked_observations"]) == 1


def test_a_new_day_reads_no_observation_before_the_previous_day():
    intact, emptied = MemoryLedger(), MemoryLedger()
    for day in range(4):
        emptied.query(f"DELETE FROM observations WHERE observed_on < '{get_day(day - 1)}'")
        for ledger in (intact, emptied):
            ledger.store(URL, make_listings(range(day, day + 9), price=10 + day // 2), day)
            update_observations(ledger.database)
    assert read_results(emptied) == read_results(intact)
    assert emptied.query("FROM products ORDER BY ALL") == intact.query("FROM products ORDER BY ALL")
