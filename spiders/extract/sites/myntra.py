"""Myntra: lists and product pages, both from `window.__myx`."""

import re
from dataclasses import replace
from datetime import UTC, date, datetime

from spiders.extract import data
from spiders.extract.data import Record
from spiders.extract.document import Document
from spiders.extract.listings import list_page, product_page, set_size_stock, set_stock_counts
from spiders.extract.paging import next_pages, parse_page_number
from spiders.extract.pictures import photos
from spiders.extract.urls import set_query_parameters
from spiders.page import Reading
from spiders.values import department_of
from warehouse.records import Listing


def read(document: Document) -> Reading | None:
    """Read a Myntra product page or list."""
    state = document.state("window.__myx")
    if product := data.first(data.records(state, "pdpData")):
        return product_page(_parse_product(document, product))
    results = data.at(state, "searchData.results")
    if results is None:
        return None
    listings = [
        _parse_entry(document, entry, is_advert=key == "plaProducts")
        for key in ("products", "plaProducts")
        for entry in data.records(results, key)
    ]
    if data.flag(results, "hasNextPage") is False or not document.url:
        return list_page(listings)
    next_url = set_query_parameters(document.url, p=(parse_page_number(document.url) or 1) + 1)
    reading = list_page(listings, next_pages(document) or [next_url])
    return replace(reading, stated_total=data.count(results, "totalCount"))


def _get_url(document: Document, record: Record) -> str | None:
    path = data.text(record, "landingPageUrl")
    return document.link("/" + path.lstrip("/")) if path else None


def _parse_rating(record: Record, path: str) -> float | None:
    """Parse a mean rating, rounding off its float32 noise."""
    stars = data.stars(record, path)
    return round(stars, 4) if stars else None


def _parse_entry(document: Document, entry: Record, *, is_advert: bool) -> Listing:
    images = [data.text(entry, "searchImage"), *data.texts(entry, "images", "src")]
    return Listing(
        url=_get_url(document, entry),
        name=data.text(entry, "productName"),
        brand=data.text(entry, "brand"),
        sku=data.text(entry, "productId"),
        launched_on=_parse_launch_date(entry),
        shop_category=data.text(entry, "category"),
        department=department_of(data.text(entry, "gender") or ""),
        price=data.number(entry, "price"),
        list_price=data.number(entry, "mrp"),
        currency="INR",
        # A list gives the stock of one size only, which can prove only that there is some.
        in_stock=data.flag(entry, "inventoryInfo.available") or None,
        rating=_parse_rating(entry, "rating"),
        rating_count=data.count(entry, "ratingCount"),
        is_advert=is_advert,
        images=photos(document, images),
    )


def _parse_product(document: Document, product: Record) -> Listing:
    sku = data.text(product, "id")
    colourways = data.distinct([sku, *data.texts(product, "colours", "styleId")])
    listing = Listing(
        url=_get_url(document, product) or document.canonical_url,
        name=data.text(product, "name"),
        brand=data.text(product, "brand.name"),
        sku=sku,
        # There is no family id, so the lowest style id of the colourways serves as one.
        family=min(colourways, key=lambda style_id: (len(style_id), style_id), default=None),
        shop_category=data.text(product, "analytics.articleType"),
        department=department_of(data.text(product, "analytics.gender") or ""),
        price=data.number(product, "price.discounted") or data.number(product, "price.mrp"),
        list_price=data.number(product, "price.mrp"),
        currency="INR",
        in_stock=False if data.flag(product, "flags.outOfStock") else None,
        rating=_parse_rating(product, "ratings.averageRating"),
        rating_count=data.count(product, "ratings.totalCount"),
        review_count=data.count(product, "ratings.reviewInfo.reviewsCount"),
        images=photos(document, data.texts(product, "media.albums.images", "imageURL")),
    )
    sizes = data.records(product, "sizes")
    listing = set_size_stock(
        listing, ((data.text(size, "label"), data.flag(size, "available")) for size in sizes)
    )
    return set_stock_counts(
        listing, ((data.text(size, "label"), _count_units(size)) for size in sizes)
    )


def _count_units(size: Record) -> int | None:
    """Return the units that a size's sellers hold together. A sold-out size has no seller."""
    counts = [
        data.count(seller, "availableCount") for seller in data.records(size, "sizeSellerData")
    ]
    if None in counts or (not counts and data.flag(size, "available") is not False):
        return None
    return sum(filter(None, counts))


def _parse_launch_date(entry: Record) -> date | None:
    milliseconds = data.text(entry, "catalogDate") or ""
    is_timestamp = re.fullmatch(r"1[0-9]{12}", milliseconds)
    return datetime.fromtimestamp(int(milliseconds[:10]), UTC).date() if is_timestamp else None
