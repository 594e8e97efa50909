"""CPU time and recall of the searches for duplicates, matches and look-alikes.

    python -m benchmarks.neighbours INFERENCE_CACHE [SIZES...]

INFERENCE_CACHE is `cache/seen.duckdb` of a workspace with real photos. Vectors are sampled around
its embeddings, with 0.6 times their spread. Recall is measured on a sample, by exact search.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa

from encode.duplicates import MIN_SIMILARITY, find_duplicate_candidates
from encode.shapes import EMBEDDING_SIZE
from rank.styles.embedding_index import EmbeddingIndex
from warehouse.arrays import to_matrix
from warehouse.database import Database, connect
from warehouse.nearest_neighbours import (
    Partition,
    find_nearest_neighbours,
    fit_partition,
    search_exactly,
    update_partition,
)

_REAL_EMBEDDINGS = """
SELECT crop_embedding, garments.embedding AS style_embedding
FROM seen.semantic_embeddings JOIN seen.garments USING (photo_id, turn)
ORDER BY photo_id, turn
"""
_CHECKED_COUNT = 1000


def normalize_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def sample_noise(real: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return Gaussian noise with the covariance of `real`."""
    variances, axes = np.linalg.eigh(np.cov(real.T))
    root = (axes * np.sqrt(variances.clip(0))).T.astype(np.float32)
    return rng.standard_normal((count, len(root)), np.float32) @ root


def sample_vectors(real: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return normalize_rows(rng.choice(real, count) + 0.6 * sample_noise(real, count, rng))


def time_call(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def measure_duplicates(real: np.ndarray, size: int) -> None:
    """Index `size` vectors, and search for 1% more. A tenth copy an earlier vector."""
    rng, total = np.random.default_rng(size), size + size // 100
    vectors = sample_vectors(real, total, rng)
    copies = np.arange(9, total, 10)
    originals = rng.integers(copies // 10 + 1) * 10
    distances = rng.uniform(0, np.sqrt(2 - 2 * MIN_SIMILARITY), (len(copies), 1)).astype("f4")
    offsets = distances * normalize_rows(sample_noise(real, len(copies), rng))
    vectors[copies] = normalize_rows(vectors[originals] + offsets)

    partition, fit_seconds = time_call(fit_partition, vectors[:size])
    stored = Partition(partition.centroids, np.r_[partition.cells, [-1] * (total - size)])
    partition, update_seconds = time_call(update_partition, vectors, stored)
    _, seconds = time_call(find_duplicate_candidates, vectors, size, partition)
    print(
        f"{size:,} duplicates: index {fit_seconds:.2f} s, 1% more {update_seconds + seconds:.2f} s"
    )

    first_index = total - 2 * _CHECKED_COUNT
    pairs = set(find_duplicate_candidates(vectors, first_index, partition))
    expected = find_duplicate_candidates(vectors, first_index)
    recall = np.mean([pair in pairs for pair in expected])
    print(f"  recall {recall:.4f} of {len(expected):,} pairs", flush=True)


def measure_matches(real: np.ndarray, size: int) -> None:
    """Find ten neighbours for a fifth of `size` vectors among the others, and then for one."""
    vectors = sample_vectors(real, size, np.random.default_rng(size))
    queries, candidates = np.split(vectors, [size // 5])
    (indices, _), seconds = time_call(find_nearest_neighbours, queries, candidates, 10)
    expected = search_exactly(queries[-_CHECKED_COUNT:], candidates, 10).indices
    recall = (expected[:, :, None] == indices[-_CHECKED_COUNT:, None]).any(2).mean()
    print(f"{size:,} matches: {seconds:.2f} s, recall {recall:.4f}")
    index = EmbeddingIndex(pa.table({"row": np.arange(size)}), vectors)
    seconds = np.median([time_call(index.find_nearest, query, 360)[1] for query in queries[:9]])
    print(f"{size:,} look-alikes of one garment: {seconds * 1000:.1f} ms", flush=True)


if __name__ == "__main__":
    with connect() as connection:
        Database(connection).attach(Path(sys.argv[1]), "seen", "READ_ONLY")
        columns = connection.sql(_REAL_EMBEDDINGS).to_arrow_table().columns
    crops, styles = (to_matrix(column, EMBEDDING_SIZE) for column in columns)
    for size in map(int, sys.argv[2:] or (10_000, 100_000, 1_000_000)):
        measure_duplicates(crops, size)
        measure_matches(styles, size)
