"""robots.txt per RFC 9309. Scrapy's middleware would allow all URLs after a server error."""

import asyncio
from urllib.parse import urljoin

from protego import Protego
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.httpobj import urlparse_cached

from spiders.crawl.downloads import download_url
from spiders.crawl.errors import FetchError, RobotsDisallowedError, create_status_error
from spiders.crawl.middleware import Middleware
from spiders.crawl.query import get_wire_url

ROBOT_NAME = "Trendloom"


class Robots(Middleware):
    """Rejects disallowed URLs, and stores the site's `crawl_delay` in the request's meta."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._rules_by_origin: dict[tuple[str, str], asyncio.Task[Protego]] = {}

    async def process_request(self, request: Request) -> None:
        if self.job.is_permitted or request.meta.get("dont_obey_robotstxt"):
            return
        rules = await self._get_rules(request)
        if not rules.can_fetch(get_wire_url(request), ROBOT_NAME):
            raise RobotsDisallowedError("the site's robots.txt forbids crawlers to read it")
        request.meta["crawl_delay"] = rules.crawl_delay(ROBOT_NAME) or 0

    async def get_sitemap_urls(self, url: str) -> list[str]:
        """Return the sitemaps that robots.txt lists for the origin of `url`."""
        try:
            rules = await self._get_rules(Request(url))
        except FetchError:
            return []
        return [urljoin(url, sitemap) for sitemap in rules.sitemaps]

    async def _get_rules(self, request: Request) -> Protego:
        origin = urlparse_cached(request)[:2]
        if origin not in self._rules_by_origin:
            self._rules_by_origin[origin] = asyncio.create_task(self._fetch_rules(request))
        return await asyncio.shield(self._rules_by_origin[origin])

    async def _fetch_rules(self, request: Request) -> Protego:
        meta = {"dont_obey_robotstxt": True, "is_asset": True}
        meta["is_optional"] = request.meta.get("is_optional", False)
        response = await download_url(self.crawler, urljoin(request.url, "/robots.txt"), meta=meta)
        if response.status >= 500 or response.status in (429, 430):
            error = create_status_error(response.status)
            raise type(error)(f"robots.txt could not be read, as {error.cause}")
        rules = response.body if response.status == 200 else b""
        return Protego.parse(rules.decode("utf-8-sig", errors="replace"))
