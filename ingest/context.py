"""The state that the threads of a run's collection stage share."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import Protocol

from spiders.crawl import CrawlJob, crawl
from spiders.crawl.host_lock import HostLock
from warehouse.cancellation import WorkCancelledError
from warehouse.database import Database
from warehouse.photo_store import PhotoStore
from warehouse.records import CollectionResult
from warehouse.settings import Settings
from warehouse.workspace import Workspace


class CrawlExecutor(Protocol):
    """Runs a crawl: `spiders.crawl.crawl` in a local process, or a Dask cluster."""

    def __call__(
        self,
        job: CrawlJob,
        on_progress: Callable[[int, int], None],
        should_continue: Callable[[], bool],
        /,
    ) -> CollectionResult:
        """Block until the crawl ends. `on_progress` gets the page count and the photo count."""


@dataclass(frozen=True, kw_only=True)
class CollectionContext:
    """The stores, the clock and the locks of one run's collection stage."""

    workspace: Workspace
    settings: Settings
    ledger: Database
    photos: PhotoStore
    run_id: int
    started_at: datetime
    today: date
    crawl: CrawlExecutor = crawl
    host_lock: HostLock = field(default_factory=HostLock)
    cancelled: threading.Event = field(default_factory=threading.Event)
    """Set by the main thread, since only it receives KeyboardInterrupt."""
    _listing_lock: threading.Lock = field(default_factory=threading.Lock)

    def raise_if_cancelled(self) -> None:
        """Raise `WorkCancelledError` if `cancelled` is set."""
        if self.cancelled.is_set():
            raise WorkCancelledError

    def get_stored_photo_ids(self) -> set[str]:
        """Return the photos that were in the store before this run collected any."""
        with self._listing_lock:  # Otherwise each concurrent source would list the store.
            return self._stored_photo_ids

    @cached_property
    def _stored_photo_ids(self) -> set[str]:
        return self.photos.list_ids()
