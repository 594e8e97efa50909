"""Finds the largest version of an image: srcset, lazy loading and CDN URL rewriting."""

import re
from collections.abc import Iterable, Iterator

from spiders.extract.data import first
from spiders.extract.document import Document, Element

_FULL_SIZE_ATTRIBUTES = ("data-zoom-image", "data-large_image", "data-old-hires", "data-orig-file")
_LAZY_ATTRIBUTES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-image")
_SRCSET_ATTRIBUTES = ("data-srcset", "data-lazy-srcset", "srcset")
# A URL may hold commas, so only a comma after a space or a size ends an entry.
_SRCSET_ENTRY = re.compile(r"[\s,]*(\S*[^\s,])(?:\s+(\d{1,5}(?:\.\d+)?)[wx])?")
_PLACEHOLDER_URL = re.compile(
    r"\.(?:svg|gif|ico)(?:\?|$)|(?:^|[/_.-])(?:placeholder|spacer|transparent-background|sprite)"
    r"|/(?:blank|pixel|transparent|loading|loader|lazy|no[-_]?image)\.\w+(?:\?|$)",
    re.IGNORECASE,
)
_PHOTO_FILE = re.compile(r"\.(?:jpe?g|png|webp|avif)(?:\?|$)", re.IGNORECASE)
_CSS_URL = re.compile(r"""url\(["']?([^"')]+)""")
_MIN_SIDE_PIXELS = 100

# Patterns that remove the resizing parameters from image CDN URLs.
_CDN_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(/images/I/[^./]+)\.[^/]*(\.\w+)$", r"\1\2"),
        (r"(/(?:cdn/shop|s/files)/[^?]*)_(?:\d+x\d*|x\d+|\{width\}x|grande)(?=\.\w+(\?|$))", r"\1"),
        (r"(/(?:cdn/shop|s/files)/[^?]*(?:\?v=\d+)?)[?&](?:width|height|crop)=.*", r"\1"),
        (r"(/wp-content/uploads/.*)-\d{2,4}x\d{2,4}(?=\.\w+$)", r"\1"),
        (r"(/photos/[0-9a-f]{24})/[^/]+/[^/]+/", r"\1/master/pass/"),
        (r"(i\.pinimg\.com)/(?:170|236|474|564)x/", r"\1/736x/"),
        (
            r"^https?(://[^/]*flixcart\.com/image)/[^/]+/[^/]+/([^?]*).*",
            r"https\1/1500/1500/\2?q=90",
        ),
        (r"^http(?=://assets\.myntassets\.com)", "https"),
        (r"(static\.zara\.net/.*[?&]w=)\d+", r"\g<1>1024"),
        (r"(\.ztat\.net/.*[?&]imwidth=)\d+", r"\g<1>1800"),
    )
]


def photos(document: Document, references: Iterable[str | None]) -> tuple[str, ...]:
    """Return the distinct, absolute, full-size URLs of `references`, without placeholders."""
    urls = (
        document.resolve_image(reference)
        for reference in references
        if reference and not _PLACEHOLDER_URL.search(reference)
    )
    return tuple(dict.fromkeys(_get_original_url(url) for url in urls if url))


def get_largest_photo(document: Document, image: Element) -> str | None:
    """Return the URL of the largest source of an `img`."""
    return first(first(photos(document, [reference])) for reference in _iter_sources_by_size(image))


def find_photo_candidates(document: Document, container: Element) -> tuple[str, ...]:
    """Return every photo that `container` refers to, including lazy-loading attributes."""
    references: list[str | None] = []
    for element in container.iter():
        if element.tag == "img" and not is_icon_sized(element):
            references.extend(_iter_sources_by_size(element))
        references.extend(
            value
            for name, value in element.items()
            if name.startswith("data-") and is_photo_url(value) and " " not in value
        )
        references.extend(_CSS_URL.findall(element.get("style", "")))
    return photos(document, references)


def is_icon_sized(image: Element) -> bool:
    """Return whether `image` has an icon's size. A lazy placeholder's size is ignored."""
    if any(image.get(name) for name in ("data-src", *_SRCSET_ATTRIBUTES)):
        return False
    sides = (re.fullmatch(r"(\d{1,5})(?:px)?", image.get(side, "")) for side in ("width", "height"))
    return any(side and int(side[1]) < _MIN_SIDE_PIXELS for side in sides)


def is_photo_url(url: str | None) -> bool:
    """Return whether `url` has the extension of a photo format."""
    return bool(_PHOTO_FILE.search(url or ""))


def _get_original_url(url: str) -> str:
    for pattern, replacement in _CDN_REWRITES if url.startswith("http") else ():
        url = pattern.sub(replacement, url)
    return url


def _iter_sources_by_size(image: Element) -> Iterator[str | None]:
    source = image.get("src", "")
    if "_files/" in source and not source.startswith(("http", "/")):
        yield source  # The copy that a browser saved needs no download.
    yield from map(image.get, _FULL_SIZE_ATTRIBUTES)
    for link in image.iterancestors("a"):
        if is_photo_url(link.get("href")):
            yield link.get("href")
    sources = (
        child for picture in image.iterancestors("picture") for child in picture.iter("source")
    )
    entries = [
        entry
        for element in (image, *sources)
        for name in _SRCSET_ATTRIBUTES
        if not element.get(name, "").startswith("data:")
        for entry in _SRCSET_ENTRY.findall(element.get(name, ""))
    ]
    yield from (url for url, _ in sorted(entries, key=lambda entry: -float(entry[1] or 1)))
    yield from map(image.get, _LAZY_ATTRIBUTES)
    # A lazy loader's fallback for browsers without scripts has the real photo.
    if (fallback := image.getnext()) is not None and fallback.tag == "noscript":
        yield from (child.get("src") for child in fallback.iter("img"))
    yield source
