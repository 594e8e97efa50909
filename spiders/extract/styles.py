"""Evaluates the rules of a page's style sheets that hide or strike through an element."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

import cssselect
from lxml import etree
from lxml.cssselect import CSSSelector

type Element = etree._Element

HIDDEN_CLASSES = frozenset({"hidden", "hide", "d-none", "is-hidden", "ng-hide", "u-hidden"})
HIDDEN_STYLE = re.compile(r"display:\s*none|visibility:\s*hidden", re.IGNORECASE)

_COMMENT = re.compile(r"/\*.*?(?:\*/|$)", re.DOTALL)
_BRACE = re.compile(r"([{}])")
_DECLARATION = re.compile(r"(?<![\w-])(display|visibility|text-decoration)(?:-line)?\s*:([^;]*)")
_SUBJECT_NAME = re.compile(r"([.#][\w-]+)$")
_MAX_ANCESTOR_COUNT = 2


class _Rule(NamedTuple):
    selector: str
    property_name: str
    value: str
    position: int


class Styles:
    """Rules inside `@media` are ignored."""

    def __init__(self, root: Element, linked_css: str) -> None:
        self._linked_css = linked_css
        self._root = root
        self._matches: dict[str, set[Element]] = {}

    def is_hidden(self, element: Element) -> bool:
        """Return whether `element` or a close ancestor is hidden by an attribute or a rule."""
        return any(
            "hidden" in ancestor.attrib
            or HIDDEN_STYLE.search(ancestor.get("style", ""))
            or not HIDDEN_CLASSES.isdisjoint(ancestor.get("class", "").split())
            or "none" in self._get_value(ancestor, "display")
            or "hidden" in self._get_value(ancestor, "visibility")
            for ancestor in (element, *islice(element.iterancestors(), _MAX_ANCESTOR_COUNT))
            if ancestor.tag not in ("body", "html") and ancestor.find(".//h1") is None
        )

    def is_struck_through(self, element: Element) -> bool:
        return any(
            "line-through" in self._get_value(ancestor, "text-decoration")
            for ancestor in (element, *islice(element.iterancestors(), 1))
        )

    @cached_property
    def _rules_by_name(self) -> dict[str, list[_Rule]]:
        inline_css = "".join(style.text or "" for style in self._root.iter("style"))
        return _index_rules(self._linked_css + inline_css)

    def _get_value(self, element: Element, property_name: str) -> str:
        """Return the value that wins the cascade, or "" if no rule sets `property_name`."""
        if not self._rules_by_name or property_name in element.get("style", ""):
            return ""
        names = [f".{name}" for name in element.get("class", "").split()]
        rules = [
            rule
            for name in (*names, f"#{element.get('id')}")
            for rule in self._rules_by_name.get(name, ())
            if rule.property_name == property_name and element in self._select(rule.selector)
        ]
        return max(rules, key=_get_priority).value if rules else ""

    def _select(self, selector: str) -> set[Element]:
        if selector not in self._matches:
            try:
                self._matches[selector] = set(CSSSelector(selector)(self._root))
            except cssselect.SelectorError, etree.XPathError, RecursionError:
                self._matches[selector] = set()
        return self._matches[selector]


def select_decoration_rules(css: str) -> str:
    """Return `css` with only its top-level `text-decoration` declarations."""
    return "".join(
        f"{selectors.rpartition(';')[2]}{{text-decoration:{value}}}"
        for selectors, body in _iter_blocks(css)
        for property_name, value in _DECLARATION.findall(body)
        if property_name == "text-decoration"
    )


def _get_priority(rule: _Rule) -> tuple[bool, tuple[int, int, int], int]:
    specificity = cssselect.parse(rule.selector)[0].specificity()
    return "!important" in rule.value, specificity, rule.position


@lru_cache(maxsize=8)  # The pages of a shop repeat their style elements.
def _index_rules(css: str) -> dict[str, list[_Rule]]:
    """Index rules by the class or id that ends their selector.

    Only names with a rule that hides or strikes through are kept, as only those need the cascade.
    """
    rules: dict[str, list[_Rule]] = defaultdict(list)
    for position, (selectors, body) in enumerate(_iter_blocks(css)):
        for property_name, value in _DECLARATION.findall(body):
            for selector in map(str.strip, selectors.split(",")):
                if name := _SUBJECT_NAME.search(selector):
                    rules[name[1]].append(_Rule(selector, property_name, value, position))
    return {
        name: named_rules
        for name, named_rules in rules.items()
        if any(re.search("none|hidden|line-through", rule.value) for rule in named_rules)
    }


def _iter_blocks(css: str) -> Iterator[tuple[str, str]]:
    """Yield the selectors and declarations of each top-level rule."""
    parts = _BRACE.split(_COMMENT.sub("", css))
    depth = 0
    for index in range(1, len(parts) - 1, 2):
        if parts[index] == "{" and depth == 0 and parts[index + 2 : index + 3] == ["}"]:
            yield parts[index - 1], parts[index + 1]
        depth = max(0, depth + (1 if parts[index] == "{" else -1))
