"""Records the errors of a crawl, and derives its outcome from them."""

from spiders.crawl.errors import BlockedError, FetchError, NotFoundError, UnrecognisedPageError
from spiders.crawl.events import CrawlFinished, EventSink
from warehouse.records import Outcome, Problem


class CrawlStatus:
    """A problem loses fields or photos. A gap may lose products, so the crawl is incomplete."""

    def __init__(self, emit_event: EventSink) -> None:
        self.notes: list[str] = []
        self.gone_urls: list[str] = []
        """Expected product pages that the site confirms as removed."""
        self._emit_event = emit_event
        self._gaps: dict[str, FetchError] = {}
        self._abort_error: FetchError | None = None

    @property
    def has_gaps(self) -> bool:
        return bool(self._gaps)

    @property
    def is_blocked(self) -> bool:
        return any(isinstance(error, BlockedError) for error in self._gaps.values())

    def record_problem(self, url: str, error: FetchError) -> None:
        """Report an error at `url` that does not affect the outcome."""
        self._emit_event(Problem(url, error.cause))

    def record_gap(self, url: str, error: FetchError) -> None:
        """Report an error at `url` that may have lost products."""
        self._gaps.setdefault(url, error)
        self.record_problem(url, error)

    def discard_dead_link_gaps(self) -> None:
        """Drop the gaps of a strategy that found nothing, so they do not affect the next one."""
        self._gaps = {
            url: error
            for url, error in self._gaps.items()
            if not isinstance(error, NotFoundError | UnrecognisedPageError)
        }

    def abort(self, error: FetchError) -> None:
        """Record the `error` that stopped all page requests."""
        self._abort_error = error

    def build_result(self, *, has_records: bool) -> CrawlFinished:
        """Return the final event, with the outcome that the recorded errors imply."""
        outcome, message = self._get_outcome(has_records=has_records)
        return CrawlFinished(outcome, message, tuple(self.notes), tuple(sorted(self.gone_urls)))

    def _get_outcome(self, *, has_records: bool) -> tuple[Outcome, str]:
        if self._abort_error:
            error, message = self._abort_error, self._abort_error.message
            has_records = True  # Reaching a limit is not a failure of the site.
        elif self._gaps:
            url, error = min(
                self._gaps.items(), key=lambda gap: not isinstance(gap[1], BlockedError)
            )
            suffix = f" and {len(self._gaps) - 1:,} more" if len(self._gaps) > 1 else ""
            message = f"Could not read {url}{suffix}: {error.message}"
        else:
            return Outcome.COMPLETE, ""
        is_partial = has_records and not isinstance(error, BlockedError)
        return Outcome.CUT_SHORT if is_partial else error.outcome, message
