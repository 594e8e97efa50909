"""Selects the price and list price among the amounts on a product card."""

import re

from spiders.extract import data
from spiders.extract.document import Document, Element, get_text
from spiders.extract.visible.page_price import is_labelled
from spiders.extract.visible.price_tags import PriceTag, find_price_tags, get_direct_texts
from spiders.extract.visible.qualifiers import (
    get_qualifier,
    has_own_heading,
    has_sale_hint,
    is_net_price,
)
from warehouse.records import Listing

_DISCOUNT = re.compile(r"\d ?% off|-\d\d? ?%", re.IGNORECASE)
_MAX_SALE_LABEL_WORDS = 2
_MAX_TAG_COUNT = 12


def read_card_price(document: Document, card: Element) -> Listing | None:
    """Return the lower of the first two unconditional prices, with any crossed-out price."""
    all_tags = find_price_tags(document, get_direct_texts(card.iter()))
    tags = [tag for tag in all_tags if not tag.is_adjustment][:_MAX_TAG_COUNT]
    if not tags:
        return None
    if len({tag.money for tag in tags}) > 1:
        tags = [tag for tag in tags if not is_net_price(tag, tags)]
        tags = _drop_accessory_tags(card, _drop_conditional_tags(document, tags))
    current = [tag for tag in tags if not tag.is_former][:2] or tags[:1]
    # A second currency is a conversion of the first.
    currencies = (current[0].money.currency, None)
    current = [tag for tag in current if tag.money.currency in currencies or not currencies[0]]
    money = min((tag.money for tag in current), key=lambda candidate: candidate.amount)
    list_price = data.first(tag.money.amount for tag in tags if tag.is_former)
    if list_price is None and _DISCOUNT.search(get_text(card, " ")):
        list_price = max(tag.money.amount for tag in current)
    return Listing(price=money.amount, list_price=list_price, currency=money.currency)


def _drop_accessory_tags(card: Element, tags: list[PriceTag]) -> list[PriceTag]:
    """Drop the amounts under another heading than the card's, if a current price remains."""
    title = data.first(filter(get_text, card.iterdescendants("a", "h2", "h3", "h4", "h5")))
    own_tags = [tag for tag in tags if not has_own_heading(tag, title, get_text(title))]
    return own_tags if any(not tag.is_former for tag in own_tags) else tags


def _drop_conditional_tags(document: Document, tags: list[PriceTag]) -> list[PriceTag]:
    """Drop excluded amounts, and those with more qualifying words than the plainest one."""
    qualifiers = {tag: get_qualifier(document, tag) for tag in tags}
    former = [tag for tag in tags if tag.is_former]
    former = [tag for tag in former if not qualifiers[tag].is_excluded] or former
    current = [tag for tag in tags if not tag.is_former]
    public = [tag for tag in current if not qualifiers[tag].is_excluded]
    if not public:
        # Beside a member price, the crossed-out price is what other visitors pay.
        is_restricted = any(qualifiers[tag].is_restricted for tag in current)
        return former if former and is_restricted else current + former
    has_plain_tag = any(qualifiers[tag].word_count == 0 for tag in public)
    max_word_count = 0 if has_plain_tag else qualifiers[public[0]].word_count

    def is_unconditional(tag: PriceTag) -> bool:
        word_count = qualifiers[tag].word_count
        if word_count <= _MAX_SALE_LABEL_WORDS and has_sale_hint(tag):
            return True
        is_outside_price_box = word_count and is_labelled(public[0]) and not is_labelled(tag)
        return word_count <= max_word_count and not is_outside_price_box

    return former + list(filter(is_unconditional, public))
