"""Evaluates the ratings model on a held-out table, without a workspace."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from ingest.tables.records import Records
from recommend.twins.features import ATTRIBUTE_SCHEMA, Entities, find_indexes
from recommend.twins.model import DEFAULT_DIMENSIONS, STARS
from recommend.twins.ordinal_thresholds import predict_mean_levels, predict_median_levels
from recommend.twins.recommender import RATING_SCHEMA, Recommender
from recommend.twins.tables import extract_attributes, read_items, read_ratings, read_users
from warehouse.errors import TrendloomError

_MAX_LEVELS = 21
_MAX_TYPO_COUNT, _MAX_TYPO_RATE = 4, 0.01
_PRIOR_SCALE_KEYS = {
    "user_bias": "generosity",
    "item_bias": "appeal",
    "thresholds": "thresholds",
    "user_weights": "user_weights",
    "item_weights": "item_weights",
    "interactions": "shared",
    "latent": "learnt",
}
"""The released JSON key of each field of `PriorScales`."""


@dataclass(frozen=True, slots=True)
class RatingMetrics:
    """Errors over the test rows that have a rating. The field names are JSON keys."""

    mae: float | None
    mae_of_new_pairs: float | None
    mae_of_model_alone: float | None
    rmse: float | None
    mae_of_median: float | None
    beats_median: bool | None
    train_ratings: int
    test_ratings: int
    repeated_pairs: int
    scale: list[float]
    spreads: dict[str, float]


@dataclass(frozen=True, slots=True)
class RatingEvaluation:
    """A prediction for each test row, and their metrics."""

    predictions: list[float]
    metrics: RatingMetrics


def evaluate_ratings(
    train_path: Path,
    test_path: Path,
    users_path: Path | None = None,
    items_path: Path | None = None,
    dimensions: int | None = None,
) -> RatingEvaluation:
    """Fit and predict. A test pair that is in the training set is given its training rating."""
    train, test = read_ratings(train_path), read_ratings(test_path)
    scale = _infer_scale(train)
    _validate_range(test, scale)
    train_ratings = dict(zip(_list_pairs(train), train.columns["rating"], strict=True))
    user_ids, item_ids = (pa.array(ids) for ids in zip(*train_ratings, strict=True))
    levels = np.searchsorted(scale, list(train_ratings.values()))
    users = _build_entities("user", train, read_users(users_path) if users_path else None)
    items = _build_entities("item", train, read_items(items_path) if items_path else None)
    recommender = Recommender.fit(
        pa.table([user_ids, item_ids, levels], schema=RATING_SCHEMA),
        users,
        items,
        len(scale),
        DEFAULT_DIMENSIONS if dimensions is None else dimensions,
    )
    gaps = _predict_gaps(recommender, test, users.attributes, items.attributes)
    medians = scale[predict_median_levels(gaps)]
    means = np.interp(predict_mean_levels(gaps), range(len(scale)), scale)
    repeated = np.array([train_ratings.get(pair) for pair in _list_pairs(test)], float)
    is_new = np.isnan(repeated)
    predictions = np.where(is_new, medians, repeated)
    actual = np.array(test.columns["rating"], float)
    mae = _average_errors(abs(predictions - actual))
    baseline_mae = _average_errors(abs(np.median(scale[levels]) - actual))
    prior_scales = recommender.model.prior_scales
    metrics = RatingMetrics(
        mae=mae,
        mae_of_new_pairs=_average_errors(abs(medians - actual)[is_new]),
        mae_of_model_alone=_average_errors(abs(medians - actual)),
        rmse=_average_errors((np.where(is_new, means, repeated) - actual) ** 2, power=0.5),
        mae_of_median=baseline_mae,
        beats_median=None if mae is None or baseline_mae is None else mae < baseline_mae,
        train_ratings=len(train_ratings),
        test_ratings=len(actual),
        repeated_pairs=int((~is_new).sum()),
        scale=scale.tolist(),
        spreads={key: getattr(prior_scales, name) for name, key in _PRIOR_SCALE_KEYS.items()},
    )
    return RatingEvaluation(predictions.tolist(), metrics)


def _predict_gaps(
    recommender: Recommender, test: Records, user_attributes: pa.Table, item_attributes: pa.Table
) -> np.ndarray:
    """Score each test row. Users and items not in the training set have only their features."""
    users, items = pa.array(test.columns["user"]), pa.array(test.columns["item"])
    user_ids, item_ids = users.unique(), items.unique()
    vectors = recommender.compute_item_vectors(Entities(item_ids, item_attributes))
    is_new = find_indexes(user_ids, recommender.users.ids) < 0
    new_users = Entities(user_ids.filter(is_new), user_attributes)
    priors = recommender.fold_in(RATING_SCHEMA.empty_table(), new_users, item_ids, vectors)
    return recommender.replace_users(user_ids, priors).users.compute_gaps(
        vectors, find_indexes(users, user_ids), find_indexes(items, item_ids)
    )


def _list_pairs(records: Records) -> list[tuple[str, str]]:
    return list(zip(records.columns["user"], records.columns["item"], strict=True))


def _build_entities(column: str, train: Records, features: Records | None) -> Entities:
    attributes = ATTRIBUTE_SCHEMA.empty_table()
    if features:
        attributes = extract_attributes(features, features.columns[column])
    return Entities(pa.array(sorted(set(train.columns[column]))), attributes)


def _infer_scale(records: Records) -> np.ndarray:
    """Return `STARS`, unless too many ratings are outside it to be typos."""
    ratings = records.columns["rating"]
    if None in ratings:
        raise records.create_row_error(ratings.index(None), "it has no rating.")
    is_outside = ~np.isin(ratings, STARS)
    if is_outside.sum() <= max(_MAX_TYPO_COUNT, _MAX_TYPO_RATE * len(ratings)):
        if is_outside.any():
            index = int(is_outside.argmax())
            cause = f"{ratings[index]:g} is off the scale of 1 to 5 stars."
            raise records.create_row_error(index, cause)
        return np.array(STARS)
    if not 2 <= len(scale := np.unique(ratings)) <= _MAX_LEVELS:
        raise TrendloomError(
            f"{records.label} has {len(scale)} different ratings, "
            f"and a scale has from 2 to {_MAX_LEVELS}."
        )
    return scale


def _validate_range(records: Records, scale: np.ndarray) -> None:
    ratings = np.array(records.columns["rating"], float)
    for index in np.flatnonzero((ratings < scale[0]) | (ratings > scale[-1])).tolist():
        cause = f"{ratings[index]:g} is off the scale of {scale[0]:g} to {scale[-1]:g}."
        raise records.create_row_error(index, cause)


def _average_errors(errors: np.ndarray, power: float = 1) -> float | None:
    """Return the mean of the non-NaN errors raised to `power`, or None if there are none."""
    known = errors[~np.isnan(errors)]
    return round(float(known.mean()) ** power, 4) if len(known) else None
