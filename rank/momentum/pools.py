"""Pools a style that is too small to test with the similar styles that overlap it."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

_MIN_POOL_SIZE = 160


def pool_styles(centroids: np.ndarray, sizes: np.ndarray) -> Iterator[tuple[int, int]]:
    """Yield index pairs of a style and a neighbour in its pool. Outcomes play no part.

    Args:
        centroids: Means of unit-length embeddings, shape (style_count, dimension).
        sizes: Product counts, shape (style_count,).
    """
    distances = cdist(centroids, centroids)
    # The variance of unit vectors is 1 - |mean|^2. Small styles underestimate it, so the pooled
    # variance is added as one extra member.
    squared_deviations = (1 - (centroids**2).sum(1)).clip(0) * sizes
    radii = np.sqrt(
        (squared_deviations + squared_deviations.sum() / max((sizes - 1).sum(), 1)) / sizes
    )
    is_close = distances < radii[:, None] + radii
    for style, order in enumerate(distances.argsort(axis=1, kind="stable")):
        pool_size = sizes[style]
        for neighbour in order[is_close[style, order] & (order != style)]:
            if pool_size >= _MIN_POOL_SIZE:
                break
            pool_size += sizes[neighbour]
            yield style, int(neighbour)
