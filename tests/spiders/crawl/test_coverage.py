"""A shop of 30 products on its second day, and lists that are shorter than their stated total."""

from datetime import date, timedelta

import pytest

from spiders.crawl.baseline import Baseline
from tests.spiders.crawl.pages import (
    get_product_numbers,
    make_json_reply,
    make_product,
    render_card_grid,
    render_item_list,
    render_product_list,
    render_product_page,
    serve_products,
    serve_shopify_collection,
)
from tests.spiders.crawl.server import Reply, redirect
from warehouse.records import Outcome
from warehouse.stored_urls import redact_result

DAY = date(2026, 3, 2)
ALL_NUMBERS = list(range(30))


@pytest.fixture
def recrawl(site, run_crawl):
    """Serve 30 products on three pages, and return a function that crawls expecting them all."""
    serve_products(site, range(40))
    site.routes |= {
        "/tees": render_product_list(range(10), "/tees?page=2"),
        "/tees?page=2": render_product_list(range(10, 20), "/tees?page=3"),
        "/tees?page=3": render_product_list(range(20, 30)),
    }
    expected_urls = tuple(f"{site.url}/p/{number}" for number in ALL_NUMBERS)
    return lambda **overrides: run_crawl("/tees", expected_urls=expected_urls, **overrides)


def get_gone_numbers(result):
    return sorted(int(url.rpartition("/")[2]) for url in result.gone_urls)


def test_missing_block_on_sale_cuts_the_crawl_short_until_it_has_persisted(site, recrawl):
    site.routes |= {
        "/tees": render_product_list(range(7)),
        "/tees?page=2": render_product_list(range(7)),
    }

    blocked = recrawl(today=DAY)
    settled = recrawl(today=DAY + timedelta(7))

    assert (blocked.outcome, sorted(get_product_numbers(blocked))) == (
        Outcome.CUT_SHORT,
        ALL_NUMBERS,
    )
    assert "lacks 23 products" in blocked.message
    assert sum(listing.position is None for listing in blocked.listings) == 23
    assert (settled.outcome, get_product_numbers(settled)) == (Outcome.COMPLETE, list(range(7)))
    assert blocked.gone_urls == settled.gone_urls == ()


def test_page_that_repeats_the_previous_one_cuts_the_crawl_short(site, recrawl):
    site.routes["/tees?page=3"] = render_product_list(range(10, 20))
    result = recrawl()
    assert (result.outcome, sorted(get_product_numbers(result))) == (
        Outcome.CUT_SHORT,
        ALL_NUMBERS,
    )


def test_page_after_a_lost_next_link_is_found(site, recrawl):
    site.routes["/tees?page=2"] = render_product_list(range(10, 20))
    result = recrawl()
    assert (result.outcome, get_product_numbers(result)) == (Outcome.COMPLETE, ALL_NUMBERS)


def test_list_that_starts_growing_by_script_is_rendered(site, recrawl):
    site.routes |= {
        "/tees": render_card_grid(range(17), '<script src="/app.js"></script>'),
        "/tees?page=2": Reply(status=404),
        "/app.js": "fetch('/all').then(r => r.text()).then(t => document.body.innerHTML = t)",
        "/all": render_card_grid(ALL_NUMBERS),
    }
    result = recrawl()
    assert (result.outcome, get_product_numbers(result)) == (Outcome.COMPLETE, ALL_NUMBERS)


def test_clear_out_is_complete_and_names_the_removed_pages(site, recrawl):
    site.routes |= {"/tees": render_product_list(range(10)), "/tees?page=2": Reply(status=404)}
    sold_out = make_product(0)["offers"] | {"availability": "OutOfStock"}
    for number in range(10, 15):
        site.routes |= {
            f"/p/{number}": Reply(status=404),
            f"/p/{number + 5}": Reply(status=410),
            f"/p/{number + 10}": redirect("/tees"),
            f"/p/{number + 15}": render_product_page(number + 15, offers=sold_out),
        }

    result = recrawl()

    assert (result.outcome, get_product_numbers(result)) == (Outcome.COMPLETE, list(range(10)))
    assert get_gone_numbers(result) == list(range(10, 25))


def test_clear_out_larger_than_the_page_limit_is_estimated_from_a_sample(site, recrawl):
    site.routes |= {"/tees": render_product_list(range(5)), "/tees?page=2": Reply(status=404)}
    site.routes |= {f"/p/{number}": Reply(status=404) for number in range(5, 30)}

    result = recrawl(max_pages=20)

    assert (result.outcome, len(result.gone_urls)) == (Outcome.COMPLETE, 10)


