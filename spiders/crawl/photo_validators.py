"""The HTTP validators of a source's stored photos, and when each photo was last checked."""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from warehouse.files import atomic_write
from warehouse.redaction import create_token_mask

MAX_REVALIDATIONS = 500
REFETCH_SECONDS = 28 * 24 * 3600
"""A photo without validators can only be checked by downloading it, so that is done this rarely."""


class PhotoCheck(NamedTuple):
    """The result of the last request for a photo."""

    checked_at: float
    photo_id: str | None = None
    conditions: dict[str, str] | None = None
    """The headers of a conditional request for the content that `photo_id` names."""


class PhotoValidators:
    """`checks` by photo origin, kept in the source's cache directory."""

    def __init__(self, cache_directory: Path, source_url: str = "") -> None:
        self._path = cache_directory / "photos.json"
        self._token_mask = create_token_mask(source_url)
        self.checks: dict[str, PhotoCheck] = {}
        with suppress(OSError, ValueError):
            rows = json.loads(self._token_mask.unmask_text(self._path.read_text()))
            self.checks = {origin: PhotoCheck(*row) for origin, row in rows.items()}

    def select_due(self, origins: Iterable[str]) -> list[str]:
        """Return the `origins` to revalidate now, the least recently checked first.

        An origin without a recorded check starts its refetch interval here.
        """
        now = time.time()
        checks = {origin: self.checks.setdefault(origin, PhotoCheck(now)) for origin in origins}
        due_origins = (
            origin
            for origin, check in checks.items()
            if check.conditions or now - check.checked_at > REFETCH_SECONDS
        )
        return sorted(due_origins, key=lambda origin: checks[origin].checked_at)[:MAX_REVALIDATIONS]

    def save(self) -> None:
        """Write `checks`. A crawl can do without its cache, so errors are ignored."""
        with suppress(OSError), atomic_write(self._path) as temporary_path:
            temporary_path.write_text(self._token_mask.mask_text(json.dumps(self.checks)))
