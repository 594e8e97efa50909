import gzip

import pytest

from spiders.crawl import crawl
from tests.spiders.crawl import pages
from tests.spiders.crawl.pages import (
    get_problem_causes,
    get_product_numbers,
    make_product,
    render_link_list,
    render_product_list,
    serve_products,
)
from tests.spiders.crawl.server import Reply, redirect
from warehouse.records import Outcome


@pytest.mark.slow
def test_complete_list_keeps_its_order_and_photos(site, create_job, capfd):
    serve_products(site, range(1, 6))
    labels = {"brand": "Loom", "productGroupID": "G", "gender": "women"}
    site.routes["/tees"] = render_product_list([3, 1, 2], "/tees?page=2", **labels)
    site.routes["/tees?page=2"] = render_product_list([2, 5, 4], **labels)
    progress, job = [], create_job("/tees")

    result = crawl(job, lambda *counts: progress.append(counts))

    assert (result.outcome, result.message, result.problems) == (Outcome.COMPLETE, "", ())
    assert get_product_numbers(result) == [3, 1, 2, 5, 4]
    assert [listing.position for listing in result.listings] == [1, 2, 3, 4, 5]
    assert result.listings[0].images == (f"{site.url}/img/3.jpg",)
    assert sum(photo_id in job.photos for _, photo_id in result.photo_ids) == 5
    assert progress[-1] == (7, 5)
    assert capfd.readouterr() == ("", "")


def test_ratings_come_from_product_pages_when_the_list_has_none(site, run_crawl):
    serve_products(site, range(30))
    site.routes["/tees"] = render_product_list(range(30), is_rated=False)
    site.routes["/p/29"] = Reply(status=404)

    result = run_crawl("/tees")

    assert result.outcome is Outcome.COMPLETE, "the list still has the last product"
    assert [record.rating_count for record in result.listings] == [*range(100, 129), None]
    assert len(site.get_requests("/p/")) == 30


def test_skus_come_from_product_pages_when_the_list_has_none(site, run_crawl):
    serve_products(site, [1, 2])
    site.routes["/tees"] = pages.render_item_list(
        make_product(number, sku=None) for number in (1, 2)
    )
    assert [listing.sku for listing in run_crawl("/tees").listings] == ["T1", "T2"]


def test_product_pages_without_new_fields_are_only_sampled(site, run_crawl):
    serve_products(site, range(60), is_rated=False, category="Seen only by luck")
    site.routes["/tees"] = render_product_list(range(60), is_rated=False)

    result = run_crawl("/tees")

    assert get_product_numbers(result) == list(range(60))
    assert len(site.get_requests("/p/")) == 20
    assert {listing.shop_category for listing in result.listings} == {None}


def test_bare_links_are_followed_and_recommendations_ignored(site, run_crawl):
    serve_products(site, [1, 2, 4])
    site.routes["/tees"] = render_link_list([2, 3, 1, 5, 4])
    site.routes["/p/5"] = redirect("/p/2")

    result = run_crawl("/tees", photos_per_product=2)

    assert result.outcome is Outcome.COMPLETE
    assert get_product_numbers(result) == [2, 1, 4]
    assert [listing.position for listing in result.listings] == [1, 2, 3]
    assert {len(listing.images) for listing in result.listings} == {2}
    assert "404" in get_problem_causes(result, site)["/p/3"]


def test_single_product_on_the_last_page_keeps_its_position(site, run_crawl):
    site.routes["/tees"] = render_product_list([1, 2], "/tees?page=2")
    site.routes["/tees?page=2"] = pages.render_page(make_product(3))
    assert [listing.position for listing in run_crawl("/tees").listings] == [1, 2, 3]


def test_list_below_its_stated_total_is_cut_short(site, run_crawl):
    site.routes["/tees"] = pages.render_card_grid(
        [1, 2], '<p>1-2 of 31</p><a href="?page=2">Next</a>'
    )
    site.routes["/tees?page=2"] = pages.render_card_grid([3, 4])

    result = run_crawl("/tees")

    assert (result.outcome, get_product_numbers(result)) == (Outcome.CUT_SHORT, [1, 2, 3, 4])
    assert "lists 31 products, and gave 4" in result.message


def test_product_url_yields_one_unranked_listing(site, run_crawl):
    serve_products(site, [7])
    result = run_crawl("/p/7")
    assert (result.outcome, get_product_numbers(result)) == (Outcome.COMPLETE, [7])
    assert result.listings[0].position is None


