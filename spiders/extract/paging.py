"""Finds the next page of a list."""

import re
from dataclasses import replace

from spiders.extract import data
from spiders.extract.document import Document, Element, get_ancestors, get_hints, get_text, select
from spiders.extract.urls import get_query, set_query_parameters
from spiders.page import Reading

_NEXT_LABEL = re.compile(
    r"\W*(?:(?:go to )?next(?: page| \d+)?|older(?: posts| entries| stories)?"
    r"|(?:load|show|view) more(?: products| items| results| stories)?|more stories"
    r"|weiter|nächste(?: seite)?|(?:page )?suivante?|(?:página )?siguiente|successiv[ao]|avanti"
    r"|próxim[ao]|volgende|nästa|następna|далее|следующая|次へ|下一页)\W*",
    re.IGNORECASE,
)
_ARROWS = ("\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}", ">", "→", "»")
_PAGE_NUMBER = re.compile(
    r"[?&](?:p|pg|paged?|page_?(?:no|num|number)|seite)=(\d{1,5})\b|\bpage[/_-]?(\d{1,5})\b",
    re.IGNORECASE,
)
_PAGER_HINT = re.compile(r"pagina|pager|paging|page-?numbers|\bpages\b")
_MAX_PAGER_DEPTH = 4


def next_pages(document: Document) -> tuple[str, ...]:
    """Return the URL of the next page as a tuple of one, or an empty tuple."""

    def find_next_url(links: list[Element]) -> str | None:
        urls = (document.link(link.get("href")) for link in links)
        return data.first(url for url in urls if url and _is_next_candidate(document, url))

    url = find_next_url(select(document.html_with_menus, "link[rel~=next], a[rel~=next]"))
    if url is None:
        labelled = [(link, get_text(link)) for link in document.html_with_menus.iter("a")]
        next_number = _get_current_page_number(document) + 1
        url = (
            find_next_url([link for link, label in labelled if _is_next_link(link, label)])
            or find_next_url(
                [link for link, label in labelled if _is_link_to_page(link, label, next_number)]
            )
            or find_next_url(
                [link for link, label in labelled if label in _ARROWS and _is_in_pager(link)]
            )
        )
    return (url,) if url else ()


def add_next_json_page(
    reading: Reading, url: str | None, size_parameter: str, *, default_size: int, max_size: int
) -> Reading:
    """Add the URL of the following page to a page of a JSON list.

    A short page need not be the last, since shops remove hidden products after paging. The page
    after it is speculative.
    """
    if url is None:
        return reading
    query = get_query(url)
    next_urls = (set_query_parameters(url, page=(data.count(query.get("page")) or 1) + 1),)
    page_size = min(data.count(query.get(size_parameter)) or default_size, max_size)
    if len(reading.listings) < page_size:
        return replace(reading, speculative_urls=next_urls)
    return replace(reading, more_urls=next_urls)


def guess_next_page_url(url: str) -> str:
    """Return `url` with its page number incremented, or with `page=2` if it has none."""
    match = _PAGE_NUMBER.search(url)
    if match is None:
        return set_query_parameters(url, page=2)
    start, end = match.span(1 if match[1] else 2)
    return f"{url[:start]}{int(url[start:end]) + 1}{url[end:]}"


def parse_page_number(url: str | None) -> int | None:
    """Return the page number in the path or query of `url`."""
    match = _PAGE_NUMBER.search(url or "")
    return int(match[1] or match[2]) if match else None


def _is_next_candidate(document: Document, url: str) -> bool:
    return url != document.link(document.url) and document.is_on_site(url)


def _is_next_link(link: Element, label: str) -> bool:
    labels = (label, link.get("aria-label", ""), link.get("title", ""))
    if any(_NEXT_LABEL.fullmatch(text[:40]) for text in labels):
        return True
    return "next" in get_hints(link) + get_hints(link.getparent()) and _is_in_pager(link)


def _is_link_to_page(link: Element, label: str, number: int) -> bool:
    return label.lower().removeprefix("page ") == str(number) and (
        parse_page_number(link.get("href")) is not None or _is_in_pager(link)
    )


def _is_in_pager(link: Element) -> bool:
    ancestors = get_ancestors(link, _MAX_PAGER_DEPTH)
    return any(
        _PAGER_HINT.search(get_hints(ancestor) + ancestor.get("aria-label", "").lower())
        for ancestor in ancestors
    )


def _get_current_page_number(document: Document) -> int:
    active_elements = select(
        document.html_with_menus, "[aria-current=page], .current, .active, .selected"
    )
    numbers = (
        data.count(get_text(element)) for element in active_elements if _is_in_pager(element)
    )
    return data.first(numbers) or parse_page_number(document.url) or 1
