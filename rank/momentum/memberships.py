"""Defines every subject, and the products that it has had over the whole history."""

import numpy as np
import pyarrow as pa

from encode.shapes import EMBEDDING_SIZE
from rank.momentum.pools import pool_styles
from rank.momentum.traits import build_traits
from rank.styles.clustering import compute_centroids
from warehouse.arrays import to_matrix
from warehouse.database import Database, load_script

_INDEX_PRODUCTS = load_script(__file__, "index_products")
_STYLED_CATEGORIES = load_script(__file__, "styled_categories")
_STYLE_EMBEDDINGS = load_script(__file__, "style_embeddings")
_STORE_POOLS = load_script(__file__, "store_pools")
_STORE_SUBJECTS = load_script(__file__, "store_subjects")


def build_subjects(staging: Database) -> None:
    """Write `data.product_cells`, `data.pools`, `data.subjects` and `data.memberships`."""
    staging.execute(_INDEX_PRODUCTS)
    for category in staging.fetch_column(_STYLED_CATEGORIES):
        _store_pools(staging, staging.fetch_arrow(_STYLE_EMBEDDINGS, category=category))
    build_traits(staging)
    staging.execute(_STORE_SUBJECTS)


def _store_pools(staging: Database, garments: pa.Table) -> None:
    labels = garments["style_id"].to_numpy()
    embeddings = to_matrix(garments["embedding"], EMBEDDING_SIZE)
    style_ids, centroids = compute_centroids(embeddings, labels)
    pairs = np.array([*pool_styles(centroids, np.bincount(labels)[style_ids])], int)
    pools = pa.table([*style_ids[pairs.reshape(-1, 2).T]], ["style_id", "neighbour_id"])
    staging.execute(_STORE_POOLS, new_pools=pools)