def test_empty_home_page_falls_back_to_sitemaps_in_robots_txt(site, run_crawl):
    serve_products(site, [1, 2])
    urls = [f"{site.url}{path}" for path in ("/p/1", "/tees", "/p/2")]
    index = pages.render_sitemap([f"{site.url}/map-1.xml.gz"], is_index=True)
    site.routes |= {
        "/": "<html><body>Welcome</body></html>",
        "/robots.txt": pages.make_text_reply(f"Sitemap: {site.url}/map.xml"),
        "/map.xml": Reply(index, content_type="application/xml"),
        "/map-1.xml.gz": Reply(
            gzip.compress(pages.render_sitemap(urls).encode()), content_type="application/gzip"
        ),
        "/tees": render_product_list([1, 2]),
    }

    result = run_crawl("/")

    assert (result.outcome, get_product_numbers(result)) == (Outcome.COMPLETE, [1, 2])
    assert {listing.position for listing in result.listings} == {None}


def test_category_index_is_followed_to_its_products(site, run_crawl):
    site.routes |= {
        "/women": pages.render_item_list([{"url": "/tees"}, {"url": "/sale"}, {"url": "/fit"}]),
        "/fit": "<html><body>Our size guide</body></html>",
        "/tees": render_product_list([1, 2, 3, 4]),
        "/sale": render_product_list([1, 2], "/sale?page=2"),
        "/sale?page=2": render_product_list([3, 4], "/sale?page=3"),
        "/sale?page=3": render_product_list([5, 6]),
    }
    result = run_crawl("/women")
    assert (result.outcome, get_product_numbers(result)) == (Outcome.COMPLETE, [1, 2, 3, 4, 5, 6])


def _serve_shopify_html(site):
    script = '<script>Shopify.shop = "tees.myshopify.com"; Shopify.currency = {"active":"EUR"};'
    script += '</script><script src="/cdn/shop/t/1/assets/theme.js"></script>'
    site.routes["/collections/tees"] = render_product_list([1, 2]).replace(
        "<head>", f"<head>{script}"
    )


def test_json_is_preferred_and_its_currency_filled_from_pages(site, run_crawl):
    _serve_shopify_html(site)
    products = [
        {
            "id": number,
            "title": f"Tee {number}",
            "handle": f"tee-{number}",
            "vendor": "Loom",
            "variants": [{"id": number, "price": "20.00", "available": True}],
            "images": [{"src": f"{site.url}/img/{number}.jpg"}],
        }
        for number in (1, 2, 3)
    ]
    site.routes["/collections/tees/products.json?limit=250&page=1"] = pages.make_json_reply(
        {"products": products}
    )
    site.routes["/products/tee-3"] = pages.render_product_page(3, url="/products/tee-3")

    result = run_crawl("/collections/tees")

    assert (result.outcome, get_product_numbers(result)) == (Outcome.COMPLETE, [1, 2, 3])
    assert {(record.price, record.currency) for record in result.listings} == {(20, "EUR")}
    assert [record.rating for record in result.listings] == [None, None, 4.5]


def test_html_is_used_when_json_is_disabled(site, run_crawl):
    _serve_shopify_html(site)
    result = run_crawl("/collections/tees")
    assert site.get_requests("/collections/tees/products.json")
    assert (result.outcome, get_product_numbers(result)) == (Outcome.COMPLETE, [1, 2])


def test_magazine_keeps_every_photo_of_each_story(site, run_crawl):
    stories = [{"url": f"/story/{number}"} for number in (1, 2)]
    site.routes["/fashion"] = pages.render_item_list(stories)
    for number in (1, 2):
        looks = [10 * number + look for look in range(3)]
        site.routes |= {f"/img/{look}.jpg": pages.make_photo_reply(look) for look in looks}
        figures = "".join(f'<figure><img src="/img/{look}.jpg"></figure>' for look in looks)
        site.routes[f"/story/{number}"] = pages.render_page(
            {"@type": "NewsArticle", "headline": f"Look {number}", "datePublished": "2026-03-01"},
            body=f"<article><h1>Look {number}</h1>{figures}</article>",
        )

    result = run_crawl("/fashion")

    assert (result.outcome, result.listings) == (Outcome.COMPLETE, ())
    assert [(record.title, len(record.images)) for record in result.stories] == [
        ("Look 1", 3),
        ("Look 2", 3),
    ]
    assert len(result.photo_ids) == 6


def test_off_site_pages_are_not_requested(site, other_site, run_crawl):
    serve_products(site, [1])
    items = [
        make_product(1, is_rated=False),
        make_product(2, is_rated=False, url=f"{other_site.url}/p/2"),
    ]
    site.routes["/tees"] = pages.render_item_list(items, "/tees?page=2")
    site.routes["/tees?page=2"] = redirect(f"{other_site.url}/tees")

    result = run_crawl("/tees")

    assert not other_site.requests
    assert (result.outcome, get_product_numbers(result)) == (Outcome.CUT_SHORT, [1, 2])
    assert "another site" in result.message
