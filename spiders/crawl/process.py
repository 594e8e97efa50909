"""Runs a crawl in a child process, and builds a `CollectionResult` from its events."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import count
from types import SimpleNamespace
from typing import IO, Any

lazy import psutil

from spiders.crawl.errors import create_time_limit_error
from spiders.crawl.events import (
    CrawlFinished,
    Event,
    PageFetched,
    PhotoStored,
    Record,
    RecordUpdated,
)
from spiders.crawl.job import CrawlJob
from warehouse.records import CollectionResult, Listing, Outcome, Problem, Story

GRACE_SECONDS = 20.0
"""Time allowed beyond `max_minutes` for start-up and shutdown, before the child is killed."""

_BROWSER_EXIT_SECONDS = 3
_POLL_SECONDS = 0.2
# Otherwise glibc unmaps each photo's buffers, and the next photo page-faults them in again.
_MALLOC_ENVIRONMENT = {"MALLOC_TRIM_THRESHOLD_": str(2**27), "MALLOC_MMAP_THRESHOLD_": str(2**25)}


def crawl(
    job: CrawlJob,
    on_progress: Callable[[int, int], None],
    should_continue: Callable[[], bool] = lambda: True,
) -> CollectionResult:
    """Run `job` and return its results. Site errors set the outcome and are never raised.

    `on_progress` receives the page count and photo count. Once `should_continue` returns False, the
    crawl ends with its partial results.
    """
    has_all_photos = not job.stale_photo_urls and job.known_photo_urls.issuperset(job.photo_urls)
    if job.url is None and has_all_photos:
        return CollectionResult(outcome=Outcome.COMPLETE)
    builder = _ResultBuilder()
    with tempfile.TemporaryFile() as stderr_file, _start_child(stderr_file) as child:
        threading.Thread(
            target=_terminate_on_cancel, args=(should_continue, child), daemon=True
        ).start()
        for event in _stream_events(child, job):
            if isinstance(event, CrawlFinished):
                return builder.build_result(event)
            builder.add_event(event)
            if isinstance(event, PageFetched | PhotoStored):
                on_progress(builder.page_count, len(builder.photo_ids))
        outcome = Outcome.CUT_SHORT if builder.records or builder.photo_ids else Outcome.FAILED
        return builder.build_result(
            CrawlFinished(outcome, _describe_exit(child.wait(), stderr_file, job))
        )


@contextmanager
def _start_child(stderr_file: IO[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    # It shares this process group, so Ctrl-C reaches it even when a worker thread started it.
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", "spiders.crawl.child"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr_file,
        env=_MALLOC_ENVIRONMENT | os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )
    try:
        yield child
    finally:
        _kill_process_tree(child)


def _terminate_on_cancel(
    should_continue: Callable[[], bool], child: subprocess.Popen[bytes]
) -> None:
    while child.returncode is None:
        if not should_continue():
            child.terminate()
        time.sleep(_POLL_SECONDS)


def _stream_events(child: subprocess.Popen[bytes], job: CrawlJob) -> Iterator[Event]:
    """Send `job` to `child`, then yield its events until its output ends."""
    assert child.stdin and child.stdout
    # The child only reads the values, and importing Pydantic would take a fifth of its start-up.
    settings: Any = SimpleNamespace(job.settings.model_dump())
    timeout_seconds = job.settings.max_minutes * 60 + GRACE_SECONDS
    with suppress(BrokenPipeError, EOFError, pickle.UnpicklingError):
        pickle.dump((replace(job, settings=settings), timeout_seconds), child.stdin)
        child.stdin.flush()
        while True:
            yield pickle.load(child.stdout)


def _kill_process_tree(child: subprocess.Popen[bytes]) -> None:
    """Kill `child`, and give Playwright time to close its browser and remove its profile."""
    is_running = child.poll() is None
    descendants = psutil.Process(child.pid).children(recursive=True) if is_running else []
    child.kill()
    child.communicate()
    for process in psutil.wait_procs(descendants, timeout=_BROWSER_EXIT_SECONDS)[1]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _describe_exit(exit_status: int, stderr_file: IO[bytes], job: CrawlJob) -> str:
    if exit_status == -signal.SIGALRM:
        return create_time_limit_error(job.settings).message
    if exit_status in (-signal.SIGINT, -signal.SIGTERM):
        return "The crawl was interrupted."
    stderr_file.seek(0)
    last_line = stderr_file.read().decode(errors="replace").strip().rpartition("\n")[2]
    cause = signal.strsignal(-exit_status) if exit_status < 0 else last_line
    return f"The crawler stopped unexpectedly ({cause}). Run it again, and report it if it recurs."


@dataclass
class _ResultBuilder:
    page_count: int = 0
    records: dict[int, Record | None] = field(default_factory=dict)
    photo_ids: dict[str, str] = field(default_factory=dict)
    problems: set[Problem] = field(default_factory=set)

    def add_event(self, event: Event) -> None:
        match event:
            case PageFetched():
                self.page_count += 1
            case RecordUpdated(number, record):
                self.records[number] = record
            case PhotoStored(url, photo_id):
                self.photo_ids[url] = photo_id
            case Problem():
                self.problems.add(event)

    def build_result(self, result: CrawlFinished) -> CollectionResult:
        """Return the results, sorted so that they do not depend on the order of responses."""
        records = [self.records[number] for number in sorted(self.records)]
        positions = count(1)  # Renumbers without duplicates and dead links.
        return CollectionResult(
            outcome=result.outcome,
            message=result.message,
            notes=result.notes,
            gone_urls=result.gone_urls,
            listings=tuple(
                replace(record, position=record.position and next(positions))
                for record in records
                if isinstance(record, Listing)
            ),
            stories=tuple(record for record in records if isinstance(record, Story)),
            photo_ids=tuple(sorted(self.photo_ids.items())),
            problems=tuple(
                sorted(self.problems, key=lambda problem: (problem.subject, problem.cause))
            ),
        )
