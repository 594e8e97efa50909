"""A lazily parsed page, and helpers for its elements."""

import re
from functools import cached_property, lru_cache
from itertools import chain, islice
from typing import Any

from lxml import etree
from lxml.cssselect import CSSSelector

from spiders.extract import data
from spiders.extract.menus import remove_menus
from spiders.extract.styles import Styles
from spiders.extract.urls import get_host, get_path, remove_tracking, resolve_url
from spiders.page import Page

type Element = etree._Element

_HINT_ATTRIBUTES = ("class", "id", "itemprop", "data-testid", "data-test")
_HTML_PARSER = etree.HTMLParser(
    encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True, collect_ids=False
)
_XML_PARSER = etree.XMLParser(
    encoding="utf-8", recover=True, resolve_entities=False, no_network=True
)
_XML_ROOT = re.compile(
    r"(?:\s*<\?[^>]*>|\s*<!--[^>]*>|\s*<!DOCTYPE[^>]*>)*"
    r"\s*<(?:rss|feed|rdf:RDF|(?:\w+:)?(?:urlset|sitemapindex))[\s>]"
)
_MAX_TRAILER_LENGTH = len("</body>\r\n</html>\r\n")
_PLACEHOLDER_BASE_URL = "https://unknown.invalid/"
_SAVED_FROM = re.compile(r"<!-- saved from url=\(\d+\)(\S+)")
_TEXT_NODES = etree.XPath(
    "descendant::text()[not(parent::script or parent::style)]", smart_strings=False
)
_compile_selector = lru_cache(maxsize=None)(CSSSelector)


def select(element: Element, css: str) -> list[Element]:
    """Return the elements that match the selector `css`."""
    return _compile_selector(css)(element)


def get_text(element: Element | None, separator: str = "") -> str:
    """Return the text of `element`, excluding scripts and styles."""
    return "" if element is None else data.text(separator.join(_TEXT_NODES(element))) or ""


def pick(element: Element, css: str, attribute: str | None = None) -> str | None:
    """Return the first non-blank text, or value of `attribute`, among the matches of `css`."""
    return data.first(
        data.text(match.get(attribute)) if attribute else get_text(match) or None
        for match in select(element, css)
    )


def get_ancestors(element: Element, max_count: int | None = None) -> list[Element]:
    """Return `element` and its ancestors, nearest first, up to `max_count` in total."""
    return list(islice(chain([element], element.iterancestors()), max_count))


def get_hints(element: Element | dict[str, str]) -> str:
    """Return the class names and identifiers of `element`, in lower case."""
    return _join_hints(tuple(element.items()))


@lru_cache(maxsize=4096)
def _join_hints(attributes: tuple[tuple[str, str], ...]) -> str:
    return " ".join(filter(None, map(dict(attributes).get, _HINT_ATTRIBUTES))).lower()


def parse_html(source: str) -> Element:
    """Return the root element of `source`, which may be malformed or empty."""
    # Browsers keep content after a stray closing tag, but libxml2 drops it.
    if len(source) - source.find("</body>") > _MAX_TRAILER_LENGTH:
        source = source.replace("</body>", "").replace("</html>", "")
    root = (
        etree.fromstring(source.encode(errors="replace"), _HTML_PARSER) if source.strip() else None
    )
    return etree.Element("html") if root is None else root


