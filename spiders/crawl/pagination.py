"""Follows the pages of one list, over HTTP or in the browser, until they add no entry."""

from collections import deque
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from spiders.crawl.baseline import is_below_total
from spiders.crawl.errors import (
    SAVE_PAGES_ADVICE,
    FetchError,
    NotFoundError,
    OffSiteError,
    RobotsDisallowedError,
    UnrecognisedPageError,
)
from spiders.crawl.fetcher import FetchedPage, PageFetcher
from spiders.crawl.record_index import Entry, RecordIndex, normalize_url
from spiders.crawl.status import CrawlStatus

MAX_STALE_PAGES = 3
"""Paging ends after this many consecutive pages with no new entry."""

DEAD_LINK_ERRORS = (NotFoundError, RobotsDisallowedError, UnrecognisedPageError, OffSiteError)


@dataclass
class Traversal:
    """The state of the traversal of one list."""

    last_page: FetchedPage
    stated_total: int = 0
    entries: set[Entry] = field(default_factory=set)
    colourway_count: int = 0
    is_rendered: bool = False
    is_extended: bool = False
    has_gap: bool = False
    has_repeated_page: bool = False

    @property
    def is_below_total(self) -> bool:
        """Whether neither the entries nor their colourways account for the stated total."""
        counts_colourways = not is_below_total(*sorted((self.colourway_count, self.stated_total)))
        return is_below_total(len(self.entries), self.stated_total) and not counts_colourways


class Paginator:
    """Fetches each list page once, and one at a time, which preserves the shop's order."""

    def __init__(
        self, fetcher: PageFetcher, record_index: RecordIndex, status: CrawlStatus
    ) -> None:
        self._fetcher = fetcher
        self._record_index = record_index
        self._status = status
        self._visited_urls: set[str] = set()

    def has_visited(self, url: str) -> bool:
        """Return whether `url` has been requested as a list page."""
        return normalize_url(url) in self._visited_urls

    def start_traversal(self, first_page: FetchedPage) -> Traversal:
        """Add `first_page`, and return the traversal that starts with it."""
        traversal = Traversal(first_page, first_page.reading.stated_total or 0)
        self._add_page(traversal, first_page)
        return traversal

    async def follow_pages(self, traversal: Traversal, guessed_url: str | None = None) -> None:
        """Read `guessed_url` and the pages after `walk.last_page`, breadth first."""
        first_entry_count = len(traversal.entries)
        queue = deque(_get_next_requests(traversal.last_page, stale_count=0))
        if guessed_url:
            queue.append((guessed_url, True, 0))
        while queue:
            url, is_speculative, stale_count = queue.popleft()
            if self.has_visited(url):
                continue
            self._visited_urls.add(normalize_url(url))
            entry_count = len(traversal.entries)
            try:
                await self._fetch_next_page(traversal, url, is_speculative=is_speculative)
            except FetchError as error:
                if not (is_speculative and isinstance(error, DEAD_LINK_ERRORS)):
                    traversal.has_gap = True
                    self._status.record_gap(url, error)
                continue
            is_stale = len(traversal.entries) == entry_count
            if is_stale and is_speculative:
                continue
            stale_count = stale_count + 1 if is_stale else 0
            # A list may end by repeating its last page, but repeating the first hides the rest,
            # unless a browser has scrolled through them all.
            if is_stale and traversal.last_page.has_items and not self._fetcher.has_rendered:
                traversal.has_repeated_page = True
                if entry_count == first_entry_count:
                    advice = f"To get the rest, {SAVE_PAGES_ADVICE}."
                    self._status.record_gap(
                        url, FetchError("it only repeats the first page", advice)
                    )
                    continue
            if stale_count < MAX_STALE_PAGES:
                queue.extend(_get_next_requests(traversal.last_page, stale_count))

    async def _fetch_next_page(
        self, traversal: Traversal, url: str, *, is_speculative: bool
    ) -> None:
        page = await self._fetcher.fetch_page(url, is_speculative=is_speculative)
        if page.reading.is_detail:  # A last page with one product resembles a product page.
            page = replace(page, reading=replace(page.reading, is_detail=False))
        if not page.has_items:
            if page.is_html and self._fetcher.has_rendered:
                await self.render_page(traversal, page.url)
                return
            if not (page.next_urls or page.is_json or page.reading.is_sitemap):
                raise UnrecognisedPageError
        self._add_page(traversal, page)

    async def render_page(self, traversal: Traversal, url: str) -> None:
        """Add each state of the page, since long lists remove cards that have scrolled away."""
        has_content = False
        async with aclosing(self._fetcher.render_page(url)) as pages:
            async for page in pages:
                has_content = traversal.is_rendered = True
                self._add_page(traversal, page)
                if page.reading.is_detail:
                    break
        if not has_content:
            raise UnrecognisedPageError

    def _add_page(self, traversal: Traversal, page: FetchedPage) -> None:
        self._visited_urls.add(normalize_url(page.url))
        reading, entry_count = page.reading, len(traversal.entries)
        traversal.last_page = page
        if not reading.is_detail:
            traversal.entries |= self._record_index.add_list(
                reading, is_ranked=not reading.is_sitemap
            )
        elif record := page.detail_record:
            entry = self._record_index.create_entry(is_ranked=False)
            traversal.entries.add(self._record_index.add_detail_page(entry, record))
        if len(traversal.entries) > entry_count:
            traversal.colourway_count += reading.colourway_count


def _get_next_requests(page: FetchedPage, stale_count: int) -> list[tuple[str, bool, int]]:
    """Return (URL, is_speculative, `stale_count`) for each page that may follow `page`."""
    return [
        *((url, False, stale_count) for url in page.next_urls),
        *((url, True, stale_count) for url in page.reading.speculative_urls),
    ]
