"""The search query that the command line and the dashboard share."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from encode.model_selection import load_published_model
from rank.search.index import get_product_index
from warehouse.database import load_query
from warehouse.publication import Publication
from warehouse.scope import Scope
from warehouse.taxonomy import parse_garment_kind
from warehouse.workspace import Workspace
lazy from rank.popularity.photo_scoring import detect_query_garments

CSV_HEADER = ("product_id", "sku", "name", "source", "price", "score")


@dataclass(frozen=True)
class QueryGarment:
    """The garment in a query photo."""

    category: str
    colour: str
    embedding: np.ndarray
    """The semantic embedding or, without that model, the shipped encoder's."""


@dataclass(frozen=True, slots=True)
class ProductMatch:
    """A listed product that matches a query."""

    product_id: str
    sku: str | None
    name: str | None
    source: str
    price: float | None
    score: float
    """From 0 to 1. Comparable only within one query."""
    url: str | None
    list_price: float | None
    currency: str | None
    pack_size: int | None
    in_stock: bool | None
    rating: float | None
    rating_count: int | None
    category: str | None
    popularity: float | None
    popularity_low: float | None
    popularity_high: float | None
    is_predicted: bool
    style_id: int | None
    photo_id: str | None


_MATCHES = load_query(__file__, "matches", ProductMatch)


def embed_query_photo(
    workspace: Workspace, publication: Publication, photo: Path | bytes, text: str = ""
) -> QueryGarment:
    """Return the photo's garment of the category that `text` names, else the most prominent."""
    garments = detect_query_garments(workspace, publication, photo)
    named = parse_garment_kind(text)
    garment = min(garments, key=lambda item: item.detection.category != (named and named.category))
    appearance = garment.appearance
    embedding = garment.semantic_embedding
    return QueryGarment(
        garment.detection.category,
        appearance.palette[0].name,
        appearance.embedding if embedding is None else embedding,
    )


def search_products(
    publication: Publication,
    scope: Scope,
    text: str,
    garment: QueryGarment | None = None,
    *,
    limit: int,
    offset: int = 0,
    product_ids: Sequence[str] | None = None,
) -> list[ProductMatch]:
    """Return one page of the matching products, the best first.

    Args:
        garment: From `embed_query_photo`. Without `text`, only its category is searched.
        product_ids: If given, only these products are searched.
    """
    with ThreadPoolExecutor(1) as executor:
        # On a first query, each takes seconds. An error recurs when the text is embedded.
        if text.strip() and (model := load_published_model(publication)):
            executor.submit(model.load_text_tower)
        index = get_product_index(publication)
    mask = index.products.match_scope(publication.resolve_scope(scope))
    if product_ids is not None:
        mask &= index.products.match_column("product_id", *product_ids)
    if garment and not text.strip():
        mask &= index.products.match_column("category", garment.category)
    embedding = garment.embedding if garment else None
    hits = index.scorer.search_products(text, embedding, limit=offset + limit, mask=mask)[offset:]
    if not hits:
        return []
    rows, scores = zip(*hits, strict=True)
    hit_ids = index.products.items["product_id"].take(rows)
    table = pa.table({"product_id": hit_ids, "score": scores, "position": range(len(hits))})
    return publication.database.fetch_all(_MATCHES, hits=table)
