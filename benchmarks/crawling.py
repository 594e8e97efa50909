"""Collects a loopback shop with Trendloom and with a stock Scrapy spider, and compares the times.

    python benchmarks/crawling.py [--products 5000] [--ratings list|page] [--peer defaults|json-ld]

The stock spider is the usual one: it follows every product link, reads the page with extruct, and
leaves the photo to ImagesPipeline. It runs twice: with extruct's defaults, and set to read only
JSON-LD, which is all that this shop needs. All run with no delay, start-up included.
"""

import argparse
import io
import json
import multiprocessing
import os
import resource
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from aiohttp import web
from PIL import Image
lazy import extruct
lazy from scrapy import Spider
lazy from scrapy.crawler import AsyncCrawlerProcess

from spiders.crawl import CrawlJob, crawl
from warehouse.photo_store import PhotoStore
from warehouse.records import CollectionResult, Outcome
from warehouse.settings import CrawlSettings

PAGE_SIZE = 48
PHOTO_SIZE = (1000, 1333)
PEERS: dict[str, dict[str, Any]] = {"defaults": {}, "json-ld": {"syntaxes": ["json-ld"]}}
"""The options of extruct in each run of the stock spider."""


@cache
def _create_photo() -> bytes:
    """Return a JPEG of smooth shapes with noise, which compresses like a studio photo."""
    rng = np.random.default_rng(0)
    shapes = Image.fromarray(rng.integers(40, 215, (24, 18, 3), dtype=np.uint8))
    pixels = np.asarray(shapes.resize(PHOTO_SIZE, Image.Resampling.BICUBIC))
    grain = rng.normal(0, 3, (*pixels.shape[:2], 1))
    file = io.BytesIO()
    Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=82)
    return file.getvalue()


@cache
def _render_theme() -> str:
    """Return the menus, styles and scripts that make up most of a shop's page."""
    styles = "".join(f".block-{n} > .part{{margin:{n % 9}px;color:#222}}" for n in range(500))
    strings = json.dumps({f"label_{n}": f"Wording number {n} of the theme" for n in range(700)})
    menu = "".join(
        f'<li class="menu__item"><a class="menu__link" href="/collections/{n}">'
        f'<span class="menu__label">Collection {n}</span></a></li>'
        for n in range(250)
    )
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><style>{styles}</style>'
        f"<script>window.strings = {strings}</script><!--head--></head><body><header><nav>"
        f"<ul>{menu}</ul></nav></header><main><!--main--></main><footer><ul>{menu}</ul></footer>"
        "</body></html>"
    )


def _render_page(title: str, node: dict[str, Any], main: str, head: str = "") -> web.Response:
    markup = json.dumps({"@context": "https://schema.org", **node})
    head += f'<title>{title}</title><script type="application/ld+json">{markup}</script>'
    page = (
        _render_theme()
        .replace("<!--head-->", head)
        .replace("<!--main-->", f"<h1>{title}</h1>{main}")
    )
    return web.Response(text=page, content_type="text/html")


def _make_product(number: int, *, is_rated: bool) -> dict[str, Any]:
    offer = {"price": 10 + number % 90, "priceCurrency": "EUR", "availability": "InStock"}
    rating = {"@type": "AggregateRating", "ratingValue": 4.2, "ratingCount": 1 + number % 300}
    return {
        "@type": "Product",
        "name": f"Cotton tee {number}",
        "sku": f"T{number}",
        "url": f"/products/{number}",
        "image": f"/photos/{number}.jpg",
        "brand": {"@type": "Brand", "name": "Loom"},
        "offers": {"@type": "Offer", **offer},
    } | ({"aggregateRating": rating} if is_rated else {})


def _render_cards(products: list[dict[str, Any]]) -> str:
    cards = "".join(
        f'<li class="card"><a class="card__link" href="{product["url"]}">'
        f'<img src="{product["image"]}">'
        f"<h3>{product['name']}</h3></a>"
        f'<span class="price">€{product["offers"]["price"]}</span></li>'
        for product in products
    )
    return f"<ul>{cards}</ul>"


