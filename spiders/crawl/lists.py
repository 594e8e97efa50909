"""Walks HTML, JSON and sitemap lists, and compares each with its stated total."""

from collections.abc import Sequence
from contextlib import suppress

from spiders.crawl.baseline import Baseline, is_below_total
from spiders.crawl.errors import SAVE_PAGES_ADVICE, FetchError
from spiders.crawl.fetcher import FetchedPage, PageFetcher
from spiders.crawl.pagination import DEAD_LINK_ERRORS, Paginator, Traversal
from spiders.crawl.record_index import RecordIndex
from spiders.crawl.status import CrawlStatus
from spiders.extract.paging import guess_next_page_url
from spiders.page import Reading


class ListCrawler:
    """Adds the entries of lists to the record index, and records a gap for a short list."""

    def __init__(
        self, fetcher: PageFetcher, record_index: RecordIndex, status: CrawlStatus
    ) -> None:
        self.baseline = Baseline(fetcher.job)
        self._fetcher = fetcher
        self._record_index = record_index
        self._status = status
        self._paginator = Paginator(fetcher, record_index, status)
        self._traversals: list[Traversal] = []

    async def walk_list(self, first_page: FetchedPage) -> None:
        """Add `first_page` and all pages that follow it."""
        traversal = self._paginator.start_traversal(first_page)
        may_grow = (
            len(traversal.entries) < traversal.stated_total
            if traversal.stated_total
            else first_page.reading.may_load_more
        )
        if first_page.has_scripts and not first_page.next_urls and may_grow:
            await self._walk_in_browser(traversal, first_page.url)
        else:
            await self._paginator.follow_pages(traversal)
            await self._check_total(traversal, first_page.url)

    async def walk_json(self, page: FetchedPage) -> None:
        """Walk the JSON form of the list on `page`, and its HTML too if the JSON is short."""
        first_page = await self._fetch_first_list(page.reading.data_urls)
        page_total = page.reading.stated_total or 0
        # A larger total means that the JSON ignores a filter of the page.
        if not first_page or (
            page_total and is_below_total(page_total, first_page.reading.stated_total or 0)
        ):
            return
        traversal = self._paginator.start_traversal(first_page)
        traversal.stated_total = max(traversal.stated_total, page_total)
        await self._paginator.follow_pages(traversal)
        if traversal.is_below_total and not self._status.is_blocked:
            json_traversal, traversal = traversal, self._paginator.start_traversal(page)
            await self._paginator.follow_pages(traversal)
            traversal.entries |= json_traversal.entries
            traversal.stated_total = json_traversal.stated_total
            traversal.has_gap |= json_traversal.has_gap
        await self._check_total(traversal, page.url, is_json=True)

    async def walk_first_list(self, urls: Sequence[str]) -> None:
        """Walk the first of `urls` that has a list."""
        if first_page := await self._fetch_first_list(urls):
            await self.walk_list(first_page)

    async def walk_sitemaps(self, urls: Sequence[str]) -> None:
        """Walk the sitemaps at `urls`, as the parts of one index."""
        await self.walk_list(FetchedPage("", Reading(more_urls=tuple(urls)), is_html=False))

    async def walk_sections(self, urls: Sequence[str]) -> None:
        """Walk those of `urls` that are lists."""
        for url in urls:
            if self._paginator.has_visited(url) or self._record_index.has_record_at(url):
                continue
            try:
                page = await self._fetcher.fetch_page(url)
                if page.has_scripts and not page.has_items and self._fetcher.has_rendered:
                    traversal = self._paginator.start_traversal(page)
                    await self._paginator.render_page(traversal, url)
                    await self._paginator.follow_pages(traversal)
                    await self._check_total(traversal, url)
                elif page.reading.listings or not page.reading.is_detail:
                    await self.walk_list(page)
            except DEAD_LINK_ERRORS:
                continue  # Menus also link to company information and customer accounts.
            except FetchError as error:
                self._status.record_gap(url, error)

    async def walk_rendered(self, page: FetchedPage) -> FetchedPage | None:
        """Walk a list that needs a browser. Return the rendered page, or None on failure."""
        return await self._walk_in_browser(
            Traversal(page, page.reading.stated_total or 0), page.url
        )

    async def extend_lists(self) -> None:
        """Search for unlinked further pages of every list walked so far."""
        for traversal in self._traversals:
            await self._extend_traversal(traversal)

    async def _fetch_first_list(self, urls: Sequence[str]) -> FetchedPage | None:
        for url in urls:
            with suppress(FetchError):  # Many shops disable their JSON.
                page = await self._fetcher.fetch_page(url)
                if page.has_items or page.next_urls:
                    return page
        return None

    async def _walk_in_browser(self, traversal: Traversal, url: str) -> FetchedPage | None:
        has_html_entries = bool(traversal.entries)
        try:
            await self._paginator.render_page(traversal, url)
        except FetchError as error:
            # The base class survives `discard_dead_link_gaps`, so the missing part is reported.
            self._status.record_gap(
                url, FetchError(error.cause, error.advice) if has_html_entries else error
            )
            return None
        rendered = traversal.last_page
        traversal.stated_total = rendered.reading.stated_total or traversal.stated_total
        await self._paginator.follow_pages(traversal)
        await self._check_total(traversal, url)
        return rendered

    async def _check_total(self, traversal: Traversal, url: str, *, is_json: bool = False) -> None:
        self._traversals.append(traversal)
        if not traversal.stated_total:
            return
        if traversal.is_below_total:
            await self._extend_traversal(traversal)
        count, total = len(traversal.entries), traversal.stated_total
        if not traversal.is_below_total:
            self.baseline.check_total(url, total, total, is_json=is_json)
        elif not (traversal.has_gap or traversal.has_repeated_page) and self.baseline.check_total(
            url, count, total, is_json=is_json
        ):
            self._status.notes.append(
                f"A list states {total:,} products and has {count:,}, in the same proportion as "
                "before. Its total is taken to count colourways."
            )
        else:
            cause = f"it lists {total:,} products, and gave {count:,}"
            advice = f"Run again, name narrower categories, or {SAVE_PAGES_ADVICE}."
            self._status.record_gap(url, FetchError(cause, advice))

    async def _extend_traversal(self, traversal: Traversal) -> None:
        """Scroll the last page in the browser, and request the page numbers after it."""
        page = traversal.last_page
        if traversal.is_extended or traversal.has_gap or not page.is_html or page.reading.is_detail:
            return
        traversal.is_extended = True
        if page.has_scripts and not traversal.is_rendered:
            with suppress(FetchError):  # The caller reports what is still missing.
                await self._paginator.render_page(traversal, page.url)
        while not traversal.has_gap:
            entry_count = len(traversal.entries)
            await self._paginator.follow_pages(
                traversal, guessed_url=guess_next_page_url(traversal.last_page.url)
            )
            if len(traversal.entries) == entry_count:
                break
