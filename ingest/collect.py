"""The collection stage: reads the locations of one source into the ledger."""

from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

from ingest.context import CollectionContext
from ingest.duplicate_sources import get_rename_hint
from ingest.listing_table import to_listing_table
from ingest.local_files import (
    MIGRATED_OPTIONS,
    FileContent,
    get_file_content,
    is_date_correction,
    is_table,
    read_directory,
    read_file,
    record_file_content,
)
from ingest.photo_intake import PhotoIntake
from ingest.presence import compute_presence, get_expected_urls
from ingest.source_report import SourceReport
from ingest.sources import SourceSelection, is_url, redact_location
from ingest.storage import Medium, Provenance, store_result, store_source
from warehouse.arrays import build_text_table
from warehouse.cancellation import watch_cancellation
from warehouse.database import Database, load_script
from warehouse.errors import TrendloomError
from warehouse.photos import is_photo
from warehouse.records import CollectionResult, Outcome
from warehouse.stored_urls import redact_problem

_BEGIN_SOURCE_RUN = load_script(__file__, "begin_source_run")
_FINISH_SOURCE_RUN = load_script(__file__, "finish_source_run")
_RECORD_ITEM_COUNT = load_script(__file__, "record_item_count")

_SHRINK_RATIO = 0.5
_MIN_USUAL_ITEM_COUNT = 10


def collect_source(
    context: CollectionContext, selection: SourceSelection, file_date: date | None
) -> SourceReport:
    """Read the selected locations. `file_date` is the day for files without a date column."""
    context.raise_if_cancelled()
    source, run_id = selection.source, context.run_id
    with context.ledger.transaction() as ledger:
        store_source(ledger, source, run_id)
        ledger.execute(
            _BEGIN_SOURCE_RUN, run_id=run_id, source=source.name, started_at=context.started_at
        )
        locations = map(redact_location, source.locations)
        rename_hint = get_rename_hint(ledger, context.settings, source, locations)
    if rename_hint:
        report = SourceReport(source.name, [Outcome.FAILED], [rename_hint])
    else:
        with watch_cancellation(context.cancelled):
            report = _SourceCollector(context, selection, file_date).collect_locations()
    problems = [(problem.subject, problem.cause) for problem in report.problems]
    with context.ledger.transaction() as ledger:
        ledger.execute(
            _FINISH_SOURCE_RUN,
            run_id=run_id,
            source=source.name,
            outcome=report.outcome,
            product_count=report.product_count,
            photo_count=report.photo_count,
            message=" ".join(report.messages) or None,
            new_problems=build_text_table(("subject", "cause"), problems),
        )
    return report


