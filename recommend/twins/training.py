"""Fits vectors and thresholds by block coordinate descent on a quadratic bound of the loss."""

from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import coo_array  # Folding in does not need it, and must start quickly.

from recommend.twins.batched_ridge import Batch, create_batches, solve_ridge
from recommend.twins.model import (
    DEFAULT_DIMENSIONS,
    GlobalParameters,
    PriorScales,
    Ratings,
    UserParameters,
    compute_pair_products,
)
from recommend.twins.ordinal_thresholds import compute_loss_derivatives

_SWEEP_COUNT = 12
_FOLD_IN_SWEEP_COUNT = 12
_RELAXATION = 1.5
"""Over-relaxation, since the loss is flatter than its bound. Any factor below 2 descends."""
_PSEUDO_RATING_COUNT = 10
"""The penalty on a vector's latent factors is proportional to its rating count plus this."""


class FitResult(NamedTuple):
    """Fitted parameters, with one user or item for each row of the features."""

    model: GlobalParameters
    users: UserParameters
    item_vectors: np.ndarray


def fit_model(
    ratings: Ratings,
    user_features: np.ndarray,
    item_features: np.ndarray,
    *,
    level_count: int,
    prior_scales: PriorScales,
    dimensions: int = DEFAULT_DIMENSIONS,
    sweep_count: int = _SWEEP_COUNT,
) -> FitResult:
    """FitResult all parameters. Both feature matrices are float32, with a first column of ones."""
    user_feature_count, item_feature_count = user_features.shape[1], item_features.shape[1]
    cumulative_counts = np.cumsum(np.bincount(ratings.levels, minlength=level_count) + 1)
    model = GlobalParameters(
        prior_scales,
        dimensions,
        thresholds=np.log(
            cumulative_counts[:-1] / (cumulative_counts[-1] - cumulative_counts[:-1])
        ).astype(np.float32),
        interactions=np.zeros((user_feature_count, item_feature_count), np.float32),
    )
    item_vectors = model.compute_item_priors(item_features)
    rated_items = np.unique(ratings.items)
    noise = np.random.default_rng(0).normal(0, 0.05, (len(rated_items), dimensions))
    item_vectors[rated_items, user_feature_count : user_feature_count + dimensions] = noise
    optimizer = _Optimizer(model, ratings, user_features, item_vectors)
    users, items = optimizer.create_user_block(), optimizer.create_item_block()
    for _ in range(sweep_count if len(rated_items) else 0):
        optimizer.update_interactions()
        optimizer.update_vectors(users)
        optimizer.update_vectors(items)
        optimizer.update_global_thresholds()
        optimizer.update_user_thresholds()
    return FitResult(model, optimizer.get_user_parameters(), item_vectors)


def fold_in_users(
    model: GlobalParameters, ratings: Ratings, user_features: np.ndarray, item_vectors: np.ndarray
) -> UserParameters:
    """FitResult users to their standardised ratings, with `model` and `item_vectors` held fixed."""
    optimizer = _Optimizer(model, ratings, user_features, item_vectors)
    users = optimizer.create_user_block()
    for _ in range(_FOLD_IN_SWEEP_COUNT):
        optimizer.update_vectors(users)
        optimizer.update_user_thresholds()
    return optimizer.get_user_parameters()


class _Block(NamedTuple):
    """The users or the items. `parameters` is a view, which is updated in place."""

    rows: np.ndarray
    opposite_rows: np.ndarray
    """For each rating, its row in this block and in the other."""
    batches: list[Batch]
    parameters: np.ndarray
    """The trainable part of each vector."""
    opposite: np.ndarray
    """The part of the other block's vectors that multiplies `parameters`."""
    prior_means: np.ndarray
    prior_scales: np.ndarray
    is_latent: np.ndarray
    """For each column of `parameters`."""


