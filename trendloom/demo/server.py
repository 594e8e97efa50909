"""HTTP servers for the sample sites, each on its own loopback port."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path, PurePosixPath
from socketserver import ThreadingTCPServer
from threading import Thread
from typing import Any

from trendloom.demo.files import PHOTO_DIRECTORY
from trendloom.demo.market import Market
from trendloom.demo.pages import (
    MAGAZINE_START_PATH,
    SHOP_START_PATH,
    Pages,
    render_magazine_pages,
    render_shop_pages,
)
from trendloom.demo.sites import Site

_HOST = "127.0.0.1"
_CONTENT_TYPES = {
    "": "text/html; charset=utf-8",
    ".css": "text/css",
    ".jpg": "image/jpeg",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
}


@contextmanager
def serve_sites(market: Market, directory: Path) -> Iterator[dict[str, str]]:
    """Yield each site's start URL by source name. `write_market` must have filled `directory`."""
    photos = {
        f"/{PHOTO_DIRECTORY}/{path.name}": path
        for path in (directory / PHOTO_DIRECTORY).glob("*.jpg")
    }
    urls = {}
    with ExitStack() as stack:
        for shop in market.shops:
            server = stack.enter_context(_start_server(shop, SHOP_START_PATH, photos))
            products = [product for product in market.listed_products if product.shop == shop]
            server.pages = render_shop_pages(shop, products, server.origin)
            urls[shop.source] = server.origin + server.start_path
        server = stack.enter_context(_start_server(market.magazine, MAGAZINE_START_PATH, photos))
        server.pages = render_magazine_pages(market.magazine, server.origin)
        urls[market.magazine.source] = server.origin + server.start_path
        yield urls


class _Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128  # A crawler opens many connections at once.

    def __init__(self, port: int, start_path: str, photos: dict[str, Path]) -> None:
        super().__init__((_HOST, port), _Handler)
        self.origin = f"http://{_HOST}:{self.server_address[1]}"
        self.start_path, self.photos = start_path, photos
        self.pages: Pages = {}

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Report every error except a client disconnection."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        path = self.server.start_path if self.path == "/" else self.path
        if path in self.server.pages:
            body = self.server.pages[path].encode()
        elif path in self.server.photos:
            body = self.server.photos[path].read_bytes()
        else:
            self.send_error(HTTPStatus.NOT_FOUND, explain="This simulated site has no such page")
            return
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", _CONTENT_TYPES[PurePosixPath(path).suffix])
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        """Suppress the access log."""


@contextmanager
def _start_server(site: Site, start_path: str, photos: dict[str, Path]) -> Iterator[_Server]:
    try:
        server = _Server(site.port, start_path, photos)
    except OSError:
        server = _Server(0, start_path, photos)
    with server:
        Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
