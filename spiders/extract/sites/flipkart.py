"""Flipkart: lists as served (with state) or as saved from a browser (without), and products."""

import re
from dataclasses import replace

from spiders.extract import data
from spiders.extract.data import Record
from spiders.extract.document import Document, Element, get_text, pick, select
from spiders.extract.generic import read_product
from spiders.extract.listings import list_page, merged, product_page, votes
from spiders.extract.paging import next_pages
from spiders.extract.pictures import photos
from spiders.extract.urls import get_query, set_query_parameters
from spiders.extract.visible.cards import add_card_prices
from spiders.extract.visible.stock import is_sold_out_text
from spiders.page import Reading
from warehouse.records import Listing

_PRODUCT_LINK = "a[href*='/p/itm']"


def read(document: Document) -> Reading | None:
    """Read a Flipkart product page or list."""
    if "/p/itm" not in document.source and "pageDataV4" not in document.source:
        return None
    if "/p/itm" in f"{document.url} {document.declared_url}":
        listing = read_product(document)
        pid = get_query(document.url).get("pid") or listing.sku
        return product_page(merged(_build_identity(document, listing.url, pid), listing))
    slots = data.at(document.state("__INITIAL_STATE__"), "pageDataV4.page.data")
    entries = [record for record in data.walk(slots) if data.at(record, "productInfo.value.titles")]
    listings = [_parse_entry(document, entry) for entry in entries] or [
        _parse_card(document, card)
        for card in select(document.html, "div[data-id]")
        if select(card, _PRODUCT_LINK)
    ]
    return list_page(listings, next_pages(document)) if listings else None


def _build_identity(document: Document, link: str | None, pid: str | None) -> Listing:
    """Return the URL, SKU and family. Colourways share a path and differ only in `pid`."""
    url = document.link((link or "").partition("?")[0])
    item = re.search(r"/p/(itm\w+)", link or "")
    return Listing(
        url=set_query_parameters(url, pid=pid) if url and pid else url,
        sku=pid,
        family=item[1] if item else None,
    )


def _parse_entry(document: Document, entry: Record) -> Listing:
    product = data.at(entry, "productInfo.value")
    prices = data.records(product, "pricing.prices")
    current_prices = [price for price in prices if not price.get("strikeOff")]
    stock = data.text(product, "availability.displayState")
    return replace(
        _build_identity(document, data.text(product, "baseUrl"), data.text(product, "id")),
        name=data.text(product, "titles.title"),
        brand=data.text(product, "productBrand") or data.text(product, "titles.superTitle"),
        shop_category=data.text(product, "analyticsData.subCategory"),
        price=data.number(product, "pricing.finalPrice.value")
        or data.number(current_prices, "value"),
        list_price=data.number(product, "pricing.mrp.value")
        or data.number([price for price in prices if price not in current_prices], "value"),
        currency="INR",
        in_stock=stock == "IN_STOCK" if stock else None,
        rating=data.stars(product, "rating.average"),
        rating_count=data.count(product, "rating.count"),
        review_count=data.count(product, "rating.reviewCount"),
        is_advert=bool(entry.get("adInfo")),
        images=photos(document, data.texts(product, "media.images", "url")),
    )


def _parse_card(document: Document, card: Element) -> Listing:
    """Parse a card by its text and order, since its class names are obfuscated."""
    text = get_text(card, "|")
    rating_match = re.search(
        r"\|([1-5](?:\.\d)?)\|+\(?([\d,]+)(?:\)| Ratings)(?:[\s|&]+([\d,]+) Reviews)?", text
    )
    brand_text = get_text(data.first(card.xpath(".//a[@title]/preceding-sibling::*[1][self::div]")))
    listing = Listing(
        name=pick(card, f"{_PRODUCT_LINK}[title]", "title") or pick(card, "img", "alt"),
        brand=brand_text if brand_text not in ("", "Sponsored") else None,
        in_stock=False if any(map(is_sold_out_text, text.split("|"))) else None,
        rating=data.stars(rating_match[1]) if rating_match else None,
        review_count=data.count(rating_match[3]) if rating_match else None,
        is_advert=bool(select(card, "[data-tkid^=ADVIEW]")) or "Sponsored" in text,
        images=photos(document, [pick(card, "img", "src")]),
    )
    identity = _build_identity(document, pick(card, _PRODUCT_LINK, "href"), card.get("data-id"))
    rating_count = votes(rating_match[2] if rating_match else None)
    return merged(identity, add_card_prices(document, card, listing), rating_count)
