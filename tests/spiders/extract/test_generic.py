"""The generic reader's rules, each on a minimal page."""

import pytest

from spiders.extract import read_page
from spiders.page import Page

_PRICE = '<p class="price">€20.00</p>'
_LONG_FILLER = "<p>Soft.</p>" * 200


def read_body(body, path="/tee"):
    page = (
        f"<html><head><title>Linen tee</title></head><body><h1>Linen tee</h1>{body}</body></html>"
    )
    return read_page(Page(f"https://shop.example{path}", page))


@pytest.mark.parametrize(
    ("body", "field", "value"),
    [
        ("<li><b>SKU:</b> LT-204</li>", "sku", "LT-204"),
        ("<p>Bestellnummer 50211</p>", "sku", "50211"),
        ("<p>商品番号: 50211</p>", "sku", "50211"),
        ('<span class="product-sku">LT-204</span>', "sku", "LT-204"),
        (f"{_LONG_FILLER}<p>Product code: LT-204</p>", "sku", "LT-204"),
        (f"{_LONG_FILLER}<p>SKU: A-1</p><p>SKU: B-2</p>", "sku", None),
        ("<dl><dt>Brand</dt><dd>Loom</dd></dl>", "brand", "Loom"),
        ("<p>Brand: <a href='/loom'>Loom</a></p>", "brand", "Loom"),
        ('<p class="product-brand">Loom</p>', "brand", "Loom"),
        ('<ol class="breadcrumb"><li><a href="/m">Men</a></li></ol>', "department", "men"),
        ("<p>Chat is unavailable</p><button>Add to bag</button>", "in_stock", True),
        ('<p class="delivery">Not available</p><button>Add to bag</button>', "in_stock", True),
        ('<p class="delivery">Out of stock</p>', "in_stock", False),
        ('<form action="/cart/add"><button>Pievienot</button></form>', "in_stock", True),
        ('<link itemprop="availability" href="https://schema.org/SoldOut">', "in_stock", False),
    ],
)
def test_visible_product_field_is_extracted(body, field, value):
    assert getattr(read_body(_PRICE + body).listings[0], field) == value


@pytest.mark.parametrize(
    ("path", "sku"),
    [("/tee-50211.html", "50211"), ("/item?pid=50211", "50211"), ("/tee-50211-red", None)],
)
def test_url_id_is_the_sku_only_if_the_source_confirms_it(path, sku):
    assert read_body(_PRICE, path).listings[0].sku is None
    assert (
        read_body(f'{_PRICE}<input name="product_id" value="50211">', path).listings[0].sku == sku
    )


def test_orphan_price_property_is_extracted():
    assert read_body('<meta itemprop="price" content="20">').listings[0].price == 20


def test_cards_without_links_are_extracted():
    cards = "".join(f'<div><img src="/{n}.jpg"><h3>Tee {n}</h3>{_PRICE}</div>' for n in (1, 2))
    assert [listing.name for listing in read_body(cards).listings] == ["Tee 1", "Tee 2"]
