"""Finds section links and feeds on a page that is not itself a list."""

import re

from spiders.extract import data
from spiders.extract.document import Document, get_text, select
from spiders.extract.pictures import is_photo_url
from spiders.extract.urls import get_path, is_home_page

_FEED_LINKS = "link[rel~=alternate][type*=rss], link[rel~=alternate][type*=atom]"
_UTILITY_PATH = re.compile(
    r"/(?:about|contact|help|faq|terms|privacy|legal|imprint|cookie|polic(?:y|ie)|shipping|deliver"
    r"y|return|career|(?:my-)?account|log-?(?:in|out)|sign-?(?:in|up|out)|register|cart|basket"
    r"|checkout|wishlist|search|newsletter)s?\b|add[-_]?to|\.(?:pdf|zip|xml|rss)$",
    re.IGNORECASE,
)


def find_section_urls(document: Document) -> tuple[str, ...]:
    """Return links that may be lists: any on a home page, else those below the page's path."""
    root = "" if is_home_page(document.url or "") else get_path(document.url)
    urls = data.distinct(
        document.link(link.get("href")) for link in document.html_with_menus.iter("a")
    )
    return tuple(
        url
        for url in urls
        if document.is_on_site(url)
        and (get_path(url) or "/").startswith(f"{root}/")
        and not (is_home_page(url) or is_photo_url(url) or _UTILITY_PATH.search(url))
    )


def find_feed_urls(document: Document) -> tuple[str, ...]:
    """Return the RSS and Atom feeds that the page links to, except comment feeds."""
    labelled = [
        link
        for link in document.html_with_menus.iter("a")
        if re.match(r"(?i)rss\b|atom$", get_text(link))
    ]
    links = select(document.html_with_menus, _FEED_LINKS) + labelled
    urls = data.distinct(document.link(link.get("href")) for link in links)
    return tuple(url for url in urls if "comments" not in url)
