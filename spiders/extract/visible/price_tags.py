"""Finds the amounts in part of a page, and detects crossed-out ones."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from spiders.currencies import Money
from spiders.extract.document import Document, Element, get_ancestors, get_hints
from spiders.prices import (
    ADJUSTMENT_AFTER,
    ADJUSTMENT_BEFORE,
    AMOUNT,
    FORMER_LABEL,
    find_money,
    parse_price,
)

# In an element with a price class, the currency sign may be missing or unknown.
_BARE_AMOUNT = re.compile(rf"(?:{AMOUNT})$|(?=[\d\s.,]+\d\d\b)(?:{AMOUNT})(?!\s?%)")
_LONE_NUMBER = re.compile(r"[^\d%]{0,12}\d[\d.,'\s]*[.,:-]{0,2}")
_DIGIT = re.compile(r"\d")
_TWO_DIGITS = re.compile(r"\s*[.,]?\d\d\s*")
_EURO_CENTS = re.compile(r"€\d\d")
_CENTS = re.compile(r"cent|fraction|decimal|penny")
_FORMER_HINT = re.compile(
    r"(?<![a-z])(?:old|was|list|rrp|msrp|mrp|uvp|before|prev(?:ious)?|orig(?:inal)?|retail)"
    r"(?:price|(?![a-z]))|price(?:old|was)|strike|line-?through|crossed|compare|barr[eé]|tachado"
)
_search_former_hint = lru_cache(maxsize=1024)(_FORMER_HINT.search)
_MAX_TAG_LENGTH = 60
_MAX_LABEL_LENGTH = 24
_MAX_ELEMENT_COUNT = 12


@dataclass(frozen=True, slots=True)
class PriceTag:
    """An amount on the page, with its element and surrounding text."""

    element: Element
    money: Money
    before: str
    """The words before the amount, in the same element."""
    after: str
    is_former: bool
    text: str
    """The text of `element` in which the amount was found."""
    span: tuple[int, int]

    @property
    def is_adjustment(self) -> bool:
        """Whether the amount is a discount, fee or instalment rather than a price."""
        return bool(ADJUSTMENT_BEFORE.search(self.before) or ADJUSTMENT_AFTER.match(self.after))


def find_price_tags(document: Document, texts: dict[Element, str]) -> Iterator[PriceTag]:
    """Yield the amounts in `texts`, joining those that are split over several elements."""
    visited: set[Element] = set()
    for element, direct_text in texts.items():
        if (
            not _DIGIT.search(direct_text)
            or len(direct_text) > 2 * _MAX_TAG_LENGTH
            or element in visited
        ):
            continue
        container, text = _expand_to_amount(element, direct_text)
        if container in visited:
            continue
        if text != direct_text:
            visited.update(container.iter())
        matches = list(find_money(text))
        if not matches and any("price" in get_hints(node) for node in get_ancestors(container, 2)):
            matches = list(filter(None, [_BARE_AMOUNT.match(text)]))
        for match in matches:
            if money := parse_price(match[0], document.country):
                before, after = text[: match.start()], text[match.end() :]
                before = before or _get_preceding_label(container)[-_MAX_LABEL_LENGTH:]
                after = after or (container.tail or "").strip()[:_MAX_LABEL_LENGTH]
                is_former = _is_former(container, before) or document.styles.is_struck_through(
                    container
                )
                yield PriceTag(container, money, before, after, is_former, text, match.span())


def get_direct_texts(elements: Iterable[Element]) -> dict[Element, str]:
    """Return the direct text of each of `elements` that has any."""
    return {
        element: direct_text for element in elements if (direct_text := get_direct_text(element))
    }


def get_direct_text(element: Element) -> str:
    """Return the text of `element` without that of its children."""
    direct_text = element.text or ""
    if len(element):
        direct_text = " ".join([direct_text, *[child.tail or "" for child in element]])
    return " ".join(direct_text.split())


def _expand_to_amount(element: Element, direct_text: str) -> tuple[Element, str]:
    """Return the smallest ancestor that includes the currency sign and cents, and its text."""
    neighbours = (*element, element.getnext())
    is_split = any(map(_is_cents, neighbours)) or any(map(_is_euro_cents, neighbours))
    if not is_split and (not _LONE_NUMBER.fullmatch(direct_text) or find_money(direct_text)):
        return element, direct_text
    for container in get_ancestors(element, 3):
        if len(list(islice(container.iter(), _MAX_ELEMENT_COUNT + 1))) > _MAX_ELEMENT_COUNT:
            break
        text = " ".join(_join_amount_text(container).split())
        if len(text) > _MAX_TAG_LENGTH:
            break
        if find_money(text) and not _is_cents(container.getnext()):
            # A number in a name ("Air Max 90") is no part of the complete amounts beside it.
            complete_count = sum(
                len(find_money(get_direct_text(node))) for node in container.iter()
            )
            if is_split or len(find_money(text)) > complete_count:
                return container, text
            break
    return element, direct_text


def _is_cents(element: Element | None) -> bool:
    if element is None or not _TWO_DIGITS.fullmatch(element.text or ""):
        return False
    is_marked = element.text.strip()[0] in ".," or _CENTS.search(get_hints(element))
    # "$229<span>99</span>" has no mark, but nothing else joins two digits to an amount.
    parent = element.getparent()
    is_joined = (
        len(parent) == 1
        and (parent.text or "")[-1:].isdigit()
        and "".join(element.itertext()).isdigit()
        and not (element.tail or "").strip().startswith("%")
        and not re.search(r"[.,]\d\d$", parent.text)
    )
    return element.tag == "sup" or bool(is_marked) or is_joined


def _is_euro_cents(element: Element | None) -> bool:
    """Return whether `element` is the superscript in "49<sup>€90</sup>"."""
    return (
        element is not None
        and element.tag == "sup"
        and bool(_EURO_CENTS.fullmatch(element.text or ""))
    )


def _join_amount_text(element: Element) -> str:
    text = element.text or ""
    for child in element:
        if _is_cents(child) and re.search(r"\d[.,\s]*$", text):
            decimal_mark = "," if re.search(r"\.\d{3}", text) else "."
            text = text.rstrip("., \n\t") + decimal_mark + child.text.strip("., \n\t")
        elif child.tag not in ("script", "style"):
            inner = _join_amount_text(child)
            text += (" " if text[-1:].isdigit() and inner[:1].isdigit() else "") + inner
        text += child.tail or ""
    return text


def _is_former(element: Element, before: str) -> bool:
    if FORMER_LABEL.search(before):
        return True
    for node in get_ancestors(element, 3):
        if node.tag in ("del", "s", "strike") or "line-through" in node.get("style", ""):
            return True
        # A wrapper named "has-compare-price" holds the price to pay as well.
        if _search_former_hint(get_hints(node)) and len(find_money(_get_short_text(node))) <= 1:
            return True
    return False


def _get_short_text(element: Element) -> str:
    return " ".join("".join(islice(element.itertext(), 40)).split())[:400]


def _get_preceding_label(element: Element) -> str:
    """Return the label that precedes `element` within its parent."""
    previous, parent = element.getprevious(), element.getparent()
    if previous is None:
        return "" if parent is None else (parent.text or "").strip()
    label = (previous.tail or "").strip()
    if not label and len(previous) == 0:
        # A neighbour such as "Free shipping" says nothing about this amount.
        label = get_direct_text(previous)
        is_label = label.endswith(":") or FORMER_LABEL.match(label) or label.lower() == "you save"
        return label if is_label else ""
    return label
