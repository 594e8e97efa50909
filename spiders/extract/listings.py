"""Merges and normalises listings, and builds the `Reading` of a list or product page."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import fields, replace
from operator import attrgetter

from spiders.extract.data import count, distinct
from spiders.extract.urls import get_path
from spiders.page import Reading
from spiders.values import department_of, parse_count, parse_pack_size
from warehouse.records import Listing

_COLOUR_IN_URL = re.compile(r"[/?&_]colou?r(?:_?id|_?code)?[/=]([\w-]+)", re.IGNORECASE)
_FIELDS = tuple(field.name for field in fields(Listing))
_IS_ROUNDED_INDEX = _FIELDS.index("rating_count_is_rounded")
_CURRENCY_INDEX = _FIELDS.index("currency")
_get_field_values = attrgetter(*_FIELDS)


def merged(primary: Listing, *others: Listing | None) -> Listing:
    """Return `primary` with its unknown fields filled from `others`, in order."""
    values = list(_get_field_values(primary))
    rating_source = price_source = primary
    for other in filter(None, others):
        values = [
            fallback if value is None or value == () else value
            for value, fallback in zip(values, _get_field_values(other), strict=True)
        ]
        rating_source = other if rating_source.rating_count is None else rating_source
        price_source = other if price_source.price is None else price_source
    if price_source.price is not None:
        values[_CURRENCY_INDEX] = price_source.currency or values[_CURRENCY_INDEX]
    values[_IS_ROUNDED_INDEX] = (
        rating_source.rating_count is not None and rating_source.rating_count_is_rounded
    )
    return Listing(**dict(zip(_FIELDS, values, strict=True)))


def copy_price(listing: Listing, source: Listing) -> Listing:
    """Return `listing` with the price, list price and currency of `source`."""
    return replace(
        listing,
        price=source.price,
        list_price=source.list_price,
        currency=source.currency or listing.currency,
    )


def votes(text: str | None) -> Listing:
    """Return a listing with only the rating count in `text`, and whether it is rounded."""
    parsed = parse_count(text or "")
    return Listing(
        rating_count=count(text), rating_count_is_rounded=bool(parsed and parsed.is_rounded)
    )


def set_size_stock(listing: Listing, stock: Iterable[tuple[str | None, bool | None]]) -> Listing:
    """Return `listing` with stock from (size, is_available) pairs. One available is enough."""
    values = [(size, available) for size, available in stock if available is not None]
    if not values:
        return listing
    in_stock = distinct(size for size, available in values if available)
    return replace(
        listing,
        in_stock=any(available for _, available in values),
        sizes_in_stock=in_stock,
        sizes_sold_out=distinct(size for size, _ in values if size not in in_stock),
    )


def set_stock_counts(listing: Listing, counts: Iterable[tuple[str | None, int | None]]) -> Listing:
    """Return `listing` with units from (size, unit_count) pairs, if every count is known."""
    totals = Counter[str | None]()
    for size, unit_count in counts:
        if unit_count is None:
            return listing
        totals[size] += unit_count
    if not totals:
        return listing
    return replace(
        listing,
        stock_count=totals.total(),
        size_stock_counts=tuple((size, total) for size, total in totals.items() if size),
    )


def _normalize_listing(listing: Listing) -> Listing:
    """Drop contradictory fields, and infer the department and pack size."""
    price, list_price = listing.price, listing.list_price
    counts = (listing.rating_count, listing.review_count)
    is_unrated = 0 in counts and not any(counts)
    listing = _qualify_colourway_sku(listing)
    labels = (listing.name, listing.shop_category, get_path(listing.url))
    return replace(
        listing,
        list_price=list_price if price and list_price and list_price > price else None,
        currency=listing.currency if price else None,
        rating=None if is_unrated else listing.rating,
        department=listing.department
        or next(filter(None, map(department_of, filter(None, labels))), None),
        pack_size=listing.pack_size or parse_pack_size(listing.name or ""),
    )


def _qualify_colourway_sku(listing: Listing) -> Listing:
    """Append the URL's colour id to a SKU that identifies the whole family."""
    colour = _COLOUR_IN_URL.search(listing.url or "")
    if (
        not colour
        or not listing.sku
        or listing.sku not in colour.string
        or colour[1] in listing.sku
    ):
        return listing
    return replace(listing, sku=f"{listing.sku}-{colour[1]}", family=listing.family or listing.sku)


def product_page(listing: Listing) -> Reading:
    """Return the `Reading` of a product's detail page."""
    return Reading(listings=(_normalize_listing(listing),), is_detail=True)


def list_page(listings: Iterable[Listing], more_urls: Iterable[str | None] = ()) -> Reading:
    """Return the `Reading` of a list, numbered in order. A bare link gives only a detail URL."""
    numbered = [replace(listing, position=position) for position, listing in enumerate(listings, 1)]
    return Reading(
        listings=tuple(
            _normalize_listing(listing) for listing in numbered if listing.name or listing.images
        ),
        detail_urls=distinct(listing.url for listing in numbered),
        more_urls=distinct(more_urls),
    )
