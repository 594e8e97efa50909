"""List sizes from earlier crawls, which tell a temporary shortfall from a permanent one."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import date, timedelta
from typing import Any

from spiders.crawl.job import CrawlJob
from warehouse.files import atomic_write

MIN_FRACTION_OF_TOTAL = 0.95
"""A stated total may be slightly stale, or count a product twice."""
MAX_COLOURWAYS_PER_PRODUCT = 6
"""A higher ratio of stated total to products found is never attributed to colourways."""
CONFIRMATION_PERIOD = timedelta(days=7)
"""How long a suspicious list size must persist to be accepted."""

_MIN_RELATIVE_COVERAGE = 0.9
_MAX_BASELINE_AGE = timedelta(days=28)


def is_below_total(product_count: int, stated_total: int) -> bool:
    """Return whether `product_count` falls short of `stated_total` by more than the tolerance."""
    return product_count < MIN_FRACTION_OF_TOTAL * stated_total


@dataclass
class _ListSize:
    product_count: int
    stated_total: int
    observed_on: date
    accepted_from: date
    """First date on which a repeat of this shortfall is accepted."""

    def has_similar_shortfall(self, product_count: int, stated_total: int) -> bool:
        coverage = self.product_count / self.stated_total
        return is_below_total(self.product_count, self.stated_total) and (
            product_count / stated_total >= _MIN_RELATIVE_COVERAGE * coverage
            or stated_total - product_count <= self.stated_total - self.product_count
        )


@dataclass
class _State:
    list_sizes: dict[str, _ListSize] = field(default_factory=dict)
    product_count: int | None = None
    shrunk_on: date | None = None
    is_capped: bool = False


def _decode_object(values: dict[str, Any]) -> Any:
    """Convert the dates of a JSON object, and the object itself if it is a list size."""
    for key in ("observed_on", "accepted_from", "shrunk_on"):
        if values.get(key):
            values[key] = date.fromisoformat(values[key])
    return _ListSize(**values) if "stated_total" in values else values


class Baseline:
    """Stored in the page cache. Losing it only restarts the confirmation periods."""

    def __init__(self, job: CrawlJob) -> None:
        self._has_fixed_size = False
        """A list below its stated total has exactly as many products as in the last crawl."""
        self._today = job.today
        self._path = job.cache / f"baseline-{hash_url(job.url or '')}.json"
        self._state = _State()
        with suppress(OSError, ValueError, TypeError):
            self._state = _State(**json.loads(self._path.read_bytes(), object_hook=_decode_object))

    @property
    def product_count(self) -> int | None:
        """Number of product pages that the last complete crawl found."""
        return self._state.product_count

    def set_product_count(self, product_count: int) -> None:
        """Record the size of a complete crawl, and clear any pending shrinkage."""
        self._state.product_count, self._state.shrunk_on = product_count, None
        self._state.is_capped = False
        self._save()

    def check_cap(self, *, has_new_products: bool) -> bool:
        """Return whether the list is capped, given that products which left it are still on sale.

        It is once new products displace others without changing its size, and until that changes.
        """
        self._state.is_capped = self._has_fixed_size and (has_new_products or self._state.is_capped)
        self._save()
        return self._state.is_capped

    def record_shrinkage(self) -> date:
        """Record that a block of products is missing. Return the date from which it is accepted."""
        self._state.shrunk_on = self._state.shrunk_on or self._today
        self._save()
        return self._state.shrunk_on + CONFIRMATION_PERIOD

    def check_total(
        self, url: str, product_count: int, stated_total: int, *, is_json: bool
    ) -> bool:
        """Record the size of the list at `url`, and return whether it counts as complete.

        A total that counts colourways exceeds the product count by a stable ratio, so a shortfall
        is accepted when the next crawl repeats it. It must last for `CONFIRMATION_PERIOD` if the
        ratio has changed, or if the list is JSON, where colourways can be counted directly.
        """
        key, today = hash_url(url), self._today
        previous = self._state.list_sizes.get(key)
        is_complete = not is_below_total(product_count, stated_total)
        accepted_from = today + CONFIRMATION_PERIOD if previous or is_json else today
        if previous and not is_complete:
            if previous.has_similar_shortfall(product_count, stated_total):
                accepted_from = previous.accepted_from
                is_plausible = stated_total <= MAX_COLOURWAYS_PER_PRODUCT * product_count
                is_complete = is_plausible and today >= accepted_from
                self._has_fixed_size |= product_count == previous.product_count
            elif (
                product_count < previous.product_count
                and today - previous.observed_on < _MAX_BASELINE_AGE
            ):
                return False  # A truncated list must not become the baseline.
        self._state.list_sizes[key] = _ListSize(
            product_count=product_count,
            stated_total=stated_total,
            observed_on=today,
            accepted_from=accepted_from,
        )
        self._save()
        return is_complete

    def _save(self) -> None:
        with suppress(OSError), atomic_write(self._path) as temporary_path:
            temporary_path.write_text(json.dumps(asdict(self._state), default=str))


def hash_url(url: str) -> str:
    """Return a digest of `url` for use as a cache key or file name."""
    return hashlib.sha256(url.encode()).hexdigest()[:24]
