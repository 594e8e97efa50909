"""Finds the text that labels a visible amount."""

import re
from collections.abc import Iterator
from itertools import islice

from spiders.extract.document import Element, get_ancestors, get_hints, get_text
from spiders.extract.visible.price_tags import PriceTag
from spiders.prices import CONDITION, find_money, parse_price

_INLINE_TAGS = frozenset(
    {"span", "b", "strong", "em", "i", "small", "sup", "sub", "bdi", "font", "ins", "del", "s", "u"}
    | {"mark", "abbr", "data"}
)
_CONTENT_TAGS = ("h1", "h2", "h3", "h4", "h5", "img", "button", "select", "ul", "table")
_CONTENT_HINT = re.compile(r"(?<![a-z])(?:name|title|brand|vendor|colou?rs?|rating|reviews?)\b")
_CLAUSE_END = re.compile(r"[,;|(\u00b7\u2022]|\s[-/\u2013\u2014]\s|\.\s")
_MAX_LABEL_LENGTH = 120
_MAX_TRAILING_LABEL_LENGTH = 30
_MAX_SIBLING_COUNT = 4


def get_label(tag: PriceTag) -> tuple[str, str]:
    """Return the text before and after an amount, on its line or in its label row."""
    amount = tag.money.amount
    before, is_open_before = _trim_before(tag.text[: tag.span[0]], amount)
    after, is_open_after = _trim_after(tag.text[tag.span[1] :], amount)
    if not (is_open_before and is_open_after):
        return before, after
    for child in tag.element:  # Children are not part of an element's own text.
        text = get_text(child) if child.tag in _INLINE_TAGS and not _is_content(child) else ""
        if text not in tag.text and not find_money(text[:_MAX_LABEL_LENGTH]):
            after = f"{after} {text}"
    for element in get_ancestors(tag.element, 3):
        parent = element.getparent()
        is_label_row = parent is not None and _is_label_row(parent, element)
        if parent is None or (element.tag not in _INLINE_TAGS and not is_label_row):
            break
        preceding = "".join(reversed(list(_iter_preceding_text(element, is_label_row))))
        following = "".join(_iter_following_text(element, is_label_row))
        preceding, is_open_before = _trim_before(preceding, amount)
        following, is_open_after = _trim_after(following, amount)
        before, after = f"{preceding} {before}", f"{after} {following}"
        if not (is_open_before and is_open_after and is_label_row):
            break
    return before.strip(), after.strip()


def get_caption(element: Element) -> str:
    """Return the text of the block above `element`, if it stands between two amounts."""
    caption = element.getprevious()
    if caption is None or caption.tag in _INLINE_TAGS or _is_content(caption):
        return ""
    if find_money(text := get_text(caption)[:200]):
        return ""
    previous = caption.getprevious()
    previous = caption.getparent().getprevious() if previous is None else previous
    return text if find_money(get_text(previous)[:200]) else ""


def _trim_before(text: str, amount: float) -> tuple[str, bool]:
    """Return the label that ends `text`, and whether `text` has no amount.

    Text between two amounts labels the second, apart from a leading clause. A condition such as
    "with code" labels the lower one.
    """
    text = " ".join(text.split())[-_MAX_LABEL_LENGTH:]
    if not (matches := find_money(text)):
        return text, True
    label = _CLAUSE_END.split(text[matches[-1].end() :], maxsplit=1)[-1]
    return "" if CONDITION.search(label) and _get_amount(matches[-1]) < amount else label, False


def _trim_after(text: str, amount: float) -> tuple[str, bool]:
    """Return the clause that starts `text`, and whether `text` has no amount."""
    text = " ".join(text.split())[:_MAX_LABEL_LENGTH]
    if not (matches := find_money(text)):
        return text, True
    clause, *rest = _CLAUSE_END.split(text[: matches[0].start()], maxsplit=1)
    is_own = rest or (CONDITION.search(clause) and amount < _get_amount(matches[0]))
    return clause if is_own else "", False


def _get_amount(match: re.Match[str]) -> float:
    return money.amount if (money := parse_price(match[0])) else 0


def _is_label_row(parent: Element, element: Element) -> bool:
    """Return whether `parent` holds only `element` and a label for it."""
    if len(parent) > _MAX_SIBLING_COUNT or parent.tag in ("body", "main", "a", "ul"):
        return False
    siblings = [child for child in parent if child is not element]
    if sum(sibling.tag not in _INLINE_TAGS and sibling.tag != "input" for sibling in siblings) > 1:
        return False
    if any(map(_is_content, siblings)):
        return False
    following = element.getnext()
    if following is not None and len(get_text(following)) > _MAX_TRAILING_LABEL_LENGTH:
        return False
    return not any(find_money(get_text(sibling)[:200]) for sibling in siblings)


def _is_content(element: Element) -> bool:
    """Return whether `element` is a part of the product's card or page, rather than a label."""
    return next(element.iter(_CONTENT_TAGS), None) is not None or bool(
        element.tag == "a" or _CONTENT_HINT.search(get_hints(element))
    )


def _is_on_same_line(sibling: Element, is_label_row: bool) -> bool:
    return is_label_row or (sibling.tag in _INLINE_TAGS and not _is_content(sibling))


def _iter_preceding_text(element: Element, is_label_row: bool) -> Iterator[str]:
    for sibling in islice(element.itersiblings(preceding=True), _MAX_SIBLING_COUNT):
        yield f" {sibling.tail or ''} "
        if not _is_on_same_line(sibling, is_label_row):
            return
        yield get_text(sibling)
    yield element.getparent().text or ""


def _iter_following_text(element: Element, is_label_row: bool) -> Iterator[str]:
    yield element.tail or ""
    for sibling in islice(element.itersiblings(), _MAX_SIBLING_COUNT):
        if not _is_on_same_line(sibling, is_label_row):
            return
        yield f" {get_text(sibling)} {sibling.tail or ''}"
