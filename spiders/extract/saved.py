"""Extracts pages that were saved to disk."""

import zlib
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from w3lib.encoding import html_to_unicode

from spiders.extract.compression import MAX_PAGE_BYTES, decompress_gzip
from spiders.extract.data import distinct
from spiders.extract.dispatch import read_document
from spiders.extract.document import Document
from spiders.extract.styles import select_decoration_rules
from spiders.extract.urls import resolve_url
from spiders.page import Page, Reading
from warehouse.errors import TrendloomError
from warehouse.records import Listing, Story


def read_saved_page(path: Path, url: str | None = None) -> Reading:
    """Extract an HTML, JSON or XML file, plain or gzipped. Saved photos are returned as paths."""
    _, text = html_to_unicode(None, _read_content(path))
    reading = read_document(Document(Page(url, text), keeps_local_images=True))
    directory = path.resolve().parent
    sheet_paths = distinct(_resolve_file(directory, sheet) for sheet in reading.style_sheets)
    sheets = (_read_content(Path(sheet)).decode(errors="replace") for sheet in sheet_paths)
    if linked_css := "".join(map(select_decoration_rules, sheets)):
        reading = read_document(Document(Page(url, text, linked_css), keeps_local_images=True))
    return replace(
        reading,
        listings=tuple(_resolve_local_images(listing, directory) for listing in reading.listings),
        stories=tuple(_resolve_local_images(story, directory) for story in reading.stories),
    )


def _read_content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_PAGE_BYTES + 1)
        if path.suffix.lower() == ".gz":
            content = decompress_gzip(content, MAX_PAGE_BYTES + 1)
    except (OSError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise TrendloomError(f"Cannot read {path}: {cause}") from error
    if len(content) > MAX_PAGE_BYTES:
        raise TrendloomError(f"Cannot read {path}: it holds over {MAX_PAGE_BYTES >> 20} MiB")
    return content


def _resolve_local_images[R: (Listing, Story)](record: R, directory: Path) -> R:
    images = (
        resolve_url(None, image) or _resolve_file(directory, image) for image in record.images
    )
    return replace(record, images=distinct(images))


def _resolve_file(directory: Path, reference: str) -> str | None:
    """Return the file that `reference` names, or None if it is missing or outside `directory`."""
    try:
        file = (directory / unquote(reference)).resolve()
        return str(file) if file.is_relative_to(directory) and file.is_file() else None
    except OSError, ValueError, RuntimeError:  # Path too long, NUL byte, or symlink loop.
        return None
