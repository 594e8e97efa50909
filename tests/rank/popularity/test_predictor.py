from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr

from rank.popularity.bayesian_ridge import BayesianRidge
from rank.popularity.predictor import ANY_SOURCE, can_cross_validate, fit_model
from rank.popularity.validation import FOLD_COUNT, build_grouping, find_hidden_colourways
from tests.rank.popularity.rated_markets import NO_SIGNAL, simulate_examples


def select_rows(examples, rows):
    columns = {name: values[rows] for name, values in vars(examples).items() if name != "blocks"}
    return replace(examples, **columns)


def count_significant(markets):
    return sum(fit_model(market)[1].is_significant for market in markets)


@pytest.mark.parametrize("seed", range(3))
def test_signal_is_recovered_and_generalises(seed):
    market = simulate_examples(seed, size=3000, signal=0.3, by_source=2)
    model, skill = fit_model(select_rows(market, slice(1000)))
    new = select_rows(market, slice(1000, None))
    edges = model.predict_edges(new.features, new.sources)
    _, low, high = model.convert_edges(edges, new.sources)
    within = [spearmanr(edges[n::3], new.popularity[n::3]).statistic for n in range(3)]
    assert skill.is_significant and skill.spearman > 0.4
    assert skill.spearman == pytest.approx(np.mean(within), abs=0.08)
    assert 0.93 < np.mean((low <= new.popularity) & (new.popularity <= high)) < 0.97


@pytest.mark.slow
def test_shuffled_outcomes_show_no_skill():
    market, rng = simulate_examples(0, signal=0.5), np.random.default_rng(0)
    shuffled = (replace(market, popularity=rng.permutation(market.popularity)) for _ in range(40))
    assert count_significant([market]) == 1
    assert count_significant(shuffled) <= 2


@pytest.mark.parametrize("confounder", NO_SIGNAL)
@pytest.mark.slow
def test_confounders_show_no_skill(confounder):
    assert (
        count_significant(simulate_examples(seed, **NO_SIGNAL[confounder]) for seed in range(40))
        <= 3
    )


@pytest.mark.parametrize(
    ("confounder", "label"),
    [({"colourways": 5, "brands": 1}, "families"), ({"by_brand": 1}, "brands")],
)
def test_confounders_leak_without_grouped_folds(confounder, label):
    markets = (simulate_examples(seed, **confounder) for seed in range(10))
    assert count_significant(replace(market, **{label: np.arange(400)}) for market in markets) >= 9


def test_single_brand_can_show_skill():
    assert count_significant([simulate_examples(0, signal=0.3, brands=1)]) == 1


def test_source_offset_changes_only_its_own_predictions():
    market = simulate_examples(0, signal=0.3)
    shifted = replace(market, popularity=market.popularity + 0.1 * (market.sources == 1))
    (before, _), (after, _) = fit_model(market), fit_model(shifted)
    sources = np.array([0, 1, ANY_SOURCE])
    difference = after.convert_edges(np.zeros(3), sources) - before.convert_edges(
        np.zeros(3), sources
    )
    assert after.weights == pytest.approx(before.weights)
    assert difference[0] == pytest.approx([0, 0.1, 0.1 / 3], abs=1e-3)


def test_noise_block_is_shrunk():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(300, 101))
    regression = BayesianRidge.from_examples(
        features,
        0.5 * features[:, 0] + rng.normal(size=300),
        blocks=np.arange(101).clip(max=1),
        strata=np.zeros(300, int),
        groups=np.arange(300),
    )
    informative, *noise = regression.fit_weights()
    assert informative == pytest.approx(0.5, abs=0.15) and np.linalg.norm(noise) < 0.15


def test_fold_weights_do_not_depend_on_its_outcomes():
    market = simulate_examples(0, signal=0.3)
    grouping = market.get_grouping()
    folds = grouping.assign_folds(0)
    original, changed = (
        BayesianRidge.from_examples(
            market.features, outcomes, blocks=market.blocks, **vars(grouping)
        ).fit_folds(folds)
        for outcomes in (market.popularity, np.where(folds == 0, 0.1, market.popularity))
    )
    assert np.isclose(original, changed).all(1).tolist() == [True] + [False] * (FOLD_COUNT - 1)


@settings(max_examples=40)
@given(st.lists(st.integers(0, 60), min_size=1, max_size=80), st.integers(1, 30), st.integers(0, 9))
def test_families_are_not_split_and_split_brands_are_strata(numbers, count, seed):
    families = np.array(numbers)
    brands = families % count
    grouping = build_grouping(families % 2, brands, families)
    folds = grouping.assign_folds(seed)
    assert all(len(set(folds[families == family])) == 1 for family in families)
    for mask in brands == np.unique(brands)[:, None]:
        if len(set(folds[mask])) > 1:
            assert not set(grouping.strata[mask]) & set(grouping.strata[~mask])


def test_hidden_colourway_requires_equal_form_and_ratings():
    forms = np.array([[1, 0], [1, 0.1], [0, 1], [1, 0], [1, 0]])
    repeats = find_hidden_colourways(
        forms, np.array([4.2, 4.2, 4.2, 4.3, 4.2]), np.array([9, 9, 9, 9, 10])
    )
    assert repeats.tolist() == [False, True, False, False, False]


def test_insufficient_examples_cannot_be_cross_validated():
    market = simulate_examples(0, brands=1)
    assert can_cross_validate(market)
    assert not can_cross_validate(select_rows(market, slice(49)))
    assert not can_cross_validate(replace(market, popularity=np.full(400, 0.8)))
    assert not can_cross_validate(replace(market, families=market.families % 4))
