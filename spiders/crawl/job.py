"""The input of a crawl."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from warehouse.photo_store import PhotoStore
lazy from warehouse.settings import CrawlSettings

type _Settings = CrawlSettings
"""An alias, because a dataclass evaluates its annotations, which would import Pydantic."""


@dataclass(frozen=True, kw_only=True, repr=False)  # Its URLs may hold credentials.
class CrawlJob:
    """One URL to read, some photos to download, or both."""

    url: str | None = None
    """The source URL that the user named."""
    expected_urls: tuple[str, ...] = ()
    """Product pages that earlier crawls of `url` found and that are not known to be delisted."""
    photo_urls: tuple[str, ...] = ()
    """Photos to download as they are, such as those of a table or of saved pages."""
    named_hosts: frozenset[str] = frozenset()
    """Hosts the user named besides that of `url`. Only these may have private addresses."""
    photos: PhotoStore
    known_photo_urls: frozenset[str] = frozenset()
    """Origins of the stored photos (see `get_photo_origin`). At most revalidated."""
    known_photo_ids: frozenset[str] = frozenset()
    """Their ids in `photos`. A validator recorded for any other id is outdated."""
    stale_photo_urls: tuple[str, ...] = ()
    """Known photos to revalidate, besides those that the pages of `url` show."""
    cache: Path
    """Directory of this source's HTTP cache. It may be deleted at any time."""
    settings: _Settings
    today: date = field(default_factory=date.today)
    """The observation date of this crawl."""
    is_permitted: bool = False
    """The site's owner has allowed crawling, whatever robots.txt says."""
