"""Parses schema.org offers and selects the one that any visitor can buy."""

import re

from spiders.currencies import DECIMAL_POINT_CURRENCIES, Money, get_minor_units, parse_currency_sign
from spiders.extract import data
from spiders.extract.data import Record
from spiders.extract.document import Document
from spiders.extract.markup.nodes import get_types, normalize_term
from spiders.extract.urls import get_query, is_same_page
from spiders.prices import CONDITION
from spiders.values import parse_barcode
from warehouse.records import Listing

_AVAILABLE = {
    *("instock", "limitedavailability", "onlineonly", "instoreonly", "madetoorder"),
    *("preorder", "presale", "backorder", "available", "availablefororder", "true", "yes"),
}
_UNAVAILABLE = {
    *("outofstock", "soldout", "discontinued", "oos", "unavailable", "notavailable"),
    *("false", "no"),
}
_LIST_PRICE_TYPES = {"listprice", "strikethroughprice", "msrp", "srp", "regularprice"}
_CHARGE_TYPES = {"deliverychargespecification", "paymentchargespecification"}
_PARTIAL_PRICE_KEYS = ("priceComponentType", "billingDuration", "billingIncrement")
_RESTRICTION_KEYS = ("validForMemberTier", "eligibleCustomerType", "eligibleTransactionVolume")
_PRICE_KEYS = ("price", "Price", "lowPrice", "minPrice")
_BARCODE_KEYS = ("gtin", "gtin8", "gtin12", "gtin13", "gtin14")
_POINT_AND_THREE_DIGITS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_HIGH_DENOMINATION_CURRENCIES = {"ARS", "CLP", "COP", "HUF", "IDR", "ISK", "PYG", "VND"}


def is_available(availability: str | None) -> bool | None:
    """Return whether a schema.org or OpenGraph `availability` means that it can be ordered."""
    word = normalize_term(availability)
    return True if word in _AVAILABLE else False if word in _UNAVAILABLE else None


def parse_currency(text: str | None, document: Document) -> str | None:
    """Return the ISO 4217 code for a code or sign."""
    if text and len(text) == 3 and text.isascii() and text.isalpha():
        return text.upper()
    return parse_currency_sign(text or "", document.country)


def parse_amount(value: object, currency: str | None) -> float | None:
    """Parse a markup price, in which a point is decimal unless that is implausible."""
    text = data.text(value) or ""
    amount = data.number(text, currency=currency)
    if not (amount and currency and _POINT_AND_THREE_DIGITS.fullmatch(text)):
        return amount
    # "1.299" DKK has thousands, but "24.995" is an unrounded price and "9.900" a padded one.
    is_thousands = currency in _HIGH_DENOMINATION_CURRENCIES or (
        amount < 10
        and not text.endswith("0")
        and get_minor_units(currency) < 3
        and currency not in DECIMAL_POINT_CURRENCIES
    )
    return float(text.replace(".", "")) if is_thousands else amount


def get_offer_nodes(node: Record) -> list[Record]:
    """Return a product's offers, without restricted ones if it has others.

    Offers nested in an AggregateOffer precede it.
    """
    outer = data.records(node, "offers") or data.records(node, "Offers")
    offers = [
        inner_offer for offer in outer for inner_offer in (*data.records(offer, "offers"), offer)
    ]
    return [offer for offer in offers if not _is_restricted(offer)] or offers


def parse_offer(document: Document, offer: Record, visible_price: Money | None = None) -> Listing:
    """Parse one offer. `visible_price` selects the price within an AggregateOffer's range."""
    specifications = [
        node for node in data.records(offer, "priceSpecification") if not _is_charge(node)
    ]
    restricted = list(filter(_is_restricted, specifications))
    public = [node for node in specifications if node not in restricted]
    former = [
        node for node in public if normalize_term(data.text(node, "priceType")) in _LIST_PRICE_TYPES
    ]
    current = [node for node in public if node not in former]
    # A unit price (per metre, per 100 ml) is used only if there is no other.
    current.sort(key=lambda node: "referenceQuantity" in node)
    repeats_restricted_price = any(
        data.number(node, "price") == data.number(offer, "price") for node in restricted
    )
    sources = [*current, *former, offer] if repeats_restricted_price else [offer, *current]
    source, key = next(
        ((node, key) for key in _PRICE_KEYS for node in sources if data.number(node, key)),
        (offer, "price"),
    )
    currency = data.first(
        parse_currency(data.text(node, currency_key), document)
        for currency_key in ("priceCurrency", "pricecurrency", "price")
        for node in (source, *sources)
    )
    price = parse_amount(source.get(key), currency)
    high_price = parse_amount(offer.get("highPrice"), currency)
    if visible_price and price and high_price and price < visible_price.amount <= high_price:
        price = visible_price.amount
    availability = data.text(offer, "availability") or data.text(offer, "availability.@id")
    return Listing(
        url=document.link(data.text(offer, "url")),
        sku=data.text(offer, "sku"),
        price=price,
        list_price=data.first(
            parse_amount(node.get("price"), currency)
            for node in former
            if parse_currency(data.text(node, "priceCurrency"), document) in (currency, None)
        ),
        currency=currency,
        in_stock=is_available(availability),
        stock_count=data.count(
            data.text(offer, "inventoryLevel") or data.text(offer, "inventoryLevel.value")
        ),
    )


def parse_barcodes(product: Record) -> tuple[str, ...]:
    """Return the valid GTINs of a product and of its offers."""
    return data.distinct(
        parse_barcode(data.text(node, key))
        for node in (product, *get_offer_nodes(product))
        for key in _BARCODE_KEYS
        if key in node
    )


def select_offer(document: Document, offers: list[Listing], visible_price: Money | None) -> Listing:
    """Select the offer or variant whose price applies.

    In order of priority it has a price, has the page's currency, is in stock, is selected by the
    page URL, has the visible price, and comes first.
    """
    priced = [offer for offer in offers if offer.price is not None] or offers
    amount, currency = visible_price or (None, None)
    # The amount identifies the currency where the visible sign is shared, as $ and kr are.
    currencies = [offer.currency for offer in priced if offer.price == amount]
    if currencies and currency not in currencies:
        currency = currencies[0]
    return max(
        priced,
        key=lambda offer: (
            currency is not None and offer.currency == currency,
            offer.in_stock is True,
            offer.in_stock is not False,
            score_url_match(document, offer.url) == 2 and bool(get_query(offer.url)),
            offer.price == amount,
            score_url_match(document, offer.url),
        ),
    )


def score_url_match(document: Document, url: str | None) -> int:
    """Return 2 if the page URL selects `url`, 1 if it lacks some of its parameters, else 0."""
    if not is_same_page(url, document.url):
        return 0
    return 1 + (get_query(url).items() <= get_query(document.url).items())


def _is_charge(specification: Record) -> bool:
    """Return whether a price specification is a fee or an instalment."""
    return bool(get_types(specification) & _CHARGE_TYPES) or any(
        map(specification.get, _PARTIAL_PRICE_KEYS)
    )


def _is_restricted(node: Record) -> bool:
    """Return whether an offer or price specification needs a membership, code or bulk order."""
    label = "" if "sku" in node else data.text(node, "name") or ""
    return (
        any(map(node.get, _RESTRICTION_KEYS))
        or (data.number(node, "eligibleQuantity.minValue") or 1) > 1
        or bool(CONDITION.search(label))
    )
