"""Reads a Google Merchant feed in RSS or Atom as rows."""

import gzip
import zlib
from io import BufferedIOBase, BytesIO
from pathlib import Path

from lxml import etree

from ingest.tables.rows import MAX_BYTES, Row, check_size, format_cell
from warehouse.errors import TrendloomError

_NAMESPACE = b"base.google.com/ns/1.0"
_SNIFF_BYTES = 2**16


def is_merchant_feed(path: Path, content: bytes | None = None) -> bool:
    """Return whether `path` declares Google Merchant's namespace. `content` replaces the file."""
    if not path.name.lower().removesuffix(".gz").endswith((".xml", ".rss", ".atom")):
        return False
    try:
        with _open_feed(path, content) as file:
            return _NAMESPACE in file.read(_SNIFF_BYTES).replace(b"\0", b"")  # Or UTF-16.
    except OSError, EOFError, zlib.error:
        return False


def read_merchant_feed(path: Path) -> list[Row]:
    """Return a header of attribute names, and a row for each item, numbered by its line."""
    try:
        with _open_feed(path) as file:
            content = file.read(MAX_BYTES + 1)
        check_size(len(content))
        root = etree.fromstring(content.lstrip(), etree.XMLParser(resolve_entities=False))
    except (etree.XMLSyntaxError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise TrendloomError(f"It cannot be read as an XML feed: {error}.") from error
    items = [(item.sourceline, _read_item(item)) for item in root.iter("{*}item", "{*}entry")]
    header = list(dict.fromkeys(["id", "title", *(name for _, item in items for name in item)]))
    return [(0, header), *((line, [item.get(name, "") for name in header]) for line, item in items)]


def _open_feed(path: Path, content: bytes | None = None) -> BufferedIOBase:
    if path.suffix.lower() == ".gz":
        return gzip.open(path if content is None else BytesIO(content))
    return path.open("rb") if content is None else BytesIO(content)


def _read_item(item: etree._Element) -> dict[str, str]:
    """Return an item's attributes. Nested ones, such as the price of shipping, are omitted."""
    attributes: dict[str, str] = {}
    for child in item.iterchildren("{*}*"):
        name = etree.QName(child).localname
        text = format_cell(child.text) or child.get("href", "")
        if name == "additional_image_link" and name in attributes:
            attributes[name] += f"|{text}"
        elif text:
            attributes.setdefault(name, text)
    return attributes
