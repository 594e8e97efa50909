"""Turns schema.org Product, ProductGroup and ItemList nodes into listings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from spiders.currencies import Money
from spiders.extract import data
from spiders.extract.data import Record
from spiders.extract.document import Document, select
from spiders.extract.listings import copy_price, merged, set_size_stock, set_stock_counts, votes
from spiders.extract.markup.groups import nest_variants
from spiders.extract.markup.nodes import get_types
from spiders.extract.markup.offers import (
    get_offer_nodes,
    parse_barcodes,
    parse_offer,
    score_url_match,
    select_offer,
)
from spiders.extract.pictures import photos
from spiders.extract.urls import get_path
from spiders.values import department_of, parse_rating, rescale_rating, states_rating_scale
from warehouse.records import Listing

_PRODUCT_TYPES = {
    *("product", "productgroup", "productmodel", "individualproduct", "someproducts"),
    *("car", "vehicle"),
}
_AUDIENCE_PATHS = ("audience.suggestedGender", "gender", "audience.audienceType", "audience.name")
_FAMILY_PATHS = (
    "productGroupID",
    "inProductGroupWithID",
    "isVariantOf.productGroupID",
    "isVariantOf.sku",
    "isVariantOf.@id",
)


class _Variant(NamedTuple):
    listing: Listing
    colour: str | None
    size: str | None


def iter_image_urls(node: Record) -> Iterator[str | None]:
    """Yield the URL of each `image` of `node`, given as text or as an ImageObject."""
    for image in data.each(node.get("image")):
        yield data.text(image) or data.text(image, "contentUrl") or data.text(image, "url")


def find_product_nodes(nodes: list[Record]) -> list[Record]:
    """Return the products that are not in a list. A lone offer or rating becomes a product."""
    product_nodes = []
    for node in nest_variants(list(_iter_with_main_entities(nodes))):
        if _is_product(node):
            product_nodes.append(node)
        elif "offer" in get_types(node):
            product = data.first(data.records(node, "itemOffered")) or node
            product_nodes.append(product | {"offers": node})
        else:
            ratings = filter(_is_product_rating, data.records(node, "aggregateRating") or [node])
            product_nodes.extend({"aggregateRating": rating} for rating in ratings)
    return product_nodes


def parse_all_offers(document: Document, node: Record) -> list[Listing]:
    """Return the priced offers of a product and of its variants."""
    offers = (
        parse_offer(document, offer)
        for product in (node, *data.records(node, "hasVariant"))
        for offer in get_offer_nodes(product)
    )
    return [offer for offer in offers if offer.price]


def parse_orphan_offer(document: Document) -> Listing:
    """Parse offer properties outside any product, ignoring those with conflicting values."""
    offer = {}
    for name in ("price", "priceCurrency", "availability"):
        elements = select(document.html, f"[itemprop={name}]")
        values = {element.get("content") or element.get("href") for element in elements}
        offer[name] = values.pop() if len(values) == 1 else None
    return parse_offer(document, offer)


def parse_item_lists(document: Document, nodes: list[Record]) -> list[Listing]:
    """Return the entries of the page's item lists. They may be bare links, or stories."""
    listings = []
    for node in _iter_with_main_entities(nodes):
        if get_types(node) & {"itemlist", "offercatalog"}:
            for entry in data.each(node.get("itemListElement")):
                item = data.first(data.records(entry, "item") + data.records(entry)) or {}
                links = (data.text(entry, path) for path in ("url", "item", "item.@id", ""))
                link = Listing(url=document.link(data.first(links)))
                listings.append(merged(parse_listing(document, item), link))
    return listings


def _iter_with_main_entities(nodes: list[Record]) -> Iterator[Record]:
    for node in nodes:
        yield node
        yield from _iter_with_main_entities(data.records(node, "mainEntity"))
        if get_types(node) & {"webpage", "itempage"}:
            yield from _iter_with_main_entities(data.records(node, "mainContentOfPage"))
            yield from data.records(node, "about")


def _is_product(node: Record) -> bool:
    types = get_types(node)
    return bool(types & _PRODUCT_TYPES or ("book" in types and "offers" in node))


def _is_product_rating(node: Record) -> bool:
    """Return whether a standalone rating is of a product, and not of the shop."""
    return "ratingValue" in node and any(map(_is_product, data.records(node, "itemReviewed")))


