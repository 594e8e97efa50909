"""Mean pooling of the embeddings that show one product in several photos."""

import numpy as np
from scipy import sparse


def pool_embeddings(embeddings: np.ndarray, group_indexes: np.ndarray) -> np.ndarray:
    """Return each group's mean with unit norm, or zero, shape (group_count, dimension).

    Args:
        embeddings: Shape (row_count, dimension).
        group_indexes: Each row's group, numbered from 0 without gaps.
    """
    weights, rows = np.ones(len(embeddings), embeddings.dtype), np.arange(len(embeddings))
    sums = sparse.csr_array((weights, (group_indexes, rows))) @ embeddings
    sums /= np.sqrt(np.vecdot(sums, sums)).clip(1e-12)[:, None]
    return sums
