"""Finds the product grid of a list page: similar cards, each with an image or heading."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from lxml import etree

from spiders.extract import data
from spiders.extract.document import (
    Document,
    Element,
    get_ancestors,
    get_hints,
    get_text,
    pick,
    select,
)
from spiders.extract.listings import copy_price, merged
from spiders.extract.pictures import (
    find_photo_candidates,
    get_largest_photo,
    is_icon_sized,
    is_photo_url,
)
from spiders.extract.urls import get_path, is_home_page
from spiders.extract.visible.card_price import read_card_price
from spiders.extract.visible.ratings import read_visible_rating
from spiders.extract.visible.stock import is_in_stock_text, is_sold_out_text
from warehouse.records import Listing

_NAVIGATION_CLASS = re.compile(
    r"(?<![a-z])(?:(?:mega|main|sub)?menu|navbar|breadcrumbs?|mini-?cart)\b"
)
_ACTION_URL = re.compile(
    r"add[-_]?to|wishlist|quick[-_]?view|/(?:cart|basket|compare|login|account|tags?|authors?)\b",
    re.IGNORECASE,
)
_ITEM_PATH = re.compile(r"/(?:products?|p|dp|items?|articles?|stor(?:y|ies)|posts?)/[^/]")
_ADVERT = re.compile(r"sponsored|promoted|ad|advert(?:isement)?|anzeige|gesponsert", re.IGNORECASE)
_SWATCH = re.compile(r"(?<!has-)(?<!with-)swatch")
_NAME_SELECTOR = (
    "[itemprop=name], h2, h3, h4, h5, [class*=name]:not([class*=brand]), [class*=title]"
)
_LINKED_OR_MIXED = "boolean(ancestor::a | .//a[.//img] | (.//h2 | .//h3 | .//h4)[2] | (.//img)[3])"
_MAX_CARD_DEPTH = 9


@dataclass(frozen=True, slots=True)
class Card:
    """A product's element in a grid, and the listing parsed from it."""

    element: Element
    listing: Listing


def find_product_grid(document: Document) -> list[Card]:
    """Return the cards of the main grid in page order, preferring a grid with prices."""
    linked = _select_grid(document, _find_linked_containers(document))
    if any(card.listing.price for card in linked):
        return linked
    unlinked = _select_grid(document, _iter_unlinked_containers(document))
    has_distinct_products = len({card.listing.name for card in unlinked if card.listing.price}) > 1
    return unlinked if has_distinct_products else linked


def _select_grid(
    document: Document, containers: Iterable[tuple[Element, str | None]]
) -> list[Card]:
    cards_by_tag_path: dict[tuple[str, ...], list[Card]] = defaultdict(list)
    for element, url in containers:
        tag_path = tuple(str(ancestor.tag) for ancestor in get_ancestors(element))
        cards_by_tag_path[tag_path].append(Card(element, _parse_card(document, element, url)))
    grids = [cards for cards in cards_by_tag_path.values() if _score_grid(cards)]
    return _replace_placeholders(document, max(grids, key=_score_grid, default=[]))


