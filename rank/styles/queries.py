"""Queries about styles: their size, trend classification and typical garments."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal, Unpack

from warehouse.database import load_query
from warehouse.formatting import format_count
from warehouse.publication import Publication
from warehouse.records import Box
from warehouse.scope import Scope, ScopeParameters


@dataclass(frozen=True, slots=True)
class Figures[StyleId]:
    """The columns of the view `styles`, whose comments describe them.

    Ratings are given only for a style. Figures of change are None without a history in the scope.
    """

    style_id: StyleId
    category: str
    name: str
    size: int
    share: float
    status: Literal["trending", "lagging", "steady"]
    basis: Literal["snapshot", "history"]
    rated: int | None
    rating: float | None
    popularity: float | None
    born_on: date | None
    stage: str
    reason: str
    momentum: float | None
    momentum_low: float | None
    momentum_high: float | None
    share_before: float | None
    share_after: float | None
    demand_change: float | None
    ratings_per_day: float | None
    sell_outs: int | None
    restocks: int | None
    markdowns: int | None
    strength: float | None
    q_value: float | None
    products_tested: int | None
    is_pooled: bool | None
    shops: int | None
    shop_names: str | None
    first_day: date | None
    last_day: date | None
    can_tell_season: bool | None


@dataclass(frozen=True, slots=True)
class Style(Figures[int]):
    """A row of the view `styles`."""


@dataclass(frozen=True, slots=True)
class StyleExample:
    """A garment that is typical of its style."""

    style_id: int
    garment_id: str
    photo_id: str
    box: Box
    category: str
    colour: str
    product_id: str | None
    name: str | None
    url: str | None


@dataclass(frozen=True, slots=True)
class SourceShare:
    """A style's garment count in one source, and its share of that source's category."""

    style_id: int
    source: str
    garments: int
    share: float


@dataclass(frozen=True, slots=True)
class SharedAttribute:
    """An attribute value, and the share of a style's garments that are known to have it."""

    attribute: str
    value: str
    share: float


@dataclass(frozen=True, slots=True)
class ClusteringScore:
    """A row of the view `clustering_scores`."""

    category: str
    method: str
    garments: int
    clusters: int
    silhouette: float | None
    compared_on: date


_ALL_STYLES = load_query(__file__, "all_styles", Style)
_SCOPED_STYLES = load_query(__file__, "scoped_styles", Style)
_STYLE_EXAMPLES = load_query(__file__, "style_examples", StyleExample)
_SHARED_ATTRIBUTES = load_query(__file__, "shared_attributes", SharedAttribute)
_SOURCE_SHARES = load_query(__file__, "source_shares", SourceShare)
_CLUSTERING_SCORES = load_query(__file__, "clustering_scores", ClusteringScore)


def list_styles(publication: Publication, scope: Scope) -> Sequence[Style]:
    """Return every style as measured within `scope`, largest first."""
    return publication.get_cached(_load_styles, **publication.resolve_scope(scope))


def _load_styles(publication: Publication, **parameters: Unpack[ScopeParameters]) -> list[Style]:
    # Only the unfiltered classification is stored. Any other is computed, which is slow.
    query = _SCOPED_STYLES if any(parameters.values()) else _ALL_STYLES
    return publication.database.fetch_all(query, **parameters)


def list_style_examples(
    publication: Publication,
    scope: Scope,
    style_ids: Sequence[int],
    limit: int,
    *,
    prefers_magazines: bool = False,
) -> list[StyleExample]:
    """Return up to `limit` garments of each style: current ones first, then the most typical.

    They are all products or all from magazines, whichever is preferred and the style has.
    """
    return publication.database.fetch_all(
        _STYLE_EXAMPLES,
        style_ids=list(style_ids),
        limit=limit,
        prefers_magazines=prefers_magazines,
        **publication.resolve_scope(scope),
    )


def list_shared_attributes(
    publication: Publication, scope: Scope, style_id: int
) -> list[SharedAttribute]:
    """Return the values that most of a style's garments in `scope` have, most frequent first."""
    parameters = publication.resolve_scope(scope)
    return publication.database.fetch_all(_SHARED_ATTRIBUTES, style_id=style_id, **parameters)


def list_source_shares(publication: Publication, scope: Scope) -> list[SourceShare]:
    """Return the share of each style in each source."""
    return publication.database.fetch_all(_SOURCE_SHARES, **publication.resolve_scope(scope))


def list_clustering_scores(publication: Publication) -> list[ClusteringScore]:
    """Return each method's silhouette at the last refit, best first within each category."""
    return publication.database.fetch_all(_CLUSTERING_SCORES)


def format_style_rating(style: Figures[Any]) -> str:
    """Return the mean rating of a style's products, and how many are rated."""
    if not style.rated:
        return "no ratings"
    return f"{style.rating:.1f} stars over {format_count(style.rated, 'rated design')}"