def parse_listing(document: Document, node: Record, visible_price: Money | None = None) -> Listing:
    """Parse a Product, or the colourway of a ProductGroup that the page URL selects.

    If the URL selects no colourway, the listing stands for the whole group.
    """
    group = _parse_product(document, node, visible_price)
    variants = [
        _Variant(
            _parse_product(document, variant, visible_price),
            data.text(variant, "color"),
            _get_name(variant, "size"),
        )
        for variant in data.records(node, "hasVariant")
        if "offers" in variant or "sku" in variant
    ]
    if not variants:
        return replace(group, sku=group.sku or data.text(node, "productGroupID"))

    selected = _select_variants(document, variants)
    offer = _select_variant_offer(document, selected, visible_price)
    listing = _set_stock(
        merged(copy_price(group, offer) if offer.price else group, offer),
        [(variant.size, variant.listing) for variant in selected],
    )
    # A size's SKU would change whenever that size is dropped, so it is never the identity.
    if len(selected) == len(variants):
        sku = listing.family
    elif len(selected) == 1 and selected[0].size is None:
        sku = offer.sku
    else:
        colours = sorted({variant.colour or "" for variant in selected})
        sku = "-".join([listing.family or get_path(document.url), *colours]).strip("/-")
    return replace(
        listing,
        sku=_get_sku(node) or sku,
        barcodes=data.distinct(code for variant in selected for code in variant.listing.barcodes)
        or group.barcodes,
        variant_skus=data.distinct(
            variant_sku
            for variant in selected
            for variant_sku in (variant.listing.sku, *variant.listing.variant_skus)
        ),
    )


def _select_variants(document: Document, variants: list[_Variant]) -> list[_Variant]:
    """Return every size of the colour that the page URL selects, or else all variants."""
    scores = [score_url_match(document, variant.listing.url) for variant in variants]
    best_score = max(scores)
    matches = [
        variant for variant, score in zip(variants, scores, strict=True) if score == best_score
    ]
    colours = {variant.colour for variant in matches}
    return [variant for variant in variants if variant.colour in colours]


def _select_variant_offer(
    document: Document, variants: list[_Variant], visible_price: Money | None
) -> Listing:
    """Select a colour, then a size. A page may show each colour's price, so only sizes use it."""
    visible_currency = visible_price and visible_price._replace(amount=0)
    first_offer = select_offer(
        document, [variant.listing for variant in variants], visible_currency
    )
    colour = next(variant.colour for variant in variants if variant.listing is first_offer)
    sizes = [variant.listing for variant in variants if variant.colour == colour]
    has_sizes = colour is None or any(variant.size for variant in variants)
    return select_offer(document, sizes, visible_price) if has_sizes else first_offer


def _parse_product(document: Document, node: Record, visible_price: Money | None) -> Listing:
    offer_nodes = get_offer_nodes(node) or [node]
    offers = [parse_offer(document, candidate, visible_price) for candidate in offer_nodes]
    offer = select_offer(document, offers, visible_price)
    offer_skus = data.distinct(candidate.sku for candidate in offers)
    audience = data.first(data.text(node, path) for path in _AUDIENCE_PATHS)
    listing = Listing(
        url=document.link(data.text(node, "url")) or offers[0].url,
        name=data.text(node, "name"),
        brand=_get_name(node, "brand") or _get_name(node, "manufacturer"),
        sku=_get_sku(node) or offers[0].sku,
        variant_skus=offer_skus if len(offer_skus) > 1 else (),
        family=data.first(data.text(node, path) for path in _FAMILY_PATHS),
        barcodes=parse_barcodes(node),
        style_code=data.text(node, "mpn"),
        launched_on=data.day(node, "releaseDate"),
        shop_category=_get_name(node, "category"),
        department=department_of(audience or ""),
        images=photos(document, iter_image_urls(node)),
    )
    # An AggregateOffer may state the currency for the offers in it.
    default = Listing(currency=offers[-1].currency)
    return _set_stock(
        merged(_parse_rating(node.get("aggregateRating")), listing, offer, default),
        [
            (_get_name(offer_node, "itemOffered.size"), candidate)
            for offer_node, candidate in zip(offer_nodes, offers, strict=True)
        ],
    )


def _set_stock(listing: Listing, offers: list[tuple[str | None, Listing]]) -> Listing:
    """Return `listing` with the availability and the units of (size, offer) pairs."""
    listing = set_size_stock(listing, ((size, offer.in_stock) for size, offer in offers))
    if len(offers) == 1 and offers[0][0] is None:
        return listing
    return set_stock_counts(
        replace(listing, stock_count=None), ((size, offer.stock_count) for size, offer in offers)
    )


def _get_sku(node: Record) -> str | None:
    return data.text(node, "sku") or data.text(node, "productID")


def _parse_rating(rating: object) -> Listing:
    text = data.text(rating, "ratingValue") or ""
    score = data.number(text) or 0
    best = data.number(rating, "bestRating") or (5 if score <= 5 else 10 if score <= 10 else 100)
    return replace(
        votes(data.text(rating, "ratingCount")),
        rating=parse_rating(text) if states_rating_scale(text) else rescale_rating(score, best),
        review_count=data.count(rating, "reviewCount"),
    )


def _get_name(node: Record, path: str) -> str | None:
    return data.text(node, path) or data.text(node, f"{path}.name")
