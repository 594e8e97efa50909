"""The in-memory index of a publication's listed products."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from encode.model_selection import load_published_model
from encode.semantic.search import SearchIndex
from rank.styles.embedding_index import EmbeddingIndex
from warehouse.database import Database, Script, load_script
from warehouse.publication import Publication

_PRODUCTS = load_script(__file__, "products")
_SEMANTIC_EMBEDDINGS = load_script(__file__, "semantic_embeddings")
_SHIPPED_EMBEDDINGS = load_script(__file__, "shipped_embeddings")


@dataclass(frozen=True)
class ProductSearchIndex:
    """Two indexes of the same rows. They are in ranking order, which breaks ties in score."""

    products: EmbeddingIndex
    scorer: SearchIndex


def get_product_index(publication: Publication) -> ProductSearchIndex:
    """Return the cached index of the products that are not delisted."""
    return publication.get_cached(_load_index)


def _load_index(publication: Publication) -> ProductSearchIndex:
    model, database = load_published_model(publication), publication.database
    products = database.fetch_arrow(_PRODUCTS).combine_chunks()
    script = _SEMANTIC_EMBEDDINGS if model else _SHIPPED_EMBEDDINGS
    embeddings = _load_embeddings(database, script, products["garment_id"])
    scorer = SearchIndex(model, products, embeddings)
    items = products.drop_columns(["title", "keywords"])
    return ProductSearchIndex(EmbeddingIndex(items, embeddings), scorer)


def _load_embeddings(
    database: Database, script: Script, garment_ids: pa.ChunkedArray
) -> np.ndarray:
    """Return one row for each of `garment_ids`, which is zeros if it has no embedding."""
    embeddings = np.zeros((len(garment_ids), 0), np.float32)
    rows = pa.table({"garment_id": garment_ids, "row_index": np.arange(len(garment_ids))})
    for batch in database.iter_batches(script, garment_rows=rows):
        values = batch["embedding"].flatten().to_numpy().reshape(len(batch), -1)
        if not embeddings.size:
            embeddings = np.zeros((len(garment_ids), values.shape[1]), np.float32)
        embeddings[batch["row_index"].to_numpy()] = values
    return embeddings
