"""Which missing products are delisted, and which are only not seen."""

import pytest

from ingest.presence import get_expected_urls
from tests.ingest.ledgers import URL, MemoryLedger, get_day, make_listings
from warehouse.records import Outcome


@pytest.fixture
def ledger():
    return MemoryLedger()


@pytest.fixture(params=[URL, "range.csv", "week{}.csv"])
def store_range(request, ledger):
    return lambda skus, day: ledger.store(request.param.format(day), make_listings(skus), day)


@pytest.mark.slow
def test_block_that_returns_was_never_delisted(ledger, store_range):
    store_range(range(30), 0)
    store_range(range(7), 1)
    assert ledger.count_presence() == {"listed": 7, "not seen": 23}
    store_range(range(20), 2)
    assert ledger.count_presence() == {"listed": 20, "not seen": 10}
    store_range(range(29), 3)
    assert ledger.count_presence() == {"listed": 29, "delisted": 1}
    assert ledger.get_partial_days() == [1, 2]


@pytest.mark.parametrize("days", [(1, 2, 3), (7, 14)])
def test_clear_out_is_delisted_as_of_its_first_day(ledger, store_range, days):
    store_range(range(30), 0)
    for day in days:
        assert "delisted" not in ledger.count_presence()
        store_range(range(7), day)
    assert ledger.count_presence() == {"listed": 7, "delisted": 23}
    assert ledger.query(
        "SELECT DISTINCT last_seen, delisted_on FROM staging.data.listings ORDER BY 1"
    ) == [
        (get_day(0), get_day(days[0])),
        (get_day(days[-1]), None),
    ]
    assert ledger.get_partial_days() == []


def test_small_churn_is_delisted_immediately(ledger, store_range):
    store_range(range(30), 0)
    store_range(range(3, 32), 1)
    assert ledger.count_presence() == {"listed": 29, "delisted": 3}


def test_lists_usual_turnover_is_no_block(ledger):
    for day in range(5):
        ledger.store(URL, make_listings(range(10 * day, 10 * day + 30)), day)
    assert ledger.count_presence() == {"listed": 30, "delisted": 40}
    assert ledger.get_partial_days() == []


def test_partial_crawls_confirm_nothing(ledger):
    ledger.store(URL, make_listings(range(30)))
    for day in (7, 14, 21):
        ledger.store(URL, make_listings(range(7)), day, outcome=Outcome.CUT_SHORT)
    assert ledger.count_presence() == {"listed": 7, "not seen": 23}


def test_product_pages_confirm_a_removal_until_the_product_returns(ledger):
    listings = make_listings(range(30))
    urls = tuple(listing.url for listing in listings)
    ledger.store(URL, listings)
    ledger.store(URL, listings[:7], 1, gone_urls=urls[17:])
    assert ledger.count_presence() == {"listed": 7, "not seen": 10, "delisted": 13}
    assert get_expected_urls(ledger.database, "shop", URL) == tuple(sorted(urls[:17]))
    ledger.store(URL, listings, 2)
    assert ledger.count_presence() == {"listed": 30}


def test_feed_of_some_products_does_not_supersede_the_catalogue(ledger):
    ledger.store("catalogue.csv", make_listings(range(30)))
    for day in (7, 14, 21):
        ledger.store("sale.csv", make_listings(range(5)), day)
    assert ledger.count_presence() == {"listed": 30}
