"""Finds products in a page's embedded JSON state, by common key names."""

import math
import re
from collections.abc import Iterator
from typing import Any

from spiders.extract import data
from spiders.extract.data import Record
from spiders.extract.document import Document
from spiders.extract.listings import merged, votes
from spiders.extract.markup.offers import is_available, parse_amount, parse_currency
from spiders.extract.pictures import photos
from spiders.prices import find_money, parse_price
from warehouse.records import Listing

_ASSIGNMENT = re.compile(
    r"""[\w\]]\s*=\s*(?=\{\s*"|\[\s*\{\s*"|JSON\.parse\(\s*")(JSON\.parse\(\s*)?"""
)
_NAME_KEYS = ("name", "productname", "title", "producttitle", "displayname")
_PRICE_KEYS = (
    "saleprice",
    "sellingprice",
    "finalprice",
    "currentprice",
    "price",
    "prices",
    "pricing",
)
_CENTS_KEYS = tuple(f"{key}{unit}" for key in _PRICE_KEYS[:5] for unit in ("cents", "incents"))
_AMOUNT_KEYS = (
    "value",
    "amount",
    "current",
    "now",
    "sale",
    "final",
    *_PRICE_KEYS[:5],
    "min",
    "centamount",
)
_CURRENCY_KEYS = ("currency", "currencycode", "currencyiso", "pricecurrency")
_EXPONENT_KEYS = ("fractiondigits", "currencyminorunit")
_DIVISORS = (1, 100, 1000, 0.001)
_LIST_PRICE_KEYS = (
    "listprice",
    "originalprice",
    "wasprice",
    "compareatprice",
    "regularprice",
    "oldprice",
    "mrp",
)
_URL_KEYS = ("url", "producturl", "pdpurl", "link", "href", "permalink")
_IMAGE_KEYS = (
    "image",
    "images",
    "imageurl",
    "imageurls",
    "mainimage",
    "featuredimage",
    "img",
    "thumbnail",
)
_STOCK_KEYS = ("instock", "isinstock", "available", "isavailable", "availability", "stockstatus")
_FORMATTED_KEY = re.compile("format|display|price(?:text|label|string)", re.IGNORECASE)
_MAX_DEPTH = 3
_MAX_FORMATTED_LENGTH = 30


def find_product_list(document: Document) -> list[Listing]:
    """Return the longest array of products that each have a URL or a photo."""
    arrays = (
        [
            listing
            for item in array
            if (listing := _parse_listing(document, item)) and (listing.url or listing.images)
        ]
        for record in iter_embedded_records(document)
        for array in (data.values(record), *map(data.records, record.values()))
        if len(array) > 1
    )
    longest = max(arrays, key=len, default=[])
    return longest if len(longest) > 1 else []


def find_product_by_title(document: Document, title: str) -> Listing | None:
    """Return the product whose name is over a third of `title`."""
    title = title.casefold()
    listings = (_parse_listing(document, record) for record in iter_embedded_records(document))
    return data.first(
        listing
        for listing in listings
        if listing
        and listing.name
        and listing.name.casefold() in title
        and 3 * len(listing.name) > len(title)
    )


def iter_embedded_records(document: Document) -> Iterator[Record]:
    """Yield every object in a JSON page, or in the scripts that mention a price."""
    return data.walk({"roots": document.json or list(_iter_script_json(document))})


def _iter_script_json(document: Document) -> Iterator[Any]:
    for script in document.html.iter("script"):
        source, script_type = script.text or "", script.get("type", "")
        if "rice" not in source or "ld+json" in script_type:
            continue
        if "json" in script_type:
            yield data.decode(source.strip().removeprefix("<!--"))
            continue
        for assignment in _ASSIGNMENT.finditer(source):
            value = data.decode(source, assignment.end())
            yield data.decode(value) if isinstance(value, str) else value


def _parse_listing(document: Document, record: Record) -> Listing | None:
    fields = _normalize_keys(record)
    name = _find_text(fields, _NAME_KEYS)
    price_text = _find_text(fields, _PRICE_KEYS, _AMOUNT_KEYS) if name else None
    if name and price_text is None and (cents := data.number(_find_text(fields, _CENTS_KEYS))):
        price_text = f"{cents / 100:.2f}"
    if data.number(price_text) is None:
        return None
    price_fields = fields | _normalize_keys(
        data.first(data.records(data.first(map(fields.get, _PRICE_KEYS)))) or {}
    )
    if "handle" in fields and "pricemin" in fields:
        return None  # Shopify's themes count in cents.
    currency = parse_currency(
        _find_text(price_fields, _CURRENCY_KEYS, ("code",)) or price_text, document
    )
    price = parse_amount(price_text, currency) or 0
    list_price = parse_amount(_find_text(price_fields, _LIST_PRICE_KEYS, _AMOUNT_KEYS), currency)
    divisor, formatted_currency = _infer_price_scale(document, fields, price)
    stock = data.first(map(fields.get, _STOCK_KEYS))
    listing = Listing(
        url=document.link(_find_text(fields, _URL_KEYS)),
        name=name,
        brand=_find_text(fields, ("brand", "brandname", "vendor"), ("name",)),
        sku=_find_text(fields, ("sku", "productid", "id")),
        price=round(price / divisor, 6),
        list_price=list_price and round(list_price / divisor, 6),
        currency=currency or formatted_currency,
        in_stock=stock if isinstance(stock, bool) else is_available(data.text(stock)),
        rating=data.stars(_find_text(fields, ("rating", "averagerating"), ("average", "value"))),
        review_count=data.count(_find_text(fields, ("reviewcount", "reviewscount"))),
        images=photos(document, [_find_text(fields, _IMAGE_KEYS, ("url", "src"))]),
    )
    return merged(listing, votes(_find_text(fields, ("ratingcount", "ratingscount"))))


def _infer_price_scale(
    document: Document, fields: Record, price: float
) -> tuple[float, str | None]:
    """Return the divisor that converts `price` to major units, and a formatted price's currency.

    The evidence is a formatted copy of the price in the same record, or else a stated scale.
    """
    price_fields = [value for key, value in fields.items() if "pric" in key]
    records = [fields, *data.walk(price_fields)]
    formatted_prices = [
        money
        for record in records
        for key, value in record.items()
        if isinstance(value, str)
        and len(value) <= _MAX_FORMATTED_LENGTH
        and (find_money(value) or (_FORMATTED_KEY.search(key) and not value.isdecimal()))
        and (money := parse_price(value, document.country))
    ]
    for divisor in _DIVISORS:
        for money in formatted_prices:
            if math.isclose(money.amount * divisor, price):
                return divisor, money.currency
    for record in map(_normalize_keys, records if price.is_integer() else ()):
        if stated_divisor := data.count(_find_text(record, ("divisor",))):
            return stated_divisor, None
        exponent = data.count(_find_text(record, _EXPONENT_KEYS))
        if "centamount" in record or "currencyminorunit" in record:
            return 10 ** (2 if exponent is None else min(exponent, 4)), None
    return 1, None


def _normalize_keys(record: Record) -> Record:
    return {key.lower().replace("_", ""): value for key, value in record.items()}


def _find_text(
    fields: Record, keys: tuple[str, ...], inner_keys: tuple[str, ...] = ()
) -> str | None:
    """Return the first text under one of `keys`, descending through `inner_keys`."""
    for key in keys:
        value = fields.get(key)
        for _ in range(_MAX_DEPTH if value else 0):
            if text := data.text(value):
                return text
            nested = _normalize_keys(data.first(data.records(value)) or {})
            value = data.first(map(nested.get, inner_keys))
    return None
