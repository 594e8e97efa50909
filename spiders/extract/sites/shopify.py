"""Shopify shops: `products.json`, and the HTML pages that have the fields it lacks.

A product's `sku` is its Shopify id, since the shop's own SKUs identify single sizes.
"""

import re
from dataclasses import replace

from spiders.extract import data
from spiders.extract.data import Record
from spiders.extract.document import Document
from spiders.extract.generic import read_generic_page, read_product
from spiders.extract.listings import (
    list_page,
    merged,
    product_page,
    set_size_stock,
    set_stock_counts,
)
from spiders.extract.paging import add_next_json_page
from spiders.extract.pictures import photos
from spiders.extract.urls import get_path, get_query, remove_tracking, set_query_parameters
from spiders.page import Reading
from spiders.values import department_of, parse_barcode
from warehouse.records import Listing
from warehouse.taxonomy import parse_garment_kind

_SIGNATURES = ("Shopify.", "ShopifyAnalytics", "cdn.shopify.com")
_LIST_PATH = re.compile(r"(?:/[a-z]{2}(?:-[a-z]{2})?)?(?:/collections/[^/]+)?", re.IGNORECASE)
_IN_COLLECTION = re.compile(r"/collections/[^/]+(?=/products/)")
_COLOUR = re.compile(r"colou?r|farbe|couleur|kleur", re.IGNORECASE)
_SIZE = re.compile(r"size|größe|taille|talla|taglia|maat", re.IGNORECASE)
_GROUP_TAG = re.compile(r"(?:y?group|siblings?|family)[_:]\s*(.+)", re.IGNORECASE)
_JSON_PATH = re.compile(r"(?:/collections/[^/]+)?/products(?:/[^/]+)?\.js(?:on)?$")
_DEFAULT_PAGE_SIZE, _MAX_PAGE_SIZE = 30, 250
_MARKET_PARAMETERS = ("country", "currency")
_NON_FILTER_PARAMETERS = {*_MARKET_PARAMETERS, "page", "sort_by"}
_AJAX_PRICE_DIVISOR = 100
"""`/products/HANDLE.js` gives hundredths, even in a currency without minor units."""


def read(document: Document) -> Reading | None:
    """Read Shopify JSON, a product page or a collection."""
    if document.json is not None:
        return _read_json(document)
    if not _is_shopify(document.source) or document.xml is not None:
        return None
    path = get_path(document.url)
    if "/products/" in path:
        return _read_product_page(document)
    reading = read_generic_page(document)
    return replace(
        reading,
        listings=tuple(_normalize_identity(document, listing) for listing in reading.listings),
        detail_urls=data.distinct(map(_get_canonical_url, reading.detail_urls)),
        data_urls=data.distinct([_build_json_url(document)]),
    )


def _build_json_url(document: Document) -> str | None:
    """Return the URL of the page's list as JSON, or None if that would drop a filter."""
    path = get_path(document.url)
    query = get_query(remove_tracking(document.url or ""))
    url = document.link(f"{path}/products.json")
    if url is None or query.keys() - _NON_FILTER_PARAMETERS or not _LIST_PATH.fullmatch(path):
        return None
    market = {name: query[name] for name in _MARKET_PARAMETERS if name in query}
    return set_query_parameters(url, limit=_MAX_PAGE_SIZE, page=1, **market)


def _is_shopify(source: str) -> bool:
    return "/cdn/shop/" in source or (
        "hopify" in source and any(signature in source for signature in _SIGNATURES)
    )


def _normalize_identity(document: Document, listing: Listing, sku: str | None = None) -> Listing:
    """Return `listing` with the URL and SKU of its JSON form, and the shop's currency."""
    currency = data.text(document.state("Shopify.currency"), "active") or listing.currency
    return replace(listing, url=_get_canonical_url(listing.url), sku=sku, currency=currency)


def _get_canonical_url(url: str | None) -> str | None:
    return _IN_COLLECTION.sub("", url.partition("?")[0]) if url else None


def _read_product_page(document: Document) -> Reading:
    listing = read_product(document)
    if listing.price is None and not listing.images:
        return Reading()
    product_meta = data.at(document.state("var meta"), "product")
    sku = data.text(product_meta, "id") or data.text(document.state("__st"), "rid")
    labels = Listing(
        brand=data.text(product_meta, "vendor"),
        shop_category=data.text(product_meta, "type"),
        variant_skus=data.distinct(data.texts(product_meta, "variants", "sku")),
    )
    return product_page(merged(_normalize_identity(document, listing, sku), labels))


