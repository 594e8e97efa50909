"""Throttling: the delay, Crawl-delay, Retry-After, back-off, and giving up on a host.

Scrapy's own delay cannot hold back the requests already queued when a site asks for a pause.
"""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass, field

import aiohttp
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.httpobj import urlparse_cached
lazy from scrapy.extensions.httpcache import rfc1123_to_epoch

from spiders.crawl.downloads import is_certificate_error
from spiders.crawl.errors import BlockedError, FetchError, create_status_error
from spiders.crawl.middleware import Middleware

MAX_RETRIES = 3
MAX_BACKOFF_SECONDS = 60
MAX_CONSECUTIVE_FAILURES = 30
ASSETS_PER_PAGE = 5
"""Photos and scripts are cheap to serve, so this many may be sent per `delay`."""
PAGE_TIME_SHARE = 0.9
"""The share of `max_minutes` for pages. The rest is reserved for photos."""

_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504, 522, 524)
_TRANSIENT_ERRORS = (aiohttp.ClientError, TimeoutError)
_PERMANENT_ERRORS = (aiohttp.ClientConnectorDNSError, aiohttp.InvalidURL)
_SECURITY_REJECTION_STATUS = 430  # Shopify's.


@dataclass
class _Queue:
    """The page requests of a host, or its asset requests."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    last_sent_at: float = float("-inf")
    consecutive_failures: int = 0


@dataclass
class _Host:
    pages: _Queue = field(default_factory=_Queue)
    assets: _Queue = field(default_factory=_Queue)
    paused_until: float = 0
    consecutive_pauses: int = 0
    extra_delay: float = 0
    """Doubles with each pause, and decays with each successful response."""
    block_cause: str | None = None
    """Why no further request may be sent."""

    def pause(self, seconds: float) -> None:
        now = time.monotonic()
        if self.paused_until < now:  # Requests that were in flight together count once.
            self.consecutive_pauses += 1
            self.extra_delay = min(max(2 * self.extra_delay, 0.05), 10)
        self.paused_until = max(self.paused_until, now + seconds)


class Throttle(Middleware):
    """Throttles and retries requests.

    In a request's meta, `is_asset` selects the shorter delay, `is_photo` the later deadline, and
    `is_optional` gives up on a rate limit early.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._hosts: defaultdict[str, _Host] = defaultdict(_Host)
        self._started_at = time.monotonic()

    async def process_request(self, request: Request) -> None:
        host, queue = self._get_queue(request)
        async with queue.lock:
            while (seconds := self._compute_wait_seconds(request, host, queue)) > 0:
                await asyncio.sleep(seconds)
            queue.last_sent_at = time.monotonic()

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        host, queue = self._get_queue(request)
        if response.status == _SECURITY_REJECTION_STATUS:
            host.block_cause = create_status_error(response.status).cause
        if response.status not in _TRANSIENT_STATUSES:
            queue.consecutive_failures = host.consecutive_pauses = 0
            host.extra_delay *= 0.9
            return response
        retry_after = _parse_retry_after(response)
        if retry_after is not None or response.status == 429:
            host.pause(retry_after or self._compute_backoff(host.consecutive_pauses))
        if response.status == 429 and not request.meta.get("is_optional"):
            is_in_time = host.paused_until < self._get_deadline(request)
            return request.copy() if is_in_time else response
        return await self._retry_request(request) or response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        is_permanent = isinstance(exception, _PERMANENT_ERRORS) or is_certificate_error(exception)
        if isinstance(exception, _TRANSIENT_ERRORS) and not is_permanent:
            return await self._retry_request(request)
        return None

    def _get_queue(self, request: Request) -> tuple[_Host, _Queue]:
        host = self._hosts[urlparse_cached(request).netloc]
        return host, host.assets if request.meta.get("is_asset") else host.pages

    def _get_deadline(self, request: Request) -> float:
        """Return the monotonic time after which `request` is not worth sending."""
        if request.meta.get("is_optional"):
            return time.monotonic() + self.job.settings.timeout
        share = 1 if request.meta.get("is_photo") else PAGE_TIME_SHARE
        return self._started_at + self.job.settings.max_minutes * 60 * share

    def _compute_wait_seconds(self, request: Request, host: _Host, queue: _Queue) -> float:
        """Return the seconds until `request` may be sent. Raise `FetchError` if never."""
        now = time.monotonic()
        if host.block_cause:
            raise BlockedError(host.block_cause)
        if host.paused_until > max(now, self._get_deadline(request)):
            raise BlockedError("the site's rate limit lasts longer than the crawl's time limit")
        if queue.consecutive_failures >= MAX_CONSECUTIVE_FAILURES:
            raise FetchError(
                f"not tried, after {MAX_CONSECUTIVE_FAILURES} failures in a row on this host"
            )
        delay = self.job.settings.delay / (ASSETS_PER_PAGE if queue is host.assets else 1)
        host_last_sent_at = max(host.pages.last_sent_at, host.assets.last_sent_at)
        send_at = max(
            host.paused_until,
            queue.last_sent_at + delay + host.extra_delay,
            host_last_sent_at + request.meta.get("crawl_delay", 0),
        )
        return send_at - now

    def _compute_backoff(self, attempt_count: int) -> float:
        initial_seconds = 2 * max(self.job.settings.delay, 0.1)
        return min(initial_seconds * 2.0 ** min(attempt_count, 16), MAX_BACKOFF_SECONDS)

    async def _retry_request(self, request: Request) -> Request | None:
        retry_count = request.meta.get("retry_times", 0)
        if retry_count == MAX_RETRIES:
            self._get_queue(request)[1].consecutive_failures += 1
            return None
        await asyncio.sleep(self._compute_backoff(retry_count))
        return request.replace(meta=request.meta | {"retry_times": retry_count + 1})


def _parse_retry_after(response: Response) -> float | None:
    """Return the Retry-After header in seconds, from either of its forms."""
    value = (response.headers.get("Retry-After") or b"").strip()
    if value.isdigit():
        return float(value)
    timestamp = rfc1123_to_epoch(value)
    return None if timestamp is None else max(0, timestamp - time.time())
