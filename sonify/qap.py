"""The quadratic assignment problem: find p that minimises the sum of `a[i, j] * b[p[i], p[j]]`.

Small problems are enumerated. Larger ones use a memetic algorithm: a population of permutations is
recombined by uniform crossover, and every child is improved by a short tabu search.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, permutations

import numpy as np
from numpy.random import Generator

lazy from sonify.tabu import TabuSearch

MAX_ENUMERATED_SIZE = 8

_DEFAULT_CHILD_COUNT = 400
_POPULATION_SIZE = 10
_TABU_STEPS_PER_ITEM = 5
_MAX_TABU_STEPS = 1000


@dataclass(frozen=True)
class Assignment:
    """A solution, in which item i is at location `permutation[i]`."""

    permutation: np.ndarray
    cost: float
    is_optimal: bool
    """True only if proved by enumeration."""


def compute_cost(a: np.ndarray, b: np.ndarray, permutation: np.ndarray) -> float:
    """Return the objective, which is exact for integers up to 2^53."""
    return float((a * b[permutation][:, permutation]).sum())


def solve_qap(a: np.ndarray, b: np.ndarray, seconds: float | None = None) -> Assignment:
    """Return an assignment that is no worse than the identity.

    Args:
        a, b: Matrices of shape (size, size), symmetric or not.
        seconds: Time limit, excluding compilation. If None, the number of iterations is fixed and
            the result is deterministic.
    """
    a, b = a.astype(np.float64), b.astype(np.float64)
    if len(a) <= MAX_ENUMERATED_SIZE:
        return _solve_by_enumeration(a, b)
    children = _generate_children(a, b, TabuSearch(a, b), np.random.default_rng(0))
    if seconds is None:
        children = islice(children, _DEFAULT_CHILD_COUNT)
    else:
        children = _take_until_timeout(children, seconds)
    return min(children, key=lambda child: child.cost)


def _solve_by_enumeration(a: np.ndarray, b: np.ndarray) -> Assignment:
    candidates = np.array(list(permutations(range(len(a)))))
    costs = np.einsum("ij,kij->k", a, b[candidates[:, :, None], candidates[:, None, :]])
    best = candidates[costs.argmin()]
    return Assignment(best, compute_cost(a, b, best), is_optimal=True)


def _take_until_timeout(children: Iterator[Assignment], seconds: float) -> Iterator[Assignment]:
    """Yield at least one child, and stop when the next is expected to exceed `seconds`."""
    previous_time = time.perf_counter()
    deadline = previous_time + seconds
    for child in children:
        yield child
        now = time.perf_counter()
        if now + (now - previous_time) > deadline:
            return
        previous_time = now


def _generate_children(
    a: np.ndarray, b: np.ndarray, search: TabuSearch, random: Generator
) -> Iterator[Assignment]:
    """Yield local optima indefinitely, restarting whenever the population stagnates."""
    size = len(a)
    step_count = min(_TABU_STEPS_PER_ITEM * size, _MAX_TABU_STEPS)
    # Keying by cost excludes duplicates and symmetric equivalents.
    population: dict[float, np.ndarray] = {}
    start, failure_count = np.arange(size), 0
    while True:
        tenures = random.integers(2, size + 4, (step_count, 2), dtype=np.int32)
        child = search.improve_permutation(start, tenures)
        cost = compute_cost(a, b, child)
        yield Assignment(child, cost, is_optimal=False)

        is_new = cost not in population
        population[cost] = child
        if len(population) > _POPULATION_SIZE:
            del population[max(population)]
        failure_count = 0 if is_new and cost in population else failure_count + 1
        if failure_count > 2 * _POPULATION_SIZE:
            population, failure_count = {}, 0
        if len(population) < _POPULATION_SIZE:
            start = random.permutation(size)
        else:
            first_cost, second_cost = random.permutation(list(population))[:2]
            start = _recombine_parents(population[first_cost], population[second_cost], random)


def _recombine_parents(first: np.ndarray, second: np.ndarray, random: Generator) -> np.ndarray:
    """Apply uniform crossover. Items whose inherited location is taken get a random free one."""
    is_inherited = (first == second) | (random.random(len(first)) < 0.5)
    child = np.where(is_inherited, first, second)
    is_free = np.ones(len(first), bool)
    is_free[first[is_inherited]] = False
    is_inherited |= is_free[second]
    is_free[child[is_inherited]] = False
    child[~is_inherited] = random.permutation(np.flatnonzero(is_free))
    return child
