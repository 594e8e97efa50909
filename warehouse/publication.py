"""A read-only handle on the results of one run, which the query functions of every feature take."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import duckdb

from warehouse.database import Database, load_query, load_script
from warehouse.errors import TrendloomError
from warehouse.published import open_published
from warehouse.scope import Scope, ScopeParameters
from warehouse.settings import load_settings
from warehouse.taxonomy import VERTICALS
from warehouse.workspace import Workspace


@dataclass(frozen=True, slots=True)
class ModelVersions:
    """The models that produced a publication's detections and embeddings."""

    detector: str
    encoder: str
    semantic_model: str | None
    semantic_revision: str | None


_MODEL_VERSIONS = load_query(__file__, "model_versions", ModelVersions)
_KINDS = load_script(__file__, "kinds")
_IS_SIMULATED_BY_SOURCE = load_script(__file__, "is_simulated_by_source")


@dataclass
class _CacheEntry:
    lock: Lock = field(default_factory=Lock)
    values_by_version: dict[Hashable, Any] = field(default_factory=dict)


type _Cache = dict[Hashable, _CacheEntry]


@dataclass(frozen=True)
class Publication:
    """One published database. It stays the same even if a later run replaces the file."""

    database: Database
    default_verticals: Sequence[str] = ()
    _cache: _Cache = field(default_factory=dict, repr=False)

    def get_cached[T](
        self, load: Callable[..., T], /, *, version: Hashable = None, **arguments: object
    ) -> T:
        """Return `load(self, **arguments)`, computed once per published file and process.

        Args:
            load: A module-level function. Its result is shared between threads, so it must not be
                modified, and must not refer to the connection.
            version: Identifies any other input of `load`. A new value replaces the cached result.
        """
        entry = self._cache.setdefault((load, repr(arguments)), _CacheEntry())
        with entry.lock:
            if version not in entry.values_by_version:
                entry.values_by_version.clear()
                entry.values_by_version[version] = load(self, **arguments)
            return entry.values_by_version[version]

    @contextmanager
    def open_session(self) -> Iterator[Publication]:
        """Open a handle on the same publication and cache, for use by the calling thread."""
        with self.database.open_session() as database:
            yield replace(self, database=database)

    def resolve_scope(self, scope: Scope) -> ScopeParameters:
        """Return `scope` as SQL parameters. An unknown source or vertical is an error."""
        return scope.to_parameters(
            self.get_cached(_load_sources), self.list_known_verticals(), self.default_verticals
        )

    def list_known_verticals(self) -> list[str]:
        """Return the shipped verticals, then the kinds that the workspace's vocabulary adds."""
        return list(dict.fromkeys([*VERTICALS, *self.get_cached(_load_kinds)]))

    def is_simulated(self, scope: Scope) -> bool:
        """Return whether any source in `scope` is simulated."""
        is_simulated = self.get_cached(_load_sources)
        return any(is_simulated.get(source) for source in scope.sources or is_simulated)

    def get_model_versions(self) -> ModelVersions:
        """Return the versions of the detector, the encoder and the semantic model."""
        return self.database.fetch_one(_MODEL_VERSIONS)


def _load_kinds(publication: Publication) -> list[str]:
    return publication.database.fetch_column(_KINDS)


def _load_sources(publication: Publication) -> dict[str, bool]:
    return publication.database.fetch_mapping(_IS_SIMULATED_BY_SOURCE)


@contextmanager
def open_publication(workspace: Workspace) -> Iterator[Publication]:
    """Open the latest publication. All handles on the same file share one cache."""
    default_verticals = load_settings(workspace.settings_path).verticals
    signature = get_file_signature(workspace.published_path)
    with open_published(workspace) as database:
        # If a run replaced the file meanwhile, either version may have been opened.
        is_unchanged = signature == get_file_signature(workspace.published_path)
        cache = _get_shared_cache(signature) if is_unchanged else {}
        yield Publication(database, default_verticals, cache)


def get_file_signature(path: Path) -> Hashable:
    """Return a value that changes when `path` is replaced or modified, or None if it is missing."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return path, status.st_ino, status.st_mtime_ns


@lru_cache(maxsize=1)
def _get_shared_cache(_signature: Hashable) -> _Cache:
    return {}


@contextmanager
def execute_user_query(workspace: Workspace, query: str) -> Iterator[duckdb.DuckDBPyConnection]:
    """Execute the user's SQL read-only on the latest publication, and yield its result."""
    with open_published(workspace, allow_older_format=True) as database:
        try:
            if not database.connection.extract_statements(query):
                raise TrendloomError("The query is empty.")
            yield database.connection.execute(query)
        except duckdb.Error as error:
            raise TrendloomError(str(error)) from error
