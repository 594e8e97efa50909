"""Detects a list's stated total, and whether scripts may load more of it."""

import re
from collections.abc import Iterator

from spiders.extract import data
from spiders.extract.data import Record
from spiders.extract.document import Document, Element, get_ancestors, get_hints, get_text, select
from spiders.extract.markup import nodes, state
from spiders.extract.urls import is_home_page

LOAD_MORE_LABELS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"load\s+(\d+\s+)?(more|next)|more (products|items|results|styles|stories)"
        r"|mehr laden|charger plus|cargar m[aá]s",
        r"(show|view|see)\s+(\d+\s+)?(more|next)|mehr anzeigen|(voir|afficher) plus"
        r"|(ver|mostrar) m[aá]s",
        r"^\W*(more|next( page)?)\W*$",
    )
)
"""Labels of buttons that extend a list, the most specific first."""
BUTTON_SELECTOR = (
    "button:not([disabled]), [role=button], [onclick], "
    "a:not([href]), a[href='#'], a[href^='javascript:']"
)
LOAD_MORE_SELECTOR = (
    f":is({BUTTON_SELECTOR}):is([class*=load i][class*=more i], [id*=load i][id*=more i])"
)
"""For a browser: such buttons by their class or id, whatever the language of their label."""

_NUMBER = r"\d{1,3}(?:,\d\d)*(?:[,.\s]\d{3})+|\d{1,7}"
_PRODUCT_NOUN = r"(?:products|items|results|styles|artikel|produkte|produits|productos|prodotti)\b"
_RANGE_OF_TOTAL = re.compile(
    rf"(?P<lead>showing|viewing|viewed|seen|displaying|{_PRODUCT_NOUN})?:?\s*(?<![\d.,])"
    r"(?:(?P<first>\d{1,5})\s*(?:[-\N{EN DASH}]|to)\s*)?(?P<last>\d{1,5})"
    rf"(?: {_PRODUCT_NOUN})?\s*(?:out of|of|von|sur|de|di|/)\s*(?:over |about )?(?P<all>{_NUMBER})"
    rf"(?P<goods>\s*{_PRODUCT_NOUN})?",
    re.IGNORECASE,
)
_TOTAL_ONLY = re.compile(rf"\W*({_NUMBER})\s*{_PRODUCT_NOUN}(?: found)?\W*", re.IGNORECASE)
_OTHER_NOUN = re.compile(r"\s*(?:reviews|ratings|stars|pages|stores|comments)", re.I)
_ASIDE_TAGS = {"a", "label", "option", "aside", "footer", "script", "style", "template"}
_ASIDE_HINT = re.compile(r"cart|basket|\bbag\b|wishlist|review|menu|carousel|slider")
_MAX_STATEMENT_LENGTH = 100
_TOTAL_KEY = re.compile(
    r"total_?(?:count|results|products|items|hits)?|(?:products?|results?)_?count|nbHits|numFound",
    re.IGNORECASE,
)
_PAGING_KEYS = ("pagination", "paging", "pageInfo", "meta")
_LOADER_HINT = re.compile(r"(?:load|show)[-_]?more|infinite|endless|sentinel")
_LOADER_CODE = re.compile(r"fetch\(|XMLHttpRequest|ajax|import\b|insert[AB]|append|innerHTML")


def find_stated_total(document: Document, item_count: int) -> int | None:
    """Return the size of the whole list, as stated by a page with `item_count` items."""
    statements = list(_iter_count_texts(document))
    if total := data.first(_parse_range_total(statement, item_count) for statement in statements):
        return total
    lists = (
        node
        for node in data.walk(nodes.parse_json_ld(document))
        if "itemlist" in nodes.get_types(node)
    )
    counts = (
        *(data.count(node, "numberOfItems") for node in lists),
        *(
            _get_sibling_total(record, item_count)
            for record in state.iter_embedded_records(document)
        ),
        None if is_home_page(document.url or "") else _parse_only_count(statements),
    )
    # These often count the page alone, so they cannot prove that it is the whole list.
    return data.first(count for count in counts if count and count > item_count)


def may_load_more(document: Document) -> bool:
    """Return whether a script may extend the list. Only rendering can confirm it."""
    buttons = [
        element
        for element in select(document.html_with_menus, BUTTON_SELECTOR)
        if not _is_aside(element.getparent())
    ]
    if any(label.search(text) for text in map(get_text, buttons) for label in LOAD_MORE_LABELS):
        return True
    if any(
        _LOADER_HINT.search(get_hints(element))
        for element in document.html_with_menus.iter("div", "span", "ul")
    ):
        return True
    return any(
        script.get("src") or _LOADER_CODE.search(script.text or "")
        for script in document.html.iter("script")
        if "json" not in script.get("type", "")
    )


def _iter_count_texts(document: Document) -> Iterator[str]:
    """Yield short texts that contain a number, outside carts, filters and menus."""
    for element in document.html_with_menus.iter("p", "span", "div", "h1", "h2", "small", "output"):
        if len(element) <= 4 and element.find("*/*/*") is None:
            text = get_text(element, " ").replace("  ", " ")
            is_short = len(text) <= _MAX_STATEMENT_LENGTH
            if is_short and re.search(r"\d", text) and not _is_aside(element):
                yield text


def _is_aside(element: Element) -> bool:
    return any(
        ancestor.tag in _ASIDE_TAGS
        or (_ASIDE_HINT.search(get_hints(ancestor)) and ancestor.tag != "body")
        for ancestor in get_ancestors(element, 4)
    )


def _parse_range_total(statement: str, item_count: int) -> int | None:
    """Parse the total of "Showing 24 of 310", but not of "Page 1 of 13" or "4 out of 5"."""
    match = _RANGE_OF_TOTAL.search(statement)
    if match is None or _OTHER_NOUN.match(statement, match.end()):
        return None
    is_bare = match[0].strip() == statement and (
        match["first"] or int(match["last"]) == item_count > 5
    )
    counts_products = match["lead"] or match["goods"] or is_bare
    return data.count(match["all"]) if counts_products else None


def _parse_only_count(statements: list[str]) -> int | None:
    """Parse "310 products". Several different counts belong to categories or filters."""
    counts = {data.count(match[1]) for match in map(_TOTAL_ONLY.fullmatch, statements) if match}
    return counts.pop() if len(counts) == 1 else None


def _get_sibling_total(record: Record, item_count: int) -> int | None:
    """Return the total in `record`, if it also has a list of `item_count` items."""
    if not any(isinstance(child, list) and len(child) == item_count for child in record.values()):
        return None
    containers = (record, *(child for key in _PAGING_KEYS for child in data.records(record, key)))
    return data.first(
        data.count(value)
        for container in containers
        for key, value in container.items()
        if _TOTAL_KEY.fullmatch(key)
    )