def _replace_placeholders(document: Document, cards: list[Card]) -> list[Card]:
    """Replace a photo that most cards share with the card's own, where it has one."""
    counts = Counter(photo for card in cards for photo in card.listing.images)
    shared = {photo for photo, count in counts.items() if count > max(1, len(cards) // 3)}
    if not shared:
        return cards
    candidates = [find_photo_candidates(document, card.element) for card in cards]
    counts = Counter(photo for photos in candidates for photo in photos)
    result = []
    for card, photos in zip(cards, candidates, strict=True):
        own_photo = data.first(photo for photo in photos if counts[photo] == 1)
        if own_photo and shared.intersection(card.listing.images):
            result.append(Card(card.element, replace(card.listing, images=(own_photo,))))
        else:
            result.append(card)
    return result


def _score_grid(cards: list[Card]) -> int:
    price_count = sum(card.listing.price is not None for card in cards)
    item_link_count = sum(bool(_ITEM_PATH.search(get_path(card.listing.url))) for card in cards)
    content_count = sum(
        bool(
            card.listing.images or card.element.xpath("descendant-or-self::*[self::h2 or self::h3]")
        )
        for card in cards
    )
    return 10 * price_count + 2 * item_link_count + (content_count if content_count > 1 else 0)


def _find_linked_containers(document: Document) -> list[tuple[Element, str | None]]:
    """Return, for each linked URL, the outermost element that links only to it."""
    links = _find_content_links(document)
    primary_links = [(link, url) for link, url in links if _is_primary_link(link)] or links
    targets: dict[Element, set[str]] = defaultdict(set)
    for link, url in primary_links:
        for element in get_ancestors(link):
            # Swatches link to the same product with another query.
            targets[element].add(_remove_variant_parameters(url))
    containers: dict[Element, str | None] = {}
    for link, _ in primary_links:
        container = link
        for parent in get_ancestors(link, _MAX_CARD_DEPTH)[1:]:
            if len(targets[parent]) > 1 or _is_layout_element(parent):
                break
            container = parent
        containers.setdefault(container, document.link(link.get("href")))
    return list(containers.items())


def _iter_unlinked_containers(document: Document) -> Iterator[tuple[Element, None]]:
    """Yield containers with an image and a heading but no link, as on a one-page shop."""
    for heading in document.html.iter("h2", "h3", "h4"):
        container = data.first(
            ancestor
            for ancestor in get_ancestors(heading, 3)
            if ancestor.find(".//img") is not None
        )
        if (
            container is not None
            and not _is_layout_element(container)
            and not container.xpath(_LINKED_OR_MIXED)
        ):
            yield container, None


def _remove_variant_parameters(url: str) -> str:
    return re.sub(r"[?&](?:variant|colou?r|dwvar)\w*=[^&]*", "", url)


def _is_layout_element(element: Element) -> bool:
    return element.tag in ("body", "main", "ul", "ol") or element.find(".//h1") is not None


def _is_primary_link(link: Element) -> bool:
    """Return whether `link` is on a card's image or heading, unlike a brand or section link."""
    if any(_SWATCH.search(get_hints(ancestor)) for ancestor in get_ancestors(link, 3)):
        return False
    if any(not is_icon_sized(image) for image in link.iter("img")):
        return True
    is_heading = link.xpath("parent::h2 | parent::h3 | parent::h4 | .//h2 | .//h3 | .//h4")
    return bool(is_heading or _ITEM_PATH.search(link.get("href", "")))


def _find_content_links(document: Document) -> list[tuple[Element, str]]:
    page_url = document.link(document.url)
    navigation_links = set(_iter_navigation_links(document.html))
    links = []
    for link in document.html.iter("a"):
        url = None if link in navigation_links else document.resolve_target(link)
        if url is None or url == page_url or not document.is_on_site(url) or is_photo_url(url):
            continue
        if not is_home_page(url) and not _ACTION_URL.search(url):
            links.append((link, url))
    return links


def _iter_navigation_links(root: Element) -> Iterator[Element]:
    walker = etree.iterwalk(root, events=("start",))
    for _, element in walker:
        if element.tag not in ("body", "html", "a") and _is_navigation(element):
            walker.skip_subtree()
            yield from element.iter("a")


def _is_navigation(element: Element) -> bool:
    if element.tag in ("header", "footer") and not element.xpath(
        "ancestor::article | ancestor::li"
    ):
        return True
    is_menu = _NAVIGATION_CLASS.search(element.get("class", "").lower())
    return element.tag in ("nav", "aside") or bool(is_menu and element.find(".//h1") is None)


def _parse_card(document: Document, card: Element, url: str | None) -> Listing:
    images = [image for image in card.iter("img") if not is_icon_sized(image)]
    labels = [text.strip() for text in card.itertext() if text.strip()]
    listing = Listing(
        url=url,
        name=pick(card, _NAME_SELECTOR)
        or data.first(data.text(image.get("alt")) for image in images)
        or data.first(get_text(link, " ") or None for link in select(card, "a")),
        brand=pick(card, "[class*=brand], [class*=vendor]"),
        in_stock=_read_stock(document, card, labels),
        is_advert=any(map(_ADVERT.fullmatch, labels)) or "sponsored" in get_hints(card) or None,
        images=data.distinct(get_largest_photo(document, image) for image in images)[:1],
    )
    return merged(read_visible_rating(card), add_card_prices(document, card, listing))


def _read_stock(document: Document, card: Element, labels: list[str]) -> bool | None:
    if any(map(is_sold_out_text, labels)) and any(
        is_sold_out_text(text) and not document.styles.is_hidden(element)
        for element, text in _iter_texts(card)
    ):
        return False
    return any(map(is_in_stock_text, labels)) or None


def _iter_texts(card: Element) -> Iterator[tuple[Element, str]]:
    """Yield each text node of `card` with its parent element."""
    for element in card.iter():
        for text in (element.text, *(child.tail for child in element)):
            yield element, (text or "").strip()


def add_card_prices(document: Document, card: Element, listing: Listing) -> Listing:
    """Return `listing` with the price and list price that `card` shows."""
    return copy_price(listing, price) if (price := read_card_price(document, card)) else listing
