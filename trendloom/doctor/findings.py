"""Runs one check, and turns its result or its exception into a finding."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from warehouse.errors import TrendloomError
from warehouse.locks import WorkspaceLockedError
from warehouse.published import DatabaseLockedError, NothingPublishedError
from warehouse.redaction import redact_secrets


class Finding(NamedTuple):
    """A check's result. A fault prevents runs or has lost data; a warning does neither yet."""

    level: Literal["ok", "warning", "fault"]
    subject: str
    detail: str


class NonFatalError(TrendloomError):
    """Raised by a check to report a warning."""


def run_check(subject: str, check: Callable[[], str], advice: str = "") -> Finding:
    """Call `check`, which returns a description or raises. `advice` follows a fault's cause."""
    try:
        return Finding("ok", subject, redact_secrets(check()))
    except (
        NonFatalError,
        NothingPublishedError,
        DatabaseLockedError,
        WorkspaceLockedError,
    ) as error:
        return Finding("warning", subject, redact_secrets(str(error)))
    except Exception as error:  # No failure may prevent the remaining checks.
        cause = str(error).partition("\n")[0] or repr(error)
        return Finding("fault", subject, redact_secrets(f"{cause} {advice}".strip()))
