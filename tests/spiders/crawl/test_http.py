import json
from base64 import b64encode

import pytest

from spiders.crawl.photo_validators import REFETCH_SECONDS
from tests.spiders.crawl.pages import (
    get_problem_causes,
    get_product_numbers,
    make_photo_reply,
    make_product,
    make_text_reply,
    render_card_grid,
    render_item_list,
    render_link_list,
    render_product_list,
    serve_products,
)
from tests.spiders.crawl.server import Reply, redirect, respond_in_sequence
from warehouse.records import Outcome

AUTHORIZATION = f"Basic {b64encode('ada:p@ss/wörd'.encode()).decode()}"
USERINFO = "ada:p%40ss%2Fw%C3%B6rd@"


@pytest.fixture
def proxy(site, tmp_path, monkeypatch):
    """`site`, as a proxy that serves every host."""
    monkeypatch.setenv("SSL_CERT_FILE", str(site.write_ca_certificate(tmp_path)))
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, site.url.replace("//", "//proxy:password@"))
    return site


def test_large_headers_are_accepted_and_urls_are_sent_as_written(site, run_crawl):
    escaped = "a%3Ab%2Cc%40d,e:f"
    image, next_page = f"/{escaped}.jpg?s={escaped}", f"/tees/{escaped}?after={escaped}"
    headers = {"Link": "x" * 60_000} | {f"X-{index}": "x" for index in range(200)}
    site.routes |= {
        "/tees": Reply(render_product_list([1], next_page, image="/moved.jpg"), headers=headers),
        next_page: render_product_list([2], image=image),
        "/moved.jpg": redirect(image),
        image: make_photo_reply(1),
    }

    result = run_crawl("/tees")

    assert (result.outcome, get_product_numbers(result)) == (Outcome.COMPLETE, [1, 2])
    assert len(result.photo_ids) == 2


def test_rate_limited_request_is_retried_until_the_time_limit(site, run_crawl):
    site.routes |= {
        "/tees": respond_in_sequence(
            *[Reply(status=429)] * 4, render_product_list([1, 2], image=None)
        ),
        "/limited": Reply(status=429),
    }
    assert run_crawl("/tees").outcome is Outcome.COMPLETE

    result = run_crawl("/limited", max_minutes=0.12)

    assert result.outcome is Outcome.BLOCKED
    assert "429" in result.message


def test_status_430_stops_all_requests_to_the_host(site, run_crawl):
    site.routes |= {"/robots.txt": make_text_reply(""), "/tees": render_link_list(range(120))}
    site.default_route = Reply(status=430)

    result = run_crawl("/tees", delay=0.3)

    assert result.outcome is Outcome.BLOCKED
    assert "HTTP 430" in result.problems[0].cause
    assert len(site.get_requests("/p/")) <= 2  # At most those already in flight.


def test_crawl_delay_applies_across_pages_and_photos(site, run_crawl):
    serve_products(site, range(3))
    site.routes |= {
        "/robots.txt": make_text_reply("User-agent: *\nCrawl-delay: 0.3"),
        "/tees": render_link_list(range(3)),
    }

    assert len(run_crawl("/tees").photo_ids) == 3

    _, first, *others = site.requests
    assert others[-1].received_at - first.received_at > 0.3 * (
        len(others) - 1
    )  # One delay allows for a late first.


def serve_with_etag(number):
    def respond(handler):
        etag = f'"{number}"'
        if handler.headers["If-None-Match"] == etag:
            return Reply(status=304)
        return Reply(
            make_photo_reply(number).body, content_type="image/jpeg", headers={"ETag": etag}
        )

    return respond


def test_replaced_photo_is_downloaded_again(site, run_crawl, tmp_path):
    paths = [f"/img/{number}.jpg" for number in range(4)]
    unchanged, replaced, without_etag, ignoring_etag = paths
    site.routes |= {
        "/tees": render_product_list(range(4)),
        unchanged: serve_with_etag(0),
        replaced: serve_with_etag(1),
        without_etag: make_photo_reply(2),
        ignoring_etag: Reply(make_photo_reply(3).body, headers={"ETag": '"3"'}),
    }
    stored = {}

    def recrawl_photos():
        """Return the paths of the newly stored photos, and of the requested ones."""
        site.requests.clear()
        photo_ids = run_crawl(
            "/tees", known_photo_urls=frozenset(stored), known_photo_ids=frozenset(stored.values())
        ).photo_ids
        assert not set(photo_ids) & set(stored.items())
        stored.update(photo_ids)
        requested = sorted(request.target for request in site.get_requests("/img/"))
        return [url.removeprefix(site.url) for url, _ in photo_ids], requested

    assert recrawl_photos() == (paths, paths)
    site.routes |= {replaced: serve_with_etag(11), without_etag: make_photo_reply(12)}
    assert recrawl_photos() == ([replaced], [unchanged, replaced, ignoring_etag])
    assert recrawl_photos() == ([], [unchanged, replaced])
    assert {request.headers["If-None-Match"] for request in site.get_requests("/img/")} == {
        '"0"',
        '"11"',
    }

    checks_path = tmp_path / "cache" / "photos.json"
    checks = json.loads(checks_path.read_text())
    checks[site.url + without_etag][0] -= REFETCH_SECONDS
    checks_path.write_text(json.dumps(checks))
    assert recrawl_photos()[0] == [without_etag]


