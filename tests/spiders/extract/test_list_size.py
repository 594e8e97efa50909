import pytest

from spiders.extract import read_page
from spiders.page import Page
from tests.spiders.crawl.pages import render_card_grid


def read_list(extra, item_count=6):
    return read_page(Page("https://shop.example/tees", render_card_grid(range(item_count), extra)))


@pytest.mark.parametrize(
    "html",
    [
        "<p>Showing 6 of 1,310</p>",
        "<p>You've viewed <b>6</b> of <b>1310</b> products</p>",
        "<span>1 \N{EN DASH} 6 of over 1,310 results</span>",
        "<div>6 von 1.310</div>",
        '<span class="count">1310 products</span>',
        '<script type="application/ld+json">{"@type": "ItemList", "numberOfItems": 1310}</script>',
        '<script>s = {"prices": [1, 2, 3, 4, 5, 6], "paging": {"totalCount": 1310}}</script>',
    ],
)
def test_stated_total_is_parsed(html):
    assert read_list(html).stated_total == 1310


@pytest.mark.parametrize(
    "html",
    [
        "<p>Page 1 of 13</p>",
        '<script type="application/ld+json">{"@type": "ItemList", "numberOfItems": 6}</script>',
        "<p>Rated 6 out of 10</p>",
        "<p>Showing 3 of 120 reviews</p>",
        "<p>Delivery in 1-3 of our 40 regions</p>",
        "<p>We have sold 5000 items</p>",
        '<div class="mini-cart"><span>12 items</span></div>',
        '<a href="/sale"><span>80 products</span></a>',
        "<p>40 styles</p><p>75 styles</p>",
        '<script>s = {"price": 5, "reviews": {"items": [1, 2], "totalCount": 90}}</script>',
    ],
)
def test_unrelated_numbers_are_not_a_total(html):
    assert read_list(html).stated_total is None


@pytest.mark.parametrize(
    ("extra", "item_count", "expected"),
    [
        ("<button>Load more</button>", 6, True),
        ('<div id="sentinel"></div>', 6, True),
        ("<script>onscroll = () => fetch(next)</script>", 6, True),
        ('<script src="/app.js"></script>', 23, True),
        ("<script>setTimeout(() => grid.append(rest), 99)</script>", 7, True),
        ("<script>window.currency = 'EUR'</script>", 24, False),
        ("<button disabled>Load more</button>", 6, False),
        ("<aside><button>Show more</button></aside>", 6, False),
        ('<a href="?page=2">Load more</a><div id="sentinel"></div>', 6, False),
    ],
)
def test_load_more_indicators_are_detected(extra, item_count, expected):
    assert read_list(extra, item_count).may_load_more is expected


@pytest.mark.parametrize("item_count", [1, 2, 3])
def test_grid_of_up_to_three_products_is_a_list(item_count):
    reading = read_list("<button>Add to cart</button>", item_count)
    assert (reading.is_detail, len(reading.listings)) == (False, item_count)
