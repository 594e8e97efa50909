"""Locates a product's heading, and measures the distance of other elements from it."""

import re
from functools import cached_property, lru_cache

from lxml import etree

from spiders.extract import data
from spiders.extract.document import Document, Element, get_hints, get_text
from spiders.extract.pictures import is_photo_url
from spiders.extract.styles import HIDDEN_CLASSES, HIDDEN_STYLE
from spiders.extract.urls import is_same_page
from spiders.extract.visible.price_tags import get_direct_texts
from spiders.extract.visible.stock import is_buy_button, is_cart_url

_INVISIBLE_TAGS = {"title", "script", "style", "noscript", "template", "svg", "select", "textarea"}
_INVISIBLE_CLASSES = HIDDEN_CLASSES | {"modal"}
_BOILERPLATE_HINT = re.compile(
    r"related|recommend|similar|up-?sell|cross-?sell|also[-_]?(?:like|bought)|recently"
    r"|mini[-_]?(?:cart|bag|basket)|cart[-_]drawer|mega[-_]?menu|facet|refinement"
    r"|filters?\b|(?<![a-z_-])footer\b"
)
_HEADING_BONUS = {"h1": 0.4, "h2": 0.2, "h3": 0.1}
_MIN_HEADING_SCORE, _GOOD_HEADING_SCORE = 0.35, 0.6
_MAX_NODES_BEFORE, _MAX_NODES_AFTER = 40, 160
"""The extent of the region around the heading, in text nodes."""
_MAX_TREE_DISTANCE = 6


class ProductRegion:
    """The part of a page around the product's heading."""

    def __init__(self, document: Document, markup_name: str | None) -> None:
        self.document = document
        self.known_name = markup_name or document.meta.get("og:title") or document.title

    @cached_property
    def positions(self) -> dict[Element, int]:
        """The number of text nodes before each visible element outside boilerplate."""
        positions: dict[Element, int] = {}
        position = 0
        walker = etree.iterwalk(self.document.html, events=("start",))
        for _, element in walker:
            if _is_excluded(element):
                walker.skip_subtree()
            else:
                positions[element] = position
                position += bool(element.text and not element.text.isspace())
        return positions

    @cached_property
    def heading(self) -> Element | None:
        """The element that names the product."""
        name_words = _tokenize_name(self.known_name)

        def score_heading(element: Element) -> float:
            words = _tokenize_name(get_text(element, " "))
            overlap = len(words & name_words) / (len(words | name_words) or 1)
            # A heading in a list item titles a menu or another product's card.
            is_listed = next(element.iterancestors("li"), None) is not None
            bonus = 0 if is_listed else _HEADING_BONUS.get(element.tag, 0)
            return overlap + bonus if words else 0

        headings = [node for node in self.positions if node.tag == "h1"]
        if max(map(score_heading, headings), default=0) < _GOOD_HEADING_SCORE:
            headings += [
                node for node in self.positions if name_words & _tokenize_name(node.text or "")
            ]
        candidates = (node for node in headings if score_heading(node) >= _MIN_HEADING_SCORE)
        return max(candidates, key=score_heading, default=None)

    @cached_property
    def _anchor(self) -> Element | None:
        """The heading or, if that may be any heading, the first buy button."""
        if _tokenize_name(get_text(self.heading)) & _tokenize_name(self.known_name):
            return self.heading
        button = next(filter(is_buy_button, self.positions), None)
        if self.heading is None or button is None:
            return data.first([button, self.heading])
        is_in_region = self.positions[button] - self.positions[self.heading] < _MAX_NODES_AFTER
        is_only_heading = len(self.document.html.findall(".//h1")) == 1
        return self.heading if is_only_heading and is_in_region else button

    @cached_property
    def nearby_elements(self) -> list[Element]:
        """The elements in the region, or all visible ones if there is no anchor."""
        if self._anchor is None:
            return list(self.positions)
        origin = self.positions[self._anchor]
        window = range(origin - _MAX_NODES_BEFORE, origin + _MAX_NODES_AFTER)
        return [element for element, position in self.positions.items() if position in window]

    @cached_property
    def texts(self) -> dict[Element, str]:
        """The direct text of each element in the region."""
        return get_direct_texts(self.nearby_elements)

    def compute_distance(self, element: Element) -> float:
        """Return the mean of text and tree distance: 0 at the anchor, about 1 at the edge."""
        if self._anchor is None:
            return 0.5
        offset = self.positions.get(element, 0) - self.positions[self._anchor]
        text_distance = offset / _MAX_NODES_AFTER if offset >= 0 else -offset / _MAX_NODES_BEFORE
        shared = set(element.iterancestors())
        tree_distance = sum(node not in shared for node in self._anchor.iterancestors())
        return (text_distance**0.5 + min(tree_distance / _MAX_TREE_DISTANCE, 1)) / 2

    def links_to_other_page(self, element: Element) -> bool:
        """Return whether `element` is inside a link to another page, other than the cart."""
        page_url = self.document.url
        return any(
            url and not (is_photo_url(url) or is_same_page(url, page_url) or is_cart_url(url))
            for url in map(self.document.resolve_target, element.iterancestors("a"))
        )


@lru_cache(maxsize=1024)
def _tokenize_name(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", name.lower()))


def _is_excluded(element: Element) -> bool:
    if element.tag in _INVISIBLE_TAGS:
        return True
    attributes = tuple(element.items())
    is_excluded = element.tag in ("nav", "footer") or (
        attributes and _has_excluding_attribute(attributes)
    )
    # Some pages hide their whole content until a script has run.
    return (
        bool(is_excluded) and element.tag not in ("html", "body") and element.find(".//h1") is None
    )


@lru_cache(maxsize=4096)
def _has_excluding_attribute(attributes: tuple[tuple[str, str], ...]) -> bool:
    values = dict(attributes)
    return bool(
        "hidden" in values
        or HIDDEN_STYLE.search(values.get("style", ""))
        or not _INVISIBLE_CLASSES.isdisjoint(values.get("class", "").split())
        or _BOILERPLATE_HINT.search(get_hints(values))
    )
