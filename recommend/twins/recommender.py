"""The fitted ratings model, addressed by user and item ids."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from recommend.twins.features import Entities, FeatureEncoder, find_indexes
from recommend.twins.model import DEFAULT_DIMENSIONS, GlobalParameters, Ratings, UserParameters
from recommend.twins.similarity import ScoreProjection, combine_item_embeddings
from recommend.twins.training import fit_model, fold_in_users
from recommend.twins.tuning import ValidationResult, tune_prior_scales

RATING_SCHEMA = pa.schema({"user_id": pa.string(), "item_id": pa.string(), "level": pa.int64()})
"""The lowest level is 0."""


@dataclass(frozen=True)
class FittedUsers(UserParameters):
    """User parameters with their ids."""

    ids: pa.Array
    taste_embeddings: np.ndarray
    """The dot product of two rows is the users' similarity, from -1 to 1."""


@dataclass(frozen=True)
class FittedItems:
    """The items that had ratings, with the trainable part of their vectors."""

    ids: pa.Array
    vectors: np.ndarray


@dataclass(frozen=True)
class Recommender:
    """A fitted model. Every `ratings` argument is a table in `RATING_SCHEMA`."""

    model: GlobalParameters
    validation: ValidationResult | None
    user_encoder: FeatureEncoder
    item_encoder: FeatureEncoder
    user_projection: ScoreProjection
    item_projection: ScoreProjection
    users: FittedUsers
    items: FittedItems

    @classmethod
    def fit(
        cls,
        ratings: pa.Table,
        users: Entities,
        items: Entities,
        level_count: int,
        dimensions: int = DEFAULT_DIMENSIONS,
    ) -> Self:
        """Tune and fit. `ratings` may be empty, and may refer only to `users` and `items`."""
        user_encoder, item_encoder = FeatureEncoder.fit(users), FeatureEncoder.fit(items)
        indexed = _index_ratings(ratings, users.ids, items.ids)
        features = user_encoder.transform(users), item_encoder.transform(items)
        with threadpool_limits(1, "blas"):  # The matrices are small, so more threads only spin.
            scales, validation = tune_prior_scales(indexed, *features, level_count, dimensions)
            model, parameters, item_vectors = fit_model(
                indexed,
                *features,
                level_count=level_count,
                prior_scales=scales,
                dimensions=dimensions,
            )
        user_projection = ScoreProjection.fit(parameters.vectors, item_vectors)
        rated = np.unique(indexed.items)
        return cls(
            model,
            validation,
            user_encoder,
            item_encoder,
            user_projection,
            item_projection=ScoreProjection.fit(item_vectors, parameters.vectors),
            users=_build_users(parameters, users.ids, user_projection),
            items=FittedItems(items.ids.take(rated), item_vectors[rated, : -features[1].shape[1]]),
        )

    def compute_item_vectors(self, items: Entities) -> np.ndarray:
        """Return one vector per item. That of an unrated item holds only its features."""
        vectors = self.model.compute_item_priors(self.item_encoder.transform(items))
        rows = find_indexes(items.ids, self.items.ids)
        vectors[rows >= 0, : self.items.vectors.shape[1]] = self.items.vectors[rows[rows >= 0]]
        return vectors

    def embed_items(self, item_vectors: np.ndarray) -> np.ndarray:
        """Return embeddings whose dot product is the similarity of two items."""
        features = item_vectors[:, -self.model.interactions.shape[1] :]
        return combine_item_embeddings(features, self.item_projection.transform(item_vectors))

    def fold_in(
        self, ratings: pa.Table, users: Entities, item_ids: pa.Array, item_vectors: np.ndarray
    ) -> FittedUsers:
        """Fit `users` to their own ratings of `item_ids`, ignoring all other ratings."""
        indexed = _index_ratings(ratings, users.ids, item_ids)
        indexed = indexed.filter_rows((indexed.users >= 0) & (indexed.items >= 0))
        features = self.user_encoder.transform(users)
        parameters = fold_in_users(self.model, indexed, features, item_vectors)
        return _build_users(parameters, users.ids, self.user_projection)

    def replace_users(self, ids: pa.Array, updated: FittedUsers) -> Self:
        """Return a copy with exactly the users `ids`, taken from `updated` where it has them."""
        rows = find_indexes(ids, pa.concat_arrays([updated.ids, self.users.ids]))
        vectors, thresholds, taste_embeddings = (
            np.concatenate([getattr(updated, name), getattr(self.users, name)])[rows]
            for name in ("vectors", "thresholds", "taste_embeddings")
        )
        return replace(self, users=FittedUsers(vectors, thresholds, ids, taste_embeddings))


def _build_users(users: UserParameters, ids: pa.Array, projection: ScoreProjection) -> FittedUsers:
    return FittedUsers(users.vectors, users.thresholds, ids, projection.transform(users.vectors))


def _index_ratings(ratings: pa.Table, user_ids: pa.Array, item_ids: pa.Array) -> Ratings:
    return Ratings(
        find_indexes(ratings["user_id"], user_ids),
        find_indexes(ratings["item_id"], item_ids),
        np.asarray(ratings["level"], int),
    )
