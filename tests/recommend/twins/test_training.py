"""The ordinal model, on ratings drawn from vectors and thresholds that the test knows."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommend.twins.batched_ridge import create_batches, solve_ridge
from recommend.twins.model import PriorScales, Ratings
from recommend.twins.ordinal_thresholds import (
    compute_loss_derivatives,
    predict_mean_levels,
    predict_median_levels,
)
from recommend.twins.training import fit_model, fold_in_users
from recommend.twins.tuning import tune_prior_scales

USERS, ITEMS = 80, 50
THRESHOLDS = np.array([-1.5, -0.5, 0.5, 1.5])


def build_features(count, *columns):
    return np.column_stack([np.ones(count), *columns]).astype(np.float32)


def split_ratings(scores, thresholds=THRESHOLDS, share=0.6):
    """Every user's rating of every item, as a training and a test set."""
    levels = (scores[..., None] > np.reshape(thresholds, (-1, 1, 4))).sum(axis=-1)
    ratings = Ratings(*np.indices(scores.shape).reshape(2, -1), levels.ravel())
    is_seen = np.random.default_rng(1).random(scores.size) < share
    return ratings.filter_rows(is_seen), ratings.filter_rows(~is_seen)


def generate_latent_scores():
    random = np.random.default_rng(0)
    return random.normal(size=(USERS, 2)) @ random.normal(size=(2, ITEMS))


def fit_ratings(train, users=None, items=None, **options):
    users = build_features(USERS) if users is None else users
    items = build_features(ITEMS) if items is None else items
    return fit_model(
        train, users, items, **{"level_count": 5, "prior_scales": PriorScales(latent=4)} | options
    )


def compute_mae(parameters, item_vectors, test):
    pair_gaps = parameters.compute_gaps(item_vectors, test.users, test.items)
    return np.abs(predict_median_levels(pair_gaps) - test.levels).mean()


def test_latent_factors_recover_structure_absent_from_features():
    train, test = split_ratings(generate_latent_scores())
    assert compute_mae(*fit_ratings(train)[1:], test) < 0.35
    assert compute_mae(*fit_ratings(train, dimensions=0)[1:], test) > 0.8


def test_thresholds_are_fitted_per_user():
    true_scores = np.tile(np.linspace(-2, 2, ITEMS), (USERS, 1))
    all_or_nothing, reserved = [0, 0, 0, 0], [-9, -1.2, 1.2, 9]
    train, test = split_ratings(true_scores, [all_or_nothing, reserved] * (USERS // 2))
    _, parameters, items = fit_ratings(train, prior_scales=PriorScales(thresholds=3))
    widths = parameters.thresholds[:, -1] - parameters.thresholds[:, 0]
    assert widths[::2].max() < widths[1::2].min()
    assert compute_mae(parameters, items, test) < 0.15


def test_features_alone_score_a_new_user_on_a_new_item():
    is_young, is_loud = np.resize([1, -1], USERS), np.resize([1, -1], ITEMS)
    train, test = split_ratings(2.0 * np.outer(is_young, is_loud))
    train = train.filter_rows((train.users >= 10) & (train.items >= 10))
    _, parameters, items = fit_ratings(
        train, build_features(USERS, is_young), build_features(ITEMS, is_loud)
    )
    assert (
        compute_mae(parameters, items, test.filter_rows((test.users < 10) & (test.items < 10))) == 0
    )


def test_new_user_is_folded_in_from_few_ratings():
    train, test = split_ratings(generate_latent_scores())
    model, unknown, items = fit_ratings(train.filter_rows(train.users >= 20))
    few_ratings = train.filter_rows((train.users < 20) & (train.items < 14))
    before, new_user_test = items.copy(), test.filter_rows(test.users < 20)
    folded = fold_in_users(model, few_ratings, build_features(20), items)
    assert compute_mae(folded, items, new_user_test) < 0.7 * compute_mae(
        unknown, items, new_user_test
    )
    assert (items == before).all()


def test_folding_in_a_training_user_matches_the_fit():
    train, test = split_ratings(generate_latent_scores())
    model, parameters, items = fit_ratings(train)
    folded = fold_in_users(model, train, build_features(USERS), items)
    first, second = (
        fitted.compute_gaps(items, test.users, test.items) for fitted in (parameters, folded)
    )
    assert np.abs(predict_mean_levels(first) - predict_mean_levels(second)).mean() < 0.05


@pytest.mark.slow
def test_tuning_finds_skill_in_structured_ratings_and_none_in_shuffled():
    train, _ = split_ratings(generate_latent_scores())
    shuffled = train._replace(levels=np.random.default_rng(0).permutation(train.levels))
    (structured_scales, real), (shuffled_scales, none) = (
        tune_prior_scales(ratings, build_features(USERS), build_features(ITEMS), 5, 10)
        for ratings in (train, shuffled)
    )
    assert structured_scales.latent > shuffled_scales.latent
    assert real.error < 0.5 * real.baseline_error
    assert none.error >= none.baseline_error - 0.01


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(0, 4)), max_size=30))
def test_any_ratings_give_finite_vectors_and_ordered_thresholds(rows):
    ratings = Ratings(*np.array(rows, int).reshape(-1, 3).T)
    _, parameters, items = fit_ratings(
        ratings, build_features(6, range(6)), build_features(6), dimensions=3
    )
    assert np.isfinite(parameters.vectors).all() and np.isfinite(items).all()
    assert (np.diff(parameters.thresholds) >= 0).all()


@given(st.floats(-8, 8), st.floats(-8, 8), st.integers(0, 1))
def test_quadratic_bound_majorises_the_loss(gap, step, level):
    def compute_loss(score_value):
        return np.logaddexp(0, 1 - score_value * (1 if level else -1))

    [[slope]], [[curvature]] = compute_loss_derivatives(np.array([[gap]]), np.array([level]))
    assert (
        compute_loss(gap + step)
        <= compute_loss(gap) + slope * step + curvature * step**2 / 2 + 1e-5
    )


@pytest.mark.parametrize("ratings", [2, 9])
def test_primal_and_dual_ridge_match_least_squares(ratings):
    random = np.random.default_rng(0)
    inputs, targets = random.normal(size=(ratings, 5)), random.normal(size=ratings)
    expected, *_ = np.linalg.lstsq(np.vstack([inputs, np.eye(5)]), np.pad(targets, (0, 5)))
    assert solve_ridge(inputs[None], targets[None])[0] == pytest.approx(expected)


@given(st.lists(st.integers(0, 8), max_size=80))
def test_batches_contain_each_rating_once_under_its_group(group_ids):
    pairs = [
        (index, group_id)
        for batch, indexes in create_batches(np.array(group_ids, int))
        for group_id, row in zip(batch, indexes, strict=True)
        for index in row[row >= 0]
    ]
    assert sorted(pairs) == list(enumerate(group_ids))
