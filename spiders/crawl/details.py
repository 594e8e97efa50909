"""Selects and fetches the detail pages of products and stories."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from operator import attrgetter

from spiders.crawl.errors import CrawlAbortedError, FetchError, NotFoundError, UnrecognisedPageError
from spiders.crawl.events import Record
from spiders.crawl.fetcher import FetchedPage, PageFetcher
from spiders.crawl.photos import PhotoQueue
from spiders.crawl.prices import PricePair, find_price_correction, is_same_price
from spiders.crawl.record_index import Entry, RecordIndex
from spiders.crawl.status import CrawlStatus
from spiders.page import Reading
from warehouse.records import Listing

SAMPLE_SIZE = 20
"""Number of detail pages sampled to test whether they have fields that the list lacks."""
PRICE_SAMPLE_SIZE = 5
"""Minimum number of product pages that a list's prices are compared with."""
MAX_EMPTY_RENDERS = 3
"""Number of empty pages to render before concluding that the browser does not help."""

_FieldGetter = Callable[[Listing], object]
_DETAIL_FIELDS: tuple[_FieldGetter, ...] = (
    attrgetter("sku"),
    attrgetter("brand"),
    attrgetter("family"),
    attrgetter("rating"),
    lambda listing: listing.rating_count or listing.review_count,
    lambda listing: listing.in_stock is not None,
)


@dataclass
class DetailCrawler:
    """Completes entries from their detail pages, and queues each final record's photos."""

    fetcher: PageFetcher
    record_index: RecordIndex
    status: CrawlStatus
    photos: PhotoQueue
    concurrency: int
    currencies: set[str] = field(default_factory=set)
    """Currencies that the shop's pages use."""
    category_pages: dict[int, FetchedPage] = field(default_factory=dict)
    """Detail URLs that proved to be lists, by entry number."""
    _first_page_cards: dict[str | None, Listing] = field(default_factory=dict)
    _sampled_records: dict[Entry, Record | None] = field(default_factory=dict)
    _empty_render_count: int = 0
    _has_render_succeeded: bool = False

    def set_first_page(self, reading: Reading) -> None:
        """Record the currencies and cards of the page that the user named."""
        self.record_currencies(reading.listings)
        self._first_page_cards = {card.url: card for card in reading.listings if card.url}

    async def complete_entries(self, entries: Sequence[Entry]) -> None:
        """Read the pages of those `entries` whose list data is insufficient or contradicted."""
        if not entries:
            return
        self._empty_render_count = 0
        pending = list(filter(self._has_detail_url, entries))
        sufficient = [entry for entry in pending if _is_self_sufficient(entry.record)]
        priced = [entry for entry in pending if _get_price(entry.record)]
        missing_fields = _find_missing_fields(sufficient)
        sample = select_evenly(sufficient, SAMPLE_SIZE) if missing_fields else []
        if len(sample) < PRICE_SAMPLE_SIZE:
            sample = list(dict.fromkeys(sample + select_evenly(priced, PRICE_SAMPLE_SIZE)))
        try:
            await run_workers(sample, self._sample_entry, self.concurrency)
        finally:  # A crawl that reaches a limit must not keep contradicted prices either.
            has_price_conflict = self._cross_check_prices(entries, sample)
        # An uninformative sample is discarded, so that no product depends on being sampled.
        if not (has_price_conflict or self._adds_any_field(sample, missing_fields)):
            self.photos.add_records(entry.record for entry in sufficient)
            pending = [entry for entry in pending if not _is_self_sufficient(entry.record)]
        await run_workers(pending, self._complete_entry, self.concurrency)

    def fill_currency(self) -> None:
        """Fill missing currencies, as in Shopify's JSON, if all pages use the same one."""
        if len(self.currencies) != 1:
            return
        (currency,) = self.currencies
        for entry in self.record_index.entries:
            if (
                isinstance(entry.record, Listing)
                and entry.record.price
                and not entry.record.currency
            ):
                self.record_index.set_record(entry, replace(entry.record, currency=currency))

    def record_currencies(self, records: Iterable[Record | None]) -> None:
        """Add the currencies of `records` to `currencies`."""
        self.currencies |= {
            listing.currency for listing in _filter_listings(records) if listing.currency
        }

    def _has_detail_url(self, entry: Entry) -> bool:
        return bool(
            entry.page_url and self.fetcher.site and self.fetcher.site.contains_url(entry.page_url)
        )

    def _get_sample_pairs(self, sample: Sequence[Entry]) -> list[PricePair]:
        return [
            (entry.record, page)
            for entry in sample
            if isinstance(entry.record, Listing)
            and isinstance(page := self._sampled_records.get(entry), Listing)
        ]

    def _adds_any_field(
        self, sample: Sequence[Entry], field_getters: Sequence[_FieldGetter]
    ) -> bool:
        pairs = self._get_sample_pairs(sample)
        return any(
            get_field(page) and not get_field(card)
            for card, page in pairs
            for get_field in field_getters
        )

    def _cross_check_prices(self, entries: Sequence[Entry], sample: Sequence[Entry]) -> bool:
        """Correct a systematic error in the prices of `entries`. Return whether any still differs.

        If no sampled page has a price, the cards of the first page serve as the reference.
        """
        cards = _filter_listings(entry.record for entry in entries)
        pairs = _keep_priced(self._get_sample_pairs(sample)) or _keep_priced(
            (card, self._first_page_cards[card.url])
            for card in cards
            if card.url in self._first_page_cards
        )
        correction = find_price_correction(pairs, sum(card.price is not None for card in cards))
        for entry in entries:
            if isinstance(entry.record, Listing) and entry.record.price:
                self.record_index.set_record(entry, correction.apply(entry.record))
        if correction.note:
            self.status.notes.append(correction.note)
        return not all(is_same_price(correction.apply(card), page) for card, page in pairs)

    async def _sample_entry(self, entry: Entry) -> None:
        self._sampled_records[entry] = await self._fetch_record(entry)

    async def _complete_entry(self, entry: Entry) -> None:
        detail = (
            self._sampled_records.pop(entry)
            if entry in self._sampled_records
            else await self._fetch_record(entry)
        )
        if detail:
            entry = self.record_index.add_detail_page(entry, detail)
        self.photos.add_records([entry.record])

    async def _fetch_record(self, entry: Entry) -> Record | None:
        """Return the page's record, or None if it fails or has none (a story without photos)."""
        assert entry.page_url
        try:
            page = await self.fetch_detail_page(entry.page_url)
            if _is_empty(page):
                raise UnrecognisedPageError
        except FetchError as error:
            if not entry.is_ranked and isinstance(error, UnrecognisedPageError):
                return None  # Sitemaps also list the terms of sale.
            has_no_detail = isinstance(
                error, NotFoundError | UnrecognisedPageError if entry.record else NotFoundError
            )
            is_lost = not (isinstance(entry.record, Listing) or has_no_detail)
            (self.status.record_gap if is_lost else self.status.record_problem)(
                entry.page_url, error
            )
            return None
        if not page.reading.is_detail:
            self.category_pages[entry.number] = page
        self.record_currencies([page.detail_record])
        return page.detail_record

    async def fetch_detail_page(self, url: str) -> FetchedPage:
        """Read `url`, in the browser if its HTML is empty."""
        page = await self.fetcher.fetch_page(url)
        if not _is_empty(page):
            return page
        if page.has_scripts and (
            self._has_render_succeeded or self._empty_render_count < MAX_EMPTY_RENDERS
        ):
            try:
                async with aclosing(self.fetcher.render_page(page.url)) as pages:
                    async for rendered in pages:
                        self._has_render_succeeded = True
                        return rendered
            finally:
                self._empty_render_count += not self._has_render_succeeded
        return page


