"""The semantic embeddings of each product's photo and title."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warehouse.database import Database, load_script
from warehouse.publication import Publication

_PRODUCT_IDS = load_script(__file__, "product_ids")
_SEMANTIC_EMBEDDINGS = load_script(__file__, "semantic_embeddings")
_TITLE_EMBEDDINGS = load_script(__file__, "title_embeddings")


@dataclass(frozen=True)
class ProductEmbeddings:
    """Unit-norm embeddings of every product, delisted ones included, ordered by `product_id`.

    Both arrays have shape (product_count, dimension), and a row of zeros for a missing embedding.
    Without a semantic model, `dimension` is 0.
    """

    product_ids: pa.Array
    photos: np.ndarray
    """Of the product's counted garment."""
    titles: np.ndarray

    @cached_property
    def has_photo(self) -> np.ndarray:
        """Which products have a photo embedding, shape (product_count,)."""
        return self.photos.any(1)

    @cached_property
    def has_title(self) -> np.ndarray:
        """Which products have a title embedding, shape (product_count,)."""
        return self.titles.any(1)

    def find_rows(self, product_ids: pa.Array | pa.ChunkedArray) -> np.ndarray:
        """Return the row of each of `product_ids`, which must all be known."""
        return pc.index_in(product_ids, self.product_ids).to_numpy()


def get_product_embeddings(publication: Publication) -> ProductEmbeddings:
    """Return the cached embeddings of a publication."""
    return publication.get_cached(_load_published_embeddings)


def load_product_embeddings(database: Database) -> ProductEmbeddings:
    """Read the embeddings from a published database, or from staging after `build_core_tables`."""
    product_ids = database.fetch_arrow(_PRODUCT_IDS)["product_id"].combine_chunks()
    photos, titles = map(database.fetch_arrow, (_SEMANTIC_EMBEDDINGS, _TITLE_EMBEDDINGS))
    title_values = np.frombuffer(b"".join(titles["embedding"].to_pylist()), np.float16)
    dimension = len(photos["embedding"][0]) if photos else len(title_values) // max(len(titles), 1)
    shape = len(product_ids), dimension
    embeddings = ProductEmbeddings(product_ids, np.zeros(shape, "f4"), np.zeros(shape, "f4"))
    for batch in photos.to_batches():
        values = batch["embedding"].flatten().to_numpy().reshape(len(batch), dimension)
        embeddings.photos[embeddings.find_rows(batch["product_id"])] = values
    owners = titles["product_ids"].combine_chunks()
    title_rows = pc.list_parent_indices(owners).to_numpy()
    title_matrix = title_values.reshape(len(titles), dimension)
    embeddings.titles[embeddings.find_rows(owners.flatten())] = title_matrix[title_rows]
    return embeddings


def _load_published_embeddings(publication: Publication) -> ProductEmbeddings:
    return load_product_embeddings(publication.database)