@dataclass(frozen=True)
class Shop:
    product_count: int
    has_ratings_in_lists: bool

    def serve(self, listener: socket.socket) -> None:
        app = web.Application()
        app.router.add_get("/tees", self._handle_list)
        app.router.add_get("/products/{number}", self._handle_product)
        app.router.add_get("/photos/{number}.jpg", self._handle_photo)
        web.run_app(app, sock=listener, print=None, access_log=None)

    async def _handle_list(self, request: web.Request) -> web.Response:
        page = int(request.query.get("page", 1))
        numbers = range(self.product_count)[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
        products = [_make_product(number, is_rated=self.has_ratings_in_lists) for number in numbers]
        items = [{"@type": "ListItem", "item": product} for product in products]
        is_last = page * PAGE_SIZE >= self.product_count
        next_link = "" if is_last else f'<link rel="next" href="/tees?page={page + 1}">'
        node = {"@type": "ItemList", "itemListElement": items}
        return _render_page("Tees", node, _render_cards(products), next_link)

    async def _handle_product(self, request: web.Request) -> web.Response:
        number = int(request.match_info["number"])
        product = _make_product(number, is_rated=True)
        others = [
            _make_product((number + step) % self.product_count, is_rated=False)
            for step in range(1, 9)
        ]
        reviews = '<div class="review"><b>Ana</b><p>Fits well and washes well.</p></div>' * 20
        main = (
            f'<img src="{product["image"]}"><p class="price">€{product["offers"]["price"]}</p>'
            f"<button>Add to cart</button>{reviews}<h2>You may also like</h2>"
            f"{_render_cards(others)}"
        )
        return _render_page(product["name"], product, main)

    async def _handle_photo(self, request: web.Request) -> web.Response:
        # Decoders ignore trailing bytes, but they give each file a distinct hash.
        body = _create_photo() + request.match_info["number"].encode()
        return web.Response(body=body, content_type="image/jpeg")


def _run_stock_spider(url: str, directory: Path, options: dict[str, Any]) -> None:
    class StockSpider(Spider):
        name = "stock"
        start_urls = [url]  # noqa: RUF012

        def parse(self, response: Any) -> Iterator[Any]:
            yield from response.follow_all(css="a.card__link", callback=self.parse_product)
            yield from response.follow_all(css="link[rel=next]")

        def parse_product(self, response: Any) -> Iterator[dict[str, Any]]:
            for node in extruct.extract(response.text, response.url, **options)["json-ld"]:
                yield node | {"image_urls": [response.urljoin(node["image"])]}

    settings = {
        "ITEM_PIPELINES": {"scrapy.pipelines.images.ImagesPipeline": 1},
        "IMAGES_STORE": directory / "photos",
        "FEEDS": {directory / "products.jsonl": {"format": "jsonlines"}},
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }
    process = AsyncCrawlerProcess(settings)
    process.crawl(StockSpider)
    process.start()


def _crawl_with_stock_spider(url: str, directory: Path, **options: Any) -> tuple[int, int]:
    process = multiprocessing.get_context("spawn").Process(
        target=_run_stock_spider, args=(url, directory, options)
    )
    process.start()
    process.join()
    products = (directory / "products.jsonl").read_text().splitlines()
    return len(products), len(list(directory.rglob("*.jpg")))


def _count_results(result: CollectionResult) -> tuple[int, int]:
    if result.outcome is not Outcome.COMPLETE:
        raise SystemExit(result.message)
    return sum(product.rating is not None for product in result.listings), len(result.photo_ids)


def _measure_crawl(name: str, run_crawl: Callable[[], tuple[int, int]]) -> tuple[float, float]:
    """Print a result row, and return the wall-clock and CPU seconds."""

    def read_clocks() -> np.ndarray:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return np.array(
            [time.monotonic(), children.ru_utime + children.ru_stime + time.process_time()]
        )

    start = read_clocks()
    products, photos = run_crawl()
    clock, cpu = read_clocks() - start
    print(f"{name:<20}{products:>16,}{photos:>8,}{clock:>10.1f}{cpu:>10.1f}", flush=True)
    return clock, cpu


def compare_crawlers(shop: Shop, directory: Path, peers: list[str]) -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = multiprocessing.Process(target=shop.serve, args=(listener,), daemon=True)
        server.start()
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
    job = CrawlJob(
        url=f"{origin}/tees",
        photos=PhotoStore(directory / "photos"),
        cache=directory / "cache",
        settings=CrawlSettings(delay=0),
    )
    known_urls = frozenset(f"{origin}/photos/{number}.jpg" for number in range(shop.product_count))
    recrawl_job = replace(job, known_photo_urls=known_urls)
    print(f"{'':<20}{'rated products':>16}{'photos':>8}{'seconds':>10}{'CPU s':>10}")
    peer_times = {
        peer: _measure_crawl(
            f"Scrapy, {peer}",
            partial(_crawl_with_stock_spider, f"{origin}/tees", directory / peer, **PEERS[peer]),
        )
        for peer in peers
    }
    trendloom = _measure_crawl("Trendloom", lambda: _count_results(crawl(job, lambda *_: None)))
    _measure_crawl(
        "Trendloom, recrawl", lambda: _count_results(crawl(recrawl_job, lambda *_: None))
    )
    for peer, (clock, cpu) in peer_times.items():
        speedup, cpu_speedup = clock / trendloom[0], cpu / trendloom[1]
        print(f"Against {peer}: {speedup:.1f} times as fast, {cpu_speedup:.1f} by CPU")
    print()
    server.terminate()
    server.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--products", type=int, default=5000)
    parser.add_argument(
        "--ratings", choices=("list", "page"), help="where the shop shows them (default: try both)"
    )
    parser.add_argument("--peer", choices=PEERS, help="what extruct reads (default: try both)")
    arguments = parser.parse_args()
    # Even `no_proxy` makes Scrapy reread the environment for every request.
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    print(
        f"Pages of {len(_render_theme()) // 1000} kB, photos of {len(_create_photo()) // 1000} kB\n"
    )
    for rating_location in [arguments.ratings] if arguments.ratings else ["list", "page"]:
        print(
            "Ratings in the lists" if rating_location == "list" else "Ratings only on product pages"
        )
        with tempfile.TemporaryDirectory() as directory:
            shop = Shop(arguments.products, rating_location == "list")
            compare_crawlers(
                shop, Path(directory), [arguments.peer] if arguments.peer else [*PEERS]
            )


if __name__ == "__main__":
    main()