class Document:
    """A page with lazy parsers. Those of `json`, `xml` and `html` that do not apply are empty."""

    def __init__(self, page: Page, *, keeps_local_images: bool = False) -> None:
        self.source = page.text.lstrip("\ufeff \t\r\n")
        self._request_url = resolve_url(None, page.url)
        self._linked_css = page.linked_css
        self._keeps_local_images = keeps_local_images

    @cached_property
    def json(self) -> Any:
        return data.decode(self.source) if self.source.startswith(("{", "[")) else None

    @cached_property
    def xml(self) -> Element | None:
        if not _XML_ROOT.match(self.source):
            return None
        try:
            return etree.fromstring(self.source.encode(errors="replace"), _XML_PARSER)
        except etree.XMLSyntaxError:
            return None

    @cached_property
    def html(self) -> Element:
        """The tree without link menus, which hold no product or story."""
        return parse_html(self._source_without_menus)

    @cached_property
    def html_with_menus(self) -> Element:
        """The whole tree, for navigation and paging."""
        has_menus = 0 < len(self._source_without_menus) < len(self.source)
        return parse_html(self.source) if has_menus else self.html

    @cached_property
    def _source_without_menus(self) -> str:
        return remove_menus(self.source) if self.json is None and self.xml is None else ""

    @cached_property
    def styles(self) -> Styles:
        return Styles(self.html, self._linked_css)

    @cached_property
    def style_sheets(self) -> tuple[str, ...]:
        """The linked style sheets, located as `resolve_image` locates an image."""
        return data.distinct(
            self.resolve_image(link.get("href"))
            for link in self.html.iter("link")
            if link.get("rel", "").lower() == "stylesheet"
        )

    @cached_property
    def meta(self) -> dict[str, str]:
        """The first content of each meta tag, by its name in lower case."""
        contents: dict[str, str] = {}
        for tag in self.html.iter("meta"):
            name = tag.get("property") or tag.get("name")
            if name and (content := data.text(tag.get("content"))):
                contents.setdefault(name.lower(), content)
        return contents

    @cached_property
    def title(self) -> str:
        return get_text(next(self.html.iter("title"), None))

    @cached_property
    def declared_url(self) -> str | None:
        """The canonical link, else `og:url`, else the URL in a browser's "saved from" comment."""
        saved_from = _SAVED_FROM.search(self.source, 0, 2000)
        candidates = (
            data.first(
                data.text(link.get("href"))
                for link in self.html.iter("link")
                if link.get("rel") == "canonical"
            ),
            self.meta.get("og:url"),
            saved_from[1] if saved_from else None,
        )
        return data.first(resolve_url(self._request_url, candidate) for candidate in candidates)

    @cached_property
    def url(self) -> str | None:
        """The request URL, or else the URL that the page declares."""
        return self._request_url or self.declared_url

    @cached_property
    def canonical_url(self) -> str | None:
        """The declared URL, unless it names the home page or another host."""
        declared = self.declared_url
        is_credible = get_path(declared) and get_host(declared) == get_host(self.url)
        return self.link(declared if is_credible else self.url)

    @cached_property
    def country(self) -> str:
        """The country code of the domain or of `lang`. It resolves shared currency signs."""
        top_level_domain = get_host(self.url).rpartition(".")[2]
        is_country_code = len(top_level_domain) == 2 and top_level_domain.isalpha()
        return (
            top_level_domain
            if is_country_code
            else self.html.get("lang", "").lower().partition("-")[2]
        )

    @cached_property
    def _base_url(self) -> str | None:
        declared = data.first(base.get("href") for base in self.html.iter("base"))
        return resolve_url(self.url, declared) or self.url

    def link(self, reference: str | None) -> str | None:
        """Return `reference` as an absolute URL without tracking parameters."""
        url = resolve_url(self._base_url, reference)
        return remove_tracking(url) if url else None

    def resolve_target(self, link: Element) -> str | None:
        """Return the URL of `link`, comparable with others even if `url` is unknown."""
        return self.link(link.get("href")) or resolve_url(_PLACEHOLDER_BASE_URL, link.get("href"))

    def is_on_site(self, url: str | None) -> bool:
        """Return whether `url` has the page's host. True if the page's URL is unknown."""
        return not self.url or get_host(url) in (get_host(self.url), get_host(self.declared_url))

    def resolve_image(self, reference: str | None) -> str | None:
        """Return an image's absolute URL, or its relative path if a browser saved it."""
        if self._keeps_local_images and reference and self._is_local_reference(reference):
            return reference
        return resolve_url(self._base_url, reference)

    def _is_local_reference(self, reference: str) -> bool:
        if re.match(r"/|[\w+.-]+:", reference):
            return False
        # Browsers name the directory after the page, with a localised suffix.
        directory_suffix = r"[_-](?:files|Dateien|fichiers|archivos|bestanden|arquivos|file)/"
        return self._base_url is None or bool(re.search(directory_suffix, reference))

    def state(self, variable: str) -> Any:
        """Return the JSON that a script assigns to `variable`."""
        if variable not in self.source:  # Several times as fast as the pattern.
            return None
        assignment = re.search(re.escape(variable) + r"\s*=\s*(?=[{\[])", self.source)
        return data.decode(self.source, assignment.end()) if assignment else None
