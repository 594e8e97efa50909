import csv
import html
import json
import re
import socket
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urljoin, urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest

from trendloom.demo.files import write_market
from trendloom.demo.market import Market
from trendloom.demo.pages import render_shop_pages
from trendloom.demo.server import serve_sites


@pytest.fixture(scope="module")
def urls(small_market: Market, directory: Path) -> Iterator[dict[str, str]]:
    with serve_sites(small_market, directory) as start_urls:
        yield start_urls


def fetch_url(url: str) -> bytes:
    with build_opener(ProxyHandler({})).open(url) as response:
        return response.read()


def parse_json_ld(page: str) -> dict:
    return json.loads(re.search(r'ld\+json">(.*?)</script>', page)[1])


def fetch_json_ld(start_url: str, links: list[str]) -> list[dict]:
    pages = [fetch_url(urljoin(start_url, link)).decode() for link in links]
    assert all("This site is simulated" in page for page in pages)
    return [parse_json_ld(page) for page in pages]


@pytest.mark.slow
def test_pagination_reaches_every_listed_product(
    small_market: Market, urls: dict[str, str]
) -> None:
    shop = small_market.shops[0]
    start_url = urls[shop.source]
    pages = [fetch_url(start_url).decode()]
    while next_link := re.search(r'href="([^"]+)" rel="next"', pages[-1]):
        pages.append(fetch_url(urljoin(start_url, next_link[1])).decode())
    documents = fetch_json_ld(start_url, re.findall(r'href="(/product/[^"]+)"', "".join(pages)))
    assert len(pages) > 1
    assert {
        data["sku"]: (
            data["offers"][0]["price"],
            data.get("aggregateRating", {}).get("ratingCount"),
        )
        for data in documents
    } == {
        product.sku: (product.observations[-1].price, product.observations[-1].rating_count)
        for product in small_market.listed_products
        if product.shop == shop
    }


def test_the_javascript_shop_lists_its_products_only_as_json(
    small_market: Market, urls: dict[str, str]
) -> None:
    (shop,) = (shop for shop in small_market.shops if shop.needs_javascript)
    start_url = urls[shop.source]
    shell = fetch_url(start_url).decode()
    assert "/product/" not in shell
    items = json.loads(
        fetch_url(urljoin(start_url, re.search(r'data-source="([^"]+)"', shell)[1]))
    )["items"]
    skus = {data["sku"] for data in fetch_json_ld(start_url, [item["url"] for item in items])}
    assert (
        skus
        == {product.sku for product in small_market.listed_products if product.shop == shop}
        != set()
    )


def test_articles_are_dated_and_their_photos_load(
    small_market: Market, urls: dict[str, str]
) -> None:
    start_url = urls[small_market.magazine.source]
    documents = fetch_json_ld(
        start_url, re.findall(r'href="(/fashion/[^"]+)"', fetch_url(start_url).decode())
    )
    for data, article in zip(documents, small_market.magazine.articles, strict=True):
        assert data["datePublished"] == article.published_on.isoformat()
        assert len({fetch_url(url) for url in data["image"]}) == len(article.looks)


def test_history_ends_a_week_ago_and_matches_the_site(
    small_market: Market, directory: Path, urls: dict[str, str]
) -> None:
    product = small_market.listed_products[0]
    table = write_market(small_market, directory)[product.shop.source]
    rows = list(csv.DictReader(table.read_text().splitlines()))
    weeks = [str(small_market.today - timedelta(weeks=ago)) for ago in range(16, 0, -1)]
    assert list(dict.fromkeys(row["date"] for row in rows)) == weeks
    row = next(row for row in rows if row["sku"] == product.sku)
    (document,) = fetch_json_ld(urls[product.shop.source], [f"/product/{product.sku.lower()}"])
    assert (row["name"], row["family"]) == (document["name"], document["inProductGroupWithID"])
    assert (table.parent / row["image_file"]).read_bytes() == fetch_url(document["image"])


def test_only_missing_photos_are_rendered(small_market: Market, directory: Path) -> None:
    deleted, retained = (
        directory / "photos" / product.photo_filename for product in small_market.products[:2]
    )
    jpeg, inode = deleted.read_bytes(), retained.stat().st_ino
    deleted.unlink()
    write_market(small_market, directory)
    assert (deleted.read_bytes(), retained.stat().st_ino) == (jpeg, inode)


def test_only_pages_and_photos_are_served(small_market: Market, urls: dict[str, str]) -> None:
    shop = small_market.shops[0]
    assert b"User-agent" in fetch_url(urljoin(urls[shop.source], "/robots.txt"))
    with pytest.raises(HTTPError, match="404"):
        fetch_url(urljoin(urls[shop.source], "/") + f"photos/../{shop.domain}.csv")


def test_the_preferred_port_is_used_only_while_free(small_market: Market, directory: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        shop = replace(small_market.shops[0], port=listener.getsockname()[1])
        market_on_port = replace(small_market, shops=(shop,))
        with serve_sites(market_on_port, directory) as start_urls:
            assert urlsplit(start_urls[shop.source]).port != shop.port
            assert b"simulated" in fetch_url(start_urls[shop.source])
    with serve_sites(market_on_port, directory) as start_urls:
        assert urlsplit(start_urls[shop.source]).port == shop.port


def test_markup_in_a_product_name_is_escaped(market: Market) -> None:
    product = replace(market.listed_products[0], name='</script><b>"Tee" & $co')
    pages = render_shop_pages(market.shops[0], [product], "http://shop.example")
    page = pages[f"/product/{product.sku.lower()}"]
    assert not any("<b>" in text for text in pages.values())
    assert html.escape(product.name) in page
    assert parse_json_ld(page)["name"] == product.name
