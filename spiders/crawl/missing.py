"""Requests the pages of products that earlier crawls found and this crawl's lists lack."""

import random
from collections.abc import Iterable
from itertools import takewhile

from spiders.crawl.baseline import Baseline
from spiders.crawl.details import DetailCrawler, run_workers, select_evenly
from spiders.crawl.errors import FetchError, NotFoundError
from spiders.crawl.record_index import normalize_url
from spiders.extract.urls import is_same_page
from warehouse.records import Listing
from warehouse.stored_urls import map_page_urls

MAX_CHECKED_PAGES = 1000
MIN_BLOCK_SIZE = 3
MIN_BLOCK_FRACTION = 0.05
"""A net loss below either minimum is ordinary turnover."""
CONTROL_PAGE_COUNT = 3
"""Pages of listed products that are tried to verify that the site serves product pages."""


class MissingProductChecker:
    """Tells a partial list from products that were removed, sold out or moved elsewhere."""

    def __init__(self, details: DetailCrawler, baseline: Baseline) -> None:
        self._details = details
        self._baseline = baseline
        self._fetcher = details.fetcher
        self._record_index = details.record_index
        self._status = details.status
        self._expected_urls = sorted(set(self._fetcher.job.expected_urls))
        # Expected URLs include products that left the list earlier and are not yet delisted.
        self._previous_count = baseline.product_count or len(self._expected_urls)
        self._checked_count = 0
        self._gone_urls: list[str] = []
        self._page_listings: dict[str, Listing] = {}

    def has_list_shrunk(self) -> bool:
        """Return whether the lists lack a block of products, whatever their own pages say."""
        return self._is_block(len(self._get_missing_urls()), explained_count=0)

    async def check_products(self, list_url: str) -> None:
        """Record removed products in the crawl status, and a gap if `list_url` is partial."""
        if self._status.is_blocked:
            return
        missing_urls = self._get_missing_urls()
        await self._check_pages(missing_urls)
        unlisted = [
            listing
            for _, listing in sorted(self._page_listings.items())
            if not self._record_index.has_record(listing)
        ]
        on_sale_count = sum(listing.in_stock is not False for listing in unlisted)
        # Shops hide sold-out products from their lists. Unchecked pages follow the sample.
        removed_count = len(self._gone_urls) + len(unlisted) - on_sale_count
        relocated_count = len(self._page_listings) - len(unlisted)
        sample_weight = len(missing_urls) / max(self._checked_count, 1)
        is_partial = self._is_block(
            len(missing_urls) - relocated_count * sample_weight, removed_count * sample_weight
        )
        if is_partial and not self._status.has_gaps:
            self._report_block(list_url, len(missing_urls), on_sale_count)
        if on_sale_count and not self._status.has_gaps:
            self._check_cap(list_url, on_sale_count, len(self._expected_urls) - len(missing_urls))
        if not self._status.has_gaps:
            self._baseline.set_product_count(len(self._get_listed_urls()))
            return
        for listing in unlisted:
            self._record_index.add_detail_page(
                self._record_index.create_entry(is_ranked=False), listing
            )

    def _get_listed_urls(self) -> list[str]:
        """Return them in their stored form, as the expected URLs are."""
        urls = map_page_urls(
            (record.url, record.name)
            for record in self._record_index.records
            if isinstance(record, Listing) and record.url
        ).values()
        return list({normalize_url(url): url for url in urls}.values())

    def _get_missing_urls(self) -> list[str]:
        listed_keys = set(map(normalize_url, self._get_listed_urls()))
        return [url for url in self._expected_urls if normalize_url(url) not in listed_keys]

    def _is_block(self, missing_count: float, explained_count: float) -> bool:
        """Count only the net loss, since a "new in" list replaces products that stay on sale."""
        net_loss = min(missing_count, self._previous_count - len(self._get_listed_urls()))
        min_size = max(MIN_BLOCK_SIZE, MIN_BLOCK_FRACTION * self._previous_count)
        return net_loss - explained_count >= min_size

    def _report_block(self, list_url: str, missing_count: int, on_sale_count: int) -> None:
        accepted_from = self._baseline.record_shrinkage()
        if self._fetcher.job.today >= accepted_from:
            note = f"{missing_count:,} products have stayed off the list, and count as moved."
            self._status.notes.append(note)
            return
        cause = (
            f"the list lacks {missing_count:,} products that it had before; "
            f"{on_sale_count:,} of them are still on sale on their own pages, "
            f"and {len(self._gone_urls):,} are confirmed as removed"
        )
        advice = (
            "Run again later. If the shop has moved them to another category, "
            f"the shorter list is accepted from {accepted_from}."
        )
        self._status.record_gap(list_url, FetchError(cause, advice))

    def _check_cap(self, list_url: str, on_sale_count: int, retained_count: int) -> None:
        """Record a gap if the list's shortfall from its total is a cap, and not colourways."""
        has_new_products = len(self._get_listed_urls()) > retained_count
        if not self._baseline.check_cap(has_new_products=has_new_products):
            return
        cause = (
            f"the list stops at a fixed size below its stated total, and {on_sale_count:,} "
            "products that left it are still on sale on their own pages"
        )
        self._status.record_gap(list_url, FetchError(cause, "Name narrower categories."))

    async def _check_pages(self, urls: list[str]) -> None:
        # In random order, so that the pages checked before a limit are a fair sample.
        sample = random.Random(0).sample(urls, min(len(urls), MAX_CHECKED_PAGES))
        within_budget = takewhile(
            lambda _: self._fetcher.has_budget(1 + CONTROL_PAGE_COUNT), sample
        )
        await run_workers(within_budget, self._check_page, self._details.concurrency)
        control_urls = select_evenly(self._get_listed_urls(), CONTROL_PAGE_COUNT)
        if self._gone_urls and not await self._has_product_page(control_urls):
            self._gone_urls.clear()
        self._status.gone_urls += self._gone_urls

    async def _check_page(self, url: str) -> None:
        self._checked_count += 1
        try:
            page = await self._details.fetch_detail_page(url)
        except NotFoundError:
            self._gone_urls.append(url)
        except FetchError as error:
            self._status.record_problem(url, error)
        else:
            if isinstance(page.detail_record, Listing):
                self._page_listings[url] = page.detail_record
            elif not is_same_page(url, page.url):
                self._gone_urls.append(url)

    async def _has_product_page(self, urls: Iterable[str]) -> bool:
        for url in urls:
            try:
                page = await self._details.fetch_detail_page(url)
            except FetchError:
                continue
            if isinstance(page.detail_record, Listing):
                return True
        return False
