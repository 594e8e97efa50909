"""Solves one small ridge regression for each user or item, many at a time."""

from collections.abc import Iterator

import numpy as np

_RATINGS_PER_BATCH = 2048
"""Small enough that a batch's vectors fit in the CPU cache."""
_BUCKETS_PER_DOUBLING = 3

type Batch = tuple[np.ndarray, np.ndarray]
"""Group ids, and their rating indexes of shape (group_count, size), padded with -1."""


def create_batches(group_ids: np.ndarray) -> Iterator[Batch]:
    """Batch the groups that have similar rating counts. `group_ids` has one entry per rating."""
    order, counts = np.argsort(group_ids, kind="stable"), np.bincount(group_ids)
    starts, groups = np.cumsum(counts) - counts, np.flatnonzero(counts)
    buckets = np.ceil(_BUCKETS_PER_DOUBLING * np.log2(counts[groups]))
    for bucket in np.unique(buckets):
        members = groups[buckets == bucket]
        offsets = np.arange(counts[members].max())
        batch_size = max(1, _RATINGS_PER_BATCH // len(offsets))
        for batch in np.split(members, range(batch_size, len(members), batch_size)):
            indexes = order.take(starts[batch, None] + offsets, mode="clip")
            yield batch, np.where(offsets < counts[batch, None], indexes, -1)


def solve_ridge(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return, for each group, the w that minimises |inputs w - targets|² + |w|².

    It solves the dual system where that is smaller: most users have fewer ratings than `width`.

    Args:
        inputs: Shape (group_count, rating_count, width).
        targets: Shape (group_count, rating_count).
    """
    _, rating_count, width = inputs.shape
    identity, targets = np.eye(min(rating_count, width), dtype=inputs.dtype), targets[..., None]
    if rating_count < width:
        return (inputs.mT @ np.linalg.solve(inputs @ inputs.mT + identity, targets))[..., 0]
    return np.linalg.solve(inputs.mT @ inputs + identity, inputs.mT @ targets)[..., 0]
