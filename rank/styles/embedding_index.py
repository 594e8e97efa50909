"""An in-memory index for exact nearest-neighbour search over embeddings."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from encode.shapes import EMBEDDING_SIZE
from warehouse.arrays import to_matrix
from warehouse.database import load_script
from warehouse.publication import Publication
from warehouse.scope import ScopeParameters

_CURRENT_GARMENTS = load_script(__file__, "current_garments")


@dataclass(frozen=True)
class EmbeddingIndex:
    """A table of items, with one embedding per row."""

    items: pa.Table
    embeddings: np.ndarray
    """Shape (item_count, dimension)."""

    def match_column(self, column: str, *values: str) -> np.ndarray:
        """Return a mask of the items whose `column` is one of `values`."""
        return pc.is_in(self.items[column], pa.array(values, pa.string())).to_numpy()

    def match_scope(self, parameters: ScopeParameters) -> np.ndarray:
        """Return a mask of the items in a resolved scope, like the macro `data.is_in_scope`."""
        mask = np.ones(len(self.embeddings), bool)
        if sources := parameters["sources"]:
            mask &= self.match_column("source", *sources)
        if verticals := parameters["verticals"]:
            mask &= self.match_column("category", *verticals) | self.match_column(
                "kind", *verticals
            )
        if department := parameters["department"]:
            mask &= self.match_column("department", department)
        if price_bands := parameters["prices"]:
            mask &= self.match_column("price_band", *price_bands)
        return mask

    def find_nearest(
        self, embedding: np.ndarray, limit: int, mask: np.ndarray | None = None
    ) -> pa.Table:
        """Return the nearest items within `mask`, with their dot product as `similarity`."""
        similarities = self.embeddings @ np.asarray(embedding, np.float32)
        rows = np.arange(len(similarities)) if mask is None else np.flatnonzero(mask)
        if len(rows) > limit:
            rows = rows[similarities[rows] >= np.partition(similarities[rows], -limit)[-limit]]
        rows = rows[np.argsort(-similarities[rows], kind="stable")[:limit]]
        return self.items.take(rows).append_column("similarity", [similarities[rows]])


def get_embedding_index(publication: Publication) -> EmbeddingIndex:
    """Return the cached index of the counted garments that are not delisted, by `garment_id`."""
    return publication.get_cached(_load_index)


def _load_index(publication: Publication) -> EmbeddingIndex:
    garments = publication.database.fetch_arrow(_CURRENT_GARMENTS)
    embeddings = to_matrix(garments["embedding"], EMBEDDING_SIZE)
    return EmbeddingIndex(garments.drop_columns("embedding").combine_chunks(), embeddings)
