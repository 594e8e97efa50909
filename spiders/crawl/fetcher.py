"""Fetches and parses pages, over HTTP or in the browser, within the page limit."""

import re
import time
import zlib
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, replace
from http import HTTPStatus

from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response, TextResponse
from scrapy.responsetypes import responsetypes

from spiders.crawl.address_filter import Site
from spiders.crawl.downloads import download_url
from spiders.crawl.errors import (
    BlockedError,
    CrawlAbortedError,
    FetchError,
    NotFoundError,
    UnrecognisedPageError,
    create_page_limit_error,
    create_status_error,
)
from spiders.crawl.events import EventSink, PageFetched, Record
from spiders.crawl.job import CrawlJob
from spiders.crawl.style_sheets import StyleSheets
from spiders.extract import data, read_page
from spiders.extract.compression import GZIP_MAGIC, MAX_PAGE_BYTES, decompress_gzip
from spiders.page import Page, Reading
from warehouse.settings import CrawlSettings
lazy from spiders.crawl.browser import Browser

MAX_CONSECUTIVE_BLOCKS = 5
OPTIONAL_TIME_FRACTION = 0.8
"""Fraction of `max_minutes` after which no optional page is requested."""

_SCRIPT = re.compile(r"<(?:script|SCRIPT)(?![^>]*json)")
_JSON_START = re.compile(r"\s*[{\[]")


@dataclass(frozen=True)
class FetchedPage:
    """A downloaded and parsed page."""

    url: str
    """The URL after redirects."""
    reading: Reading
    is_html: bool = True
    is_json: bool = False
    has_scripts: bool = True
    """Whether rendering in a browser could add content."""

    @property
    def has_items(self) -> bool:
        return bool(self.reading.listings or self.reading.stories or self.reading.detail_urls)

    @property
    def next_urls(self) -> tuple[str, ...]:
        return () if self.reading.is_detail else self.reading.more_urls

    @property
    def detail_record(self) -> Record | None:
        """The product or story of a detail page, excluding its recommendations."""
        records: tuple[Record, ...] = self.reading.listings or self.reading.stories
        return records[0] if records and self.reading.is_detail else None


class PageFetcher:
    """Raises `FetchError` for one failed page, and `CrawlAbortedError` at a limit."""

    def __init__(self, crawler: Crawler, settings: CrawlSettings, emit_event: EventSink) -> None:
        self.site: Site | None = None
        """The site of the first page after redirects. Later pages must belong to it."""
        self.job: CrawlJob = crawler.spider.job  # type: ignore[union-attr]
        self._optional_deadline = time.monotonic() + (
            settings.max_minutes * 60 * OPTIONAL_TIME_FRACTION
        )
        self._crawler = crawler
        self._settings = settings
        self._emit_event = emit_event
        self._browser: Browser | None = None
        self._style_sheets = StyleSheets(crawler)
        self._last_linked_css = ""
        self._page_count = 0
        self._consecutive_block_count = 0

    @property
    def has_rendered(self) -> bool:
        """Whether the site has needed the browser."""
        return self._browser is not None

    def has_budget(self, page_count: int) -> bool:
        """Return whether `page_count` optional pages fit in the page and time limits."""
        return (
            self._page_count + page_count <= self._settings.max_pages
            and time.monotonic() < self._optional_deadline
        )

    async def fetch_page(self, url: str, *, is_speculative: bool = False) -> FetchedPage:
        """Download and parse `url`. If `is_speculative`, HTTP 400 also raises `NotFoundError`."""
        self._consume_page_budget()
        try:
            meta = {"site": self.site, "revalidate": True}
            response = await download_url(self._crawler, url, meta=meta)
            if is_speculative and response.status == HTTPStatus.BAD_REQUEST:
                raise NotFoundError(create_status_error(response.status).cause)
            page = await self._parse_response(response)
        except BlockedError:
            self._consecutive_block_count += 1
            raise
        self._consecutive_block_count = 0
        self.site = self.site or Site.from_url(page.url)
        return page

    async def render_page(self, url: str) -> AsyncGenerator[FetchedPage]:
        """Yield the page after its scripts have run, and again whenever it shows new items."""

        assert self.site
        self._browser = self._browser or Browser(self._crawler, self._settings, self.site)
        seen_items: set[object] = set()
        self._consume_page_budget()
        async with (
            self._browser.open_page(url) as browser_page,
            aclosing(browser_page.iter_snapshots()) as snapshots,
        ):
            async for page in snapshots:
                reading = await self._parse_with_styles(page)
                items = {*reading.listings, *reading.stories, *reading.detail_urls}
                if items - seen_items:
                    seen_items |= items
                    browser_page.mark_new_content()
                    self._emit_event(PageFetched())
                    yield FetchedPage(page.url or url, reading)
                    self._consume_page_budget()

    async def close(self) -> None:
        if self._browser:
            await self._browser.close()

    def _consume_page_budget(self) -> None:
        if self._consecutive_block_count >= MAX_CONSECUTIVE_BLOCKS:
            raise CrawlAbortedError(
                BlockedError(f"The site refused {MAX_CONSECUTIVE_BLOCKS} pages in a row")
            )
        if self._page_count >= self._settings.max_pages:
            raise CrawlAbortedError(create_page_limit_error(self._settings))
        self._page_count += 1

    async def _parse_with_styles(self, page: Page) -> Reading:
        """Parse `page` with the previous page's linked CSS, and again if its own differs."""
        assumed_css = self._last_linked_css
        reading = _parse_page(replace(page, linked_css=assumed_css))
        if not reading.listings:
            return reading
        css = self._last_linked_css = await self._style_sheets.fetch_rules(reading.style_sheets)
        return reading if css == assumed_css else _parse_page(replace(page, linked_css=css))

    async def _parse_response(self, response: Response) -> FetchedPage:
        if not 200 <= response.status < 300:
            if response.status in (403, 503) and isinstance(response, HtmlResponse):
                _parse_page(Page(response.url, response.text))  # Raises for bot protection.
            raise create_status_error(response.status)
        text_response = _to_text_response(response)
        reading = await self._parse_with_styles(Page(text_response.url, text_response.text))
        self._emit_event(PageFetched())
        if total_header := response.headers.get("X-WP-Total"):
            reading = replace(reading, stated_total=data.count(total_header.decode("latin-1")))
        is_json = bool(_JSON_START.match(text_response.text))
        is_html = isinstance(text_response, HtmlResponse) and not is_json
        has_scripts = is_html and bool(_SCRIPT.search(text_response.text))
        return FetchedPage(text_response.url, reading, is_html, is_json, has_scripts)


def _to_text_response(response: Response) -> TextResponse:
    if response.body.startswith(GZIP_MAGIC):
        body = _decompress_body(response.body)
        response = responsetypes.from_body(body)(response.url, body=body)
    if not isinstance(response, TextResponse):
        raise UnrecognisedPageError("it is not a web page")
    return response


def _decompress_body(compressed: bytes) -> bytes:
    try:
        body = decompress_gzip(compressed, MAX_PAGE_BYTES + 1)
    except zlib.error as error:
        raise FetchError("the gzip file is damaged") from error
    if len(body) > MAX_PAGE_BYTES:
        raise FetchError("the gzip file exceeds the size limit when decompressed")
    return body


def _parse_page(page: Page) -> Reading:
    try:
        reading = read_page(page)
    except Exception as error:  # A parser error on one page must not end the crawl.
        raise UnrecognisedPageError(f"the page could not be parsed ({error!r})") from error
    if reading.block:
        raise BlockedError(f"the site refused the crawler ({reading.block})")
    return reading
