"""The HTTP download handler.

Scrapy's stable handler needs a Twisted reactor. Its asyncio handlers are private and experimental,
and have no setting for the size of response headers.
"""

import ssl

import aiohttp
from scrapy import Request, exceptions
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from yarl import URL

from spiders.crawl.query import get_wire_url

MAX_HEADER_BYTES = 256 * 2**10
"""Per header. Chromium has the same limit for all headers together."""
MAX_HEADER_COUNT = 1000


class HttpHandler(BaseDownloadHandler):
    """Sends each URL with its percent-encoding unchanged, and raises aiohttp's own errors."""

    lazy = True  # The session needs a running event loop.

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._timeout = aiohttp.ClientTimeout(total=crawler.settings.getfloat("DOWNLOAD_TIMEOUT"))
        self._default_max_bytes = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._session = aiohttp.ClientSession(
            # ThreadedResolver resolves through the event loop, which pins each host's addresses.
            connector=aiohttp.TCPConnector(
                resolver=aiohttp.ThreadedResolver(), ssl=ssl.create_default_context()
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("Accept-Encoding", "Content-Type"),
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
            max_headers=MAX_HEADER_COUNT,
        )

    async def download_request(self, request: Request) -> Response:
        headers = {
            name.decode(): b", ".join(values).decode(errors="replace")
            for name, values in request.headers.items()
        }
        url = URL(get_wire_url(request), encoded=True)
        tunnel_headers = {}
        if url.scheme == "https" and "Proxy-Authorization" in headers:
            tunnel_headers["Proxy-Authorization"] = headers.pop("Proxy-Authorization")
        async with self._session.request(
            request.method,
            url,
            data=request.body or None,
            headers=headers,
            timeout=self._timeout,
            allow_redirects=False,
            proxy=request.meta.get("proxy"),
            proxy_headers=tunnel_headers or None,
        ) as response:
            max_bytes = request.meta.get("download_maxsize", self._default_max_bytes)
            body = await _read_body(response, max_bytes)
        response_headers = Headers(response.raw_headers)
        response_class = responsetypes.from_args(response_headers, request.url, body=body)
        return response_class(request.url, response.status, response_headers, body)

    async def close(self) -> None:
        await self._session.close()


async def _read_body(response: aiohttp.ClientResponse, max_bytes: int) -> bytes:
    chunks: list[bytes] = []
    byte_count = 0
    while max(byte_count, response.content_length or 0) <= max_bytes:
        if not (chunk := await response.content.readany()):
            return b"".join(chunks)
        chunks.append(chunk)
        byte_count += len(chunk)
    raise exceptions.DownloadCancelledError(f"The body exceeds max_bytes={max_bytes}.")
