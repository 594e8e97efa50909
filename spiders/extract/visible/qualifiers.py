"""Finds the text and markup that qualify a visible amount, such as "with code SPRING".

The price that any visitor pays stands alone or has a neutral label. Any other amount needs words
to explain it, so their number is a signal in every language.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from spiders.extract.document import Document, Element, get_ancestors, get_hints, get_text
from spiders.extract.visible.price_labels import get_caption, get_label
from spiders.extract.visible.price_tags import PriceTag
from spiders.extract.visible.stock import SOLD_OUT_HINT, is_sold_out_text
from spiders.prices import CONDITION, CURRENT_LABEL, FORMER_LABEL, find_money
from spiders.taxes import GROSS_LABEL, MAX_TAX_RATIO, NET_LABEL, TAX_NAME

_NEUTRAL_TEXT = re.compile(
    r"\d+(?:[.,]\d+)?\s?%(?:\s?off)?|%\s?\d+|/\s?\w{1,5}\b|税込|含税"
    rf"|\b(?:\w+\.?\s)?(?:{TAX_NAME}|ttc)\b"
    r"|\b(?:in[ck]l\w*|each|from|ab|dès|[aà] partir de|desde|da|vanaf|fra|från|od|от|only"
    r"|sale|save|now|offer|oferta|offerta|aanbieding|soldé?|(?:angebots|verkaufs|sonder)preis"
    r"|our|your|regular|current|price|preis|prix|precio|prezzo|pre[cç]o|prijs|pris|cena|цена)\b",
    re.IGNORECASE,
)
# Chinese, Japanese and Thai have no spaces, so a few characters count as one word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[\u0e00-\u0e7f]{1,5}|[^\W\d_]{2,}")
_THIRTY_DAYS = re.compile(r"(?<![\d.,])30(?![\d.,])\s?-?[^\W\d]")
_RESTRICTED_HINT = re.compile(r"(?<!non-)(?<!non)member|loyalty|club|coupon|voucher|promo-?code")
_UNRELATED_HINT = re.compile(
    r"omnibus|lowest-?(?:30|recent|prior)|prior-?price|30-?days?|add-?on\b|shipping|delivery|instal+ment|afterpay"
    r"|klarna|monthly|warranty|per-?unit|unit-?price|price-?per|base-?price"
)
PRICE_HINT = re.compile(r"price|preis|prix|precio|prezzo|pre[cç]o|prijs|pris|cena|fiyat")
_SALE_HINT = re.compile(r"sale|special|reduced|final|current|now\b|new\b")
_MAX_TEXT_NODE_COUNT = 40
_MAX_CONTAINER_LENGTH = 200
_MAX_TAX_LABEL_LENGTH = 16
_NON_MEMBER = re.compile(r"\b(?:non|not|nicht|no|without|ohne|sans|sin)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Qualifier:
    """The context that restricts a visible amount or makes it irrelevant."""

    word_count: int
    """Words attached to the amount, other than neutral labels such as "from" or "incl. VAT"."""
    is_restricted: bool
    """Whether the amount needs a membership or a discount code."""
    is_unrelated: bool
    """Whether it is hidden, or is a 30-day low, an add-on, a fee or a sold-out variant's price."""

    @property
    def is_excluded(self) -> bool:
        return self.is_restricted or self.is_unrelated


def get_qualifier(document: Document, tag: PriceTag) -> Qualifier:
    """Describe the context of one amount."""
    before, after = get_label(tag)
    caption = "" if before else get_caption(tag.element)
    if CONDITION.search(caption) or _THIRTY_DAYS.search(caption):
        before = caption
    label = f"{before} {after}"
    words = f"{CURRENT_LABEL.sub('', FORMER_LABEL.sub('', before))} {after}"
    word_count = len(_WORD.findall(_NEUTRAL_TEXT.sub(" ", words)))
    containers = _get_containers(tag)
    hints = " ".join(map(get_hints, containers))
    is_restricted = CONDITION.search(label) or _RESTRICTED_HINT.search(hints)
    is_unrelated = (
        (word_count > 1 and _THIRTY_DAYS.search(f"{before} {tag.text[tag.span[1] :]}"))
        or _UNRELATED_HINT.search(hints)
        or SOLD_OUT_HINT.search(hints)
        or is_sold_out_text(label)
        or any(map(_is_extra_or_disabled_option, containers))
        or document.styles.is_hidden(tag.element)
    )
    return Qualifier(
        word_count, bool(is_restricted) and not _NON_MEMBER.search(label), bool(is_unrelated)
    )


def has_sale_hint(tag: PriceTag) -> bool:
    """Return whether a class name marks the amount as the reduced price."""
    return any(_SALE_HINT.search(get_hints(ancestor)) for ancestor in get_ancestors(tag.element, 2))


def is_net_price(tag: PriceTag, neighbours: Iterable[PriceTag]) -> bool:
    """Return whether `tag` excludes tax, and one of `neighbours` is the same price with tax."""
    return any(
        other.is_former == tag.is_former
        and other.money.currency == tag.money.currency
        and 1 < other.money.amount / tag.money.amount <= MAX_TAX_RATIO
        and has_sale_hint(other) >= has_sale_hint(tag)
        and _excludes_tax(tag)
        and not _excludes_tax(other)
        for other in neighbours
    )


def has_own_heading(tag: PriceTag, title: Element | None, name: str) -> bool:
    """Return whether `tag` is in a box titled with another name, such as an accessory's.

    Args:
        title: The element that names the product.
        name: The product's name.
    """
    for container in get_ancestors(tag.element, 3)[1:]:
        if title is None or container in title.iterancestors():
            break
        for heading in container.iterchildren("h2", "h3", "h4", "h5"):
            text = get_text(heading).lower()
            if text and not (find_money(text) or PRICE_HINT.search(text)):
                return text not in name.lower()
    return False


def _excludes_tax(tag: PriceTag) -> bool:
    """Return whether the tax label that is nearest to `tag` says that tax is excluded."""
    hints = " ".join(map(get_hints, _get_containers(tag)))
    for text in (tag.after[:_MAX_TAX_LABEL_LENGTH], " ".join(get_label(tag)), hints):
        net, gross = NET_LABEL.search(text), GROSS_LABEL.search(text)
        if net or gross:
            return net is not None and (gross is None or net.start() < gross.start())
    return False


def _get_containers(tag: PriceTag) -> list[Element]:
    """Return the amount's element and closest ancestors, while they hold only this amount."""
    containers = []
    for element in get_ancestors(tag.element, 3):
        text = " ".join("".join(islice(element.itertext(), _MAX_TEXT_NODE_COUNT)).split())
        if len(text) > _MAX_CONTAINER_LENGTH or len(find_money(text)) > 1:
            break
        if next(element.iter("h1"), None) is not None:
            break
        containers.append(element)
    return containers


def _is_extra_or_disabled_option(container: Element) -> bool:
    """Return whether `container` labels a checkbox or a disabled radio button."""
    controls = list(container.iterchildren("input"))
    if container.tag == "label":
        controls += [container.getprevious(), container.getnext()]
    return any(
        control.get("type") == "checkbox"
        or (control.get("type") == "radio" and "disabled" in control.attrib)
        for control in controls
        if control is not None
    )
