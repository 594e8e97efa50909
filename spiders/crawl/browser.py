"""Headless Chromium, for pages that need JavaScript.

It has no network access. Scrapy makes all its requests, so the address filter, robots.txt,
throttling and size limits apply to them.
"""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from playwright.async_api import BrowserContext, Error, async_playwright
from scrapy.crawler import Crawler

from spiders.crawl.address_filter import Site
from spiders.crawl.browser_page import BrowserPage
from spiders.crawl.chromium import find_chromium, open_offline_launch_options
from spiders.crawl.errors import SAVE_PAGES_ADVICE, FetchError
from warehouse.settings import CrawlSettings

MAX_OPEN_PAGES = 2

_INSTALL_ADVICE = (
    "Install it with your package manager or with `playwright install chromium`, "
    "or give its path as `chromium` under [crawl] in trendloom.toml."
)
_SANDBOX_FAILURE = re.compile(r"sandboxing failed|No usable sandbox|SUID sandbox|new namespace")
_SANDBOX_ADVICE = (
    "Install Chromium or Chrome with its sandbox from your package manager (on Debian, "
    "`chromium-sandbox`), or allow unprivileged user namespaces."
)


class Browser:
    """A Chromium process, launched in the background on construction."""

    def __init__(self, crawler: Crawler, settings: CrawlSettings, site: Site) -> None:
        self._crawler = crawler
        self._settings = settings
        self._site = site
        self._page_slots = asyncio.Semaphore(MAX_OPEN_PAGES)
        self._resources = AsyncExitStack()
        self._context = asyncio.create_task(self._launch_context())

    @asynccontextmanager
    async def open_page(self, url: str) -> AsyncIterator[BrowserPage]:
        """Yield a page for `url` and always close it. Browser failures raise `FetchError`."""
        async with self._page_slots:
            page = None
            try:
                page = await (await self._context).new_page()
                yield BrowserPage(page, url, self._crawler, self._settings, self._site)
            except (Error, TimeoutError) as error:
                cause = str(error).partition("\n")[0] or "the page timed out"
                advice = f"Run it again, or {SAVE_PAGES_ADVICE}."
                raise FetchError(f"the browser failed on it ({cause})", advice) from error
            finally:
                if page:
                    with suppress(Error):
                        await page.close()

    async def close(self) -> None:
        await self._resources.aclose()

    async def _launch_context(self) -> BrowserContext:
        playwright = await self._resources.enter_async_context(async_playwright())
        options = self._resources.enter_context(open_offline_launch_options())
        try:
            browser = await playwright.chromium.launch(
                executable_path=self._find_executable(), **options
            )
        except Error as error:
            if _SANDBOX_FAILURE.search(str(error)):
                raise FetchError("Chromium could not start its sandbox", _SANDBOX_ADVICE) from error
            raise
        self._resources.push_async_callback(browser.close)
        return await browser.new_context(
            user_agent=self._crawler.settings["USER_AGENT"],
            service_workers="block",
            accept_downloads=False,
        )

    def _find_executable(self) -> str:
        configured_path = self._settings.chromium
        if path := find_chromium(configured_path):
            return path
        location = f" at {configured_path}" if configured_path else ""
        raise FetchError(
            f"it needs a browser, and Chromium was not found{location}", _INSTALL_ADVICE
        )
