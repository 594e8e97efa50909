"""Ajio's lists. Its product pages have ordinary JSON-LD."""

from dataclasses import replace

from spiders.extract import data
from spiders.extract.data import Record
from spiders.extract.document import Document
from spiders.extract.listings import list_page, merged, votes
from spiders.extract.paging import next_pages
from spiders.extract.pictures import photos
from spiders.page import Reading
from spiders.values import department_of
from warehouse.records import Listing


def read(document: Document) -> Reading | None:
    """Read an Ajio list from its preloaded state."""
    if "fnlColorVariantData" not in document.source:
        return None
    grid = data.at(document.state("__PRELOADED_STATE__"), "grid")
    entries = [
        entry
        for code in data.texts(grid, "results")
        for entry in data.records(grid, f"entities.{code}")
    ]
    listings = [_parse_entry(document, entry) for entry in entries]
    if not listings:
        return None
    total = data.count(grid, "pagination.totalResults")
    return replace(list_page(listings, next_pages(document)), stated_total=total)


def _parse_entry(document: Document, entry: Record) -> Listing:
    colourway = data.text(entry, "fnlColorVariantData.colorGroup")
    listing = Listing(
        url=document.link(data.text(entry, "url")),
        name=data.text(entry, "name"),
        brand=data.text(entry, "fnlColorVariantData.brandName"),
        sku=colourway,
        family=colourway.partition("_")[0] if colourway else None,
        shop_category=data.text(entry, "brickNameText"),
        department=department_of(data.text(entry, "segmentNameText") or ""),
        price=data.number(entry, "price.value"),  # `offerPrice` needs a coupon.
        list_price=data.number(entry, "wasPriceData.value"),
        currency=data.text(entry, "price.currencyIso"),
        rating=data.stars(entry, "averageRating"),
        images=photos(document, data.texts(entry, "images", "url")[:1]),
    )
    return merged(listing, votes(data.text(entry, "ratingCount")))