class _SourceCollector:
    def __init__(
        self, context: CollectionContext, selection: SourceSelection, file_date: date | None
    ) -> None:
        self._context, self._selection, self._file_date = context, selection, file_date
        self._source = selection.source
        self._report = SourceReport(self._source.name)
        self._photo_intake = PhotoIntake(context, self._source)
        self._product_ids: set[str] = set()
        self._is_date_correction = False

    def collect_locations(self) -> SourceReport:
        if self._file_date and self._selection.is_explicit:
            with suppress(OSError, TrendloomError):  # Reading the file reports it.
                self._is_date_correction = is_date_correction(
                    self._get_content(location)
                    for location in self._selection.locations
                    if not is_url(location) and _is_document(self._get_path(location))
                )
        for location in self._selection.locations:
            self._collect_location(location)
        self._report_missing_blocks()
        report = self._report
        report.photo_count, problems = self._photo_intake.fetch_missing()
        report.problems += map(redact_problem, problems)
        report.new_photo_count = self._photo_intake.new_photo_count
        report.product_count += len(self._product_ids)
        return report

    def _get_path(self, location: str) -> Path:
        return self._context.workspace.root / location

    def _get_content(self, location: str) -> FileContent:
        with self._context.ledger.transaction() as ledger:
            return get_file_content(ledger, self._source.name, location, self._get_path(location))

    def _collect_location(self, location: str) -> None:
        self._context.raise_if_cancelled()
        path = self._get_path(location)
        try:
            if is_url(location):
                self._collect_url(location)
            elif not path.exists():
                raise TrendloomError(
                    "There is no such file or directory. A URL needs its https://."
                )
            elif _is_document(path):
                self._collect_file(location, path)
            else:
                self._collect_directory(location, path)
        except (TrendloomError, OSError) as error:
            self._report_outcome(location, Outcome.FAILED, str(error))
        except (ValueError, OverflowError) as error:  # One invalid value must not fail the run.
            message = f"It holds a value that cannot be stored: {error}."
            self._report_outcome(location, Outcome.FAILED, message)

    def _collect_url(self, url: str) -> None:
        provenance = self._build_provenance(url, "crawl", self._context.today)
        with self._context.ledger.transaction() as ledger:
            expected_urls = get_expected_urls(ledger, provenance.source, provenance.location)
        result = self._photo_intake.crawl_url(url, expected_urls)
        with self._context.ledger.transaction() as ledger:
            self._store_result(ledger, provenance, result)

    def _collect_directory(self, location: str, path: Path) -> None:
        result, page_paths = read_directory(path)
        if result.stories:
            provenance = self._build_provenance(location, "folder", self._context.today)
            with self._context.ledger.transaction() as ledger:
                self._store_result(ledger, provenance, result)
        for page_path in page_paths:
            self._collect_location(str(location / page_path.relative_to(path)))

    def _collect_file(self, location: str, path: Path) -> None:
        source, content = self._source, self._get_content(location)
        options: dict[str, Any] = {  # The ledger stores its `str`, so the order is fixed.
            "date_order": source.date_order,
            "currency": source.currency,
            "photos_per_product": self._context.settings.crawl.photos_per_product,
            "columns": source.columns,
            "encoding": source.encoding,
        }
        # Reading a file again invents no history: a content keeps its day unless that is corrected.
        is_correction = self._is_date_correction and location in self._selection.locations
        stored_day = None if is_correction else content.observed_on
        day = stored_day or self._file_date or self._context.today
        if content.is_latest and (content.read_with, content.observed_on) == (str(options), day):
            self._report.outcomes.append(Outcome.COMPLETE)
            self._report.product_count += content.product_count
            return
        raw_result = read_file(path, day=day, **options)
        result = self._photo_intake.redact_result(raw_result)
        keeps_rows = content.read_with == MIGRATED_OPTIONS and not (
            source.columns or source.encoding
        )
        medium: Medium = "table" if is_table(path) else "page"
        provenance = self._build_provenance(
            location, medium, day, fingerprint=content.fingerprint, keeps_rows=keeps_rows
        )
        # Problems are reported on every run, and only the file has its photos' credentials.
        is_final = (
            result.outcome == Outcome.COMPLETE and not result.problems and result is raw_result
        )
        read_with = str(options) if is_final else MIGRATED_OPTIONS if keeps_rows else None
        with self._context.ledger.transaction() as ledger:
            product_ids = self._store_result(ledger, provenance, result)
            record_file_content(ledger, provenance, len(product_ids), read_with)
        is_dated = any(to_listing_table(result.listings).observations["observed_on"].values)
        if content.observed_on not in (None, day) and not is_dated:
            self._report.notes.append(f"{location}: Moved from {content.observed_on} to {day}.")

    def _build_provenance(
        self, location: str, medium: Medium, day: date, **fields: Any
    ) -> Provenance:
        locations = self._source.locations
        return Provenance(
            run_id=self._context.run_id,
            source=self._source.name,
            location=redact_location(location),
            directory=self._get_path(location).parent,
            medium=medium,
            day=day,
            priority=locations.index(location) if location in locations else len(locations),
            **fields,
        )

    def _store_result(
        self, ledger: Database, provenance: Provenance, result: CollectionResult
    ) -> set[str]:
        product_ids = store_result(ledger, provenance, result)
        self._product_ids |= product_ids
        self._report.add_result(provenance.location, result)
        self._check_item_count(ledger, provenance, result)
        return product_ids

    def _check_item_count(
        self, ledger: Database, provenance: Provenance, result: CollectionResult
    ) -> None:
        """Record the item count of the latest day, and report it if it is far below the usual."""
        days = to_listing_table(result.listings).get_days(provenance.day)
        last_day = max(days.values, default=None)
        item_count = int(days.match_rows(lambda day: day == last_day).sum()) + len(result.stories)
        if not item_count and result.outcome != Outcome.COMPLETE:
            return  # Its outcome already reports the failure.
        usual_count = ledger.fetch_value(
            _RECORD_ITEM_COUNT,
            source=provenance.source,
            location=provenance.location,
            run_id=provenance.run_id,
            item_count=item_count,
        )
        if usual_count >= _MIN_USUAL_ITEM_COUNT and item_count < _SHRINK_RATIO * usual_count:
            self._report.has_shrunk = True
            self._report.messages.append(
                f"{provenance.location}: Only {item_count:,} found, where {usual_count:,} is usual."
            )

    def _report_missing_blocks(self) -> None:
        """Report a last crawl that is capped, or lacks an unconfirmed block, as cut short."""
        with self._context.ledger.transaction() as ledger:
            crawls = compute_presence(ledger, self._source.name)
        last_crawls = {crawl.location: crawl for crawl in crawls}
        for location in map(redact_location, self._selection.locations):
            if (crawl := last_crawls.get(location)) and crawl.unconfirmed_count:
                message = (
                    f"{crawl.unconfirmed_count:,} products are missing on {crawl.day}. "
                    "They count as not seen until later crawls confirm their removal."
                )
                self._report_outcome(location, Outcome.CUT_SHORT, message)
            elif crawl and crawl.is_capped:
                message = (
                    "The list keeps its length while its products change, so it is taken for the "
                    "start of a longer one. It gives no shares over time, delistings or new-in."
                )
                self._report_outcome(location, Outcome.CUT_SHORT, message)

    def _report_outcome(self, location: str, outcome: Outcome, message: str) -> None:
        self._report.add_result(location, CollectionResult(outcome=outcome, message=message))


def _is_document(path: Path) -> bool:
    """Return whether `path` is to be read as a table or a saved page."""
    return not path.is_dir() and not is_photo(path)
