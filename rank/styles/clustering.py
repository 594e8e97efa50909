"""Five clustering methods for unit-length embeddings, and their comparison by silhouette."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

import numpy as np
lazy from scipy.cluster.hierarchy import fcluster, linkage
lazy from sklearn.cluster import DBSCAN, KMeans, MiniBatchKMeans, SpectralClustering
lazy from sklearn.metrics import pairwise_distances_argmin, silhouette_score
lazy from sklearn.mixture import GaussianMixture
lazy from sklearn.neighbors import NearestNeighbors

from warehouse.taxonomy import ClusteringMethod

MERGE_DISTANCE = 0.03
"""The cosine distance below which two centroids are the same style."""

_GARMENTS_PER_CLUSTER = 10
_MAX_CLUSTERS = 150
"""With k capped, the cost of k-means is linear in the garment count."""
_MAX_FIT_SAMPLES = {"k-means": 30_000, "mini-batch": 30_000}
_DEFAULT_MAX_FIT_SAMPLES = 3000
_MIN_COMPARISON_SAMPLES, _MAX_COMPARISON_SAMPLES = 20, 500
_DBSCAN_MIN_SAMPLES = 4
_SEEDING_TRIALS = 8


@dataclass(frozen=True, slots=True)
class MethodScore:
    """The result of one clustering method on a sample of one category."""

    category: str
    method: ClusteringMethod
    garments: int
    clusters: int
    silhouette: float | None
    """From -1 to 1, or None for a single cluster."""


def cluster_embeddings(
    embeddings: np.ndarray, method: ClusteringMethod, initial_centroids: np.ndarray | None = None
) -> np.ndarray:
    """Return a cluster label for each row of `embeddings`, shape (garment_count, dimension).

    To reach k clusters, k-means splits even a uniform style, so close centroids are merged again.
    """
    centroids = _fit_centroids(embeddings, method, initial_centroids)
    if len(centroids) == 1:
        return np.zeros(len(embeddings), int)
    labels = fcluster(linkage(centroids, "average", "cosine"), MERGE_DISTANCE, "distance")
    return labels[pairwise_distances_argmin(embeddings, centroids)]


def compare_methods(category: str, embeddings: np.ndarray) -> Iterator[MethodScore]:
    """Score every method on one sample, with each garment assigned to its nearest centroid."""
    if len(embeddings) < _MIN_COMPARISON_SAMPLES:
        return
    rows = np.random.default_rng(0).permutation(len(embeddings))[:_MAX_COMPARISON_SAMPLES]
    sample = embeddings[rows]
    for method in get_args(ClusteringMethod):
        labels = pairwise_distances_argmin(sample, _fit_centroids(sample, method))
        cluster_count = len(np.unique(labels))
        silhouette = float(silhouette_score(sample, labels)) if cluster_count > 1 else None
        yield MethodScore(category, method, len(sample), cluster_count, silhouette)


def choose_cluster_count(garment_count: int) -> int:
    """Return the k of k-means."""
    return min(max(round(garment_count / _GARMENTS_PER_CLUSTER), 1), _MAX_CLUSTERS)


def compute_centroids(embeddings: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted distinct labels, and their means with shape (label_count, dimension)."""
    distinct_labels = np.unique(labels)
    means = [embeddings[labels == label].mean(0) for label in distinct_labels]
    return distinct_labels, np.array(means, embeddings.dtype).reshape(-1, embeddings.shape[1])


def _fit_centroids(
    embeddings: np.ndarray, method: ClusteringMethod, initial_centroids: np.ndarray | None = None
) -> np.ndarray:
    """Fit `method` to a sample. Only k-means is warm-started from `initial_centroids`."""
    initial_centroids = embeddings[:0] if initial_centroids is None else initial_centroids
    rng = np.random.default_rng(0)
    sample_size = _MAX_FIT_SAMPLES.get(method, _DEFAULT_MAX_FIT_SAMPLES)
    sample = embeddings[rng.permutation(len(embeddings))[:sample_size]]
    distinct_count = len(np.unique(sample[:, :4], axis=0))
    target_count = choose_cluster_count(len(embeddings))
    cluster_count = min(max(target_count, len(initial_centroids)), distinct_count)
    if method == "k-means" and len(initial_centroids):
        seeds = _extend_seeds(sample, initial_centroids[:cluster_count], cluster_count, rng)
        return KMeans(cluster_count, init=seeds, n_init=1, max_iter=50).fit(sample).cluster_centers_
    labels = np.zeros(len(sample), int)
    if cluster_count > 1:
        labels = _fit_labels(sample, method, cluster_count)
    is_clustered = labels >= min(labels.max(), 0)  # DBSCAN labels noise -1.
    return compute_centroids(sample[is_clustered], labels[is_clustered])[1]


def _fit_labels(embeddings: np.ndarray, method: ClusteringMethod, cluster_count: int) -> np.ndarray:
    if method == "dbscan":
        neighbours = NearestNeighbors(n_neighbors=_DBSCAN_MIN_SAMPLES).fit(embeddings)
        core_distances = neighbours.kneighbors(embeddings)[0][:, -1]
        radius = float(np.quantile(core_distances, 0.75)) + 1e-6
        return DBSCAN(radius, min_samples=_DBSCAN_MIN_SAMPLES).fit_predict(embeddings)
    models = {
        "k-means": KMeans(cluster_count, n_init=4 if len(embeddings) < 5000 else 1, max_iter=50),
        "mini-batch": MiniBatchKMeans(cluster_count, n_init=1),
        "gaussian-mixture": GaussianMixture(cluster_count, covariance_type="diag", reg_covar=1e-4),
        "spectral": SpectralClustering(
            cluster_count, affinity="nearest_neighbors", assign_labels="cluster_qr"
        ),
    }
    # Well-separated styles make spectral clustering warn of a disconnected graph.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return models[method].set_params(random_state=0).fit_predict(embeddings)


def _extend_seeds(
    embeddings: np.ndarray, centroids: np.ndarray, seed_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Continue greedy k-means++ from `centroids`, so new seeds lie far from existing styles."""
    seeds = list(centroids)
    costs = _compute_squared_distances(embeddings, centroids).min(1)
    while len(seeds) < seed_count:
        candidates = embeddings[rng.choice(len(costs), _SEEDING_TRIALS, p=costs / costs.sum())]
        trial_costs = np.minimum(costs[:, None], _compute_squared_distances(embeddings, candidates))
        best_trial = trial_costs.sum(0).argmin()
        seeds.append(candidates[best_trial])
        costs = trial_costs[:, best_trial]
    return np.array(seeds)


def _compute_squared_distances(embeddings: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    return (1 + (centroids**2).sum(1) - 2 * embeddings @ centroids.T).astype(float).clip(1e-12)
