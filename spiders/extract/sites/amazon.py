"""Amazon search results and product pages, in any country. They have no structured data."""

import re

from spiders.extract import data
from spiders.extract.document import Document, Element, get_text, pick, select
from spiders.extract.listings import list_page, merged, product_page, votes
from spiders.extract.pictures import get_largest_photo, photos
from spiders.extract.visible.stock import is_in_stock_text, is_sold_out_text
from spiders.page import Reading
from spiders.prices import parse_price
from spiders.values import parse_rating
from warehouse.records import Listing

_PRODUCT_TITLE = "#dp #productTitle, #centerCol #productTitle, #productTitle.a-size-large"
# The rest of a product page prices other products, even when its own has no price.
_PRICE_CONTAINERS = (
    "#corePriceDisplay_desktop_feature_div, #corePrice_feature_div, #corePrice_desktop, "
    "#apex_desktop, #price"
)
_PLAIN_PRICES = (
    "#priceblock_dealprice, #priceblock_saleprice, #priceblock_ourprice, #price_inside_buybox, "
    "#newBuyBoxPrice, #kindle-price, #buybox .offer-price, span#price"
)
_BYLINE = re.compile(
    r"Visit the (.+) Store|Besuchen? (?:Sie )?den (.+)-Store|Visiter la boutique (.+)"
    r"|Visita (?:la tienda de|lo Store di) (.+)|(?:Brand|Marke|Marque|Marca)\s?: (.+)"
)
_ASIN = re.compile(r"/(?:dp|gp/product)/(\w{10})\b")


def read(document: Document) -> Reading | None:
    """Read an Amazon product page or search result page."""
    if "productTitle" in document.source and select(document.html, _PRODUCT_TITLE):
        return product_page(_parse_product(document))
    if "s-search-result" not in document.source:
        return None
    cards = select(document.html, "[data-component-type=s-search-result][data-asin]")
    next_url = document.link(
        pick(document.html, "a.s-pagination-next, .a-pagination .a-last a", "href")
    )
    return list_page((_parse_card(document, card) for card in cards), [next_url]) if cards else None


def _build_identity(document: Document, asin: str | None) -> Listing:
    return Listing(sku=asin, url=document.link(f"/dp/{asin}") if asin else document.canonical_url)


def _parse_card(document: Document, card: Element) -> Listing:
    *brand, name = [get_text(heading) for heading in select(card, "h2")][:2] or [""]
    reviews = data.first(select(card, "[data-cy=reviews-block]"))
    labels = [] if reviews is None else reviews.xpath(".//@aria-label")
    exact_count = data.first(label for label in labels if re.fullmatch(r"[\d.,\s]+[^\d.,]+", label))
    listing = Listing(
        name=name or None,
        brand=data.first(brand) or None,
        rating=parse_rating(pick(card, ".a-icon-alt") or ""),
        is_advert=bool(select(card, ".AdHolder, .puis-sponsored-label-text, [href*='/sspa/']")),
        images=data.distinct(
            get_largest_photo(document, image) for image in select(card, "img.s-image")
        )[:1],
    )
    rounded_count = None if reviews is None else pick(reviews, ".s-underline-text")
    prices = _parse_prices(document, data.first(select(card, "[data-cy=price-recipe]") or [card]))
    return merged(
        _build_identity(document, card.get("data-asin")),
        listing,
        prices,
        votes(exact_count or rounded_count),
    )


def _parse_prices(document: Document, container: Element | None) -> Listing:
    if container is None:
        return Listing()
    price_elements = select(container, ".a-price:not(.a-text-price), .apexPriceToPay")
    money = data.first(
        parse_price(_get_price_text(price), document.country) for price in price_elements
    )
    list_price_text = pick(
        container, "[data-a-strike] .a-offscreen, .priceBlockStrikePriceString, .a-text-strike"
    )
    return Listing(
        price=money.amount if money else None,
        currency=money.currency if money else None,
        list_price=data.number(list_price_text),
    )


def _get_price_text(price: Element) -> str:
    parts = (pick(price, f".a-price-{part}") or "" for part in ("symbol", "whole", "fraction"))
    return pick(price, ".a-offscreen") or "".join(parts)


def _parse_product(document: Document) -> Listing:
    page = document.html
    url_match = _ASIN.search(f"{document.url} {document.declared_url}")
    asin = pick(page, "input#ASIN", "value") or (url_match[1] if url_match else None)
    parent = re.search(r'"parentAsin"\s*:\s*"(\w{10})"', document.source)
    money = parse_price(pick(page, _PLAIN_PRICES) or "", document.country)
    byline = pick(page, "a#bylineInfo")
    byline_match = _BYLINE.fullmatch(byline or "")
    gallery = re.findall(r'"hiRes":"([^"]+)"', document.source.partition("'colorToAsin'")[0])
    main_images = (
        get_largest_photo(document, image) for image in select(page, "#landingImage, #imgBlkFront")
    )
    listing = Listing(
        name=pick(page, _PRODUCT_TITLE),
        brand=data.first(byline_match.groups()) if byline_match else byline,
        family=parent[1] if parent else None,
        shop_category=" > ".join(
            map(get_text, select(page, "#wayfinding-breadcrumbs_feature_div a"))
        )
        or None,
        price=money.amount if money else None,
        currency=money.currency if money else None,
        in_stock=_parse_stock(page),
        rating=parse_rating(pick(page, "#acrPopover", "title") or ""),
        images=photos(document, [*main_images, *gallery]),
    )
    return merged(
        listing,
        _build_identity(document, asin),
        votes(pick(page, "#acrCustomerReviewText")),
        *(_parse_prices(document, container) for container in select(page, _PRICE_CONTAINERS)),
    )


def _parse_stock(page: Element) -> bool | None:
    notice = (pick(page, "#availability") or "").partition(".")[0]
    if select(page, "#outOfStock") or is_sold_out_text(notice):
        return False
    can_buy = select(page, "#add-to-cart-button, #buy-now-button, #buybox-see-all-buying-choices")
    return True if can_buy or is_in_stock_text(notice) else None
