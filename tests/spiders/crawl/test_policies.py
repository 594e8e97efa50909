import pytest

from spiders.crawl.address_filter import Site, is_public_address
from tests.spiders.crawl.pages import (
    get_problem_causes,
    get_product_numbers,
    make_photo_reply,
    make_product,
    make_text_reply,
    render_item_list,
    render_product_list,
    serve_products,
)
from tests.spiders.crawl.server import Reply, redirect
from warehouse.records import Outcome


def test_robots_txt_is_obeyed_unless_the_source_is_permitted(site, run_crawl):
    site.routes["/robots.txt"] = make_text_reply("User-agent: trendloom\nDisallow: /tees")
    site.routes["/tees"] = render_product_list([1, 2])

    result = run_crawl("/tees")

    assert result.outcome is Outcome.FORBIDDEN
    assert "save the pages" in result.message
    assert "permitted = true" in result.message
    assert [request.target for request in site.requests] == ["/robots.txt"]
    assert get_product_numbers(run_crawl("/tees", is_permitted=True)) == [1, 2]


def test_disallowed_later_pages_cut_the_crawl_short(site, run_crawl):
    site.routes["/robots.txt"] = make_text_reply(
        "User-agent: *\nDisallow: /*?page=\nDisallow: /img/"
    )
    site.routes["/tees"] = render_product_list([1, 2], "/tees?page=2")

    result = run_crawl("/tees")

    assert (result.outcome, get_product_numbers(result)) == (Outcome.CUT_SHORT, [1, 2])
    assert not site.get_requests("/tees?page=") + site.get_requests("/img/")


def test_robots_txt_server_error_disallows_crawling(site, run_crawl):
    site.routes |= {"/robots.txt": Reply(status=500), "/tees": render_product_list([1, 2])}
    assert "robots.txt could not be read" in run_crawl("/tees").message
    assert not site.get_requests("/tees")


def test_requests_have_the_user_agent_and_the_configured_delay(site, run_crawl):
    serve_products(site, range(4))
    site.routes |= {
        "/robots.txt": make_text_reply(""),
        "/tees": render_product_list(range(4), is_rated=False),
    }

    run_crawl("/tees", delay=0.4)

    assert {request.headers["User-Agent"].partition("/")[0] for request in site.requests} == {
        "Trendloom"
    }
    first, *_, fourth = site.get_requests("/p/")
    assert (
        fourth.received_at - first.received_at > 2 * 0.4
    )  # Three delays, minus one for a late first request.


def test_private_addresses_require_a_named_host(site, other_site, run_crawl):
    serve_products(site, range(3), image=None)
    port = other_site.server_port
    other_site.default_route = make_photo_reply(1)
    site.routes["/moved.jpg"] = redirect(f"http://localhost:{port}/a.jpg")
    urls = (
        f"http://localhost:{port}/a.jpg",
        f"http://[::ffff:127.0.0.1]:{port}/a.jpg",
        f"{site.url}/moved.jpg",
    )
    site.routes["/tees"] = render_item_list(
        make_product(n, image=url) for n, url in enumerate(urls)
    )

    result = run_crawl("/tees")

    assert not other_site.requests
    assert ["private address" in problem.cause for problem in result.problems] == [True] * 3
    assert len(run_crawl("/tees", named_hosts=frozenset({"localhost"})).photo_ids) == 2


def test_proxy_is_used_and_certificates_are_verified(site, run_crawl, tmp_path, monkeypatch):
    certificate = site.write_ca_certificate(tmp_path)
    items = [make_product(1), make_product(2, image="https://localhost/2.jpg")]
    items.append(make_product(3, image="http://cdn.example/3.jpg"))
    site.routes["https://cdn.example/3.jpg"] = make_photo_reply(3)
    cookie = {"Set-Cookie": "region=uk; Domain=shop.example"}
    site.routes["https://shop.example/tees"] = Reply(
        render_item_list(items, "?page=2"), headers=cookie
    )
    monkeypatch.setenv("TLDEXTRACT_CACHE", str(tmp_path))
    monkeypatch.setenv("https_proxy", site.url)
    monkeypatch.setenv("http_proxy", site.url)

    distrusted = run_crawl("https://shop.example/tees")

    assert (distrusted.outcome, site.requests) == (Outcome.FAILED, [])
    assert "certificate" in distrusted.message

    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    trusted = run_crawl("https://shop.example/tees")

    assert get_product_numbers(trusted) == [1, 2, 3]
    assert "http://cdn.example/3.jpg" in dict(trusted.photo_ids)
    assert not site.get_requests("http://"), "only TLS authenticates a host that the proxy resolves"
    assert "private address" in get_problem_causes(trusted, site)["https://localhost/2.jpg"]
    assert site.get_requests("https://shop.example/tees?page=2")[0].headers["Cookie"] == "region=uk"
    assert site.tunnels == {"shop.example", "cdn.example"}, "no library may contact another host"


_COUNT_LOOKUPS = """
import socket
def counted(host, *rest, resolve=socket.getaddrinfo, **named):
    with open({log!r}, "a") as log:
        print(host, file=log)
    return resolve(host, *rest, **named)
socket.getaddrinfo = counted
"""


def test_host_is_resolved_once_for_all_connections(
    site, other_site, run_crawl, tmp_path, monkeypatch
):
    log = tmp_path / "lookups"
    (tmp_path / "sitecustomize.py").write_text(_COUNT_LOOKUPS.format(log=str(log)))
    monkeypatch.syspath_prepend(tmp_path)
    other_site.routes["/b.jpg"] = make_photo_reply(2)
    site.routes["/a.jpg"] = redirect(f"http://localhost:{other_site.server_port}/b.jpg")

    result = run_crawl(
        photo_urls=(f"http://localhost:{site.server_port}/a.jpg",),
        named_hosts=frozenset({"localhost"}),
    )

    assert len(result.photo_ids) == 1
    assert log.read_text().split() == ["localhost"]


@pytest.mark.parametrize(
    "address",
    ["10.1.2.3", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1", "fe80::1", "64:ff9b::a00:1"],
)
def test_reserved_addresses_are_not_public(address):
    assert not is_public_address(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800::1", "::ffff:93.184.216.34"])
def test_global_addresses_are_public(address):
    assert is_public_address(address)


def test_site_contains_its_host_and_subdomains():
    site = Site.from_url("https://www.shop.example/tees")
    assert site.contains_url("http://shop.example/p/1")
    assert site.contains_url("https://uk.shop.example:443/p/1")
    assert not site.contains_url("https://myshop.example/p/1")
    assert not site.contains_url("https://shop.example.evil.example/")
    assert not site.contains_url("https://shop.example:8443/")
