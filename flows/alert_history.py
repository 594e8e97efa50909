"""The alerts that a scheduled flow has sent, so that a lasting fault is not sent every day."""

import json
import re
import time
from contextlib import suppress
from pathlib import Path

from warehouse.files import atomic_write

REMINDER_SECONDS = 6.5 * 24 * 3600
"""Under a week, since the duration of a run varies."""


class AlertHistory:
    """The time at which each alert was last sent. Each line of a message is one alert."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._sent_at: dict[str, float] = {}
        with suppress(OSError, ValueError):
            self._sent_at = json.loads(path.read_bytes())

    def is_due(self, message: str) -> bool:
        """Return whether an alert in `message` is new, or its reminder is due."""
        ages = (time.time() - self._sent_at.get(key, 0) for key in _get_keys(message))
        return not all(0 <= age < REMINDER_SECONDS for age in ages)

    def record_sent(self, message: str) -> None:
        """Record that the alerts in `message` were sent now."""
        self._save(dict.fromkeys(_get_keys(message), time.time()))

    def forget_resolved(self, message: str) -> None:
        """Drop the alerts that `message` lacks, so that they are sent if they recur."""
        if resolved_keys := self._sent_at.keys() - _get_keys(message):
            self._save({key: self._sent_at[key] for key in self._sent_at.keys() - resolved_keys})

    def _save(self, sent_at: dict[str, float]) -> None:
        self._sent_at = sent_at
        with atomic_write(self._path) as temporary_path:
            temporary_path.write_text(json.dumps(sent_at))


def _get_keys(message: str) -> set[str]:
    """Return the lines without the counts and dates after their subject, which change daily."""
    lines = (line.partition(": ") for line in message.splitlines())
    return {subject + re.sub(r"\d[\d,]*", "", detail) for subject, _, detail in lines}
