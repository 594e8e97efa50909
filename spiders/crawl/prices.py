"""Compares the prices in a list with those on its product pages."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from warehouse.records import Listing

type PricePair = tuple[Listing, Listing]
"""One product as its list gives it, and as its own page does."""

_PRICE_TOLERANCE = 0.005
_MINOR_UNIT_DIVISORS = (1, 100, 1000)
_MAX_VARIANT_PRICE_RATIO = 20
"""No two variants of a garment differ in price by this factor."""


@dataclass(frozen=True, kw_only=True)
class PriceCorrection:
    """A change to every price of a list. The default changes nothing."""

    divisor: int = 1
    currency: str | None = None
    discards_prices: bool = False
    note: str = ""

    def apply(self, card: Listing) -> Listing:
        if self.discards_prices:
            return remove_price(card)
        return replace(
            card,
            price=card.price and card.price / self.divisor,
            list_price=card.list_price and card.list_price / self.divisor,
            currency=self.currency or card.currency,
        )


def find_price_correction(pairs: Sequence[PricePair], product_count: int) -> PriceCorrection:
    """Return the correction for an error that most of `pairs` share.

    Args:
        pairs: The sampled products that have a price in both sources.
        product_count: Number of priced products in the list. One pair is evidence only for a
            list of one.
    """
    if not pairs or len(pairs) < min(2, product_count):
        return PriceCorrection()
    page_currencies = {page.currency for _, page in pairs} - {None}
    # Cards that name a currency keep it here: a conflict there makes every page be read.
    is_unlabelled = len(page_currencies) == 1 and not any(card.currency for card, _ in pairs)
    currency = page_currencies.pop() if is_unlabelled else None
    for divisor in _MINOR_UNIT_DIVISORS:
        note = f"The list's prices were divided by {divisor} to match its product pages."
        correction = PriceCorrection(
            divisor=divisor, currency=currency, note=note if divisor > 1 else ""
        )
        match_count = sum(is_same_price(correction.apply(card), page) for card, page in pairs)
        if match_count == len(pairs):
            return correction
        if divisor == 1 and 2 * match_count > len(pairs):
            return PriceCorrection()
    return PriceCorrection(
        discards_prices=True,
        note="The list's prices differ from the shop's pages, so only product pages' were kept.",
    )


def is_same_price(card: Listing, page: Listing) -> bool:
    """Return whether both prices are known and equal, in compatible currencies."""
    return (
        card.price is not None
        and page.price is not None
        and math.isclose(card.price, page.price, abs_tol=_PRICE_TOLERANCE)
        and not _has_currency_mismatch(card, page)
    )


def has_unit_mismatch(card: Listing, page: Listing) -> bool:
    """Return whether the prices differ in currency or scale, as those of two variants cannot."""
    if not (card.price and page.price):
        return False
    ratio = max(card.price / page.price, page.price / card.price)
    return ratio >= _MAX_VARIANT_PRICE_RATIO or _has_currency_mismatch(card, page)


def remove_price(card: Listing) -> Listing:
    """Return `card` without its price, list price and currency."""
    return replace(card, price=None, list_price=None, currency=None)


def _has_currency_mismatch(card: Listing, page: Listing) -> bool:
    return bool(card.currency and page.currency and card.currency != page.currency)
