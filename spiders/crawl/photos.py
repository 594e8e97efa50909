"""Downloads new photos while pages are still being read, and then revalidates stored ones."""

import asyncio
import os
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from scrapy.crawler import Crawler

from spiders.crawl.downloads import download_url
from spiders.crawl.errors import TIME_LIMIT_CAUSE, FetchError, create_status_error
from spiders.crawl.events import EventSink, PhotoStored, Record
from spiders.crawl.job import CrawlJob
from spiders.crawl.photo_validators import PhotoCheck, PhotoValidators
from spiders.crawl.revalidation import CONDITION_HEADERS
from warehouse.photo_store import PhotoStoreError
from warehouse.photos import MAX_PHOTO_BYTES, UnreadablePhotoError
from warehouse.records import Problem
from warehouse.stored_urls import get_photo_origin

MAX_CONCURRENT_PHOTOS = 8
MAX_REVALIDATION_SECONDS = 60

_HEADERS = {"Accept": "image/jpeg,image/*;q=0.8,*/*;q=0.5"}
_META = {
    "is_asset": True,
    "is_photo": True,
    "dont_merge_cookies": True,
    "download_maxsize": MAX_PHOTO_BYTES,
}
_PHOTO_ERRORS = (FetchError, UnreadablePhotoError, PhotoStoreError)


class PhotoQueue:
    """Each new photo is requested once, and ends as a stored photo or as a problem."""

    def __init__(self, crawler: Crawler, job: CrawlJob, emit_event: EventSink) -> None:
        self._crawler = crawler
        self._job = job
        self._emit_event = emit_event
        self._validators = PhotoValidators(job.cache, job.url or "")
        self._urls_by_origin: dict[str, str] = {}
        self._unfinished_urls: set[str] = set()
        self._pending_urls: asyncio.Queue[str] = asyncio.Queue()
        self._decoders = ThreadPoolExecutor(os.cpu_count())

    def add_urls(self, urls: Iterable[str]) -> None:
        """Queue the `urls` that are neither stored nor already queued."""
        for url in urls:
            origin = get_photo_origin(url)
            if origin not in self._urls_by_origin and origin not in self._job.known_photo_urls:
                self._unfinished_urls.add(url)
                self._pending_urls.put_nowait(url)
            self._urls_by_origin[origin] = url

    def add_records(self, records: Iterable[Record | None]) -> None:
        """Queue the photos of `records`."""
        self.add_urls(url for record in records if record for url in record.images)

    async def run_downloads(self) -> None:
        """Download new photos until cancelled."""
        await asyncio.gather(*(self._download_pending() for _ in range(MAX_CONCURRENT_PHOTOS)))

    async def join(self) -> None:
        """Wait for the new photos, then revalidate the stored ones checked longest ago."""
        await self._pending_urls.join()
        known_origins = [
            origin for origin in self._urls_by_origin if origin in self._job.known_photo_urls
        ]
        origins = iter(self._validators.select_due(known_origins))
        with suppress(TimeoutError):
            async with asyncio.timeout(MAX_REVALIDATION_SECONDS):
                workers = (self._revalidate_photos(origins) for _ in range(MAX_CONCURRENT_PHOTOS))
                await asyncio.gather(*workers)

    def close(self) -> None:
        """Finish the files being written, and report the photos that the time limit excluded."""
        self._decoders.shutdown(cancel_futures=True)
        self._validators.save()
        for url in self._unfinished_urls:
            self._emit_event(Problem(get_photo_origin(url), TIME_LIMIT_CAUSE))

    async def _download_pending(self) -> None:
        while True:
            url = await self._pending_urls.get()
            try:
                await self._fetch_photo(url, None)
            except _PHOTO_ERRORS as error:
                self._emit_event(Problem(get_photo_origin(url), str(error)))
            self._unfinished_urls.remove(url)
            self._pending_urls.task_done()

    async def _revalidate_photos(self, origins: Iterator[str]) -> None:
        for origin in origins:
            check = self._validators.checks[origin]._replace(checked_at=time.time())
            self._validators.checks[origin] = check
            is_stored = check.photo_id in self._job.known_photo_ids
            with suppress(*_PHOTO_ERRORS):  # The stored photo stays in use.
                await self._fetch_photo(self._urls_by_origin[origin], check if is_stored else None)

    async def _fetch_photo(self, url: str, previous: PhotoCheck | None) -> None:
        """Store and report the photo at `url`, unless it is the one that `previous` describes."""
        conditions = (previous and previous.conditions) or {}
        response = await download_url(self._crawler, url, headers=_HEADERS | conditions, meta=_META)
        if response.status == 304 and conditions:
            return
        if response.status != 200:
            raise create_status_error(response.status)
        loop = asyncio.get_running_loop()
        photo_id = await loop.run_in_executor(self._decoders, self._job.photos.add, response.body)
        is_unchanged = previous is not None and previous.photo_id == photo_id
        if not is_unchanged:
            self._emit_event(PhotoStored(url, photo_id))
        # A server that answers a conditional request with the same body would do so every crawl.
        has_usable_validators = not (is_unchanged and conditions)
        new_conditions = {
            condition: value.decode("latin-1")
            for validator, condition in CONDITION_HEADERS.items()
            if has_usable_validators and (value := response.headers.get(validator))
        }
        check = PhotoCheck(time.time(), photo_id, new_conditions)
        self._validators.checks[get_photo_origin(url)] = check
