"""Reconciles the price in markup with the price that the page shows."""

import math
from dataclasses import replace

from spiders.currencies import Money, get_minor_units
from spiders.extract import data
from spiders.extract.data import Record
from spiders.extract.document import Document
from spiders.extract.listings import copy_price, merged
from spiders.extract.markup.products import parse_all_offers, parse_listing
from spiders.extract.visible.page_price import VisiblePrices
from warehouse.records import Listing

_SCALE_FACTORS = (0.01, 0.001, 1000)
"""Markup in minor units, or with a thousands separator that reads as a decimal point."""


def reconcile_price(
    document: Document,
    listing: Listing,
    blocks: list[tuple[Record, Listing]],
    tagged: Listing,
    prices: VisiblePrices,
) -> Listing:
    """Return `listing`, which has a price from markup, with the price that applies.

    Args:
        blocks: Each schema.org node about the page's product, with its parsed listing.
        tagged: The product that the meta tags describe.
        prices: The amounts that the page shows.
    """
    offers = [offer for node, _ in blocks for offer in parse_all_offers(document, node)]
    has_alternatives = len({offer.price for offer in offers}) > 1
    has_range = any(data.number(node, "offers.highPrice") for node, _ in blocks)
    candidates = [block for _, block in blocks]
    if (has_alternatives or has_range) and prices.current_tag and prices.has_clear_price:
        candidates = [parse_listing(document, node, prices.current_tag.money) for node, _ in blocks]
    # Some shops write one block for each size.
    candidates = [candidate for candidate in candidates if candidate.price]
    candidates = [
        candidate for candidate in candidates if candidate.in_stock is not False
    ] or candidates

    has_variants = any("hasVariant" in node for node, _ in blocks)
    has_sold_out_offer = any(offer.in_stock is False for offer in offers)
    has_other_currency = len({offer.currency for offer in offers} - {None}) > 1
    if candidates and (
        has_variants or (has_alternatives and (has_sold_out_offer or has_other_currency))
    ):
        # The page and its meta tags may show the price of another variant.
        listing = copy_price(listing, candidates[0])
        offer_prices = {offer.price for offer in offers}
        if (
            listing.price
            and prices.current_tag
            and prices.current_tag.money.amount not in offer_prices
        ):
            price = prices.correct_price([listing.price], listing.currency)
            listing = replace(listing, price=price)
    else:
        markup_prices = [candidate.price for candidate in (*candidates, tagged) if candidate.price]
        if candidates and candidates[0].price != listing.price:
            listing = copy_price(listing, candidates[0])
        listing = replace(listing, price=prices.correct_price(markup_prices, listing.currency))
    return _correct_scale(listing, prices.current_tag.money) if prices.current_tag else listing


def merge_card(markup_listing: Listing, card: Listing | None) -> Listing:
    """Merge a product's markup with its card, whose price corrects the markup's scale."""
    if card and card.price:
        markup_listing = _correct_scale(markup_listing, Money(card.price, card.currency))
    return merged(markup_listing, card)


def _correct_scale(listing: Listing, visible_price: Money) -> Listing:
    """Rescale the prices of `listing` if it has the digits of `visible_price` at another scale."""
    # Without its sign, a visible "34.500" was parsed as thousands even if it is in dinars.
    if not listing.price or (
        visible_price.currency is None and get_minor_units(listing.currency) == 3
    ):
        return listing
    factor = visible_price.amount / listing.price
    if not any(math.isclose(factor, scale) for scale in _SCALE_FACTORS):
        return listing
    list_price = listing.list_price and round(listing.list_price * factor, 3)
    return replace(listing, price=visible_price.amount, list_price=list_price)
