"""RSS and Atom feeds, sitemaps and sitemap indexes."""

import re
from collections.abc import Iterable

from lxml import etree

from spiders.extract import data
from spiders.extract.document import Document, Element, parse_html
from spiders.extract.pictures import get_largest_photo, is_icon_sized, is_photo_url, photos
from spiders.extract.urls import get_path, is_home_page
from spiders.page import Reading
from warehouse.records import Story

_MEDIA_NAMESPACE = "{http://search.yahoo.com/mrss/}"
_ITEM_SITEMAP_NAME = re.compile(r"product|post(?!_?tag)|article|stories", re.IGNORECASE)
_LIST_SITEMAP_NAME = re.compile(r"_cat|categor|_tag|collection|brand", re.IGNORECASE)
_URL_LINE = re.compile(r"^[ \t]*(https?://\S+)[ \t\r]*$", re.MULTILINE)


def read_text_sitemap(document: Document) -> Reading | None:
    """Parse a sitemap with one URL per line. Return None if the first line is not a URL."""
    if not _URL_LINE.match(document.source):
        return None
    return _build_sitemap_reading(map(document.link, _URL_LINE.findall(document.source)))


def read_xml(document: Document, root: Element) -> Reading:
    """Parse a sitemap index, a sitemap or a feed."""
    if root.find("{*}sitemap") is not None:
        parts = _get_locations(document, root, "sitemap")
        return Reading(more_urls=tuple(sorted(parts, key=_suggests_items, reverse=True)))
    if root.find("{*}url") is not None:
        return _build_sitemap_reading(_get_locations(document, root, "url"))
    stories = [_parse_entry(document, entry) for entry in root.iter("{*}item", "{*}entry")]
    next_links = root.xpath("(. | *)/*[local-name() = 'link'][@rel = 'next']/@href")
    return Reading(
        stories=tuple(story for story in stories if story.images),
        detail_urls=data.distinct(story.url for story in stories),
        more_urls=data.distinct(map(document.link, next_links)),
        is_sitemap=not any(story.images for story in stories),
    )


def _build_sitemap_reading(urls: Iterable[str | None]) -> Reading:
    page_urls = data.distinct(url for url in urls if url and not is_home_page(url))
    return Reading(detail_urls=page_urls, is_sitemap=True)


def _get_locations(document: Document, root: Element, entry: str) -> tuple[str, ...]:
    return data.distinct(document.link(loc.text) for loc in root.iterfind(f"{{*}}{entry}/{{*}}loc"))


def _suggests_items(url: str) -> bool:
    """Return whether the file name suggests products or stories. It only orders the parts."""
    name = get_path(url).rpartition("/")[2]
    return bool(_ITEM_SITEMAP_NAME.search(name)) and not _LIST_SITEMAP_NAME.search(name)


def _parse_entry(document: Document, entry: Element) -> Story:
    links = (
        link.get("href") or link.text
        for link in entry.iterfind("{*}link")
        if link.get("rel", "alternate") == "alternate"
    )
    dates = (entry.findtext("{*}" + name) for name in ("pubDate", "published", "date", "updated"))
    return Story(
        url=document.link(data.first(links)),
        title=data.text(entry.findtext("{*}title")),
        published_on=data.first(map(data.day, dates)),
        images=_get_enclosed_photos(document, entry)
        or _get_embedded_photos(document, entry)
        or photos(
            document, (element.get("url") for element in entry.iter(f"{_MEDIA_NAMESPACE}thumbnail"))
        ),
    )


def _get_enclosed_photos(document: Document, entry: Element) -> tuple[str, ...]:
    urls = []
    for element in entry.iter(f"{_MEDIA_NAMESPACE}content", "{*}enclosure", "{*}link"):
        url = element.get("url") or element.get("href")
        if element.get("type", element.get("medium", "")).startswith("image") or is_photo_url(url):
            urls.append(url)
    return tuple(url for url in photos(document, urls) if "gravatar.com" not in url)


def _get_embedded_photos(document: Document, entry: Element) -> tuple[str, ...]:
    markup = "".join(
        etree.tostring(body, encoding="unicode") if len(body) else body.text or ""
        for body in entry.iterchildren("{*}encoded", "{*}content", "{*}description", "{*}summary")
    )
    images = parse_html(markup).iter("img")
    return data.distinct(
        get_largest_photo(document, image) for image in images if not is_icon_sized(image)
    )
