"""Keeps source credentials out of exceptions, which Prefect stores and logs record."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from warehouse.errors import TrendloomError
from warehouse.redaction import redact_secrets


@contextmanager
def redact_exceptions() -> Iterator[None]:
    """Replace an exception whose traceback quotes credentials."""
    try:
        yield
    except Exception as error:
        formatted = "".join(traceback.format_exception(error))
        if redact_secrets(formatted) == formatted:
            raise
        unchained = "".join(traceback.format_exception(error, chain=False))
        if redact_secrets(unchained) == unchained:  # Callers depend on its type.
            raise error from None
        message = str(error) if isinstance(error, TrendloomError) else formatted
        raise TrendloomError(redact_secrets(message)) from None
