"""The parameters of the ordinal model: collaborative filtering by matrix factorisation.

    user vector   user features            | latent factors | weights on item features
    item vector   weights on user features | latent factors | item features

A score is the dot product of the two. Both sets of features start with a constant, whose weights
are the item bias and the user bias.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

STARS = (1, 2, 3, 4, 5)
DEFAULT_DIMENSIONS = 100

_PAIRS_PER_BATCH = 4096


class Ratings(NamedTuple):
    """Zero-based user indexes, item indexes and levels, each of shape (rating_count,)."""

    users: np.ndarray
    items: np.ndarray
    levels: np.ndarray

    def filter_rows(self, mask: np.ndarray) -> Self:
        """Return the ratings where `mask` is true."""
        return type(self)(*(column[mask] for column in self))


class PriorScales(NamedTuple):
    """The standard deviation of each parameter group's Gaussian prior. The order is stored."""

    user_bias: float = 1.0
    item_bias: float = 0.6
    thresholds: float = 0.6
    user_weights: float = 0.7
    item_weights: float = 0.2
    interactions: float = 0.3
    latent: float = 2.0


@dataclass(frozen=True)
class UserParameters:
    """The fitted parameters of some users."""

    vectors: np.ndarray
    """Shape (user_count, width)."""
    thresholds: np.ndarray
    """Ascending, shape (user_count, level_count - 1)."""

    def compute_gaps(
        self, item_vectors: np.ndarray, users: np.ndarray, items: np.ndarray
    ) -> np.ndarray:
        """Return each (user, item) pair's score minus each of the user's thresholds."""
        scores = compute_pair_products(self.vectors, item_vectors, users, items)
        return scores[:, None] - self.thresholds[users]


@dataclass(frozen=True)
class GlobalParameters:
    """The parameters that all users and items share, which define the prior of a new one."""

    prior_scales: PriorScales
    dimensions: int
    """The number of latent factors."""
    thresholds: np.ndarray
    interactions: np.ndarray
    """Bilinear weights, shape (user_feature_count, item_feature_count)."""

    def compute_user_priors(self, features: np.ndarray) -> UserParameters:
        """Return the parameters of users who have no ratings."""
        latent = np.zeros((len(features), self.dimensions), np.float32)
        vectors = np.hstack([features, latent, features @ self.interactions])
        return UserParameters(vectors, np.tile(self.thresholds, (len(features), 1)))

    def compute_item_priors(self, features: np.ndarray) -> np.ndarray:
        """Return the vectors of items that have no ratings."""
        return np.pad(features, ((0, 0), (len(self.interactions) + self.dimensions, 0)))


def compute_pair_products(
    left: np.ndarray, right: np.ndarray, left_rows: np.ndarray, right_rows: np.ndarray
) -> np.ndarray:
    """Return the dot product of each pair of rows, in batches to bound memory."""
    products = np.empty(len(left_rows), np.float32)
    for start in range(0, len(products), _PAIRS_PER_BATCH):
        batch = slice(start, start + _PAIRS_PER_BATCH)
        products[batch] = np.einsum("pd,pd->p", left[left_rows[batch]], right[right_rows[batch]])
    return products
