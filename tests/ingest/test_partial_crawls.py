"""The crawler and the ledger together, on a shop of 30 products whose list shrinks to 7."""

from dataclasses import replace
from datetime import date, timedelta

import pytest

from flows.context import open_run
from ingest.collect import collect_source
from ingest.presence import get_expected_urls
from ingest.sources import select_sources
from tests.spiders.crawl.pages import render_product_list, serve_products
from tests.spiders.crawl.server import Reply, Server
from tests.support.workspaces import prepend_settings, query_published
from warehouse.records import Outcome

START = date.today() - timedelta(60)


@pytest.fixture
def shop(workspace):
    prepend_settings(workspace, "[crawl]\ndelay = 0")
    with Server() as server:
        serve_products(server, range(30))
        server.routes["/tees"] = render_product_list(range(30))
        collect_on_day(workspace, server, 0)
        server.routes["/tees"] = render_product_list(range(7))
        yield server


def collect_on_day(workspace, shop, day):
    """Return the crawl's outcome, and the number of products that are not delisted after it."""
    [selection] = select_sources(workspace, [f"{shop.url}/tees"], {})
    with open_run(workspace) as run:
        report = collect_source(replace(run, today=START + timedelta(day)), selection, None)
        with run.ledger.transaction() as ledger:
            urls = get_expected_urls(ledger, selection.source.name, selection.locations[0])
    return report.outcome, len(urls)


@pytest.mark.slow
def test_products_moved_off_the_list_are_delisted_only_after_staying_absent(workspace, shop):
    results = [collect_on_day(workspace, shop, day) for day in (1, 8, 15)]
    assert results == [(Outcome.CUT_SHORT, 30), (Outcome.CUT_SHORT, 30), (Outcome.COMPLETE, 7)]


def test_clear_out_is_delisted_by_the_crawl_that_finds_it(run, workspace, shop):
    shop.routes |= {f"/p/{number}": Reply(status=404) for number in range(7, 30)}

    report = run(f"{shop.url}/tees")

    assert report.sources[0].outcome is Outcome.COMPLETE
    counts = query_published(workspace, "SELECT presence, count(*) FROM products GROUP BY ALL")
    assert dict(counts) == {"listed": 7, "delisted": 23}
