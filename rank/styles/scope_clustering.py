"""Ad hoc clustering of the garments in a scope. The stored styles are not changed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from encode.shapes import EMBEDDING_SIZE
from rank.styles.clustering import MethodScore, cluster_embeddings, compare_methods
from warehouse.arrays import to_matrix
from warehouse.database import load_query, load_script
from warehouse.publication import Publication
from warehouse.scope import Scope
from warehouse.taxonomy import CATEGORIES, ClusteringMethod


@dataclass(frozen=True, slots=True)
class ClusterShare:
    """A cluster's garment count in one source, and its share of that source's category."""

    cluster: int
    """Rank by size, from 1."""
    category: str
    mostly: str
    """The name of the most frequent style in the cluster."""
    source: str
    garments: int
    share: float


_CLUSTER_SHARES = load_query(__file__, "cluster_shares", ClusterShare)
_GARMENTS = load_script(__file__, "garments")


def cluster_scope(
    publication: Publication, scope: Scope, method: ClusteringMethod
) -> list[ClusterShare]:
    """Return one row per cluster and source, largest cluster first."""
    labels = [
        pa.table({"garment_id": garment_ids, "label": cluster_embeddings(embeddings, method)})
        for _, garment_ids, embeddings in _iter_categories(publication, scope)
    ]
    if not labels:
        return []
    return publication.database.fetch_all(
        _CLUSTER_SHARES, labels=pa.concat_tables(labels, promote_options="permissive")
    )


def compare_scope_methods(publication: Publication, scope: Scope) -> list[MethodScore]:
    """Return each method's silhouette in each category that has enough garments."""
    return [
        score
        for category, _, embeddings in _iter_categories(publication, scope)
        for score in compare_methods(category, embeddings)
    ]


def _iter_categories(
    publication: Publication, scope: Scope
) -> Iterator[tuple[str, pa.ChunkedArray, np.ndarray]]:
    parameters = publication.resolve_scope(scope)
    for category in CATEGORIES:
        if garments := publication.database.fetch_arrow(_GARMENTS, category=category, **parameters):
            yield category, garments["garment_id"], to_matrix(garments["embedding"], EMBEDDING_SIZE)
