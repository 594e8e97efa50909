from tests.spiders.crawl.pages import (
    get_problem_causes,
    get_product_numbers,
    make_photo_reply,
    render_product_list,
    serve_products,
)
from tests.spiders.crawl.server import Reply, redirect
from warehouse.records import Outcome


def _serve_with_etag(body, etag):
    def respond(handler):
        is_unchanged = handler.headers["If-None-Match"] == etag
        return Reply(status=304) if is_unchanged else Reply(body, headers={"ETag": etag})

    return respond


def test_recrawl_downloads_only_changed_pages_and_new_photos(site, run_crawl, tmp_path):
    serve_products(site, range(1, 6))
    site.routes["/tees"] = _serve_with_etag(
        render_product_list([1, 2], "/tees?page=2&visit=1"), '"a"'
    )
    site.routes["/tees?page=2&visit=1"] = _serve_with_etag(render_product_list([3, 4]), '"b"')
    first = run_crawl("/tees")
    known_urls = frozenset(url for url, _ in first.photo_ids)
    site.requests.clear()

    second = run_crawl("/tees", known_photo_urls=known_urls)

    assert (second.listings, second.photo_ids) == (first.listings, ())
    assert [request.headers["If-None-Match"] for request in site.get_requests("/tees")] == [
        '"a"',
        '"b"',
    ]
    assert not site.get_requests("/img")

    site.routes["/tees"] = _serve_with_etag(
        render_product_list([1, 2], "/tees?page=2&visit=3"), '"c"'
    )
    site.routes["/tees?page=2&visit=3"] = _serve_with_etag(render_product_list([3, 5]), '"d"')

    assert get_product_numbers(run_crawl("/tees", known_photo_urls=known_urls)) == [1, 2, 3, 5]
    assert [request.target for request in site.get_requests("/img")] == ["/img/5.jpg"]
    assert len(list(tmp_path.glob("cache/*/*"))) == 2

    site.routes["/tees"] = Reply(status=500)
    outage = run_crawl("/tees")

    assert (outage.outcome, outage.listings) == (Outcome.FAILED, ()), (
        "cached prices must not be reported"
    )


def test_job_with_only_known_photos_starts_no_process(run_crawl, monkeypatch):
    monkeypatch.delattr("subprocess.Popen")
    urls = ("https://shop.example/1.jpg",)
    assert run_crawl(photo_urls=urls, known_photo_urls=frozenset(urls)).outcome is Outcome.COMPLETE


def test_each_failed_photo_is_reported_with_its_cause(site, run_crawl, tmp_path):
    valid_photo = make_photo_reply(1)
    local_file = tmp_path / "local.jpg"
    local_file.write_bytes(valid_photo.body)
    site.routes |= {
        "/good.jpg": valid_photo,
        "/cut.jpg": Reply(valid_photo.body[:700], content_type="image/jpeg"),
        "/moved.jpg": redirect(local_file.as_uri()),
        "/page.jpg": "<html>Sorry</html>",
        "/huge.jpg": Reply(headers={"Content-Length": str(2**30)}),
    }
    paths = (
        "/good.jpg",
        "/cut.jpg",
        "/page.jpg",
        "/huge.jpg",
        "/dead.jpg",
        "/good.jpg",
        "/moved.jpg",
    )

    result = run_crawl(
        photo_urls=(*(site.url + path for path in paths), "http://[oops", local_file.as_uri()),
        named_hosts=frozenset({"127.0.0.1"}),
    )

    assert result.outcome is Outcome.COMPLETE
    assert [url for url, _ in result.photo_ids] == [f"{site.url}/good.jpg"]
    assert len(site.get_requests("/good.jpg")) == 1
    causes = get_problem_causes(result, site)
    assert causes.pop("/cut.jpg").startswith("damaged photo")
    assert causes.pop("/moved.jpg")
    assert causes == {
        local_file.as_uri(): "it is not an http or https URL",
        "/page.jpg": "not a photo in a known format",
        "/huge.jpg": "the response is too large",
        "/dead.jpg": "the site answered HTTP 404 Not Found",
        "http://[oops": "it is not a valid URL",
    }
