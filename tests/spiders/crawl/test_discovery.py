"""Crawls of small sites with varied markup and no site reader."""

import io

import pytest
from PIL import Image

from tests.spiders.crawl import pages
from tests.spiders.crawl.pages import (
    get_product_numbers,
    make_json_reply,
    render_card_grid,
    render_page,
    serve_products,
)
from tests.spiders.crawl.server import Reply, respond_in_sequence
from warehouse.records import Outcome

_MENU = """<header><nav><a href="/">Loom</a><a href="/women">Women</a><a href="/men">Men</a>
<a href="/our-story">Our story</a><a href="/stores">Stores</a>
<a href="/cart">Cart</a></nav></header>"""


def test_card_grid_with_numbered_pages_and_small_photos_is_complete(site, run_crawl):
    serve_products(site, range(1, 8))
    thumbnail = io.BytesIO()
    Image.new("RGB", (200, 200), "teal").save(thumbnail, "PNG")
    site.routes["/img/7.jpg"] = Reply(thumbnail.getvalue(), content_type="image/png")
    pager = "".join(f'<a href="?page={page}">{page}</a> ' for page in (1, 2, 3))
    site.routes |= {
        "/tees": render_card_grid([1, 2, 3], pager),
        "/tees?page=2": render_card_grid([4, 5, 6], pager),
        "/tees?page=3": render_card_grid([7], pager),
    }

    result = run_crawl("/tees")

    assert (result.outcome, get_product_numbers(result)) == (Outcome.COMPLETE, list(range(1, 8)))
    assert [listing.rating_count for listing in result.listings] == list(range(101, 108))
    assert len(result.photo_ids) == 7


@pytest.mark.parametrize("featured", [[], [4, 1]], ids=["bare", "with featured products"])
def test_home_page_menu_is_followed_to_categories(site, run_crawl, featured):
    serve_products(site, range(1, 6))
    site.routes |= {
        "/": render_card_grid(featured, _MENU + f"<p>{'We weave. ' * 50}</p>"),
        "/women": render_card_grid([1, 2, 3], _MENU),
        "/men": pages.render_link_list([4, 5]),
        "/our-story": render_page(body='<article><h1>Us</h1><img src="/mill.jpg"></article>'),
    }

    result = run_crawl("/")

    assert (result.outcome, sorted(get_product_numbers(result))) == (
        Outcome.COMPLETE,
        [1, 2, 3, 4, 5],
    )
    assert not result.stories
    assert not site.get_requests("/cart")


def test_failed_category_cuts_the_crawl_short(site, run_crawl):
    site.routes |= {"/": render_card_grid([1, 2], _MENU), "/men": Reply(status=500)}
    assert run_crawl("/").outcome is Outcome.CUT_SHORT


_BREADCRUMBS = '<nav class="breadcrumbs"><a href="/">Home</a> <a href="/w">Women</a></nav>'


@pytest.mark.parametrize(
    ("field", "value", "markup", "body"),
    [
        ("brand", "Loom", {"brand": {"name": "Loom"}}, ""),
        ("family", "G1", {"isVariantOf": {"productGroupID": "G1"}}, ""),
        ("department", "women", {}, _BREADCRUMBS),
    ],
)
def test_detail_page_fields_are_merged_into_listings(site, run_crawl, field, value, markup, body):
    site.routes["/tees"] = pages.render_product_list([1, 2])
    for number in (1, 2):
        site.routes[f"/p/{number}"] = render_page(pages.make_product(number, **markup), body=body)
    assert [getattr(listing, field) for listing in run_crawl("/tees").listings] == [value, value]


def test_listing_url_is_stable_whether_or_not_its_page_loads(site, run_crawl):
    serve_products(site, [1, 2])
    site.routes["/tees"] = render_card_grid([1, 2])
    moved = render_page(pages.make_product(2), head='<link rel="canonical" href="/products/tee-2">')
    site.routes["/p/2"] = respond_in_sequence(Reply(status=404), moved)

    without_page, with_page = (run_crawl("/tees").listings[1] for _ in range(2))

    assert (without_page.sku, with_page.sku) == (None, "T2")
    assert without_page.url == with_page.url == f"{site.url}/p/2"


def test_woocommerce_shop_is_read_from_the_store_api(site, run_crawl):
    site.routes["/shop/"] = render_card_grid([1]).replace("<body>", '<body class="woocommerce">')
    api_path = "/wp-json/wc/store/v1/products?catalog_visibility=catalog&per_page=100&page=1"
    site.routes[api_path] = make_json_reply(
        [
            {
                "id": number,
                "name": f"Tee {number}",
                "permalink": f"{site.url}/product/{number}/",
                "prices": {"price": "1950", "currency_code": "GBP", "currency_minor_unit": 2},
                "images": [{"src": f"/img/{number}.jpg"}],
            }
            for number in (1, 2, 3)
        ]
    )

    result = run_crawl("/shop/")

    assert (result.outcome, get_product_numbers(result)) == (Outcome.COMPLETE, [1, 2, 3])
    assert {(listing.price, listing.currency) for listing in result.listings} == {(19.5, "GBP")}


def _render_story(number):
    return f'<article><h2>Look {number}</h2><img src="/img/{number}.jpg" width="200"></article>'


_FEED = """<rss><channel>
<item><title>Look 1</title><link>/look/1</link><enclosure url="/img/1.jpg"/></item>
<item><title>Look 2</title><link>/look/2</link><enclosure url="/img/2.jpg"/></item>
</channel></rss>"""
_MAGAZINES = {
    "inline stories": {
        "/style": render_page(body=f"<h1>Style</h1>{_render_story(1)}{_render_story(2)}")
    },
    "short stories on pages of their own": {
        "/style": render_page(
            body="".join(f'<a href="/look/{n}">{_render_story(n)}</a>' for n in (1, 2))
        ),
        **{f"/look/{n}": render_page(title=f"Look {n}", body=_render_story(n)) for n in (1, 2)},
    },
    "only a feed": {
        "/style": render_page(head='<link rel="alternate" type="application/rss+xml" href="/rss">'),
        "/rss": Reply(_FEED, content_type="application/rss+xml"),
        "/look/1": "<html><body>For subscribers</body></html>",
    },
}


@pytest.mark.parametrize("style", _MAGAZINES)
def test_magazine_section_yields_its_stories(site, run_crawl, style):
    serve_products(site, [1, 2])
    site.routes |= _MAGAZINES[style]

    result = run_crawl("/style")

    assert result.outcome is Outcome.COMPLETE
    assert [story.title for story in result.stories] == ["Look 1", "Look 2"]
    assert len(result.photo_ids) == 2
