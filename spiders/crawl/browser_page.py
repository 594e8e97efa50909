"""A page in Chromium: request interception, infinite scroll and "load more" buttons."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress

from playwright import async_api as playwright
from scrapy.crawler import Crawler
from scrapy.http import Response

from spiders.crawl.address_filter import Site
from spiders.crawl.downloads import download_url
from spiders.crawl.errors import FetchError, NotFoundError, create_status_error
from spiders.extract.list_size import BUTTON_SELECTOR, LOAD_MORE_LABELS, LOAD_MORE_SELECTOR
from spiders.page import Page
from warehouse.settings import CrawlSettings

MAX_IDLE_ROUNDS = 3
"""Number of consecutive snapshots without new items after which a list has ended."""
NETWORK_IDLE_SECONDS = 0.4

_MAX_CHAINED_REQUESTS = 8
_DATA_TYPES = ("xhr", "fetch")
_ALLOWED_TYPES = ("script", "stylesheet", *_DATA_TYPES)
_SCRAPY_HEADERS = ("cookie", "user-agent", "accept-encoding", "content-length", "host")
# Scrolling up first makes an end-of-list sentinel leave the viewport and enter it again.
_SCROLL_SCRIPT = """async () => {
    const panes = [...document.querySelectorAll("body, body *")].filter(
        (pane) => pane.scrollHeight > pane.clientHeight
            && /auto|scroll/.test(getComputedStyle(pane).overflowY));
    for (const pane of [document.scrollingElement, ...panes]) {
        const end = pane.scrollHeight;
        for (let top = Math.max(0, pane.scrollTop - 2 * innerHeight); top < end; top += 600) {
            pane.scrollTo({top, behavior: "instant"});
            await new Promise((resume) => setTimeout(resume, 20));
        }
    }
}"""


class BrowserPage:
    """The caller calls `mark_new_content` after each snapshot that has new items."""

    def __init__(
        self, page: playwright.Page, url: str, crawler: Crawler, settings: CrawlSettings, site: Site
    ) -> None:
        self._page = page
        self._url = url
        self._crawler = crawler
        self._timeout = settings.timeout
        self._site = site
        self._pending_downloads: set[asyncio.Task[Response]] = set()
        self._idle_rounds = 0
        self._load_error: FetchError | None = None
        """The last failure to load the site's own data since the page last had new items."""

    async def iter_snapshots(self) -> AsyncGenerator[Page]:
        """Yield the DOM after each round of loading. Raise `FetchError` if data was lost."""
        await self._page.route("**/*", self._handle_route)
        try:
            await self._page.goto(self._url, wait_until="commit", timeout=0)
        except playwright.Error as error:
            raise self._load_error or error from None
        while True:
            await self._wait_for_network_idle()
            self._idle_rounds += 1
            html = await asyncio.wait_for(self._page.content(), self._timeout)
            yield Page(self._page.url, html)
            if self._idle_rounds >= MAX_IDLE_ROUNDS:
                break
            await asyncio.wait_for(self._trigger_load_more(), self._timeout)
        if self._load_error:
            raise self._load_error

    def mark_new_content(self) -> None:
        """Reset the idle count and the load error, since the last snapshot had new items."""
        self._idle_rounds = 0
        self._load_error = None

    async def _wait_for_network_idle(self) -> None:
        """Wait until no download is pending, with a limit since some pages poll continuously."""
        for _ in range(_MAX_CHAINED_REQUESTS):
            await asyncio.sleep(NETWORK_IDLE_SECONDS)
            if not self._pending_downloads:
                return
            downloads = set(self._pending_downloads)
            await asyncio.wait(downloads)
            self._pending_downloads -= downloads

    async def _trigger_load_more(self) -> None:
        await self._page.evaluate(_SCROLL_SCRIPT)
        candidates = [
            self._page.locator(BUTTON_SELECTOR, has_text=label) for label in LOAD_MORE_LABELS
        ]
        for candidate in (*candidates, self._page.locator(LOAD_MORE_SELECTOR)):
            buttons = candidate.filter(visible=True)
            # Click the last match, as filters have such buttons too. A script bypasses overlays.
            if await buttons.evaluate_all("(all) => (all.at(-1)?.click(), all.length)"):
                return

    async def _handle_route(self, route: playwright.Route) -> None:
        with suppress(playwright.Error):  # The page may already be closed.
            response = await self._fetch_resource(route.request)
            if response is None:
                await route.abort("aborted")
                return
            headers = {
                name.decode("latin-1"): b"\n".join(values).decode("latin-1")
                for name, values in response.headers.items()
                if name != b"Content-Length"  # It was that of the compressed body.
            }
            await route.fulfill(status=response.status, headers=headers, body=response.body)

    async def _fetch_resource(self, request: playwright.Request) -> Response | None:
        is_page = request.is_navigation_request() and request.frame is self._page.main_frame
        if not is_page and request.resource_type not in _ALLOWED_TYPES:
            return None
        task = asyncio.create_task(self._download_resource(request, is_page=is_page))
        self._pending_downloads.add(task)
        response, error = None, None
        try:
            response = await task
            error = create_status_error(response.status) if response.status >= 300 else None
        except FetchError as failure:
            error = failure
        is_site_data = request.resource_type in _DATA_TYPES and self._site.contains_url(request.url)
        if error and (is_page or (is_site_data and not isinstance(error, NotFoundError))):
            self._load_error = error
        # Chromium would follow a redirect itself, bypassing the middlewares.
        return None if response and 300 <= response.status < 400 else response

    async def _download_resource(self, request: playwright.Request, *, is_page: bool) -> Response:
        is_data = request.resource_type in _DATA_TYPES
        return await download_url(
            self._crawler,
            request.url,
            method=request.method,
            body=request.post_data_buffer,
            headers={
                name: value
                for name, value in request.headers.items()
                if name not in _SCRAPY_HEADERS
            },
            meta={
                "site": self._site if is_page else None,
                "is_asset": not (is_page or is_data),
                "is_optional": not self._site.contains_url(request.url),
            },
        )
