"""Progress reporting through log records, which a terminal and a scheduler render differently."""

import logging
from collections.abc import Iterable, Iterator
from typing import NamedTuple

logger = logging.getLogger("trendloom.progress")


class ProgressEvent(NamedTuple):
    """The state of one task. It is the attribute `progress` of each log record."""

    label: str
    completed: int
    total: int | None
    detail: str


def report_progress(
    label: str, completed: int = 0, total: int | None = None, detail: str = ""
) -> None:
    """Log the state of the task `label`, which has ended once `completed` reaches `total`."""
    detail = detail or (f"{completed:,} of {total:,}" if total else "")
    event = ProgressEvent(label, completed, total, detail)
    logger.info("%s %s", label, detail, extra={"progress": event})


def track_progress[T](label: str, items: Iterable[T], total: int) -> Iterator[T]:
    """Yield `items`, reporting progress for each."""
    for completed, item in enumerate(items, 1):
        report_progress(label, completed, total)
        yield item
