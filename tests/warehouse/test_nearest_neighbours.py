import numpy as np
import pytest

from warehouse import nearest_neighbours
from warehouse.nearest_neighbours import (
    find_earlier_neighbours,
    find_nearest_neighbours,
    fit_partition,
    search_exactly,
    search_index,
    update_partition,
)


def sample_vectors(count, seed):
    vectors = np.random.default_rng(seed).normal(size=(count, 16)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.mark.parametrize("candidate_count", [0, 3, 50])
def test_small_inputs_are_searched_exactly_across_chunks(candidate_count, monkeypatch):
    monkeypatch.setattr(nearest_neighbours, "_SIMILARITIES_PER_CHUNK", 120)
    monkeypatch.setattr(nearest_neighbours, "_MIN_CHUNK_SIZE", 1)
    queries, candidates = sample_vectors(7, 0), sample_vectors(candidate_count, 1)
    indices, similarities = find_nearest_neighbours(queries, candidates, 5)
    assert indices.tolist() == np.argsort(-queries @ candidates.T)[:, :5].tolist()
    assert similarities == pytest.approx((queries[:, None] * candidates[indices]).sum(2), abs=1e-6)


def sample_clusters(count, seed):
    centres = sample_vectors(40, 0)[np.random.default_rng(seed).integers(40, size=count)]
    return (centres + 0.2 * sample_vectors(count, seed)) / np.float32(1.02)


@pytest.mark.parametrize("sample", [sample_clusters, sample_vectors])
def test_the_index_is_deterministic_and_finds_the_exact_neighbours(sample):
    queries, candidates = sample(1000, 1), sample(6000, 2)
    indices = search_index(queries, candidates, 10).indices
    expected = search_exactly(queries, candidates, 10).indices
    assert (expected[:, :, None] == indices[:, None]).any(2).mean() >= 0.99
    assert (search_index(queries, candidates, 10).indices == indices).all()


@pytest.mark.parametrize(("count", "first_index"), [(1, 0), (2, 0), (2, 1), (30, 0), (30, 11)])
def test_earlier_neighbours_exclude_later_rows_across_batches(count, first_index, monkeypatch):
    monkeypatch.setattr(nearest_neighbours, "_BATCH_SIZE", 8)
    vectors = sample_vectors(count, 0)
    expected = [
        [*np.argsort(-vectors[:row] @ vectors[row]), -1, -1, -1][:3]
        for row in range(first_index, count)
    ]
    for partition in (None, fit_partition(vectors)):
        indices, _ = find_earlier_neighbours(vectors, first_index, 3, partition)
        assert indices.tolist() == expected


def test_partition_is_refitted_only_after_the_vectors_double():
    vectors = sample_vectors(2400, 0)
    first = partition = fit_partition(vectors[:1000])
    for count, is_refitted in ((1500, False), (1900, False), (2400, True)):
        cells = np.pad(partition.cells, (0, count - len(partition.cells)), constant_values=-1)
        partition = update_partition(vectors[:count], partition._replace(cells=cells))
        assert (partition.centroids is not first.centroids) == is_refitted
        assert (partition.cells == (vectors[:count] @ partition.centroids.T).argmax(1)).all()
