"""Queries about the sources, runs and size of a publication."""

from dataclasses import dataclass
from datetime import date, datetime

from warehouse.database import load_query, load_script
from warehouse.publication import Publication
from warehouse.scope import Scope


@dataclass(frozen=True, slots=True)
class SourceStatus:
    """A source, with the outcome and counts of its last run."""

    source: str
    is_own: bool
    is_simulated: bool
    first_read: date | None
    last_read: date | None
    outcome: str
    message: str | None
    products: int
    photos: int
    problems: int
    started_at: datetime


@dataclass(frozen=True, slots=True)
class SourceRun:
    """A row of the view `runs`."""

    run_id: int
    source: str
    started_at: datetime
    outcome: str
    products: int
    photos: int
    message: str | None
    problems: int


@dataclass(frozen=True, slots=True)
class SourceProblem:
    """A photo, page or row that could not be read."""

    source: str
    subject: str
    cause: str


@dataclass(frozen=True, slots=True)
class Totals:
    """Row counts of a whole publication."""

    products: int
    photos: int
    photos_without_garments: int
    garments: int
    styles: int


@dataclass(frozen=True, slots=True)
class Extent:
    """The range of crawl dates in a scope, and its counts of shops and listed products."""

    first_day: date | None
    last_day: date | None
    shops: int
    products: int


@dataclass(frozen=True, slots=True)
class AttributeHead:
    """The cross-validated accuracy of an attribute classifier trained on product titles."""

    category: str
    attribute: str
    examples: int
    accuracy: float
    baseline: float
    has_skill: bool


_SOURCES = load_query(__file__, "sources", SourceStatus)
_RUNS = load_query(__file__, "runs", SourceRun)
_PROBLEMS = load_query(__file__, "problems", SourceProblem)
_TOTALS = load_query(__file__, "totals", Totals)
_EXTENT = load_query(__file__, "extent", Extent)
_ATTRIBUTE_HEADS = load_query(__file__, "attribute_heads", AttributeHead)
_VERTICALS = load_script(__file__, "verticals")
_CATEGORIES = load_script(__file__, "categories")


def list_sources(publication: Publication) -> list[SourceStatus]:
    """Return every source, sorted by name."""
    return publication.database.fetch_all(_SOURCES)


def list_runs(publication: Publication) -> list[SourceRun]:
    """Return the 200 most recent runs of any source, newest first."""
    return publication.database.fetch_all(_RUNS)


def list_problems(publication: Publication) -> list[SourceProblem]:
    """Return up to 1,000 problems from the last run of each source."""
    return publication.database.fetch_all(_PROBLEMS)


def get_totals(publication: Publication) -> Totals:
    """Count the products, photos, garments and styles."""
    return publication.database.fetch_one(_TOTALS)


def get_extent(publication: Publication, scope: Scope) -> Extent:
    """Return the date range and size of `scope`."""
    return publication.database.fetch_one(_EXTENT, **publication.resolve_scope(scope))


def list_verticals(publication: Publication) -> list[str]:
    """Return the verticals that have a product or a counted garment, in taxonomy order."""
    populated_verticals = set(publication.database.fetch_column(_VERTICALS))
    return [
        vertical
        for vertical in publication.list_known_verticals()
        if vertical in populated_verticals
    ]


def list_categories(publication: Publication, scope: Scope) -> list[str]:
    """Return the categories of the listed products and magazine garments, largest first."""
    return publication.database.fetch_column(_CATEGORIES, **publication.resolve_scope(scope))


def list_attribute_heads(publication: Publication) -> list[AttributeHead]:
    """Return the accuracy of each attribute classifier, by category and attribute."""
    return publication.database.fetch_all(_ATTRIBUTE_HEADS)
