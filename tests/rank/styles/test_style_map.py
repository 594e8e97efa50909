import numpy as np
from sklearn.preprocessing import normalize

from rank.styles.style_map import arrange_grid


def test_similar_embeddings_are_adjacent():
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.repeat(range(4), 9))
    order = arrange_grid(normalize(np.eye(8)[groups] + rng.normal(0, 0.1, (36, 8))), 6)
    grid = groups[order].reshape(6, 6)
    assert sorted(order) == list(range(36))
    assert np.mean([grid[1:] == grid[:-1], (grid[:, 1:] == grid[:, :-1]).T]) > 0.65
