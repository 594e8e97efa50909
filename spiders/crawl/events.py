"""Events that the crawler process streams to its parent, so that a crash loses no results."""

from collections.abc import Callable
from dataclasses import dataclass

from warehouse.records import Listing, Outcome, Problem, Story

Record = Listing | Story


@dataclass(frozen=True, slots=True)
class PageFetched:
    """A page has been downloaded and parsed."""


@dataclass(frozen=True, slots=True)
class RecordUpdated:
    """Replaces the record of entry `number`. None removes it as a duplicate."""

    number: int
    record: Record | None


@dataclass(frozen=True, slots=True)
class PhotoStored:
    """The photo at `url` has been written to the photo store."""

    url: str
    photo_id: str


@dataclass(frozen=True, slots=True)
class CrawlFinished:
    """The last event of a crawl that exits normally."""

    outcome: Outcome
    message: str = ""
    notes: tuple[str, ...] = ()
    gone_urls: tuple[str, ...] = ()


type Event = PageFetched | RecordUpdated | PhotoStored | Problem | CrawlFinished
type EventSink = Callable[[Event], None]
