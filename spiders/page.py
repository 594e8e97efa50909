"""The input and output of the extractors."""

from dataclasses import dataclass

from warehouse.records import Listing, Story


@dataclass(frozen=True, slots=True)
class Page:
    """HTML, JSON, a feed or a sitemap, as text."""

    url: str | None
    """None for a saved page of unknown URL, whose declared canonical URL is then used."""
    text: str
    linked_css: str = ""
    """What `select_decoration_rules` keeps of the page's `Reading.style_sheets`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """The records and links extracted from a page. Every URL is absolute."""

    listings: tuple[Listing, ...] = ()
    """On a product page, its own product first."""
    stories: tuple[Story, ...] = ()
    is_detail: bool = False
    """Whether the page is about one product or story. Any others are recommendations."""
    detail_urls: tuple[str, ...] = ()
    """Pages of the products or stories that this page lists, in its order."""
    more_urls: tuple[str, ...] = ()
    """Further pages of the same list: the next page, or the parts of a sitemap index."""
    speculative_urls: tuple[str, ...] = ()
    """Further pages that may not exist, such as the one after a short page of JSON."""
    is_sitemap: bool = False
    """`detail_urls` are unordered, and need not all be products or stories."""
    stated_total: int | None = None
    """The size of the whole list, as stated on its first page."""
    colourway_count: int = 0
    """Total number of colour options of `listings`, or 0 if the page does not list them."""
    may_load_more: bool = False
    """The list has no next page, but a script may add to it."""
    section_urls: tuple[str, ...] = ()
    """From a home page, or a page that lists nothing: its links that may lead to lists."""
    feed_urls: tuple[str, ...] = ()
    """From a page that lists nothing: the feeds that it links to."""
    data_urls: tuple[str, ...] = ()
    """URLs of the same list as JSON."""
    style_sheets: tuple[str, ...] = ()
    """From a page with products: its linked style sheets. A saved page's may be relative paths."""
    block: str | None = None
    """A description of the bot protection page, if this is one."""
