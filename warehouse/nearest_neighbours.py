"""Nearest neighbours by inner product: exact for small inputs, and by an inverted file for large.

An inverted file partitions the vectors by k-means, and compares a query only with the cells of its
nearest centroids. All vectors are unit-norm float32, and all results are deterministic.
"""

from typing import NamedTuple

import numpy as np
lazy import faiss
lazy from faiss.contrib.ivf_tools import add_preassigned

_MAX_EXACT_COUNT = 12_000
"""With no more queries, or no more candidates, building an index costs more than it saves."""
_SIMILARITIES_PER_CHUNK = 2**22
_MIN_CHUNK_SIZE = 32
"""With fewer queries at once, reading the candidates from memory dominates."""
_CELLS_PER_SQUARE_ROOT = 6
_MIN_CELL_SIZE = 64
_TRAINING_VECTORS_PER_CELL = 32
_CALIBRATION_QUERY_COUNT = 500
_CALIBRATION_RECALL = 0.997
_MAX_PROBED_SHARE = 0.1
"""Probing a larger share of the cells is slower than one matrix product with all candidates."""
_NEAR_DUPLICATE_PROBE_COUNT = 32
_BATCH_SIZE = 512


class Neighbours(NamedTuple):
    """Arrays of shape (query_count, neighbour_count), the most similar first."""

    indices: np.ndarray
    """Rows of the candidates. A search that finds too few pads with -1."""
    similarities: np.ndarray
    """Inner products. Padding is below every real value."""


class Partition(NamedTuple):
    """The part of an inverted file that is costly to compute, and so worth storing."""

    centroids: np.ndarray
    """Shape (cell_count, dimension)."""
    cells: np.ndarray
    """Each vector's nearest centroid, or -1 if that is not known yet; shape (vector_count,)."""


def find_nearest_neighbours(queries: np.ndarray, candidates: np.ndarray, count: int) -> Neighbours:
    """Return the `count` nearest candidates of each query, or all if there are fewer."""
    is_small = min(len(queries), len(candidates)) <= _MAX_EXACT_COUNT
    search = search_exactly if is_small else search_index
    return search(queries, candidates, min(count, len(candidates)))


