"""Collects a page's schema.org nodes from JSON-LD, microdata and RDFa, in one shape."""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from spiders.extract import data
from spiders.extract.data import Record
from spiders.extract.document import Document, Element, get_text

_COMMENT = re.compile(r"/\*\s*(?:<!\[CDATA\[|\]\]>)\s*\*/|<!\[CDATA\[|^[ \t]*//.*$", re.MULTILINE)
_TRAILING_COMMA = re.compile(r",(?=\s*[}\]])")
_BAD_ESCAPE = re.compile(r'(\\["\\/bfnrtu])|\\')
# A string ends only at a quote that JSON punctuation follows.
_STRING = re.compile(r'"((?:\\.|[^"\\]|"(?!\s*(?:[:}\]]|,\s*["{\[\d])))*+)"?', re.DOTALL)
_BARE_QUOTE = re.compile(r'(\\.)|"', re.DOTALL)
_MAX_REPAIR_LENGTH = 200_000
_SYNTAXES = (
    ("itemtype", "itemprop", ("itemtype=", "itemType=")),
    ("typeof", "property", ("typeof=",)),
)
_REFERENCED_TYPES = {
    *("imageobject", "brand", "organization", "offer", "aggregateoffer", "aggregaterating"),
}
_LINK_PROPERTIES = ("url", "image", "contentUrl", "availability", "item")


def get_types(node: Record) -> set[str]:
    """Return the normalised `@type` names of `node`."""
    return {normalize_term(name) for name in data.each(node.get("@type")) if isinstance(name, str)}


@lru_cache(maxsize=1024)
def normalize_term(name: str | None) -> str:
    """Map "https://schema.org/InStock" and "in stock" to "instock"."""
    return re.sub(r"[\W_]", "", re.split(r"[/:#]", (name or "").rstrip("/"))[-1]).lower()


def parse_json_ld(document: Document) -> list[Record]:
    """Return the top-level nodes, with `@id` references resolved one level deep."""
    blocks = [
        _decode_block(script.text or "")
        for script in document.html.iter("script")
        if "ld+json" in script.get("type", "").lower()
    ]
    roots = [root for block in blocks for root in data.records(block)]
    nodes = [node for root in roots for node in data.records(root, "@graph") or [root]]
    _resolve_references(nodes)
    return nodes


def _resolve_references(nodes: list[Record]) -> None:
    """Copy the properties of nodes into bare references to them, without creating a cycle."""
    nodes_by_id = {data.text(node, "@id"): node for node in nodes if "@id" in node}
    for record in list(data.walk(nodes)) if nodes_by_id else ():
        reviewed_id = data.text(record, "itemReviewed.@id")
        if reviewed_id and reviewed_id in nodes_by_id and "aggregaterating" in get_types(record):
            nodes_by_id[reviewed_id].setdefault("aggregateRating", _get_scalars(record))
        is_reference = "@id" in record and record.keys() <= {"@id", "@type"}
        target = nodes_by_id.get(data.text(record, "@id")) if is_reference else None
        if target and get_types(target) & _REFERENCED_TYPES:
            record.update(_get_scalars(target))
            if "priceSpecification" in target:
                record["priceSpecification"] = [
                    _get_scalars(specification)
                    | dict.fromkeys(specification.keys() & {"validForMemberTier"}, True)
                    for specification in data.records(target, "priceSpecification")
                ]


def _get_scalars(node: Record) -> Record:
    return {key: value for key, value in node.items() if not isinstance(value, dict | list)}


def _decode_block(source: str) -> Any:
    return data.first(
        data.decode(version, opening.start())
        for version in _iter_repairs(source)
        if (opening := re.search(r"[{\[]", version))
    )


def _iter_repairs(source: str) -> Iterator[str]:
    """Yield `source`, then versions with progressively more common syntax errors fixed."""
    yield source
    if len(source) > _MAX_REPAIR_LENGTH:
        return
    source = _TRAILING_COMMA.sub("", _COMMENT.sub("", source))
    source = _BAD_ESCAPE.sub(lambda match: match[1] or "", source)
    yield source
    yield html.unescape(source)
    yield _STRING.sub(lambda string: f'"{_escape_quotes(string[1])}"', source)


def _escape_quotes(content: str) -> str:
    return _BARE_QUOTE.sub(lambda match: match[1] or r"\"", content)


def parse_microdata(document: Document) -> list[Record]:
    """Return the top-level microdata and RDFa items, which differ only in attribute names."""
    return [
        item
        for scope, name, spellings in _SYNTAXES
        if any(spelling in document.source for spelling in spellings)
        for item in _iter_items(document.html, scope, name)
    ]


def _iter_items(root: Element, scope_attribute: str, property_attribute: str) -> Iterator[Record]:
    items: dict[Element, Record] = {}
    for element in root.xpath(f"//*[@{scope_attribute} or @{property_attribute}]"):
        parent_item = data.first(items.get(ancestor) for ancestor in element.iterancestors())
        names = [
            re.split(r"[/:]", property_name)[-1]
            for property_name in element.get(property_attribute, "").split()
        ]
        if element.get(scope_attribute):
            items[element] = {"@type": element.get(scope_attribute).split()}
            if parent_item is None or not names:
                yield items[element]
        if parent_item is not None:
            for property_name in names:
                parent_item.setdefault(property_name, []).append(
                    items.get(element) or _get_property_value(element, property_name)
                )


def _get_property_value(element: Element, name: str) -> str | None:
    attributes = ["content", "datetime", "value"]
    if name in _LINK_PROPERTIES or element.tag == "link":
        attributes += ["href", "resource", "data-src", "src"]
    value = data.first(element.get(attribute) or None for attribute in attributes)
    return value or (None if name.endswith(("escription", "Body")) else get_text(element) or None)