class _Optimizer:
    """Each update reduces the penalised loss, and keeps `scores` consistent."""

    def __init__(
        self,
        model: GlobalParameters,
        ratings: Ratings,
        user_features: np.ndarray,
        item_vectors: np.ndarray,
    ) -> None:
        self.model, self.ratings, self.item_vectors = model, ratings, item_vectors
        priors = model.compute_user_priors(user_features)
        self.prior_vectors, self.user_vectors = priors.vectors, priors.vectors.copy()
        self.threshold_offsets = np.zeros_like(priors.thresholds)
        self.scores = compute_pair_products(
            self.user_vectors, item_vectors, ratings.users, ratings.items
        )
        self.user_feature_count, self.item_feature_count = model.interactions.shape

    def create_user_block(self) -> _Block:
        prior_scales, (users, items, _) = self.model.prior_scales, self.ratings
        widths = [self.model.dimensions, 1, self.item_feature_count - 1]
        return _Block(
            rows=users,
            opposite_rows=items,
            batches=list(create_batches(users)),
            parameters=self.user_vectors[:, self.user_feature_count :],
            opposite=self.item_vectors[:, self.user_feature_count :],
            prior_means=self.prior_vectors[:, self.user_feature_count :],
            prior_scales=_repeat_scales(
                [prior_scales.latent, prior_scales.user_bias, prior_scales.user_weights], widths
            ),
            is_latent=np.repeat([True, False, False], widths),
        )

    def create_item_block(self) -> _Block:
        prior_scales, (users, items, _) = self.model.prior_scales, self.ratings
        widths = [1, self.user_feature_count - 1, self.model.dimensions]
        return _Block(
            rows=items,
            opposite_rows=users,
            batches=list(create_batches(items)),
            parameters=self.item_vectors[:, : -self.item_feature_count],
            opposite=self.user_vectors[:, : -self.item_feature_count],
            prior_means=np.zeros((len(self.item_vectors), 1), np.float32),
            prior_scales=_repeat_scales(
                [prior_scales.item_bias, prior_scales.item_weights, prior_scales.latent], widths
            ),
            is_latent=np.repeat([False, False, True], widths),
        )

    def get_user_parameters(self) -> UserParameters:
        """Sort the thresholds, which the loss orders only at convergence."""
        return UserParameters(
            self.user_vectors, np.sort(self.model.thresholds + self.threshold_offsets, axis=1)
        )

    def update_vectors(self, block: _Block) -> None:
        """Minimise the bound for each vector, which is a ridge regression."""
        gradients, curvatures = self._compute_score_derivatives()
        weights = np.sqrt(curvatures)
        # A batch's padding index, -1, selects these zeros.
        weights, residuals = (np.pad(values, (0, 1)) for values in (weights, gradients / weights))
        for rows, indexes in block.batches:
            is_valid = indexes >= 0
            damping = (
                is_valid.sum(axis=1, keepdims=True, dtype=np.float32) + _PSEUDO_RATING_COUNT
            ) ** -0.5
            prior_scales = np.where(block.is_latent, damping, 1) * block.prior_scales
            inputs = block.opposite[block.opposite_rows[indexes]]
            inputs *= weights[indexes][..., None]
            inputs *= prior_scales[:, None]
            standardised = (block.parameters[rows] - block.prior_means[rows]) / prior_scales
            step = _RELAXATION * (
                solve_ridge(inputs, np.matvec(inputs, standardised) - residuals[indexes])
                - standardised
            )
            block.parameters[rows] += step * prior_scales
            valid_indexes = indexes[is_valid]
            self.scores[valid_indexes] += np.matvec(inputs, step)[is_valid] / weights[valid_indexes]

    def update_interactions(self) -> None:
        """Update the bilinear weights, which shift the prior mean of every user.

        The direction uses a Kronecker-factored Hessian, which is exact for a complete rating
        matrix. The step size is exact for the bound.
        """
        (users, items, _), interactions = self.ratings, self.model.interactions
        user_features = self.user_vectors[:, : self.user_feature_count].copy()
        item_features = self.item_vectors[:, -self.item_feature_count :].copy()
        gradients, curvatures = self._compute_score_derivatives()
        penalty = self.model.prior_scales.interactions**-2
        pair_gradients = coo_array(
            (gradients, (users, items)), shape=(len(user_features), len(item_features))
        )
        gradient = user_features.T @ (pair_gradients @ item_features) + penalty * interactions
        left_scales, left = _decompose_moments(user_features, users, curvatures)
        right_scales, right = _decompose_moments(
            item_features, items, curvatures / curvatures.sum()
        )
        scaled = left.T @ gradient @ right / (np.outer(left_scales, right_scales) + penalty)
        step = -left @ scaled @ right.T
        weight_step = user_features @ step
        score_step = compute_pair_products(weight_step, item_features, users, items)
        step_curvature = curvatures @ score_step**2 + penalty * np.vdot(step, step)
        step_size = -np.vdot(gradient, step) / (step_curvature + 1e-12)
        interactions += step_size * step
        self.scores += step_size * score_step
        for vectors in (self.user_vectors, self.prior_vectors):
            vectors[:, -self.item_feature_count :] += step_size * weight_step

    def update_global_thresholds(self) -> None:
        gradients, curvatures = self._compute_gap_derivatives()
        # The weak prior matters only for an unused level, whose threshold would diverge.
        thresholds = self.model.thresholds
        thresholds += (gradients.sum(axis=0) - thresholds / 25) / (curvatures.sum(axis=0) + 1 / 25)

    def update_user_thresholds(self) -> None:
        gradients, curvatures = (
            np.stack(
                [
                    np.bincount(self.ratings.users, column, len(self.threshold_offsets))
                    for column in values.T
                ],
                1,
            )
            for values in self._compute_gap_derivatives()
        )
        penalty = self.model.prior_scales.thresholds**-2
        self.threshold_offsets += (
            _RELAXATION * (gradients - penalty * self.threshold_offsets) / (curvatures + penalty)
        )

    def _compute_gap_derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        thresholds = self.model.thresholds + self.threshold_offsets.take(self.ratings.users, axis=0)
        return compute_loss_derivatives(self.scores[:, None] - thresholds, self.ratings.levels)

    def _compute_score_derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        gradients, curvatures = self._compute_gap_derivatives()
        return np.einsum("rt->r", gradients), np.einsum("rt->r", curvatures)


def _repeat_scales(values: list[float], counts: list[int]) -> np.ndarray:
    return np.repeat(np.array(values, np.float32), counts)


def _decompose_moments(
    rows: np.ndarray, row_indexes: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Return the eigendecomposition of the rows' second moments, weighted by their ratings."""
    weighted = (
        rows * np.sqrt(np.bincount(row_indexes, weights, len(rows)), dtype=np.float32)[:, None]
    )
    scales, axes = np.linalg.eigh(weighted.T @ weighted)
    return scales.clip(0), axes
