import csv
from itertools import permutations

import numpy as np
import pytest

from sonify import qap
from sonify.qap import compute_cost, solve_qap
from sonify.qaplib import read_instance
from sonify.tabu import TabuSearch
from tests.support.fixtures import REAL_DATA_DIRECTORY, needs_real_data
from warehouse.errors import TrendloomError


def solve_by_brute_force(a, b):
    pairs = [(i, j) for i in range(len(a)) for j in range(len(a))]
    a, b = a.tolist(), b.tolist()
    return min(sum(a[i][j] * b[p[i]][p[j]] for i, j in pairs) for p in permutations(range(len(a))))


def generate_problem(size, seed, is_symmetric=False):
    matrices = np.random.default_rng(seed).integers(-9, 30, (2, size, size))
    return matrices + matrices.transpose(0, 2, 1) if is_symmetric else matrices


@pytest.mark.parametrize("is_symmetric", [False, True])
@pytest.mark.parametrize("size", range(1, 8))
def test_enumeration_and_search_match_brute_force(size, is_symmetric, monkeypatch):
    a, b = generate_problem(size, size, is_symmetric)
    enumerated = solve_qap(a, b)
    monkeypatch.setattr(qap, "MAX_ENUMERATED_SIZE", 0)
    searched = solve_qap(a, b)
    assert enumerated.cost == searched.cost == solve_by_brute_force(a, b)
    assert (enumerated.is_optimal, searched.is_optimal) == (True, False)


@pytest.mark.parametrize("size", [9, 16, 17, 33])
def test_tabu_search_returns_a_local_minimum(size):
    """The result is a local minimum only if the incremental swap deltas are correct."""
    a, b = generate_problem(size, size).astype(float)
    result = TabuSearch(a, b).improve_permutation(np.arange(size), np.full((2000, 2), 5, np.int32))
    for i, j in permutations(range(size), 2):
        swapped = result.copy()
        swapped[[i, j]] = result[[j, i]]
        assert compute_cost(a, b, swapped) >= compute_cost(a, b, result)


def test_shuffled_asymmetric_matrix_is_recovered():
    random = np.random.default_rng(0)
    a, shuffle = random.random((40, 40)), random.permutation(40)
    assert (shuffle[solve_qap(-a, a[shuffle][:, shuffle]).permutation] == np.arange(40)).all()


def test_fixed_iterations_are_deterministic_and_a_short_timeout_gives_a_result():
    a, b = generate_problem(45, 0)
    assert (solve_qap(a, b).permutation == solve_qap(a, b).permutation).all()
    time_limited = solve_qap(a, b, seconds=1e-6)
    assert sorted(time_limited.permutation) == list(range(45))
    assert time_limited.cost == compute_cost(a, b, time_limited.permutation) < (a * b).sum()


def test_zero_problem_returns_the_identity():
    assert solve_qap(np.zeros((12, 12)), np.ones((12, 12))).permutation.tolist() == list(range(12))


@pytest.mark.slow
@needs_real_data
def test_fixed_iterations_meet_the_target_on_qaplib():
    gaps = []
    for row in csv.DictReader(
        (REAL_DATA_DIRECTORY / "qaplib/best_known.csv").read_text().splitlines()
    ):
        result = solve_qap(
            *read_instance(REAL_DATA_DIRECTORY / "qaplib/instances" / f"{row['name']}.dat")
        )
        gaps.append(result.cost / int(row["best_known"]) - 1)
    assert np.mean(gaps) <= 0.004
    assert gaps.count(0) >= 15


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a QAPLIB file"),
        ("1 a b", "not a QAPLIB file"),
        ("2 1 2 3", "has 3 numbers after its size, but two 2 x 2 matrices have 8"),
        ("501", "supported sizes are 1 to 500"),
        ("1 nan 1", "too large"),
        ("1 1000000001 1000000001", "too large for exact costs"),
    ],
)
def test_invalid_instance_names_the_cause(tmp_path, text, message):
    (tmp_path / "bad.dat").write_text(text)
    with pytest.raises(TrendloomError, match=message):
        read_instance(tmp_path / "bad.dat")
