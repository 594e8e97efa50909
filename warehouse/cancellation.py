"""Cooperative cancellation of a worker thread, since only the main one gets KeyboardInterrupt."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_cancel_event = ContextVar[threading.Event | None]("cancel_event", default=None)


class WorkCancelledError(Exception):
    """Ends a worker thread after the run was interrupted."""


@contextmanager
def watch_cancellation(event: threading.Event) -> Iterator[None]:
    """Make `raise_if_cancelled` raise in the block once `event` is set."""
    with _cancel_event.set(event):
        yield


def raise_if_cancelled() -> None:
    """Raise `WorkCancelledError` if the watched event is set. Long loops call it for each batch."""
    if (event := _cancel_event.get()) and event.is_set():
        raise WorkCancelledError
