"""Incremental clustering of one category's garments, with style ids that are stable across runs."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
lazy from scipy.cluster.hierarchy import fcluster, linkage
lazy from scipy.optimize import linear_sum_assignment
lazy from sklearn.metrics import pairwise_distances_argmin
lazy from sklearn.metrics.cluster import contingency_matrix

from rank.styles.clustering import MERGE_DISTANCE, cluster_embeddings, compute_centroids
from warehouse.taxonomy import ClusteringMethod

UNASSIGNED = 0

_REFIT_GROWTH_FACTOR = 1.2
_MIN_NEW_STYLE_SIZE = 4
_MAX_NEW_STYLE_SPREAD = 0.6
"""Relative to the mean distance of the outliers from the centroids of their current styles."""
_MAX_OUTLIERS = 3000


@dataclass(frozen=True)
class StyleAssignment:
    """The style of each garment, shape (garment_count,), and whether the clusters were refitted."""

    style_ids: np.ndarray
    was_refitted: bool


def update_styles(
    embeddings: np.ndarray,
    previous_ids: np.ndarray,
    *,
    was_fitted: np.ndarray,
    new_ids: Iterator[int],
    method: ClusteringMethod = "k-means",
    protected_ids: Collection[int] = (),
) -> StyleAssignment:
    """Assign every garment to a style, and refit once the category has grown by a fifth.

    Between refits, a new garment joins the nearest style or forms a new one with other outliers.

    Args:
        embeddings: Unit-length, shape (garment_count, dimension).
        previous_ids: Each garment's style so far, or `UNASSIGNED`.
        was_fitted: A mask of the garments that the last fit included with the same embedding.
        new_ids: Unused style ids.
        protected_ids: Styles that keep their members if no cluster of a refit inherits their id.
    """
    is_assigned = previous_ids != UNASSIGNED
    must_refit = not is_assigned.any() or len(embeddings) > was_fitted.sum() * _REFIT_GROWTH_FACTOR
    if must_refit:
        _, centroids = compute_centroids(embeddings[is_assigned], previous_ids[is_assigned])
        labels = cluster_embeddings(embeddings, method, centroids)
        style_ids = _inherit_ids(labels, previous_ids, new_ids)
        is_restored = np.isin(previous_ids, np.setdiff1d(list(protected_ids), style_ids))
        style_ids[is_restored] = previous_ids[is_restored]
    else:
        style_ids = _assign_incrementally(embeddings, previous_ids, was_fitted, new_ids)
    return StyleAssignment(style_ids, bool(must_refit))


def compute_typicality(embeddings: np.ndarray, style_ids: np.ndarray) -> np.ndarray:
    """Return each garment's cosine similarity to the centroid of its style."""
    distinct_ids, centroids = compute_centroids(embeddings, style_ids)
    directions = centroids / np.linalg.norm(centroids, axis=1, keepdims=True)
    own_directions = directions[np.searchsorted(distinct_ids, style_ids)]
    return np.einsum("ij,ij->i", embeddings, own_directions)


def _assign_incrementally(
    embeddings: np.ndarray, previous_ids: np.ndarray, was_fitted: np.ndarray, new_ids: Iterator[int]
) -> np.ndarray:
    style_ids, is_new = previous_ids.copy(), previous_ids == UNASSIGNED
    if not is_new.any():
        return style_ids
    # Centroids exclude garments added to a fitted style, or outliers among them would shift it.
    fitted_ids = np.unique(previous_ids[was_fitted])
    is_core = was_fitted | ~np.isin(previous_ids, [UNASSIGNED, *fitted_ids])
    centroid_ids, centroids = compute_centroids(embeddings[is_core], previous_ids[is_core])
    style_ids[is_new] = centroid_ids[pairwise_distances_argmin(embeddings[is_new], centroids)]
    own_centroids = centroids[np.searchsorted(centroid_ids, style_ids)]
    distances = np.linalg.norm(embeddings - own_centroids, axis=1)
    radius = max(np.quantile(distances[is_core], 0.95), np.sqrt(2 * MERGE_DISTANCE))
    outliers = np.flatnonzero(~is_core & (distances > radius))[:_MAX_OUTLIERS]
    if len(outliers) < _MIN_NEW_STYLE_SIZE:
        return style_ids
    labels = fcluster(linkage(embeddings[outliers], "average"), np.sqrt(2) * radius, "distance")
    for label in np.unique(labels):
        members = outliers[labels == label]
        spread = np.linalg.norm(embeddings[members] - embeddings[members].mean(0), axis=1).mean()
        is_compact = spread < _MAX_NEW_STYLE_SPREAD * distances[members].mean()
        if len(members) >= _MIN_NEW_STYLE_SIZE and is_compact:
            style_ids[members] = next(new_ids)
    return style_ids


def _inherit_ids(
    labels: np.ndarray, previous_ids: np.ndarray, new_ids: Iterator[int]
) -> np.ndarray:
    """Match clusters to previous styles by linear assignment, so most garments keep their id."""
    is_assigned = previous_ids != UNASSIGNED
    ids_by_label = {}
    if is_assigned.any():
        overlaps = contingency_matrix(labels[is_assigned], previous_ids[is_assigned])
        row_labels = np.unique(labels[is_assigned])
        column_ids = np.unique(previous_ids[is_assigned])
        for row, column in zip(*linear_sum_assignment(overlaps, maximize=True), strict=True):
            if overlaps[row, column]:
                ids_by_label[row_labels[row]] = column_ids[column]
    for label in np.unique(labels):
        if label not in ids_by_label:
            ids_by_label[label] = next(new_ids)
    return np.array([ids_by_label[label] for label in labels])
