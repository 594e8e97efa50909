"""Displays progress events: bars on a terminal, and an occasional line in a log."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from trendloom.cli.output import print_message, sanitize_text
from warehouse.progress import ProgressEvent, logger

_LOG_INTERVAL_SECONDS = 10


class _ProgressHandler(logging.Handler):
    def __init__(self, bars: Progress) -> None:
        super().__init__()
        self._bars = bars
        self._task_ids: dict[str, TaskID] = {}
        self._last_logged_at: dict[str, float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        event: ProgressEvent = record.__dict__["progress"]
        if self._bars.disable:
            self._log_event(event)
        else:
            self._update_bar(event)

    def _log_event(self, event: ProgressEvent) -> None:
        logged_at = self._last_logged_at.get(event.label)
        if logged_at is None or time.monotonic() - logged_at > _LOG_INTERVAL_SECONDS:
            self._last_logged_at[event.label] = time.monotonic()
            suffix = f": {event.detail}" if logged_at and event.detail else "..."
            print_message(event.label + suffix)

    def _update_bar(self, event: ProgressEvent) -> None:
        if event.label not in self._task_ids:
            description = sanitize_text(event.label)
            self._task_ids[event.label] = self._bars.add_task(description, total=None, detail="")
        task_id = self._task_ids[event.label]
        self._bars.update(
            task_id, completed=event.completed, total=event.total, detail=event.detail
        )


@contextmanager
def show_progress() -> Iterator[None]:
    """Display the block's progress events on standard error."""
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[detail]}", markup=False),
        TimeElapsedColumn(),
    )
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bars:
        handler = _ProgressHandler(bars)
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        logger.propagate = False
        try:
            yield
        finally:
            logger.removeHandler(handler)
