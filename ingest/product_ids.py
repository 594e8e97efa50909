"""Assigns each listing the id of the product that it shows."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np

from ingest.listing_table import ListingTable
from warehouse.arrays import build_text_table, to_list_columns
from warehouse.database import Database, load_query, load_script
from warehouse.records import Listing


@dataclass(frozen=True, slots=True)
class _KnownPhotoKey:
    product_id: str
    name: str
    brand: str
    origin: str


_ID_NAMESPACES = load_script(__file__, "id_namespaces")
_KNOWN_PRODUCTS = load_script(__file__, "known_products")
_KNOWN_PHOTO_KEYS = load_query(__file__, "known_photo_keys", _KnownPhotoKey)
_PRODUCT_IDS_BY_SKU = load_script(__file__, "product_ids_by_sku")
_PRODUCTS_WITHOUT_VARIANTS = load_script(__file__, "products_without_variants")

type _NameKey = tuple[str, str, tuple[str, ...]]
"""Name, brand and the first photo, if any."""
type _DaySet = int
"""A bit set with one bit for each distinct day of a table."""


def identify_listings(
    ledger: Database, source: str, directory: Path, table: ListingTable
) -> list[str]:
    """Return a product id for each description in `table`: by SKU, else URL, else name and photo.

    Args:
        directory: Directory of the file. It is no part of a photo's identity, so that each
            export may have its own.
    """
    listings = table.descriptions.values
    resolver = _ProductIdResolver(ledger, source, directory, listings, _compute_day_sets(table))
    # Listings with a SKU go first: one that has only a URL may refer to the same product.
    for listing in listings:
        if listing.sku:
            resolver.resolve_id(listing)
    return [resolver.resolve_id(listing) for listing in listings]


def _compute_day_sets(table: ListingTable) -> list[_DaySet]:
    """Return the days on which `table` has each of its descriptions."""
    days = table.observations["observed_on"].deduplicate_values()
    bits = np.zeros((len(table.descriptions.values), len(days.values) // 8 + 1), np.uint8)
    masks = (1 << days.codes % 8).astype(np.uint8)
    np.bitwise_or.at(bits, (table.descriptions.codes, days.codes // 8), masks)
    return [int.from_bytes(row.tobytes()) for row in bits]


def _hash_product_id(*key: str) -> str:
    """Return the id for a namespace followed by the kind and the values of a key."""
    # The letter keeps a spreadsheet from reading it as a number; DuckDB inlines 12 characters.
    digest = hashlib.blake2b("\0".join(key).encode(errors="replace"), digest_size=10).digest()
    return "p" + base64.b32encode(digest).decode().lower()[:11]


class _ProductIdResolver:
    def __init__(
        self,
        ledger: Database,
        source: str,
        directory: Path,
        listings: Sequence[Listing],
        day_sets: Sequence[_DaySet],
    ) -> None:
        self._ledger, self._source, self._directory = ledger, source, f"{directory}/"
        self._namespaces = ledger.fetch_column(_ID_NAMESPACES, source=source)
        ids, skus, urls = to_list_columns(ledger.fetch_arrow(_KNOWN_PRODUCTS, source=source))
        self._by_sku: dict[str, str] = dict(compress(zip(skus, ids, strict=True), skus))
        self._by_url: dict[str | None, str] = dict(compress(zip(urls, ids, strict=True), urls))
        self._by_name: dict[_NameKey, str] = {
            (key.name, key.brand, (key.origin,)): key.product_id
            for key in ledger.fetch_all(_KNOWN_PHOTO_KEYS, source=source)
        }
        self._known_ids: set[str] = set(ids)
        self._without_sku = self._known_ids.difference(compress(ids, skus))
        self._name_only = self._without_sku.difference(compress(ids, urls))
        self._by_alias = self._load_alias_owners(listings)
        self._shared_skus = _find_shared_skus(listings, day_sets)
        # Two SKUs of one day are two products, so an id can be inherited only on days it is free.
        self._days: dict[str, _DaySet] = defaultdict(int)
        for listing, days in zip(listings, day_sets, strict=True):
            if listing.sku:
                self._days[listing.sku] |= days
        self._occupied_days: dict[str, _DaySet] = defaultdict(int)
        for sku in self._days.keys() & self._by_sku.keys():
            self._occupied_days[self._by_sku[sku]] |= self._days[sku]
        # A product that a listing identifies by its exact name key is not there to inherit.
        self._name_only -= {
            self._find_by_name(self._get_name_key(listing))
            for listing in listings
            if not listing.sku and not listing.url
        }

    def resolve_id(self, listing: Listing) -> str:
        if listing.sku:
            return self._by_sku.get(listing.sku) or self._register_sku(listing, listing.sku)
        if listing.url:
            if listing.url not in self._by_url:
                inherited = self._inherit_by_name(listing)
                self._by_url[listing.url] = inherited or self._create_id("url", listing.url)
            return self._by_url[listing.url]
        key = name, brand, photo = self._get_name_key(listing)
        if key not in self._by_name:
            self._by_name[key] = (
                self._find_by_name(key)
                or self._inherit_by_name(listing)
                or self._create_id("name", name, brand, *photo)
            )
        return self._by_name[key]

    def _load_alias_owners(self, listings: Sequence[Listing]) -> dict[str, set[str]]:
        """Return the products that have had a SKU of those `listings` whose own is unknown."""
        rows = (
            (alias,)
            for listing in listings
            if listing.sku and listing.sku not in self._by_sku and self._known_ids
            for alias in (listing.sku, *listing.variant_skus)
        )
        owners = self._ledger.fetch_mapping(
            _PRODUCT_IDS_BY_SKU, source=self._source, requested_skus=build_text_table(["sku"], rows)
        )
        return defaultdict(set, {sku: set(product_ids) for sku, product_ids in owners.items()})

    @cached_property
    def _without_variants(self) -> set[str]:
        """The products that may be stored under the SKU of a size that has since been dropped."""
        return set(self._ledger.fetch_column(_PRODUCTS_WITHOUT_VARIANTS, source=self._source))

    def _register_sku(self, listing: Listing, sku: str) -> str:
        aliases = [
            alias for alias in (sku, *listing.variant_skus) if alias not in self._shared_skus
        ]
        product_id = (
            self._inherit_by_sku_or_url(listing, aliases, self._days[sku])
            or self._inherit_by_name(listing)
            or self._create_id("sku", sku)
        )
        if self._occupied_days[product_id] & self._days[sku]:
            # The product that first had this SKU has since been given another.
            product_id = self._create_id("sku", sku, product_id)
        self._by_sku[sku] = product_id
        self._occupied_days[product_id] |= self._days[sku]
        for alias in aliases:
            self._by_alias[alias].add(product_id)
        if listing.url:
            self._by_url.setdefault(listing.url, product_id)
        return product_id

    def _inherit_by_sku_or_url(
        self, listing: Listing, aliases: list[str], days: _DaySet
    ) -> str | None:
        """Find a product that has had one of `aliases`, else one that only the URL identifies."""
        owners = (self._by_alias[alias] for alias in aliases)
        candidates = [product_id for ids in owners if len(ids) == 1 for product_id in ids]
        if url_match := self._by_url.get(listing.url):
            if url_match in candidates:
                candidates.insert(0, url_match)
            elif listing.variant_skus and url_match in self._without_variants:
                candidates.append(url_match)
        for product_id in candidates:
            if not self._occupied_days[product_id] & days:
                return product_id
        return _pop_first(self._without_sku, [url_match])

    def _inherit_by_name(self, listing: Listing) -> str | None:
        """Find a product that was stored when fewer of its fields were known."""
        if not self._name_only:
            return None
        name, brand, photo = self._get_name_key(listing)
        keys = [(name, brand, photo), (name, "", photo), (name, brand, ()), (name, "", ())]
        return _pop_first(self._name_only, map(self._find_by_name, [*keys, ("", "", photo)]))

    def _get_name_key(self, listing: Listing) -> _NameKey:
        photo = tuple(image.rpartition(self._directory)[2] for image in listing.images[:1])
        return listing.name or "", listing.brand or "", photo

    def _find_by_name(self, key: _NameKey) -> str | None:
        name, brand, photo = key
        ids = (
            _hash_product_id(namespace, "name", name, brand, *photo)
            for namespace in self._namespaces
        )
        return next(filter(self._known_ids.__contains__, ids), self._by_name.get(key))

    def _create_id(self, *key: str) -> str:
        return _hash_product_id(self._namespaces[0], *key)


def _pop_first(available: set[str], candidates: Iterable[str | None]) -> str | None:
    """Remove and return the first candidate that is in `available`."""
    for candidate in candidates:
        if candidate in available:
            available.remove(candidate)
            return candidate
    return None


def _find_shared_skus(listings: Sequence[Listing], day_sets: Sequence[_DaySet]) -> set[str]:
    """Return variant SKUs, such as "M", that several products have on one day."""
    days_by_owner: dict[tuple[str, str | None], _DaySet] = defaultdict(int)
    for listing, days in zip(listings, day_sets, strict=True):
        for sku in listing.variant_skus:
            days_by_owner[sku, listing.sku] |= days
    occupied_days: dict[str, _DaySet] = defaultdict(int)
    shared_skus = set()
    for (sku, _), days in days_by_owner.items():
        if occupied_days[sku] & days:
            shared_skus.add(sku)
        occupied_days[sku] |= days
    return shared_skus
