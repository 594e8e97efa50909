"""The items that can be rated, with their model vectors, cached for each publication."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from encode.shapes import EMBEDDING_SIZE
from rank.styles.embedding_index import EmbeddingIndex
from recommend.twins.features import ATTRIBUTE_SCHEMA, Entities, find_indexes
from recommend.twins.model import STARS
from recommend.twins.model_store import get_model_path, load_model
from recommend.twins.recommender import RATING_SCHEMA, Recommender
from warehouse.arrays import to_matrix
from warehouse.database import Database, load_script
from warehouse.errors import TrendloomError
from warehouse.publication import Publication, get_file_signature, open_publication
from warehouse.published import open_published
from warehouse.scope import Scope
from warehouse.workspace import Workspace
lazy from ingest.product_lookup import ProductIndex

_ITEMS = load_script(__file__, "items")
_ITEM_ATTRIBUTES = load_script(__file__, "item_attributes")


@dataclass(frozen=True, slots=True)
class Item:
    """A product, or a declared item with only an id and a name. Field names are CSV headers."""

    item_id: str
    product_id: str | None
    source: str | None
    name: str | None
    url: str | None
    category: str | None
    photo_id: str | None
    box: list[float] | None


@dataclass(frozen=True, slots=True)
class SimilarItem(Item):
    """An item with its similarity to the query, from -1 to 1."""

    likeness: float


@dataclass(frozen=True)
class Catalog:
    """One recommender applied to the items of one publication."""

    workspace: Workspace
    recommender: Recommender
    encoder_version: str
    table: pa.Table
    """The result of the script `items`, without `embedding`."""
    vectors: np.ndarray

    @cached_property
    def item_ids(self) -> pa.Array:
        return self.table["item_id"].combine_chunks()

    @cached_property
    def rows_by_id(self) -> dict[str, int]:
        return {item_id: row for row, item_id in enumerate(self.item_ids.to_pylist())}

    @cached_property
    def similarity_embeddings(self) -> np.ndarray:
        return self.recommender.embed_items(self.vectors)

    @cached_property
    def family_indexes(self) -> np.ndarray:
        return find_indexes(self.table["family_id"], self.table["family_id"])

    def get_rows(self, item_ids: Iterable[str]) -> np.ndarray:
        """Return the rows of `item_ids`, omitting items declared since the last run."""
        return np.array([self.rows_by_id[key] for key in item_ids if key in self.rows_by_id], int)

    def resolve_names(self, names: Sequence[str]) -> np.ndarray:
        """Return the rows of items named as in a ratings file. An unknown name is an error."""
        item_ids = list(names)
        if not all(name in self.rows_by_id for name in names):
            with open_published(self.workspace) as published:
                products = ProductIndex(published)
            item_ids = [
                name if name in self.rows_by_id else products.find_product_id(name) or name
                for name in names
            ]
        if unknown_ids := [key for key in item_ids if key not in self.rows_by_id]:
            raise TrendloomError(f"There is no item {unknown_ids[0]!r}.")
        return self.get_rows(item_ids)

    def build_items[R: Item](
        self, row_type: type[R], rows: np.ndarray, **columns: Sequence[object]
    ) -> list[R]:
        """Return `rows` as `row_type`, whose additional fields are given by `columns`."""
        items = self.table.select([field.name for field in fields(Item)]).take(rows).to_pylist()
        for name, values in columns.items():
            for item, value in zip(items, values, strict=True):
                item[name] = value
        return [row_type(**item) for item in items]

    def match_scope(self, scope: Scope) -> np.ndarray:
        """Return a mask of the items in `scope`, including delisted ones."""
        with open_publication(self.workspace) as publication:
            parameters = publication.resolve_scope(scope)
        return EmbeddingIndex(self.table, self.vectors).match_scope(parameters)

    def match_available(self, scope: Scope | None, excluded_ids: Iterable[str] = ()) -> np.ndarray:
        """Return a mask of the items on sale. Default verticals do not hide declared items."""
        scope = scope or Scope()
        mask = self.match_scope(scope)
        if scope.is_empty:
            mask |= np.asarray(self.table["product_id"].is_null())
        mask[self.get_rows(excluded_ids)] = False
        return mask & np.asarray(self.table["is_current"])

    def select_top_rows(self, scores: np.ndarray, limit: int, mask: np.ndarray) -> np.ndarray:
        """Return the rows in `mask` with the highest scores, at most one per family."""
        rows = np.flatnonzero(mask)
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        return rows[np.sort(np.unique(self.family_indexes[rows], return_index=True)[1])[:limit]]

    def find_similar(
        self, embedding: np.ndarray, limit: int, mask: np.ndarray
    ) -> list[SimilarItem]:
        """Return the items in `mask` nearest to a similarity embedding, one per family."""
        similarities = self.similarity_embeddings @ embedding
        rows = self.select_top_rows(similarities, limit, mask)
        return self.build_items(SimilarItem, rows, likeness=similarities[rows].tolist())


def fetch_items(database: Database) -> tuple[pa.Table, Entities]:
    """Return every product and declared item, as display columns and as model inputs."""
    table = database.fetch_arrow(_ITEMS).sort_by("item_id")  # Faster than DuckDB with embeddings.
    embeddings = np.zeros((len(table), EMBEDDING_SIZE), np.float32)
    has_embedding = np.asarray(table["embedding"].is_valid())
    embeddings[has_embedding] = to_matrix(table["embedding"], EMBEDDING_SIZE)
    attributes = database.fetch_arrow(_ITEM_ATTRIBUTES)
    items = Entities(table["item_id"].combine_chunks(), attributes, embeddings)
    return table.drop_columns("embedding").combine_chunks(), items


def get_catalog(workspace: Workspace) -> Catalog:
    """Return the catalog, which is reloaded only if the model or the publication is replaced."""
    path = get_model_path(workspace)
    with open_publication(workspace) as publication:
        return publication.get_cached(
            _load_catalog, version=get_file_signature(path), workspace=workspace, path=path
        )


def _load_catalog(publication: Publication, workspace: Workspace, path: Path) -> Catalog:
    encoder_version = publication.get_model_versions().encoder
    table, items = fetch_items(publication.database)
    if path.exists():
        saved = load_model(path)
        if saved.encoder_version != encoder_version:
            raise TrendloomError("The encoder has changed. Let `trendloom run` finish, then retry.")
        recommender = saved.recommender
    else:
        # Until a model is fitted, users are folded in against the item features alone.
        no_users = Entities(pa.array([], pa.string()), ATTRIBUTE_SCHEMA.empty_table())
        recommender = Recommender.fit(RATING_SCHEMA.empty_table(), no_users, items, len(STARS))
    vectors = recommender.compute_item_vectors(items)
    return Catalog(workspace, recommender, encoder_version, table, vectors)
