"""The style map: a grid on which similar styles are adjacent."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from rank.styles.queries import Style, StyleExample, list_style_examples, list_styles
from warehouse.database import load_script
from warehouse.publication import Publication
from warehouse.scope import Scope

_STYLE_EMBEDDINGS = load_script(__file__, "style_embeddings")

_ITERATIONS = 25
_FINAL_RADIUS = 0.8
"""Standard deviation of the last Gaussian blur, in cells."""


def build_style_map(
    publication: Publication, scope: Scope, column_count: int, limit: int
) -> list[tuple[Style, StyleExample]]:
    """Return the `limit` largest styles in row-major order, each with its most typical garment."""
    styles = {
        style.style_id: style for style in list_styles(publication, scope)[:limit] if style.size
    }
    examples = list_style_examples(publication, scope, list(styles), 1)
    if not examples:
        return []
    embeddings = publication.database.fetch_mapping(
        _STYLE_EMBEDDINGS, garment_ids=[example.garment_id for example in examples]
    )
    order = arrange_grid(np.array([embeddings[e.style_id] for e in examples]), column_count)
    return [(styles[examples[index].style_id], examples[index]) for index in order]


def arrange_grid(embeddings: np.ndarray, column_count: int) -> np.ndarray:
    """Return the index of the embedding for each cell, in row-major order.

    Linear assignment sorting: each iteration assigns the embeddings to a Gaussian blur of the
    current grid, and the radius of the blur decreases.
    """
    order = np.arange(len(embeddings))
    cells = np.column_stack(np.divmod(order, column_count))
    squared_distances = cdist(cells, cells, "sqeuclidean")
    for radius in np.geomspace(column_count / 2, _FINAL_RADIUS, _ITERATIONS):
        kernel = np.exp(-squared_distances / (2 * radius**2))
        targets = kernel @ embeddings[order] / kernel.sum(1, keepdims=True)
        order = linear_sum_assignment(targets @ embeddings.T, maximize=True)[1]
    return order
