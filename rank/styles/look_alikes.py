"""Similarity search: the garments and the style nearest to an embedding."""

from dataclasses import dataclass

import numpy as np

from rank.styles.embedding_index import get_embedding_index
from warehouse.database import load_query
from warehouse.errors import TrendloomError
from warehouse.publication import Publication
from warehouse.records import Box
from warehouse.scope import Scope

_CANDIDATES_PER_RESULT = 30
"""Oversampling, because colourways and duplicate photos collapse into one result."""


@dataclass(frozen=True, slots=True)
class LookAlike:
    """A garment that resembles the query, with its product or story."""

    garment_id: str
    likeness: float
    """Cosine similarity, under its released JSON key."""
    product_id: str | None
    source: str
    name: str | None
    url: str | None
    brand: str | None
    price: float | None
    currency: str | None
    rating: float | None
    rating_count: int | None
    popularity: float | None
    popularity_low: float | None
    popularity_high: float | None
    category: str
    colour: str
    style_id: int | None
    photo_id: str
    box: Box
    pack_size: int | None
    list_price: float | None


@dataclass(frozen=True, slots=True)
class NearestStyle:
    """The style of the most similar garment."""

    style_id: int
    name: str
    likeness: float
    """Cosine similarity to that garment, under its released JSON key."""


@dataclass(frozen=True, slots=True)
class _QueryGarment:
    category: str
    embedding: tuple[float, ...]
    photo_id: str
    family_id: str | None


_LOOK_ALIKES = load_query(__file__, "look_alikes", LookAlike)
_QUERY_GARMENT = load_query(__file__, "query_garment", _QueryGarment)
_NEAREST_STYLE = load_query(__file__, "nearest_style", NearestStyle)


def find_look_alikes(
    publication: Publication,
    embedding: np.ndarray,
    category: str,
    scope: Scope,
    limit: int,
    *,
    excluded_photo_id: str | None = None,
    excluded_family_id: str | None = None,
) -> list[LookAlike]:
    """Return current garments of `category`, most similar first, one per family and photo."""
    index = get_embedding_index(publication)
    mask = index.match_column("category", category)
    mask = mask & index.match_scope(publication.resolve_scope(scope))
    return publication.database.fetch_all(
        _LOOK_ALIKES,
        nearest=index.find_nearest(embedding, limit * _CANDIDATES_PER_RESULT, mask).select(
            ["garment_id", "similarity"]
        ),
        excluded_photo_id=excluded_photo_id,
        excluded_family_id=excluded_family_id,
        limit=limit,
    )


def find_item_look_alikes(
    publication: Publication, item_id: str, scope: Scope, limit: int
) -> list[LookAlike]:
    """Return the look-alikes of a published garment or product, except its own photo and family."""
    garment = publication.database.fetch_optional(_QUERY_GARMENT, item_id=item_id)
    if not garment:
        raise TrendloomError(f"There is no garment, or product with a garment, {item_id!r}.")
    return find_look_alikes(
        publication,
        np.array(garment.embedding),
        garment.category,
        scope,
        limit,
        excluded_photo_id=garment.photo_id,
        excluded_family_id=garment.family_id,
    )


def find_nearest_style(
    publication: Publication, embedding: np.ndarray, category: str
) -> NearestStyle | None:
    """Return the style of the most similar current garment of `category`, in any source."""
    index = get_embedding_index(publication)
    nearest = index.find_nearest(embedding, 1, index.match_column("category", category))
    return publication.database.fetch_optional(_NEAREST_STYLE, nearest=nearest)
