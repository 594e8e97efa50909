"""Lists whose prices contradict their product pages. Product n costs EUR 10 + n."""

import pytest

from spiders.crawl.record_index import merge_detail_page
from tests.spiders.crawl.pages import (
    make_product,
    render_card_grid,
    render_item_list,
    render_page,
    render_product_list,
    render_product_page,
    serve_products,
    serve_shopify_collection,
)
from tests.spiders.crawl.server import Reply
from warehouse.records import Listing, Outcome

NUMBERS = range(12)
TRUE_PRICES = [(10 + number, "EUR") for number in NUMBERS]


def serve_list(site, get_price, currency="EUR"):
    """Serve cards that have every field, so that only their prices require product pages."""
    serve_products(site, NUMBERS)
    labels = {"brand": "Loom", "productGroupID": "G", "gender": "women"}
    offer = make_product(0)["offers"] | {"priceCurrency": currency}
    site.routes["/tees"] = render_item_list(
        make_product(number, offers=offer | {"price": get_price(number)}, **labels)
        for number in NUMBERS
    )


def get_prices(result):
    return [(listing.price, listing.currency) for listing in result.listings]


@pytest.mark.parametrize(
    ("get_price", "page_count"),
    [
        (lambda number: 10 + number, 5),
        (lambda number: 100 * (10 + number), 5),
        (lambda number: 99 if number in (0, 11) else 10 + number, 12),
    ],
    ids=["correct", "in cents", "partly stale"],
)
def test_list_prices_are_corrected_from_product_pages(site, run_crawl, get_price, page_count):
    serve_list(site, get_price)
    result = run_crawl("/tees")
    assert (result.outcome, get_prices(result)) == (Outcome.COMPLETE, TRUE_PRICES)
    assert len(site.get_requests("/p/")) == page_count


def test_price_in_another_currency_is_unknown_if_its_page_is_unreadable(site, run_crawl):
    serve_list(site, lambda number: 12 + number, "USD")
    site.routes["/p/11"] = Reply(status=404)
    assert get_prices(run_crawl("/tees")) == [*TRUE_PRICES[:11], (None, None)]


def test_contradicted_prices_are_dropped_when_the_page_limit_is_reached(site, run_crawl):
    serve_list(site, lambda number: 500)
    result = run_crawl("/tees", max_pages=4)
    assert result.outcome is Outcome.CUT_SHORT
    assert 500 not in {listing.price for listing in result.listings}


def test_product_page_prices_override_shopify_json_in_another_currency(site, run_crawl):
    serve_shopify_collection(site, [NUMBERS], render_card_grid([]))
    for number in NUMBERS:
        offer = {"price": 1500 + number, "priceCurrency": "JPY"}
        path = f"/products/{number}"
        site.routes[path] = render_product_page(number, url=path, offers=offer, is_rated=False)
    assert get_prices(run_crawl("/collections/tees")) == [
        (1500 + number, "JPY") for number in NUMBERS
    ]


def test_page_of_another_variant_still_corrects_the_scale():
    merged = merge_detail_page(Listing(sku="red", price=2000), Listing(sku="blue", price=20))
    assert (merged.sku, merged.price) == ("red", 20)


def test_linked_style_sheet_crosses_out_the_former_price(site, run_crawl):
    links = '<link rel="stylesheet" href="/theme.css">'
    site.routes["/theme.css"] = (
        '@charset "utf-8"; .a1 { color: red; text-decoration: line-through }'
    )
    for number in (1, 2):
        prices = f'<span class="a1">€{10 + number}.00</span> <span class="a2">€8.00</span>'
        body = f'{links}<h1>Tee {number}</h1><p class="price">{prices}</p>'
        site.routes[f"/p/{number}"] = render_page(make_product(number), body=body)
    site.routes["/tees"] = render_product_list([1, 2], is_rated=False)

    listings = run_crawl("/tees").listings

    assert [(listing.price, listing.list_price) for listing in listings] == [(8, 11), (8, 12)]
    assert len(site.get_requests("/theme.css")) == 1
