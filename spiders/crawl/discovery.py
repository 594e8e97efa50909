"""Discovers a source's products or stories from its start URL: JSON, links, feed, browser."""

from dataclasses import dataclass
from urllib.parse import urljoin

from spiders.crawl.details import DetailCrawler
from spiders.crawl.editorial import complete_without_blog
from spiders.crawl.errors import FetchError, UnrecognisedPageError
from spiders.crawl.fetcher import FetchedPage, PageFetcher
from spiders.crawl.lists import ListCrawler
from spiders.crawl.missing import MissingProductChecker
from spiders.crawl.record_index import RecordIndex
from spiders.crawl.robots import Robots
from spiders.crawl.status import CrawlStatus
from spiders.extract.urls import is_home_page
from warehouse.records import Story

MAX_CATEGORY_DEPTH = 3


@dataclass
class Discovery:
    """Tries each strategy, the cheapest first, until one yields records."""

    fetcher: PageFetcher
    robots: Robots
    lists: ListCrawler
    details: DetailCrawler
    record_index: RecordIndex
    status: CrawlStatus
    _completed_count: int = 0

    async def crawl_url(self, url: str) -> None:
        """Fill the record index from `url`, or record a gap if no strategy yields a record."""
        try:
            start_page = await self.fetcher.fetch_page(url)
        except FetchError as error:
            self.status.record_gap(url, error)
            return
        self.details.set_first_page(start_page.reading)
        for strategy in (
            self._crawl_json,
            self._crawl_links,
            self._crawl_feed,
            self._crawl_rendered,
        ):
            await strategy(start_page)
            await self._crawl_detail_pages()
            if self.record_index.records:
                await self._check_missing_products(url)
                return
            self.status.discard_dead_link_gaps()
            if self.status.has_gaps:
                return
        self.status.record_gap(url, UnrecognisedPageError())

    async def _check_missing_products(self, url: str) -> None:
        checker = MissingProductChecker(self.details, self.lists.baseline)
        if not self.status.has_gaps and checker.has_list_shrunk():
            await self.lists.extend_lists()
            await self._crawl_detail_pages()
        await checker.check_products(url)

    async def _crawl_json(self, start_page: FetchedPage) -> None:
        if not start_page.reading.is_detail:
            await self.lists.walk_json(start_page)

    async def _crawl_links(self, start_page: FetchedPage) -> None:
        await self.lists.walk_list(start_page)
        await self._crawl_sitemaps_or_sections(start_page)

    async def _crawl_feed(self, start_page: FetchedPage) -> None:
        await self.lists.walk_first_list(start_page.reading.feed_urls)

    async def _crawl_rendered(self, start_page: FetchedPage) -> None:
        if start_page.has_scripts and (rendered := await self.lists.walk_rendered(start_page)):
            await self._crawl_sitemaps_or_sections(rendered)

    async def _crawl_sitemaps_or_sections(self, start_page: FetchedPage) -> None:
        """Continue from a shop page without pagination, which shows only part of the range.

        A magazine's home page already lists its latest stories.
        """
        await self._crawl_detail_pages()
        if start_page.next_urls or any(
            isinstance(record, Story) for record in self.record_index.records
        ):
            return
        record_count = len(self.record_index.records)
        # Sitemaps cover the whole site, so they apply only to its home page.
        if is_home_page(start_page.url):
            await self._walk_sitemaps(start_page.url)
            await self._crawl_detail_pages()
        if len(self.record_index.records) == record_count:
            await self.lists.walk_sections(start_page.reading.section_urls)

    async def _walk_sitemaps(self, home_url: str) -> None:
        if sitemap_urls := await self.robots.get_sitemap_urls(home_url):
            await self.lists.walk_sitemaps(sitemap_urls)
        else:
            await self.lists.walk_first_list([urljoin(home_url, "/sitemap.xml")])

    async def _crawl_detail_pages(self) -> None:
        """Complete the new entries. If all of them are lists, walk them as categories."""
        for depth in range(MAX_CATEGORY_DEPTH + 1):
            new_entries = self.record_index.entries[self._completed_count :]
            self._completed_count += len(new_entries)
            await complete_without_blog(self.details, new_entries)
            categories, self.details.category_pages = self.details.category_pages, {}
            if depth == MAX_CATEGORY_DEPTH or any(entry.record for entry in new_entries):
                return
            if categories and not self.record_index.records:
                self.status.discard_dead_link_gaps()
            for _number, page in sorted(categories.items()):
                await self.lists.walk_list(page)
