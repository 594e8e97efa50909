"""Any WooCommerce shop: the Store API, and its pages.

A product's `sku` is the shop's SKU or else its post id, as in WooCommerce's own JSON-LD.
"""

import re
from dataclasses import replace

from spiders.extract import data
from spiders.extract.data import Record
from spiders.extract.document import Document, pick
from spiders.extract.generic import read_generic_page, read_product
from spiders.extract.listings import list_page, merged, product_page
from spiders.extract.paging import add_next_json_page
from spiders.extract.pictures import photos
from spiders.extract.urls import (
    get_path,
    get_query,
    remove_tracking,
    resolve_url,
    set_query_parameters,
)
from spiders.page import Reading
from warehouse.records import Listing

_DEFAULT_PAGE_SIZE, _MAX_PAGE_SIZE = 10, 100
_NON_FILTER_PARAMETERS = {"orderby", "paged", "page", "product-page", "post_type"}
_FILTERS = {"tax-product_cat": "category", "tax-product_tag": "tag", "tax-product_brand": "brand"}
_SHOP_PAGE_CLASSES = {"post-type-archive-product", "woocommerce-shop", "home"}


def read(document: Document) -> Reading | None:
    """Read Store API JSON, a product page or a product archive."""
    products = data.records(document.json)
    if products and all(data.at(product, "prices.currency_code") for product in products):
        reading = list_page(_parse_api_product(document, product) for product in products)
        return add_next_json_page(
            reading,
            document.url,
            "per_page",
            default_size=_DEFAULT_PAGE_SIZE,
            max_size=_MAX_PAGE_SIZE,
        )
    if "woocommerce" not in document.source:
        return None
    classes = (pick(document.html, "body", "class") or "").split()
    if "single-product" in classes:
        return product_page(_parse_product(document, classes))
    filters = _get_api_filters(document, classes)
    if filters is None:
        return None
    root = pick(document.html, "link[rel='https://api.w.org/']", "href") or "/wp-json/"
    api_url = resolve_url(document.url, f"{root.rstrip('/')}/wc/store/v1/products")
    query = {**filters, "catalog_visibility": "catalog", "per_page": _MAX_PAGE_SIZE, "page": 1}
    urls = (set_query_parameters(api_url, **query),) if api_url else ()
    return replace(read_generic_page(document), data_urls=urls)


def _get_api_filters(document: Document, classes: list[str]) -> dict[str, str] | None:
    """Return the Store API parameters that select the page's list, or None if there are none.

    Plugins define their own filters, so every unknown query parameter or taxonomy counts as one.
    """
    parameters = get_query(remove_tracking(document.url or "")).keys()
    taxonomies = {name for name in classes if name.startswith("tax-")}
    if parameters - _NON_FILTER_PARAMETERS or taxonomies - _FILTERS.keys():
        return None
    path = get_path(document.url)
    terms = [name.removeprefix("term-") for name in classes if name.startswith("term-")]
    for name, parameter in _FILTERS.items():
        if name in classes and terms:
            return {parameter: terms[-1]}  # The id, which follows the slug.
    if category := re.search(r"/product-category/(?:.*?/)??([^/]+)(?:/page/\d+)?$", path):
        return {"category": category[1]}
    return {} if _SHOP_PAGE_CLASSES.intersection(classes) or path == "/shop" else None


def _parse_product(document: Document, classes: list[str]) -> Listing:
    post_id = data.first(name[7:] for name in classes if name.startswith("postid-"))
    visible_sku = pick(document.html, ".product_meta .sku")
    listing = read_product(document)
    return merged(
        Listing(sku=None if visible_sku == "N/A" else visible_sku), listing, Listing(sku=post_id)
    )


def _parse_api_product(document: Document, product: Record) -> Listing:
    divisor = 10 ** min(data.count(product, "prices.currency_minor_unit") or 0, 8)

    def get_amount(name: str) -> float | None:
        minor_amount = data.number(product, f"prices.{name}")
        return minor_amount / divisor if minor_amount else None

    return Listing(
        url=document.link(data.text(product, "permalink")),
        name=data.text(product, "name"),
        brand=data.text(product, "brands.name"),
        sku=data.text(product, "sku") or data.text(product, "id"),
        shop_category=", ".join(data.texts(product, "categories", "name")) or None,
        price=get_amount("price"),
        list_price=get_amount("regular_price"),
        currency=data.text(product, "prices.currency_code"),
        in_stock=data.flag(product, "is_in_stock"),
        stock_count=data.count(product, "low_stock_remaining"),
        rating=data.stars(product, "average_rating"),
        review_count=data.count(product, "review_count"),
        images=photos(document, data.texts(product, "images", "src")),
    )
