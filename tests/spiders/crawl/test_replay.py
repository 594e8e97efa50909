"""Crawls of saved real pages at their original URLs, through a loopback proxy."""

from urllib.parse import urljoin

import pytest

from tests.spiders.crawl.pages import make_photo_reply
from tests.spiders.crawl.server import Reply
from tests.support.saved_pages import PAGES_DIRECTORY, load_manifest
from warehouse.records import Outcome

MANIFEST = load_manifest()
if not MANIFEST:
    pytest.skip("the saved pages are not beside the repository", allow_module_level=True)

_CONTENT_TYPES = {".html": "text/html", ".json": "application/json", ".rss": "application/rss+xml"}
_DISALLOWED_PATHS = {"amazon.com": "/gp/cart", "pinterest.com": "/search/pins/"}


def _parametrize_pages(*kinds):
    selected = [page for page in MANIFEST if page["kind"] in kinds]
    return pytest.mark.parametrize("page", selected, ids=lambda page: page["file"])


def _get_url(page):
    return page["url"] or "https://shop.example/products.json?limit=250&page=1"


@pytest.fixture
def replay(site, run_crawl, tmp_path, monkeypatch):
    """Return a function that crawls one saved page. All photos exist, and other pages are 404."""

    def crawl_saved(page, url=None):
        path = PAGES_DIRECTORY / page["file"]
        content_type = _CONTENT_TYPES.get(path.suffixes[-2], "text/plain")
        site.routes[_get_url(page)] = Reply(
            path.read_bytes(),
            content_type=f"{content_type}; charset=utf-8",
            headers={"Content-Encoding": "gzip"},
        )
        site.default_route = lambda handler: (
            make_photo_reply(1)
            if handler.headers["Accept"].startswith("image")
            else Reply(status=404)
        )
        monkeypatch.setenv("SSL_CERT_FILE", str(site.write_ca_certificate(tmp_path)))
        monkeypatch.setenv("http_proxy", site.url)
        monkeypatch.setenv("https_proxy", site.url)
        return run_crawl(url or _get_url(page))

    return crawl_saved


@_parametrize_pages("search", "listing", "product", "products-json", "store-api")
def test_shop_page_yields_its_listings(page, replay):
    expected = page["expected"]

    result = replay(page)

    count = expected.get("distinct_products", expected["products"])
    count -= page["site"] == "zara.com"  # It lists one polo twice, at one address and with no id.
    assert count <= len(result.listings) <= count + expected.get("sponsored_extra", 0)
    first = result.listings[0]
    for field, value in expected["first"].items():
        assert getattr(first, field) == pytest.approx(value, abs=0.01), field
    assert first.images[0] in dict(result.photo_ids)
    if page["kind"] == "product":
        assert result.outcome is Outcome.COMPLETE
    if page["kind"] in ("search", "listing"):
        assert result.outcome is Outcome.CUT_SHORT, "each is the first page of many"


@_parametrize_pages("article", "gallery")
def test_article_yields_its_story(page, replay):
    expected = page.get("expected", {})

    result = replay(page)

    (story,) = result.stories
    assert (result.outcome, result.listings) == (Outcome.COMPLETE, ())
    assert expected.get("first_photo_id", "") in story.images[0]
    assert expected.get("slides", expected.get("images")) in (None, len(story.images))


@_parametrize_pages("rss", "search-json", "profile")
def test_feed_or_pin_page_yields_its_stories(page, replay):
    expected = page["expected"]

    stories = replay(page).stories

    assert len(stories) == next(
        expected[key] for key in ("items_with_image", "items", "pins") if key in expected
    )
    assert expected.get("first_link", expected.get("first_pin_id", "")) in stories[0].url
    assert expected.get("first_image") in (None, stories[0].images[0])


@_parametrize_pages("section")
def test_section_requests_its_stories_and_next_page(page, replay, site):
    site.routes[page["expected"]["next"]] = Reply(status=403)
    replay(page)
    requested_urls = {request.target for request in site.requests} - {
        page["url"],
        urljoin(page["url"], "/robots.txt"),
    }
    assert page["expected"]["next"] in requested_urls
    assert len(requested_urls) == 1 + page["expected"]["itemlist_entries"]


@_parametrize_pages("block")
def test_bot_protection_page_is_blocked(page, replay):
    assert replay(page).outcome is Outcome.BLOCKED


@_parametrize_pages("robots")
def test_real_robots_txt_is_obeyed(page, replay, site):
    path = _DISALLOWED_PATHS.get(page["site"], "/search?q=tees")
    assert replay(page, urljoin(page["url"], path)).outcome is Outcome.FORBIDDEN
    assert [request.target for request in site.requests] == [page["url"]]
