from itertools import count

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from rank.styles.clustering import choose_cluster_count, compare_methods
from rank.styles.identity import UNASSIGNED, update_styles


def generate_embeddings(labels, seed=0):
    rng = np.random.default_rng(seed)
    return normalize(rng.normal(size=(99, 32))[labels] + rng.normal(0, 0.15, (len(labels), 32)))


def assign_ids(embeddings, previous_ids=(), fitted_count=0, **options):
    padded = np.append(previous_ids, [UNASSIGNED] * (len(embeddings) - len(previous_ids))).astype(
        int
    )
    was_fitted, new_ids = np.arange(len(embeddings)) < fitted_count, count(padded.max() + 1)
    return update_styles(
        embeddings, padded, was_fitted=was_fitted, new_ids=new_ids, **options
    ).style_ids


def test_cluster_count_is_a_tenth_up_to_its_cap():
    assert [choose_cluster_count(n) for n in (1, 14, 500, 10**5, 10**6)] == [1, 1, 50, 150, 150]


@pytest.mark.parametrize("seed", range(5))
def test_uneven_clusters_are_recovered(seed):
    labels = np.repeat(range(6), [25, 12, 9, 6, 5, 3])
    assert adjusted_rand_score(labels, assign_ids(generate_embeddings(labels, seed))) == 1


def test_ten_percent_growth_changes_no_assignment():
    embeddings = normalize(np.random.default_rng(0).normal(size=(330, 8)))
    first = assign_ids(embeddings[:300])
    assert np.array_equal(assign_ids(embeddings, first, 300)[:300], first)


def test_refit_adds_ids_and_keeps_existing_ones():
    labels = np.repeat(range(8), 10)
    first = assign_ids(generate_embeddings(labels)[:50])
    second = assign_ids(generate_embeddings(labels), first, 50)
    assert np.array_equal(second[:50], first)
    assert len(set(second[50:]) - set(first)) == 3


def test_ids_survive_an_encoder_change():
    labels = np.repeat(range(8), 10)
    first = assign_ids(generate_embeddings(labels))
    assert np.array_equal(
        assign_ids(generate_embeddings(labels, seed=1), first, fitted_count=0), first
    )


def test_protected_id_survives_a_refit_that_joins_its_style():
    embeddings, previous_ids = np.ones((9, 4)) / 2, [1, 1, 1, 1, 2, 2, 3, 3, 3]
    style_ids = assign_ids(embeddings, previous_ids, protected_ids=[2, 99])
    assert style_ids.tolist() == [1, 1, 1, 1, 2, 2, 1, 1, 1]


def test_identical_embeddings_form_one_style():
    assert set(assign_ids(np.ones((40, 4)) / 2)) == {1}


def test_uniform_cluster_is_not_split():
    labels = np.repeat(range(3), [80, 14, 6])
    assert adjusted_rand_score(labels, assign_ids(generate_embeddings(labels))) == 1


def test_outliers_form_a_style_at_the_minimum_size():
    embeddings = generate_embeddings(np.repeat([0, 1, 2, 3, 0, 4], [20, 20, 20, 20, 3, 5]))
    first = assign_ids(embeddings[:80])
    with_two_outliers = assign_ids(embeddings[:85], first, 80)
    with_five_outliers = assign_ids(embeddings, with_two_outliers, 80)
    assert set(with_two_outliers) == set(first)
    assert np.array_equal(with_five_outliers[:83], with_two_outliers[:83])
    assert set(with_five_outliers[83:]) == {first.max() + 1}
    assert np.array_equal(assign_ids(embeddings, with_five_outliers, 80), with_five_outliers)


def test_every_method_recovers_separated_clusters():
    labels = np.repeat(range(6), 10)
    scores = list(compare_methods("top", generate_embeddings(labels)))
    assert len({score.method for score in scores}) == 5
    for score in scores:
        assert score.silhouette > 0.5
        assert (
            adjusted_rand_score(
                labels, assign_ids(generate_embeddings(labels), method=score.method)
            )
            == 1
        )
