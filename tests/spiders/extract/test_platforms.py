"""Shopify and WooCommerce: prices, and the JSON URL of a list."""

import json
import shlex
from pathlib import Path

import pytest

from spiders.extract import read_page
from spiders.extract.paging import guess_next_page_url
from spiders.extract.saved import read_saved_page
from spiders.extract.urls import get_query
from spiders.page import Page
from tests.spiders.crawl.pages import render_card_grid

INPUTS = Path(__file__).parents[2] / "inputs"


@pytest.mark.parametrize("name", ["12-shopify-sold-out-first-variant", "30-shopify-product-js"])
def test_shopify_json_gives_the_price_on_offer(name):
    case = json.loads((INPUTS / name / "expected.json").read_text())
    *_, file_name, _, url = shlex.split(case["command"])
    (expected,) = case["expected"]["products"]

    (listing,) = read_saved_page(INPUTS / name / file_name, url).listings

    assert {field: getattr(listing, field) for field in expected} == expected


def test_shopify_ajax_product_gives_sizes_skus_and_photos():
    variants = [
        {"option1": "S", "sku": "C-S", "price": 6000, "available": False},
        {"option1": "M", "sku": "C-M", "price": 9050, "compare_at_price": 15000, "available": True},
    ]
    product = {"id": 11, "handle": "coat", "title": "Coat", "price": 6000, "variants": variants}
    product |= {"options": ["Size"], "images": ["//shop.example/coat.jpg"]}

    reading = read_page(Page("https://shop.example/de/products/coat.js", json.dumps(product)))

    (listing,) = reading.listings
    assert (reading.is_detail, listing.url) == (True, "https://shop.example/de/products/coat")
    assert (listing.price, listing.list_price) == (90.5, 150)
    assert (listing.sku, listing.variant_skus) == ("11", ("C-S", "C-M"))
    assert (listing.sizes_in_stock, listing.sizes_sold_out) == (("M",), ("S",))
    assert listing.images == ("https://shop.example/coat.jpg",)


def get_json_queries(path, body_class=""):
    html = render_card_grid(range(4)).replace("<body>", f'<body class="{body_class}">')
    if not body_class:
        html += '<script src="/cdn/shop/theme.js"></script>'
    return [
        get_query(url) for url in read_page(Page(f"https://shop.example{path}", html)).data_urls
    ]


def test_shopify_json_url_keeps_the_market():
    queries = get_json_queries("/collections/tees?country=DE&currency=EUR&utm_source=mail")
    assert queries == [{"limit": "250", "page": "1", "country": "DE", "currency": "EUR"}]


@pytest.mark.parametrize("path", ["tees?filter.v.availability=1", "vendors?q=Loom", "tees/linen"])
def test_filtered_shopify_list_has_no_json_url(path):
    assert get_json_queries(f"/collections/{path}") == []


def test_woocommerce_json_url_excludes_hidden_products():
    (query,) = get_json_queries("/shop/?orderby=date", "woocommerce")
    assert query["catalog_visibility"] == "catalog"


@pytest.mark.parametrize(
    ("query", "body_class"),
    [
        ("?rating_filter=5", ""),
        ("?product_cat=coats", ""),
        ("?any_plugin_parameter=red", ""),
        ("", "tax-pa_colour term-red"),
    ],
)
def test_filtered_woocommerce_list_has_no_json_url(query, body_class):
    assert get_json_queries(f"/shop/{query}", f"woocommerce-shop {body_class}") == []


@pytest.mark.parametrize(
    ("path", "expected"),
    [("/tees", "/tees?page=2"), ("/tees?p=9&s=1", "/tees?p=10&s=1"), ("/page/2/", "/page/3/")],
)
def test_next_page_url_is_guessed(path, expected):
    assert guess_next_page_url(f"https://shop.example{path}") == f"https://shop.example{expected}"
