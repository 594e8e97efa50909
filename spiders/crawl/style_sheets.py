"""Downloads linked style sheets, whose rules may be all that crosses out a former price."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from scrapy.crawler import Crawler

from spiders.crawl.downloads import download_url
from spiders.crawl.errors import FetchError
from spiders.extract.styles import select_decoration_rules

MAX_STYLE_SHEETS = 30
"""Per crawl, since some shops generate a style sheet for each page."""

_META = {"is_asset": True, "is_optional": True, "revalidate": True}


class StyleSheets:
    """Requests each style sheet once per crawl. One that fails counts as empty."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._downloads: dict[str, asyncio.Task[str]] = {}

    async def fetch_rules(self, urls: Iterable[str]) -> str:
        """Return the `text-decoration` rules of the style sheets at `urls`, in order."""
        rules = []
        for url in urls:
            if url not in self._downloads and len(self._downloads) < MAX_STYLE_SHEETS:
                self._downloads[url] = asyncio.create_task(self._download_rules(url))
            if url in self._downloads:
                rules.append(await asyncio.shield(self._downloads[url]))
        return "".join(rules)

    async def _download_rules(self, url: str) -> str:
        with suppress(FetchError):
            response = await download_url(self._crawler, url, meta=_META)
            if response.status == 200:
                return select_decoration_rules(response.body.decode(errors="replace"))
        return ""
