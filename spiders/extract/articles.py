"""Extracts a magazine article and its editorial photos."""

import re
from datetime import date

from spiders.extract import data
from spiders.extract.data import Record
from spiders.extract.document import (
    Document,
    Element,
    get_ancestors,
    get_hints,
    get_text,
    pick,
    select,
)
from spiders.extract.markup.nodes import get_types
from spiders.extract.markup.products import iter_image_urls
from spiders.extract.pictures import get_largest_photo, is_icon_sized, is_photo_url, photos
from spiders.extract.urls import get_path, is_same_page
from warehouse.records import Story

_BOILERPLATE_HINT = re.compile(
    r"(?<![a-z])(?:ads?|advert\w*|sponsor\w*|promo\w*|banner|logo|avatar|author|byline|bio"
    r"|contributor\w*|related\w*|recirc\w*|recommend\w*|more-stories|read-?(?:more|next)|teaser"
    r"|popular|trending|newsletter|subscribe|share|social|comments?|sidebar|outbrain|taboola)"
    r"(?![a-z])"
)
_BOILERPLATE_URL = re.compile(
    r"(?<![a-z])(?:logo|avatar|gravatar|ads?|advert|icons?|authors?)(?![a-z])"
)
# Blog engines write a post's tags and author into its class names.
_TAXONOMY_CLASS = re.compile(r"\b(?:tag|category|has|no|with)-\S+")
_MIN_ARTICLE_LENGTH = 400


def find_article_node(nodes: list[Record]) -> Record | None:
    """Return the article node, or None if there are several, as on a section page."""
    type_suffixes = ("article", "posting", "imagegallery", "reportage")
    articles = [
        node
        for node in nodes
        if any(type_name.endswith(type_suffixes) for type_name in get_types(node))
    ]
    headlines = {data.text(node, "headline") for node in articles} - {None}
    return articles[0] if articles and len(headlines) <= 1 else None


def looks_like_article(document: Document) -> bool:
    """Return whether a page has a headline in an `article` or above body text."""
    if select(document.html, "article h1") and len(select(document.html, "h1")) == 1:
        return True
    articles = document.html.findall(".//article")
    if len(articles) == 1 and _find_body_photos(document, articles[0]):
        return True
    text_length = sum(len(get_text(element)) for element in _find_body(document).iter("p"))
    return text_length >= _MIN_ARTICLE_LENGTH and bool(select(document.html, "h1"))


def read_article(document: Document, node: Record | None) -> Story:
    """Extract the story from the page and from its schema.org `node`, if any."""
    body = _find_body(document)
    declared = photos(document, [*iter_image_urls(node or {}), document.meta.get("og:image")])
    return Story(
        url=document.canonical_url,
        title=data.text(node, "headline")
        or pick(body, "h1")
        or pick(document.html, "main h1")
        or document.meta.get("og:title")
        or document.title
        or None,
        published_on=_find_publication_date(document, node, body),
        # Markup lists crops of the lead photo, so it is only a last resort.
        images=_find_body_photos(document, body) or tuple(filter(_is_editorial, declared))[:1],
    )


def read_inline_stories(document: Document) -> tuple[Story, ...]:
    """Return the stories of a section that has their full text and no links to them."""
    stories = tuple(
        Story(
            title=pick(article, "h1, h2, h3, h4") or pick(article, "img", "alt"),
            published_on=data.day(pick(article, "time", "datetime")),
            images=images,
        )
        for article in document.html.xpath("//article[not(.//article or ancestor::article)]")
        if not _links_to_page(document, article)
        and (images := _find_body_photos(document, article))
    )
    return stories if len(stories) > 1 else ()


def _links_to_page(document: Document, article: Element) -> bool:
    links = article.xpath("ancestor::a | .//a")
    urls = filter(None, (document.link(link.get("href")) for link in links))
    return any(document.is_on_site(url) and not is_photo_url(url) for url in urls)


def _find_body_photos(document: Document, body: Element) -> tuple[str, ...]:
    images = (image for image in body.iter("img") if _is_article_image(document, image, body))
    urls = data.distinct(get_largest_photo(document, image) for image in images)
    return tuple(filter(_is_editorial, urls))


def _find_publication_date(document: Document, node: Record | None, body: Element) -> date | None:
    candidates = (
        data.text(node, "datePublished"),
        document.meta.get("article:published_time"),
        document.meta.get("date"),
        pick(body, "time", "datetime"),
    )
    return data.first(map(data.day, candidates))


def _find_body(document: Document) -> Element:
    """Return the `article` with the headline, else the longest, else the main element."""
    with_headline = document.html.xpath("//article[.//h1]")
    articles = with_headline or [
        element
        for element in document.html.iter("article")
        if len(get_text(element)) >= _MIN_ARTICLE_LENGTH
    ]
    candidates = articles or select(document.html, "main, [role=main]") or [document.html]
    return max(candidates, key=lambda element: len(get_text(element)))


def _is_editorial(url: str) -> bool:
    return not _BOILERPLATE_URL.search(url.lower().partition("://")[2] or url.lower())


def _is_article_image(document: Document, image: Element, body: Element) -> bool:
    if is_icon_sized(image) or re.fullmatch(
        r"advert\w*|.*\blogo", image.get("alt", "")[:80].lower()
    ):
        return False
    for element in get_ancestors(image):
        if element is body or element.tag == "body" or element.find(".//h1") is not None:
            break
        if element.tag in ("aside", "nav", "footer") or _is_teaser_link(document, element):
            return False
        if _BOILERPLATE_HINT.search(_TAXONOMY_CLASS.sub("", get_hints(element))):
            return False
    return True


def _is_teaser_link(document: Document, element: Element) -> bool:
    """Return whether `element` links to another page without a figure caption."""
    url = document.link(element.get("href")) if element.tag == "a" else None
    if url is None or is_photo_url(url) or is_same_page(url, document.url):
        return False
    is_attachment = get_path(url).startswith(f"{get_path(document.url)}/")
    return not is_attachment and not element.xpath("parent::figure/figcaption")
