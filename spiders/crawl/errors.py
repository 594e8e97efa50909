"""Crawl errors, each with a cause and advice for the user."""

from contextlib import suppress
from http import HTTPStatus

from warehouse.records import Outcome
lazy from warehouse.settings import CrawlSettings

SAVE_PAGES_ADVICE = "save the pages from your browser and give Trendloom their directory"
TIME_LIMIT_CAUSE = "not downloaded within the time limit"

_BLOCKED_STATUSES = (401, 403, 429, 430, 451)


class FetchError(Exception):
    """A page or photo could not be fetched. `cause` is a clause that follows its URL."""

    outcome = Outcome.FAILED
    """The outcome of a crawl that has no records because of this error."""
    advice = "Check that the address opens in your browser, and run again later."

    def __init__(self, cause: str, advice: str | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.advice = advice or self.advice

    @property
    def message(self) -> str:
        """The cause followed by the advice."""
        return f"{self.cause}. {self.advice}"


class NotFoundError(FetchError):
    """The site reports that the resource does not exist."""


class BlockedError(FetchError):
    """The site rejects the crawler, by HTTP status or with a bot protection page."""

    outcome = Outcome.BLOCKED
    advice = f"Try later with a longer `delay` under [crawl], or {SAVE_PAGES_ADVICE}."


class RobotsDisallowedError(FetchError):
    """robots.txt disallows the URL."""

    outcome = Outcome.FORBIDDEN
    advice = (
        f"You can {SAVE_PAGES_ADVICE}. If the site's owner has allowed you to crawl it, "
        "set `permitted = true` on this source in trendloom.toml."
    )


class OffSiteError(FetchError):
    """The URL redirects to a site that the user did not name."""

    advice = "Add that site as a source."


class UnrecognisedPageError(FetchError):
    """The page was downloaded, but no extractor recognises its content."""

    advice = f"Give the address of a category, product, article or feed, or {SAVE_PAGES_ADVICE}."

    def __init__(self, cause: str = "no products or stories were recognised there") -> None:
        super().__init__(cause)


class CrawlAbortedError(Exception):
    """Stops all page requests, whereas a `FetchError` affects one URL."""

    def __init__(self, error: FetchError) -> None:
        super().__init__(error.cause)
        self.error = error


def create_time_limit_error(settings: CrawlSettings) -> FetchError:
    """Return the error for a crawl that has reached `settings.max_minutes`."""
    return FetchError(
        f"The time limit of {settings.max_minutes:g} minutes was reached",
        "Raise `max_minutes` under [crawl] in trendloom.toml, or name a narrower page.",
    )


def create_page_limit_error(settings: CrawlSettings) -> FetchError:
    """Return the error for a crawl that has reached `settings.max_pages`."""
    return FetchError(
        f"The limit of {settings.max_pages:,} pages was reached",
        "Raise `max_pages` under [crawl] in trendloom.toml, or name a narrower page.",
    )


def create_status_error(status: int) -> FetchError:
    """Return the error for an unsuccessful HTTP `status`."""
    status_text = f"HTTP {status}"
    with suppress(ValueError):
        status_text += f" {HTTPStatus(status).phrase}"
    if status in _BLOCKED_STATUSES:
        return BlockedError(f"the site refused the crawler ({status_text})")
    error_class = NotFoundError if status in (404, 410) else FetchError
    return error_class(f"the site answered {status_text}")
