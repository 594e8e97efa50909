"""Deduplicates and merges the listings and stories of one crawl, in the site's order."""

from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any

from w3lib.url import canonicalize_url

from spiders.crawl.events import EventSink, Record, RecordUpdated
from spiders.crawl.prices import has_unit_mismatch, remove_price
from spiders.page import Reading
from warehouse.records import Listing, Story


@dataclass(eq=False)
class Entry:
    """One position in a list."""

    number: int
    is_ranked: bool
    """False for sitemap entries, which are unordered and not always products."""
    page_url: str | None = None
    """URL of the detail page, if it may add data."""
    record: Record | None = None
    """None while only the URL is known."""


class RecordIndex:
    """Entries by SKU and URL. Emits every change, so the parent process stays up to date."""

    def __init__(self, photos_per_product: int, emit_event: EventSink) -> None:
        self.entries: list[Entry] = []
        self._photos_per_product = photos_per_product
        self._emit_event = emit_event
        self._entries_by_key: dict[str, Entry] = {}

    @property
    def records(self) -> list[Record]:
        return [entry.record for entry in self.entries if entry.record]

    def has_record_at(self, url: str) -> bool:
        """Return whether the entry for `url` has a record."""
        entry = self._entries_by_key.get(normalize_url(url))
        return bool(entry and entry.record)

    def has_record(self, record: Record) -> bool:
        """Return whether an entry has the same SKU or URL as `record`."""
        entry = self._find_entry(record)
        return bool(entry and entry.record)

    def add_list(self, reading: Reading, *, is_ranked: bool) -> set[Entry]:
        """Add a list page's cards, then its links without a card. Return all of its entries."""
        list_entries = set()
        for card in reading.listings or reading.stories:
            entry = self._find_entry(card) or self.create_entry(is_ranked=is_ranked)
            if isinstance(card, Listing):
                entry.page_url = entry.page_url or card.url
            self._register_keys(entry, card)
            self.set_record(entry, merge_duplicate(entry.record, card) if entry.record else card)
            list_entries.add(entry)
        for url in reading.detail_urls:
            key = normalize_url(url)
            if key not in self._entries_by_key:
                self._entries_by_key[key] = self.create_entry(is_ranked=is_ranked)
            entry = self._entries_by_key[key]
            entry.page_url = entry.page_url or url
            list_entries.add(entry)
        return list_entries

    def add_detail_page(self, entry: Entry, detail: Record) -> Entry:
        """Merge `detail` into `entry`. Return the surviving entry, if it proves a duplicate."""
        record = merge_detail_page(entry.record, detail)
        duplicate = self._find_entry(record)
        if duplicate and duplicate is not entry and duplicate.record:
            if duplicate.number < entry.number:
                record = merge_duplicate(duplicate.record, record)
                entry, duplicate = duplicate, entry
            duplicate.record = None
            self._emit_event(RecordUpdated(duplicate.number, None))
        self._register_keys(entry, record)
        self.set_record(entry, record)
        return entry

    def create_entry(self, *, is_ranked: bool) -> Entry:
        """Append an empty entry, numbered from 1."""
        self.entries.append(Entry(len(self.entries) + 1, is_ranked))
        return self.entries[-1]

    def set_record(self, entry: Entry, record: Record) -> None:
        """Store `record` with its position and photo limit, and emit it if it has changed."""
        if isinstance(record, Listing):
            record = replace(
                record,
                position=entry.number if entry.is_ranked else None,
                images=record.images[: self._photos_per_product],
            )
        if record != entry.record:
            entry.record = record
            self._emit_event(RecordUpdated(entry.number, record))

    def _find_entry(self, record: Record) -> Entry | None:
        for key in _get_keys(record):
            entry = self._entries_by_key.get(key)
            # Colourways can share a page.
            if entry and len({_get_sku(entry.record), _get_sku(record)} - {None}) < 2:
                return entry
        return None

    def _register_keys(self, entry: Entry, record: Record) -> None:
        self._entries_by_key.update(dict.fromkeys(_get_keys(record), entry))


@lru_cache(maxsize=1024)
def normalize_url(url: str) -> str:
    """Return a key that is equal for equivalent spellings of `url`."""
    try:
        return canonicalize_url(url, keep_fragments=True)
    except ValueError:
        return url


def _get_sku(record: Record | None) -> str | None:
    return record.sku if isinstance(record, Listing) else None


def _get_keys(record: Record) -> list[str]:
    keys = [f"sku {sku}"] if (sku := _get_sku(record)) else []
    if record.url:
        keys.append(normalize_url(record.url))
    name = record.name if isinstance(record, Listing) else record.title
    return keys or [f"content {name} {record.images[:1]}"]


def merge_detail_page(card: Record | None, detail: Record) -> Record:
    """Merge a card with its detail page. The page's fields win, but the card sets the identity."""
    if isinstance(card, Story) and isinstance(detail, Story):
        return replace(_fill_missing_fields(detail, card), url=card.url)
    if not (isinstance(card, Listing) and isinstance(detail, Listing)):
        return detail
    if has_unit_mismatch(card, detail):
        card = remove_price(card)
    if card.sku and detail.sku and card.sku != detail.sku:  # The page opened on another colourway.
        return _merge_listings(card, detail)
    merged = _merge_listings(detail, card)
    # A list shows all colourways, while a detail page may declare a group for each.
    family = card.family or detail.family
    return replace(merged, url=card.url, family=family, is_advert=card.is_advert)


def merge_duplicate(first: Record, duplicate: Record) -> Record:
    """Merge two cards of one product. It is an advert only if both are."""
    if not (isinstance(first, Listing) and isinstance(duplicate, Listing)):
        return first
    is_advert = first.is_advert and duplicate.is_advert
    return replace(_merge_listings(first, duplicate), is_advert=is_advert)


def _merge_listings(primary: Listing, secondary: Listing) -> Listing:
    """Fill `primary` from `secondary`, taking dependent fields from the same source."""
    merged = _fill_missing_fields(primary, secondary)
    rating_source = primary if primary.rating_count is not None else secondary
    is_same_offer = secondary.price in (None, merged.price)
    return replace(
        merged,
        list_price=merged.list_price if is_same_offer else primary.list_price,
        rating_count_is_rounded=rating_source.rating_count_is_rounded,
        images=tuple(dict.fromkeys(primary.images + secondary.images)),
    )


def _fill_missing_fields[R: (Listing, Story)](primary: R, secondary: R) -> R:
    missing_fields: dict[str, Any] = {
        field.name: getattr(secondary, field.name)
        for field in fields(primary)
        if getattr(primary, field.name) in (None, ())
    }
    return replace(primary, **missing_fields)
