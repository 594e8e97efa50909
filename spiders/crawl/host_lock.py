"""Serialises crawls of the same host, since each crawl throttles only its own requests."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from spiders.crawl.job import CrawlJob


@dataclass
class _HostState:
    lock: threading.Lock = field(default_factory=threading.Lock)
    available_at: float = 0


class HostLock:
    """A lock per host, shared by the threads that start crawls."""

    def __init__(self) -> None:
        self._hosts: defaultdict[str, _HostState] = defaultdict(_HostState)
        self._hosts_lock = threading.Lock()

    @contextmanager
    def acquire(self, job: CrawlJob) -> Iterator[None]:
        """Lock the hosts of `job`, after the delay that follows their previous crawl."""
        names = {
            _get_host_name(url) for url in (job.url, *job.photo_urls, *job.stale_photo_urls) if url
        }
        with self._hosts_lock:
            hosts = [self._hosts[name] for name in sorted(names)]
        with ExitStack() as locks:
            for host in hosts:
                locks.enter_context(host.lock)
                time.sleep(max(0, host.available_at - time.monotonic()))
            yield
            for host in hosts:
                host.available_at = time.monotonic() + job.settings.delay


def _get_host_name(url: str) -> str:
    return url.partition("://")[2].partition("/")[0].rpartition("@")[2].lower().removeprefix("www.")