def select_evenly[T](items: Sequence[T], max_count: int) -> list[T]:
    """Return up to `max_count` of `items`, at equal intervals."""
    count = min(len(items), max_count)
    return [items[index * len(items) // count] for index in range(count)]


def _find_missing_fields(entries: Sequence[Entry]) -> list[_FieldGetter]:
    """Return the fields that no card has. If some cards have ratings, the others are unrated."""
    cards = _filter_listings(entry.record for entry in entries)
    missing_fields = [get_field for get_field in _DETAIL_FIELDS if not any(map(get_field, cards))]
    if not all(card.department for card in cards):  # A few names imply a department by chance.
        missing_fields.append(attrgetter("department"))
    return missing_fields if cards else []


def _keep_priced(pairs: Iterable[PricePair]) -> list[PricePair]:
    return [(card, page) for card, page in pairs if card.price and page.price]


def _get_price(record: Record | None) -> float | None:
    return record.price if isinstance(record, Listing) else None


def _is_empty(page: FetchedPage) -> bool:
    return not (page.has_items or page.reading.is_detail)


def _is_self_sufficient(record: Record | None) -> bool:
    """Return whether a card has a price, name and photo. A story's card never has all photos."""
    return (
        isinstance(record, Listing)
        and record.price is not None
        and bool(record.name and record.images)
    )


def _filter_listings(records: Iterable[Record | None]) -> list[Listing]:
    return [record for record in records if isinstance(record, Listing)]


async def run_workers[T](
    items: Iterable[T], process_item: Callable[[T], Awaitable[None]], worker_count: int
) -> None:
    """Await `process_item` for each item. Raise `CrawlAbortedError` after all workers finish."""
    pending = iter(items)
    abort_errors: list[CrawlAbortedError] = []

    async def run_worker() -> None:
        try:
            for item in pending:
                await process_item(item)
        except CrawlAbortedError as error:
            abort_errors.append(error)

    await asyncio.gather(*(run_worker() for _ in range(worker_count)))
    if abort_errors:
        raise abort_errors[0]
