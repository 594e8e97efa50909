"""Parses OpenGraph product tags."""

from spiders.extract import data
from spiders.extract.document import Document
from spiders.extract.markup.offers import is_available, parse_amount, parse_currency
from spiders.extract.pictures import photos
from warehouse.records import Listing


def declares_product(document: Document) -> bool:
    """Return whether `og:type` names a single product."""
    page_type = document.meta.get("og:type", "").lower()
    return "product" in page_type and "group" not in page_type


def parse_product_tags(document: Document) -> Listing:
    """Return the listing that the meta tags describe. Missing tags give unknown fields."""

    def get_tag(*names: str) -> str | None:
        keys = (f"{prefix}:{name}" for name in names for prefix in ("product", "og", "og:product"))
        return data.first(map(document.meta.get, keys))

    currency = parse_currency(get_tag("price:currency", "sale_price:currency"), document)
    sale_price = parse_amount(get_tag("sale_price:amount"), currency)
    regular_price = parse_amount(get_tag("price:amount", "price"), currency)
    original_price = parse_amount(
        get_tag("original_price:amount", "price:standard_amount"), currency
    )
    return Listing(
        name=get_tag("title"),
        brand=get_tag("brand"),
        sku=get_tag("retailer_item_id", "sku"),
        family=get_tag("item_group_id"),
        price=sale_price or regular_price,
        list_price=original_price or regular_price,
        currency=currency,
        in_stock=is_available(get_tag("availability")),
        images=photos(document, [get_tag("image", "image:secure_url")]),
    )