def test_credentials_are_sent_only_to_their_origin(proxy, run_crawl):
    origin = "https://shop.example"
    targets = ["http://shop.example", "https://cdn.shop.example", "https://other.example"]
    proxy.routes[f"{origin}/tees?token=T0KEN"] = render_item_list(
        make_product(index) for index in range(3)
    )
    for index, target in enumerate(targets):
        proxy.routes[f"{origin}/img/{index}.jpg"] = Reply(status=403)
        proxy.routes[f"{origin}/img/{index}.jpg?token=T0KEN"] = redirect(f"{target}/{index}.jpg")
        proxy.routes[f"{target}/{index}.jpg"] = make_photo_reply(index)

    result = run_crawl(f"https://{USERINFO}shop.example/tees?token=T0KEN")

    assert len(result.photo_ids) == 3
    for request in proxy.requests:
        is_own = request.target.startswith(origin)
        assert request.headers["Authorization"] == (AUTHORIZATION if is_own else None)
        assert is_own or "T0KEN" not in f"{request.target} {request.headers}"
        assert ("Proxy-Authorization" in request.headers) == request.target.startswith("http:")


def test_browser_uses_the_credentials_and_market_of_the_source(site, other_site, run_crawl):
    query = "country=DE&currency=EUR"
    serve_products(site, [1, 2, 3])
    site.routes[f"/tees?token=T0KEN&{query}"] = f"""<meta name="referrer" content="unsafe-url">
        <body><script src="{other_site.url}/widget.js"></script><script>
        fetch("/api").then(async (response) => document.body.innerHTML = await response.text())
        </script>"""
    site.routes[f"/api?{query}"] = render_card_grid([1, 2, 3])
    site.routes |= {f"/p/{number}?{query}": site.routes[f"/p/{number}"] for number in (1, 2, 3)}

    result = run_crawl(f"{site.url.replace('//', f'//{USERINFO}')}/tees?token=T0KEN&{query}")

    assert (result.outcome, len(result.photo_ids)) == (Outcome.COMPLETE, 3)
    assert [(listing.url, listing.rating_count) for listing in result.listings] == [
        (f"{site.url}/p/{number}", 100 + number) for number in (1, 2, 3)
    ]
    assert all(query in request.target for request in site.get_requests("/p/"))
    assert {
        (request.headers["Authorization"], request.headers["Accept-Language"])
        for request in site.requests
    } == {(AUTHORIZATION, "en")}
    [widget] = other_site.get_requests("/widget.js")
    assert "Authorization" not in widget.headers
    assert "T0KEN" not in str(widget.headers)


def test_private_hosts_are_rejected_behind_a_proxy(proxy, run_crawl):
    images = [f"http://{host}/1.jpg" for host in ("loopback.example", "wiki", "wiki.internal")]
    items = [make_product(index, image=image) for index, image in enumerate(images)]
    proxy.routes["http://shop.example/tees"] = render_item_list(items)

    causes = get_problem_causes(run_crawl("http://shop.example/tees"), proxy)

    assert all("private address" in causes[image] for image in images)
    assert proxy.requests == proxy.get_requests("http://shop.example/")


@pytest.mark.parametrize(("user_id", "is_sandboxed"), [(0, False), (1000, True)])
def test_chromium_is_sandboxed_except_as_root(
    site, run_crawl, tmp_path, monkeypatch, user_id, is_sandboxed
):
    (tmp_path / "sitecustomize.py").write_text(f"import os; os.geteuid = lambda: {user_id}")
    monkeypatch.syspath_prepend(tmp_path)
    chromium, log = tmp_path / "chromium", tmp_path / "arguments"
    chromium.write_text(f'#!/bin/sh\necho "$@" > "{log}"\necho "No usable sandbox!" >&2\nexit 1\n')
    chromium.chmod(0o755)
    site.routes["/tees"] = "<script>render()</script>"

    result = run_crawl("/tees", chromium=str(chromium))

    assert ("--no-sandbox" not in log.read_text().split()) == is_sandboxed
    assert "could not start its sandbox" in result.message
