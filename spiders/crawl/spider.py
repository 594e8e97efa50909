"""The Scrapy spider: settings, middleware order, and time limits."""

import asyncio
import os
import traceback
from collections.abc import AsyncIterator
from importlib.metadata import version
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerRunner

from spiders.crawl.address_filter import AddressFilter, DnsPinningLoop, OffSiteFilter
from spiders.crawl.authentication import BasicAuthentication, TokenAuthentication
from spiders.crawl.details import DetailCrawler
from spiders.crawl.discovery import Discovery
from spiders.crawl.errors import CrawlAbortedError, create_time_limit_error
from spiders.crawl.events import CrawlFinished, EventSink
from spiders.crawl.fetcher import PageFetcher
from spiders.crawl.handler import HttpHandler
from spiders.crawl.job import CrawlJob
from spiders.crawl.lists import ListCrawler
from spiders.crawl.middleware import Cookies
from spiders.crawl.photos import PhotoQueue
from spiders.crawl.query import MarketSelection
from spiders.crawl.record_index import RecordIndex
from spiders.crawl.revalidation import Revalidation
from spiders.crawl.robots import ROBOT_NAME, Robots
from spiders.crawl.status import CrawlStatus
from spiders.crawl.throttle import PAGE_TIME_SHARE, Throttle
from spiders.extract.compression import MAX_PAGE_BYTES

_BUILT_IN = "scrapy.downloadermiddlewares"
_SETTINGS = {
    "USER_AGENT": f"{ROBOT_NAME}/{version('trendloom')} (self-hosted fashion trend crawler)",
    "TWISTED_REACTOR_ENABLED": False,  # Plain asyncio, which Playwright shares.
    "DOWNLOAD_HANDLERS": {
        **dict.fromkeys(("data", "file", "ftp", "ftps", "s3")),
        **dict.fromkeys(("http", "https"), HttpHandler),
    },
    "DOWNLOAD_MAXSIZE": MAX_PAGE_BYTES,
    "REDIRECT_MAX_TIMES": 10,
    "EXTENSIONS_BASE": {},  # Among them the telnet and remote-control consoles.
    "SPIDER_MIDDLEWARES_BASE": {},
    "RESPONSE_MAX_ACTIVE_SIZE": 0,
    "DOWNLOADER_MIDDLEWARES_BASE": {},
    "DOWNLOADER_MIDDLEWARES": {
        OffSiteFilter: 50,
        BasicAuthentication: 60,
        TokenAuthentication: 70,
        MarketSelection: 80,
        Robots: 100,
        f"{_BUILT_IN}.defaultheaders.DefaultHeadersMiddleware": 400,
        f"{_BUILT_IN}.useragent.UserAgentMiddleware": 500,
        f"{_BUILT_IN}.httpcompression.HttpCompressionMiddleware": 590,
        f"{_BUILT_IN}.redirect.RedirectMiddleware": 600,
        Cookies: 700,
        f"{_BUILT_IN}.httpproxy.HttpProxyMiddleware": 750,
        AddressFilter: 800,
        Revalidation: 850,
        Throttle: 900,
    },
}


def run_spider(job: CrawlJob, emit_event: EventSink) -> None:
    """Run `job` in this process, which must exit afterwards."""

    async def run_crawler() -> None:
        runner = AsyncCrawlerRunner(_SETTINGS | {"DOWNLOAD_TIMEOUT": job.settings.timeout})
        await runner.crawl(SourceSpider, job=job, emit_event=emit_event)

    asyncio.Runner(loop_factory=DnsPinningLoop).run(run_crawler())


class SourceSpider(Spider):
    """Awaits its responses instead of using callbacks, as a request may depend on several."""

    name = "source"
    job: CrawlJob
    emit_event: EventSink

    async def start(self) -> AsyncIterator[Any]:
        try:
            self.emit_event(await self._crawl_source())
        except Exception:  # Scrapy would log it and report success.
            traceback.print_exc()
            os._exit(1)
        return
        yield  # Scrapy requires a generator.

    async def _crawl_source(self) -> CrawlFinished:
        job, status = self.job, CrawlStatus(self.emit_event)
        record_index = RecordIndex(job.settings.photos_per_product, self.emit_event)
        photos = PhotoQueue(self.crawler, job, self.emit_event)
        photos.add_urls(job.photo_urls + job.stale_photo_urls)

        async def crawl_pages_and_photos() -> None:
            if job.url:
                await self._crawl_pages(job.url, record_index, status, photos)
            await photos.join()

        tasks = [
            asyncio.create_task(crawl_pages_and_photos()),
            asyncio.create_task(photos.run_downloads()),
        ]
        done, pending = await asyncio.wait(
            tasks, timeout=job.settings.max_minutes * 60, return_when=asyncio.FIRST_COMPLETED
        )
        for task in done:
            task.result()
        for task in pending:
            task.cancel()
        photos.close()
        return status.build_result(has_records=bool(record_index.records))

    async def _crawl_pages(
        self, url: str, record_index: RecordIndex, status: CrawlStatus, photos: PhotoQueue
    ) -> None:
        settings = self.job.settings
        robots = self.crawler.get_downloader_middleware(Robots)
        cache = self.crawler.get_downloader_middleware(Revalidation)
        assert robots and cache
        fetcher = PageFetcher(self.crawler, settings, self.emit_event)
        lists = ListCrawler(fetcher, record_index, status)
        concurrency = 2 if settings.delay else 8
        details = DetailCrawler(fetcher, record_index, status, photos, concurrency)
        discovery = asyncio.create_task(
            Discovery(fetcher, robots, lists, details, record_index, status).crawl_url(url)
        )
        # wait_for would block on a hung browser before the timeout was recorded.
        await asyncio.wait([discovery], timeout=settings.max_minutes * 60 * PAGE_TIME_SHARE)
        try:
            if discovery.cancel():
                raise CrawlAbortedError(create_time_limit_error(settings))
            discovery.result()
        except CrawlAbortedError as abort_error:
            status.abort(abort_error.error)
        details.fill_currency()
        photos.add_records(record_index.records)
        if record_index.entries:  # An outage must not empty the cache.
            cache.prune()
        await fetcher.close()