def test_site_that_answers_404_for_every_product_confirms_no_removal(site, recrawl):
    site.routes = {"/tees": render_product_list(range(7))}
    result = recrawl()
    assert (result.outcome, result.gone_urls) == (Outcome.CUT_SHORT, ())


def test_products_rotated_out_of_a_list_are_neither_listed_nor_gone(site, recrawl):
    site.routes["/tees?page=3"] = render_product_list(range(30, 40))

    result = recrawl()

    assert (result.outcome, result.gone_urls) == (Outcome.COMPLETE, ())
    assert get_product_numbers(result) == [*range(20), *range(30, 40)]


@pytest.mark.parametrize(
    ("json_pages", "colours", "outcome", "product_count"),
    [
        ([range(9), range(9, 20), range(20, 30), []], [], Outcome.COMPLETE, 30),
        ([range(9), []], [], Outcome.CUT_SHORT, 9),
        ([range(10), []], ["Red", "Navy", "Sand"], Outcome.COMPLETE, 10),
    ],
    ids=["short first page", "truncated", "total counts colourways"],
)
def test_json_list_is_paged_until_empty_and_compared_with_the_total(
    site, run_crawl, json_pages, colours, outcome, product_count
):
    html = render_card_grid(range(4), "<p>30 products</p>").replace("/p/", "/products/")
    serve_shopify_collection(site, json_pages, html, colours)
    result = run_crawl("/collections/tees")
    assert (result.outcome, len(result.listings)) == (outcome, product_count)


def test_store_api_with_a_larger_total_than_the_page_is_not_used(site, run_crawl):
    html = render_card_grid([1, 2], "<p>Showing 2 of 2 results</p>")
    site.routes["/shop/"] = html.replace("<body>", '<body class="woocommerce">')
    item = {"id": 9, "name": "Tee 9", "prices": {"price": "19", "currency_code": "EUR"}}
    site.routes["/wp-json/wc/store/v1/products?catalog_visibility=catalog&per_page=100&page=1"] = (
        Reply(make_json_reply([item]).body, headers={"X-WP-Total": "80"})
    )
    assert get_product_numbers(run_crawl("/shop/")) == [1, 2]


def test_total_that_counts_colourways_is_accepted_on_the_second_crawl(site, run_crawl):
    site.routes["/tees"] = render_card_grid(range(7), "<p>21 products</p>")
    first, second = run_crawl("/tees"), run_crawl("/tees")
    assert (first.outcome, second.outcome) == (Outcome.CUT_SHORT, Outcome.COMPLETE)
    assert "colourways" in second.notes[0]


def test_list_capped_below_its_total_keeps_the_products_that_it_displaces(site, run_crawl):
    serve_products(site, range(8))
    site.routes["/tees"] = render_card_grid(range(7), "<p>21 products</p>")
    result = run_crawl("/tees")
    site.routes["/tees"] = render_card_grid(range(1, 8), "<p>22 products</p>")
    for _ in range(2):
        result = run_crawl("/tees", expected_urls=tuple(item.url for item in result.listings))
        assert result.outcome == Outcome.CUT_SHORT
        assert sorted(get_product_numbers(result)) == list(range(8))


def test_product_identified_by_a_token_is_not_gone_because_its_stored_url_lacks_it(site, run_crawl):
    items = [make_product(number, url=f"/item?token=t{number}") for number in range(3)]
    site.routes["/tees"] = render_item_list(items)
    for number, item in enumerate(items):
        site.routes[item["url"]] = render_product_page(number, url=item["url"])
    stored_urls = tuple(listing.url for listing in redact_result(run_crawl("/tees")).listings)
    site.routes["/tees"] = render_item_list(items[:2])

    result = run_crawl("/tees", expected_urls=stored_urls)

    assert (get_product_numbers(result), result.gone_urls) == ([0, 1], ())


@pytest.mark.parametrize(
    "crawls",
    [
        [(0, 30, 30, True), (1, 7, 30, False), (2, 7, 30, False), (20, 7, 30, False)],
        [(0, 30, 90, False), (1, 30, 90, True), (2, 7, 90, False), (3, 30, 90, True)],
        [(0, 30, 90, False), (1, 20, 80, True)],
        [(0, 30, 30, True), (1, 30, 90, False), (2, 30, 90, False), (8, 30, 90, True)],
        [(0, 45, 9000, False), (1, 45, 9000, False), (60, 45, 9000, False)],
    ],
    ids=["truncated", "colourways", "clear-out", "starts counting colourways", "capped search"],
)
def test_only_a_stable_shortfall_is_accepted(create_job, crawls):
    for day, product_count, stated_total, expected in crawls:
        baseline = Baseline(create_job("/tees", today=DAY + timedelta(day)))
        assert baseline.check_total("/tees", product_count, stated_total, is_json=False) is expected
