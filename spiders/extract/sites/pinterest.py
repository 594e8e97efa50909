"""Pinterest: page state and resource JSON. A board's feed is ordinary RSS."""

import json
import re

from spiders.extract import data
from spiders.extract.data import Record
from spiders.extract.document import Document, pick, select
from spiders.extract.pictures import get_largest_photo, photos
from spiders.extract.urls import get_path, get_query, resolve_url, set_query_parameters
from spiders.page import Reading
from warehouse.records import Story

_DEFAULT_ORIGIN = "https://www.pinterest.com"


def read(document: Document) -> Reading | None:
    """Read Pinterest resource JSON, or a pin, board or profile page."""
    if response := data.at(document.json, "resource_response"):
        pins = data.records(response, "data.results") or data.records(response, "data")
        return Reading(
            stories=_parse_pins(document, pins), more_urls=_get_next_request_urls(document)
        )
    if "__PWS_" not in document.source:
        return None
    scripts = select(document.html, "#__PWS_INITIAL_PROPS__, #__PWS_DATA__")
    state = data.first(
        data.at(props, "initialReduxState") or data.at(props, "props.initialReduxState")
        for props in (data.decode(script.text or "") for script in scripts)
    )
    stories = _parse_pins(document, data.values(state, "pins")) or _parse_rendered_pins(document)
    path = get_path(document.url)
    if path.startswith("/pin/"):
        page_pins = tuple(story for story in stories if get_path(story.url) == path)
        return Reading(stories=page_pins, is_detail=True) if page_pins else None
    if re.fullmatch(r"/(?!search/|ideas/)[^/]+/[^/_][^/]*", path):
        return Reading(stories=stories, data_urls=data.distinct([document.link(f"{path}.rss")]))
    boards = (document.link(data.text(board, "url")) for board in data.values(state, "boards"))
    own_boards = (url for url in boards if get_path(url).startswith(f"{path}/"))
    return Reading(stories=stories, more_urls=data.distinct(own_boards))


def _parse_pins(document: Document, pins: list[Record]) -> tuple[Story, ...]:
    stories = (
        Story(
            url=resolve_url(document.url or _DEFAULT_ORIGIN, f"/pin/{data.text(pin, 'id')}/"),
            title=data.text(pin, "grid_title") or data.text(pin, "title"),
            published_on=data.day(pin, "created_at"),
            images=photos(document, [_get_largest_url(pin)]),
        )
        for pin in pins
        if pin.get("type", "pin") == "pin" and data.text(pin, "id") and not pin.get("is_promoted")
    )
    return tuple(story for story in stories if story.images)


def _get_largest_url(pin: Record) -> str | None:
    sizes = data.records(pin, "images.orig") or data.values(pin, "images")
    return data.text(max(sizes, key=lambda size: data.number(size, "width") or 0, default=0), "url")


def _parse_rendered_pins(document: Document) -> tuple[Story, ...]:
    """Return the pins of a page that was saved from a browser."""
    return data.distinct(
        Story(url=document.link(link.get("href")), title=pick(link, "img", "alt"), images=(photo,))
        for link in select(document.html, "a[href*='/pin/']")
        if (photo := data.first(get_largest_photo(document, image) for image in link.iter("img")))
    )


def _get_next_request_urls(document: Document) -> tuple[str, ...]:
    bookmark = data.text(document.json, "resource_response.bookmark")
    if not document.url or bookmark in (None, "-end-"):
        return ()
    request_data = data.decode(get_query(document.url).get("data", ""))
    request_options = data.records(request_data, "options") or data.records(
        document.json, "resource.options"
    )
    options = (data.first(request_options) or {}) | {"bookmarks": [bookmark]}
    return (
        set_query_parameters(document.url, data=json.dumps({"options": options, "context": {}})),
    )
