import gzip
import json
import mimetypes
import re
import zlib
from pathlib import Path

import pytest

from spiders.extract.compression import decompress_gzip
from tests.spiders.crawl.pages import (
    get_product_numbers,
    make_text_reply,
    render_page,
    render_product_page,
    render_sitemap,
    serve_products,
)
from tests.spiders.crawl.server import Reply
from warehouse.records import Outcome

INPUTS = Path(__file__).parents[2] / "inputs"


@pytest.mark.parametrize("name", ["31-text-sitemap", "32-gzip-sitemap-trailer"])
def test_sitemap_parts_in_other_formats_are_read(site, run_crawl, name):
    case = json.loads((INPUTS / name / "expected.json").read_text())
    # The files name a fixed port, which is replaced with that of the test server.
    port = re.search(r"http.server (\d+)", case["command"])[1]
    root = INPUTS / name / "site"
    for path in root.rglob("*.*"):
        body = path.read_bytes()
        old_origin, new_origin = f"http://127.0.0.1:{port}".encode(), site.url.encode()
        if path.suffix == ".gz":
            stream = zlib.decompressobj(31)
            content = stream.decompress(body).replace(old_origin, new_origin)
            body = gzip.compress(content) + stream.unused_data
        else:
            body = body.replace(old_origin, new_origin)
        content_type = mimetypes.types_map.get(path.suffix, "application/gzip")
        site.routes[f"/{path.relative_to(root)}"] = Reply(body, content_type=content_type)

    result = run_crawl("/sitemap.xml")

    assert result.outcome == case["expected"]["outcome"]
    names = [{"name": name} for name in sorted(listing.name for listing in result.listings)]
    assert names == case["expected"]["products"]


def test_every_part_is_read_whatever_its_name_and_an_unreadable_one_is_reported(site, run_crawl):
    serve_products(site, range(4))
    urls = [f"{site.url}/p/{number}" for number in range(4)]
    parts = {
        "/sitemap-products-new.xml": render_sitemap(urls[:1]),
        "/sitemap-1.xml": render_sitemap(urls[1:2]),
        "/sitemap_product_catalog.xml": render_sitemap(urls[2:3]),
        "/more.txt.gz": Reply(gzip.compress(urls[3].encode()), content_type="application/gzip"),
        "/empty.xml": render_sitemap([]),
        "/broken.xml": make_text_reply("Database error"),
    }
    site.routes |= parts
    site.routes["/sitemap.xml"] = render_sitemap((site.url + path for path in parts), is_index=True)

    result = run_crawl("/sitemap.xml")

    assert (result.outcome, sorted(get_product_numbers(result))) == (
        Outcome.CUT_SHORT,
        [0, 1, 2, 3],
    )
    assert result.message.startswith(f"Could not read {site.url}/broken.xml:")


@pytest.mark.parametrize(("product_count", "story_count"), [(4, 0), (0, 30)])
def test_blog_in_a_sitemap_is_read_only_if_the_site_is_no_shop(
    site, run_crawl, product_count, story_count
):
    pages = {f"/p/{number}": render_product_page(number) for number in range(product_count)}
    pages["/news/tee"] = render_product_page(50, url="/news/tee")
    for number in range(30):
        pages[f"/blogs/look-{number}"] = render_page(
            {"@type": "BlogPosting", "headline": f"Look {number}", "datePublished": "2026-03-01"},
            body=f'<article><h1>Look</h1><img src="/look/{number}.jpg" width="900"></article>',
        )
    site.routes |= pages | {"/sitemap.xml": render_sitemap(site.url + path for path in pages)}

    result = run_crawl("/sitemap.xml")

    assert (result.outcome, len(result.stories)) == (Outcome.COMPLETE, story_count)
    assert sorted(get_product_numbers(result)) == [*range(product_count), 50]
    assert len(site.get_requests("/blogs")) == (story_count or 10)


def test_gzip_members_are_joined_and_truncation_is_an_error():
    compressed = gzip.compress(b"first ") + gzip.compress(b"second")
    assert decompress_gzip(compressed + b"<!-- cached -->", 100) == b"first second"
    assert decompress_gzip(compressed, 8) == b"first se"
    with pytest.raises(zlib.error, match="ended before"):
        decompress_gzip(compressed[:-4], 100)
