"""Selects the reader for a page, and adds navigation and list size to its result."""

from dataclasses import replace

from spiders.extract import data, list_size, navigation
from spiders.extract.bot_protection import detect_block
from spiders.extract.document import Document
from spiders.extract.feeds import read_text_sitemap, read_xml
from spiders.extract.generic import read_generic_page
from spiders.extract.paging import parse_page_number
from spiders.extract.sites import READERS
from spiders.extract.urls import get_host, is_home_page
from spiders.page import Page, Reading


def read_page(page: Page) -> Reading:
    """Extract `page`. Unrecognised content gives an empty `Reading` and never raises."""
    return read_document(Document(page))


def read_document(document: Document) -> Reading:
    """Extract a parsed page with the first site reader that accepts it, or generically."""
    if sitemap := read_text_sitemap(document):
        return sitemap
    reading = data.first(read(document) for read in READERS)
    if reading is None:
        is_xml = document.xml is not None
        reading = read_xml(document, document.xml) if is_xml else read_generic_page(document)
    if document.json is not None:
        return reading
    if not any(listing.price for listing in reading.listings) and (block := detect_block(document)):
        return Reading(block=block)
    if document.xml is not None:
        return reading
    return _add_navigation(document, _add_style_sheets(document, reading))


def _add_style_sheets(document: Document, reading: Reading) -> Reading:
    """Add those of the shop's own domain, its photo hosts or a saved copy, and no third party's."""
    if not (reading.listings and document.style_sheets):
        return reading
    hosts = {get_host(image) for listing in reading.listings for image in listing.images} | {""}
    own_sheets = (
        sheet
        for sheet in document.style_sheets
        if get_host(sheet) in hosts or f".{get_host(sheet)}".endswith(f".{get_host(document.url)}")
    )
    return replace(reading, style_sheets=tuple(own_sheets))


def _add_navigation(document: Document, reading: Reading) -> Reading:
    """Add the section URLs, feed URLs, stated total and load-more flag of an HTML page."""
    item_count = max(len(reading.listings), len(reading.detail_urls), len(reading.stories))
    if not item_count or is_home_page(document.url or "?"):
        reading = replace(reading, section_urls=navigation.find_section_urls(document))
    if not item_count:
        return replace(reading, feed_urls=navigation.find_feed_urls(document))
    if reading.is_detail or (parse_page_number(document.url) or 1) > 1:
        return reading
    return replace(
        reading,
        stated_total=reading.stated_total or list_size.find_stated_total(document, item_count),
        may_load_more=not reading.more_urls and list_size.may_load_more(document),
    )
