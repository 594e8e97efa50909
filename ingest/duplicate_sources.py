"""Detection of a shop whose products would be stored twice, under two source names."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from ingest.absence import get_series_key
from warehouse.database import Database, load_query, load_script
from warehouse.errors import TrendloomError
from warehouse.ledger import read_ledger
from warehouse.records import Listing
from warehouse.settings import Settings, Source
from warehouse.workspace import Workspace
lazy from ingest.listing_table import to_listing_table
lazy from ingest.local_files import is_table, read_file


@dataclass(frozen=True, slots=True)
class _ProductKeys:
    source: str
    sku: str | None
    url: str | None
    name: str | None


@dataclass(frozen=True, slots=True)
class _SourceLocation:
    source: str
    location: str
    is_own: bool


_FORMER_NAMES = load_script(__file__, "former_names")
_PRODUCT_KEYS = load_query(__file__, "product_keys", _ProductKeys)
_SOURCE_LOCATIONS = load_query(__file__, "source_locations", _SourceLocation)

_MIN_SHARED_PRODUCTS = 2
_MIN_SHARED_RATIO = 0.5
_MIN_DISTINCTIVE_SKU_LENGTH = 6


@dataclass
class _Catalogue:
    """The keys by which the products of a source or a table are recognised in another."""

    urls: set[str] = field(default_factory=set)
    labels: set[tuple[str | None, str]] = field(default_factory=set)
    """SKU and name. Different shops have the SKUs 1, 2 and 3, so a SKU alone proves little."""
    long_skus: set[str] = field(default_factory=set)
    """They count only between files of one series."""
    series_keys: set[str] = field(default_factory=set)
    is_own: bool = False

    def add_product(self, sku: str | None, url: str | None, name: str | None) -> None:
        if url:
            self.urls.add(url)
        if name:
            self.labels.add((sku, name))
        elif sku and len(sku) >= _MIN_DISTINCTIVE_SKU_LENGTH:
            self.long_skus.add(sku)

    def count_shared(self, other: _Catalogue) -> int:
        """Return the number of shared products, or 0 if they are too few for one shop."""
        hosts, other_hosts = ({urlsplit(url).netloc for url in c.urls} for c in (self, other))
        if hosts and other_hosts and hosts.isdisjoint(other_hosts):
            return 0
        if self.is_own and not other.is_own:  # A retailer may stock what a rival does.
            return 0
        key_sets: list[tuple[set[Any], set[Any]]] = [
            (self.urls, other.urls),
            (self.labels, other.labels),
        ]
        if self.series_keys & other.series_keys:
            key_sets.append((self.long_skus, other.long_skus))
        for keys, other_keys in key_sets:
            minimum = _MIN_SHARED_RATIO * min(len(keys), len(other_keys))
            if (count := len(keys & other_keys)) >= max(minimum, _MIN_SHARED_PRODUCTS):
                return count
        return 0


def refuse_duplicate_tables(workspace: Workspace, new_sources: Sequence[Source]) -> None:
    """Raise `TrendloomError` if an unnamed table holds the products of another source.

    Args:
        new_sources: Sources that are about to be created and named after their file.
    """
    catalogues = _read_catalogues(workspace) if new_sources else {}
    if len(catalogues) + len(new_sources) < 2:
        return
    paths = {source.name: str(workspace.root / source.locations[0]) for source in new_sources}
    for source in new_sources:
        path = paths[source.name]
        catalogue = _Catalogue(series_keys={get_series_key(source.locations[0])}, is_own=source.own)
        for listing in _read_descriptions(workspace, source):
            catalogue.add_product(listing.sku, listing.url, listing.name)
        counts = {
            name: catalogue.count_shared(other)
            for name, other in catalogues.items()
            if name != source.name
        }
        if any(counts.values()):
            name = max(counts, key=counts.__getitem__)
            files = [paths[name], path] if name in paths else [path]
            command = shlex.join(["trendloom", "run", *files, "--name", name])
            raise TrendloomError(
                f"{path} has {counts[name]:,} products in common with {name!r}, and would list "
                f"them twice. If it is the same shop, type `{command}`, with your other options. "
                "If it is another shop, give it a --name of its own."
            )
        catalogues[source.name] = catalogue


def get_rename_hint(
    ledger: Database, settings: Settings, source: Source, locations: Iterable[str]
) -> str | None:
    """Return an error message if `source` was renamed in the settings but not in the ledger.

    Args:
        locations: The source's locations as the ledger stores them.
    """
    if source.simulated:
        return None
    saved_names = [saved.name for saved in settings.sources]
    for old_name in ledger.fetch_column(
        _FORMER_NAMES, source=source.name, locations=list(locations), saved=saved_names
    ):
        command = shlex.join(["trendloom", "rename", old_name, source.name])
        return (
            f"Its history is stored under the name {old_name!r}, and reading it would list the "
            f"same products twice. To continue that history, type `{command}`."
        )
    return None


def _read_catalogues(workspace: Workspace) -> dict[str, _Catalogue]:
    catalogues: dict[str, _Catalogue] = defaultdict(_Catalogue)
    if workspace.ledger_path.exists():
        with read_ledger(workspace) as ledger:
            for product in ledger.fetch_all(_PRODUCT_KEYS):
                catalogues[product.source].add_product(product.sku, product.url, product.name)
            for row in ledger.fetch_all(_SOURCE_LOCATIONS):
                catalogues[row.source].series_keys.add(get_series_key(row.location))
                catalogues[row.source].is_own = row.is_own
    return catalogues


def _read_descriptions(workspace: Workspace, source: Source) -> Sequence[Listing]:
    path = workspace.root / source.locations[0]
    with suppress(TrendloomError, OSError, ValueError, OverflowError):  # The run reports these.
        if path.is_file() and is_table(path):
            options = source.model_dump(include={"date_order", "currency", "columns", "encoding"})
            result = read_file(path, photos_per_product=0, **options)
            return to_listing_table(result.listings).descriptions.values
    return ()
