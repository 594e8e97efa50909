"""Vogue and other Condé Nast sites, from their state: `img` tags miss half of a gallery."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from spiders.extract import articles, data
from spiders.extract.document import Document
from spiders.extract.markup.nodes import parse_json_ld
from spiders.extract.markup.products import parse_item_lists
from spiders.extract.paging import next_pages
from spiders.extract.pictures import photos
from spiders.page import Reading

_PHOTO_PATHS = (
    "article.headerProps.lede",
    "article.body",
    "gallery.items",
    "runwayShowGalleries.galleries",
)
_NON_PHOTO_TYPES = ("clip", "cnevideo", "product")


def read(document: Document) -> Reading | None:
    """Read a Condé Nast section, article or gallery."""
    if '"transformed"' not in document.source:
        return None
    state = data.at(document.state("__PRELOADED_STATE__"), "transformed")
    if data.at(state, "bundle.containers"):
        return Reading(detail_urls=_get_story_urls(document, state), more_urls=next_pages(document))
    images = photos(
        document, (url for path in _PHOTO_PATHS for url in _iter_photo_urls(data.at(state, path)))
    )
    if not images:
        return None
    story = articles.read_article(document, articles.find_article_node(parse_json_ld(document)))
    return Reading(stories=(replace(story, images=images),), is_detail=True)


def _iter_photo_urls(subtree: Any) -> Iterator[str | None]:
    for record in data.walk(subtree, skip=_is_aside):
        sources = data.records(record, "segmentedSources.lg") or data.values(record, "sources")
        if sources:
            yield data.text(
                max(sources, key=lambda source: data.number(source, "width") or 0), "url"
            )


def _is_aside(record: data.Record) -> bool:
    """Return whether `record` is an embedded video, product or teaser."""
    content_type = data.text(record, "type") or data.text(record, "contentType") or ""
    return content_type in _NON_PHOTO_TYPES or "recirc" in content_type or content_type == "article"


def _get_story_urls(document: Document, state: Any) -> tuple[str, ...]:
    listed = [item.url for item in parse_item_lists(document, parse_json_ld(document))]
    teasers = (record for record in data.walk(data.at(state, "bundle")) if "dangerousHed" in record)
    urls = listed or [document.link(data.text(teaser, "url")) for teaser in teasers]
    return data.distinct(url for url in urls if document.is_on_site(url))
