"""Keeps a shop's blog, which its sitemap lists beside the products, out of the crawl."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from spiders.crawl.details import DetailCrawler, select_evenly
from spiders.crawl.errors import FetchError
from spiders.crawl.record_index import Entry
from spiders.extract.urls import get_path
from warehouse.records import Listing

SECTION_SAMPLE_SIZE = 10
MIN_PRODUCTS_PER_ARTICLE = 0.1
"""A site with a lower ratio is a magazine, whose articles are read."""

_SECTION_PREFIX = re.compile(
    r"(?:/[^/]+)*?/(?:blogs?|news|journal|magazine?|stories|editorials?|posts?)/",
    re.IGNORECASE,
)


async def complete_without_blog(details: DetailCrawler, entries: Sequence[Entry]) -> None:
    """Complete `entries`, except for a shop's editorial sections whose sample has no product."""
    sections: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        sections[_get_section(entry)].append(entry)
    await details.complete_entries(sections.pop("", []))
    product_count = sum(isinstance(record, Listing) for record in details.record_index.records)
    is_shop = product_count >= MIN_PRODUCTS_PER_ARTICLE * sum(map(len, sections.values()))
    for prefix, section in sections.items():
        if is_shop and not await _may_have_products(details, section):
            details.status.notes.append(
                f"The sitemap's pages under {prefix} are not products, and were skipped. "
                "To read them as a magazine, name that section as a source."
            )
        else:
            await details.complete_entries(section)


def _get_section(entry: Entry) -> str:
    """Return the path prefix of a sitemap entry that suggests an article, else an empty string."""
    if entry.is_ranked or entry.record:
        return ""
    match = _SECTION_PREFIX.match(get_path(entry.page_url))
    return match[0] if match else ""


async def _may_have_products(details: DetailCrawler, section: Sequence[Entry]) -> bool:
    """Return whether a sampled page is a product's, or none of them can be read."""
    is_readable = False
    for entry in select_evenly(section, SECTION_SAMPLE_SIZE):
        assert entry.page_url
        with suppress(FetchError):
            page = await details.fetch_detail_page(entry.page_url)
            if isinstance(page.detail_record, Listing):
                return True
            is_readable = True
    return not is_readable