def search_exactly(queries: np.ndarray, candidates: np.ndarray, count: int) -> Neighbours:
    """Compare every pair, in chunks of bounded memory. `count` must not exceed the candidates."""
    shape = len(queries), count
    neighbours = Neighbours(np.empty(shape, np.int64), np.empty(shape, np.float32))
    chunk_size = max(_MIN_CHUNK_SIZE, _SIMILARITIES_PER_CHUNK // max(1, len(candidates)))
    for start in range(0, len(queries) if count else 0, chunk_size):
        rows = slice(start, start + chunk_size)
        best = _select_best(queries[rows] @ candidates.T, count)
        neighbours.indices[rows], neighbours.similarities[rows] = best
    return neighbours


def search_index(queries: np.ndarray, candidates: np.ndarray, count: int) -> Neighbours:
    """Build an index, and probe as many cells as a sample of exact searches shows to be needed."""
    centroids, cells = partition = fit_partition(candidates)
    sample = queries[:: 1 + len(queries) // _CALIBRATION_QUERY_COUNT]
    needed_cells = cells[search_exactly(sample, candidates, count).indices]
    cell_ranks = np.argsort(-sample @ centroids.T).argsort()
    needed_ranks = np.take_along_axis(cell_ranks, needed_cells, 1)
    probe_count = 1 + int(np.quantile(needed_ranks, _CALIBRATION_RECALL, method="higher"))
    if probe_count > _MAX_PROBED_SHARE * len(centroids):
        return search_exactly(queries, candidates, count)
    similarities, indices = _build_index(candidates, partition, probe_count).search(queries, count)
    return Neighbours(indices, similarities)


def find_earlier_neighbours(
    vectors: np.ndarray, first_index: int, count: int, partition: Partition | None = None
) -> Neighbours:
    """Return the `count` nearest earlier rows of each of `vectors[first_index:]`.

    Args:
        partition: A complete one of `vectors`. With it, only near-duplicates are found reliably.
            Without it, the search is exact.
    """
    index = partition and _build_index(
        vectors[:first_index], partition, _NEAR_DUPLICATE_PROBE_COUNT
    )
    shape = len(vectors) - first_index, count
    neighbours = Neighbours(np.full(shape, -1), np.full(shape, -np.inf, np.float32))
    for start in range(first_index, len(vectors), _BATCH_SIZE):
        batch = vectors[start : start + _BATCH_SIZE]
        rows = np.arange(start, start + len(batch))
        if partition and index:
            similarities, indices = index.search(batch, count)
            add_preassigned(index, batch, partition.cells[rows])
        else:
            indices, similarities = search_exactly(batch, vectors[:start], min(count, start))
        is_earlier = rows < rows[:, None]
        indices = np.hstack([indices, np.where(is_earlier, rows, -1)])
        similarities = np.hstack([similarities, np.where(is_earlier, batch @ batch.T, -np.inf)])
        columns, similarities = _select_best(similarities, min(count, indices.shape[1]))
        target = rows - first_index, slice(columns.shape[1])
        neighbours.indices[target] = np.take_along_axis(indices, columns, 1)
        neighbours.similarities[target] = similarities
    return neighbours


def fit_partition(vectors: np.ndarray) -> Partition:
    """Fit centroids to a sample of `vectors`, and assign every vector to a cell."""
    kmeans = faiss.Kmeans(
        vectors.shape[1],
        _choose_cell_count(len(vectors)),
        niter=4,
        spherical=True,
        min_points_per_centroid=1,
        max_points_per_centroid=_TRAINING_VECTORS_PER_CELL,
    )
    kmeans.train(vectors)
    centroids = np.asarray(kmeans.centroids)
    return Partition(centroids, _assign_cells(vectors, centroids))


def update_partition(vectors: np.ndarray, partition: Partition) -> Partition:
    """Assign the new vectors, or refit if most are new or the vectors have doubled since a fit."""
    centroids, cells = partition.centroids, partition.cells.copy()
    is_new = cells < 0
    if is_new.mean() > 0.5 or len(centroids) < _choose_cell_count(len(vectors) // 2):
        return fit_partition(vectors)
    cells[is_new] = _assign_cells(vectors[is_new], centroids)
    return Partition(centroids, cells)


def _choose_cell_count(vector_count: int) -> int:
    return int(min(_CELLS_PER_SQUARE_ROOT * vector_count**0.5, 1 + vector_count / _MIN_CELL_SIZE))


def _assign_cells(vectors: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    return faiss.knn(vectors, centroids, 1, faiss.METRIC_INNER_PRODUCT)[1][:, 0]


def _build_index(vectors: np.ndarray, partition: Partition, probe_count: int) -> faiss.IndexIVFFlat:
    """Copy `vectors`, which are the first ones of `partition`, into their cells."""
    cell_count, dimension = partition.centroids.shape
    quantizer = faiss.IndexFlatIP(dimension)
    quantizer.add(partition.centroids)
    index = faiss.IndexIVFFlat(quantizer, dimension, cell_count, faiss.METRIC_INNER_PRODUCT)
    index.nprobe = probe_count
    add_preassigned(index, vectors, partition.cells[: len(vectors)])
    return index


def _select_best(similarities: np.ndarray, count: int) -> Neighbours:
    """Return the columns of the `count` greatest values of each row."""
    columns = np.argpartition(similarities, -count)[:, -count:]
    similarities = np.take_along_axis(similarities, columns, 1)
    order = np.lexsort((columns, -similarities))
    return Neighbours(*(np.take_along_axis(each, order, 1) for each in (columns, similarities)))