def _read_json(document: Document) -> Reading | None:
    if isinstance(document.json, dict) and _is_product(document.json):
        return product_page(_parse_product(document, document.json))
    products = data.records(document.json, "products") or data.records(document.json, "product")
    if not products or not all(map(_is_product, products)):
        return None
    listings = [_parse_product(document, product) for product in products]
    if data.at(document.json, "product"):
        return product_page(listings[0])
    reading = replace(
        list_page(listings),
        colourway_count=sum(
            len(data.distinct(_get_option_values(product, _COLOUR))) or 1 for product in products
        ),
    )
    return add_next_json_page(
        reading, document.url, "limit", default_size=_DEFAULT_PAGE_SIZE, max_size=_MAX_PAGE_SIZE
    )


def _is_product(record: Record) -> bool:
    return "handle" in record and "variants" in record


def _select_variant(variants: list[Record]) -> Record | None:
    """Return the variant that the product page opens on: the first in stock, else the first."""
    priced = [variant for variant in variants if data.number(variant, "price")]
    return data.first(
        variant for variant in priced if data.flag(variant, "available")
    ) or data.first(priced)


def _parse_product(document: Document, product: Record) -> Listing:
    variants = data.records(product, "variants")
    variant = _select_variant(variants)
    # Only the `.js` form has a price on the product itself, and it is an integer.
    divisor = _AJAX_PRICE_DIVISOR if isinstance(product.get("price"), int) else 1

    def get_amount(key: str) -> float | None:
        amount = data.number(variant, key)
        return amount / divisor if amount else None

    tags = data.texts(product, "tags")
    root = _JSON_PATH.sub("", get_path(document.url))
    image_urls = data.texts(product, "images", "src") or data.texts(product, "images")
    listing = Listing(
        url=document.link(f"{root}/products/{data.text(product, 'handle')}"),
        name=data.text(product, "title"),
        brand=data.text(product, "vendor"),
        sku=data.text(product, "id"),
        variant_skus=data.distinct(data.texts(product, "variants", "sku")),
        family=data.first(tag[1] for tag in map(_GROUP_TAG.fullmatch, tags) if tag)
        or _infer_family(product),
        barcodes=data.distinct(map(parse_barcode, data.texts(product, "variants", "barcode"))),
        launched_on=data.day(product, "published_at") or data.day(product, "created_at"),
        shop_category=data.text(product, "product_type") or data.text(product, "type"),
        department=department_of(data.text(product, "title") or "")
        or department_of(" ".join(tags)),
        price=get_amount("price"),
        list_price=get_amount("compare_at_price"),
        currency=data.text(variant, "price_currency"),
        images=photos(document, image_urls),
    )
    sizes = _get_option_values(product, _SIZE)
    availability = (data.flag(size_variant, "available") for size_variant in variants)
    listing = set_size_stock(listing, zip(sizes, availability, strict=True))
    return set_stock_counts(listing, zip(sizes, map(_get_stock_count, variants), strict=True))


def _get_stock_count(variant: Record) -> int | None:
    """Return the units of a variant whose inventory is tracked. Oversold stock is negative."""
    quantity = data.text(variant, "inventory_quantity")
    if quantity is None or variant.get("inventory_management", "") is None:
        return None
    return 0 if quantity.startswith("-") else data.count(quantity)


def _get_option_values(product: Record, name: re.Pattern[str]) -> list[str | None]:
    """Return each variant's value of the option whose name matches `name`."""
    options = enumerate(data.texts(product, "options", "name") or data.texts(product, "options"), 1)
    position = data.first(position for position, option in options if name.search(option or ""))
    return [
        data.text(variant, f"option{position}") for variant in data.records(product, "variants")
    ]


def _infer_family(product: Record) -> str | None:
    """Return a family key from a title with a colour suffix, as in "Linen shirt - Navy"."""
    title = (data.text(product, "title") or "").casefold()
    colours = data.distinct(_get_option_values(product, _COLOUR))
    if len(colours) > 1:
        return None
    stem = title.removesuffix(colours[0].casefold()) if colours else title
    if stem == title:
        stem = re.sub(r" [-|/\N{EN DASH}\N{EM DASH}] ([^-|/]+)$", _strip_colour_suffix, title)
    stem = re.sub(r"(?:\W+in)?\W*$", "", stem)
    is_colourway = stem and (colours or stem != title)
    return f"{data.text(product, 'vendor') or ''}: {stem}".casefold() if is_colourway else None


def _strip_colour_suffix(suffix: re.Match[str]) -> str:
    """Return "" for a colour, but keep a suffix that is a garment: "Studio - Wrap dress"."""
    return (
        suffix[0] if parse_garment_kind(suffix[1]) or not parse_garment_kind(suffix.string) else ""
    )
