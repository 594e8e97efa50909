"""Downloads and copies a source's photos into the photo store, each only once."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from pathlib import Path
from urllib.parse import urlsplit

from ingest.context import CollectionContext
from ingest.listing_table import to_listing_table
from ingest.sources import is_url
from spiders.crawl import CrawlJob
from spiders.crawl.errors import TIME_LIMIT_CAUSE
from spiders.crawl.photo_validators import PhotoValidators
from warehouse.arrays import build_text_table, to_list_columns
from warehouse.database import load_script
from warehouse.photos import UnreadablePhotoError, read_photo_file
from warehouse.progress import report_progress, track_progress
from warehouse.records import CollectionResult, Listing, Problem, Story
from warehouse.redaction import create_token_mask
from warehouse.settings import Source
from warehouse.stored_urls import get_photo_origin, redact_result
from warehouse.threads import map_in_threads

_STORED_ORIGINS = load_script(__file__, "stored_origins")
_CURRENT_ORIGINS = load_script(__file__, "current_origins")
_DEFERRED_ORIGINS = load_script(__file__, "deferred_origins")
_RECORD_FAILURES = load_script(__file__, "record_failures")
_STORE_ORIGINS = load_script(__file__, "store_origins")


class PhotoIntake:
    """Tracks which of a source's photo origins (URLs and file paths) are stored."""

    def __init__(self, context: CollectionContext, source: Source) -> None:
        self._context, self._source = context, source
        self.new_photo_count = 0
        with context.ledger.transaction() as ledger:
            table = ledger.fetch_arrow(_STORED_ORIGINS, source=source.name)
        origins, photo_ids, file_stamps = to_list_columns(table)
        stored_ids = context.get_stored_photo_ids() if photo_ids else set()
        is_stored = [photo_id in stored_ids for photo_id in photo_ids]
        self._file_stamps = dict(compress(zip(origins, file_stamps, strict=True), is_stored))
        self._photo_ids = set(compress(photo_ids, is_stored))
        self._authenticated_urls: dict[str, str] = {}

    def crawl_url(self, url: str, expected_urls: tuple[str, ...] = ()) -> CollectionResult:
        """Crawl `url` and store its new photos. The result holds no credentials."""
        job, unmask = self._create_job([]), create_token_mask(url).unmask_text
        return self._run_job(
            replace(
                job,
                url=url,
                expected_urls=tuple(map(unmask, expected_urls)),
                known_photo_urls=frozenset(map(unmask, job.known_photo_urls)),
            )
        )

    def redact_result(self, result: CollectionResult) -> CollectionResult:
        """Return a file's `result` without credentials, and keep them for `fetch_missing`.

        If it has none, `result` itself is returned.
        """
        table = to_listing_table(result.listings)
        distinct = replace(result, listings=tuple(table.descriptions.values))
        records: list[Listing | Story] = [*distinct.listings, *result.stories]
        for record in records:
            for image in record.images:
                if (origin := get_photo_origin(image)) != image:
                    self._authenticated_urls[origin] = image
        if (redacted := redact_result(distinct)) == distinct:
            return result
        return replace(redacted, listings=table.replace_descriptions(redacted.listings))

    def fetch_missing(self) -> tuple[int, list[Problem]]:
        """Fetch the photos that files refer to. Return the stored photo count and the problems."""
        with self._context.ledger.transaction() as ledger:
            table = ledger.fetch_arrow(_CURRENT_ORIGINS, source=self._source.name)
        current_origins, is_in_table, is_in_file = to_list_columns(table)
        origins = list(compress(current_origins, is_in_file))
        problems = self._copy_files([origin for origin in origins if not is_url(origin)])
        if url_origins := list(filter(is_url, origins)):
            # A host in the user's own table counts as named by the user.
            named_urls = list(compress(current_origins, is_in_table))
            problems += self._fetch_urls(url_origins, self._create_job(named_urls))
        return len(self._file_stamps.keys() & current_origins), problems

    def _fetch_urls(self, origins: list[str], job: CrawlJob) -> list[Problem]:
        parameters = {"source": self._source.name, "today": self._context.today}
        with self._context.ledger.transaction() as ledger:
            failures = ledger.fetch_mapping(_DEFERRED_ORIGINS, **parameters)
        # The credentials of a URL may have been corrected since it last failed.
        deferred = {
            origin: cause
            for origin, cause in failures.items()
            if origin not in self._authenticated_urls
        }
        validators = PhotoValidators(job.cache)
        stale_origins = validators.select_due(url for url in origins if url in self._file_stamps)
        validators.save()
        missing_origins = [origin for origin in origins if origin not in self._file_stamps]
        if not missing_origins and not stale_origins:
            return []
        result = self._run_job(
            replace(
                job,
                photo_urls=self._get_request_urls(
                    url for url in missing_origins if url not in deferred
                ),
                stale_photo_urls=self._get_request_urls(stale_origins),
            )
        )
        causes = {problem.subject: problem.cause for problem in result.problems}
        missing_origins = [origin for origin in missing_origins if origin not in self._file_stamps]
        with self._context.ledger.transaction() as ledger:
            new_failures = [
                (origin, causes[origin])
                for origin in missing_origins
                if causes.get(origin, TIME_LIMIT_CAUSE) != TIME_LIMIT_CAUSE
            ]
            table = build_text_table(("subject", "cause"), new_failures)
            ledger.execute(_RECORD_FAILURES, failures=table, **parameters)
        causes |= deferred
        return [Problem(origin, causes.get(origin, result.message)) for origin in missing_origins]

    def _get_request_urls(self, origins: Iterable[str]) -> tuple[str, ...]:
        return tuple(self._authenticated_urls.get(origin, origin) for origin in origins)

    def _create_job(self, named_urls: list[str]) -> CrawlJob:
        settings = self._context.settings.crawl
        if self._source.delay is not None:
            settings = settings.model_copy(update={"delay": self._source.delay})
        return CrawlJob(
            named_hosts=frozenset(
                filter(None, map(_get_hostname, [*named_urls, *self._source.locations]))
            ),
            photos=self._context.photos,
            known_photo_urls=frozenset(filter(is_url, self._file_stamps)),
            known_photo_ids=frozenset(self._photo_ids),
            cache=self._context.workspace.get_page_cache_directory(self._source.name),
            settings=settings,
            today=self._context.today,
            is_permitted=self._source.permitted,
        )

    def _run_job(self, job: CrawlJob) -> CollectionResult:
        label = f"Crawling {self._source.name}"

        def on_progress(page_count: int, photo_count: int) -> None:
            report_progress(label, detail=f"{page_count} pages, {photo_count} photos")

        with self._context.host_lock.acquire(job):
            self._context.raise_if_cancelled()
            result = self._context.crawl(
                job, on_progress, lambda: not self._context.cancelled.is_set()
            )
        result = redact_result(result, create_token_mask(job.url or ""))
        report_progress(label, 1, 1, result.outcome)
        self._record_origins((origin, photo_id, None) for origin, photo_id in result.photo_ids)
        return result

    def _copy_files(self, origins: list[str]) -> list[Problem]:
        stamps = {origin: _get_file_stamp(origin) for origin in origins}
        # A file that was deleted after it was stored is no error.
        changed_origins = [
            origin
            for origin, stamp in stamps.items()
            if origin not in self._file_stamps or stamp not in (None, self._file_stamps[origin])
        ]
        copy_results = map_in_threads(self._copy_file, changed_origins)
        results = list(
            track_progress(f"Reading {self._source.name}", copy_results, len(changed_origins))
        )
        self._record_origins(
            (origin, result, stamps[origin])
            for origin, result in zip(changed_origins, results, strict=True)
            if isinstance(result, str)
        )
        return [result for result in results if isinstance(result, Problem)]

    def _copy_file(self, origin: str) -> str | Problem:
        self._context.raise_if_cancelled()
        try:
            return self._context.photos.add(read_photo_file(Path(origin)))
        except UnreadablePhotoError as error:
            return Problem(origin, str(error))

    def _record_origins(self, origins: Iterable[tuple[str, str, str | None]]) -> None:
        rows = list({row[0]: row for row in origins}.values())
        with self._context.ledger.transaction() as ledger:
            table = build_text_table(("origin", "photo_id", "file_stamp"), rows)
            ledger.execute(_STORE_ORIGINS, source=self._source.name, new_origins=table)
        self._file_stamps |= {origin: stamp for origin, _, stamp in rows}
        self._photo_ids.update(photo_id for _, photo_id, _ in rows)
        self.new_photo_count += len(rows)


def _get_file_stamp(path: str) -> str | None:
    """Return a key that changes when the file does, or None if it is inaccessible."""
    try:
        status = Path(path).stat()
    except OSError, ValueError:
        return None
    return f"{status.st_size}:{status.st_mtime_ns}"


def _get_hostname(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None
