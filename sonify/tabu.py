"""Tabu search over swaps, compiled by Numba and cached on disk.

`partial_costs[i, l]` is the cost of item i at location l with all other items fixed. The cost
delta of any swap is four of its entries plus a pairwise term, and a swap updates it by two outer
products. A step is therefore a few passes over contiguous rows, which the compiler vectorises.
"""

import numpy as np
from numba import njit

_SIMD_WIDTH = 16
"""Rows are padded to whole vectors: a scalar remainder would cost more than the rest of the row."""
_INFINITY = np.float32(np.inf)


class TabuSearch:
    """Minimises the sum of `a[i, j] * b[p[i], p[j]]`, in single precision."""

    def __init__(self, a: np.ndarray, b: np.ndarray) -> None:
        self._size = len(a)
        self._a, self._b = (matrix / (np.abs(matrix).max() or 1) for matrix in (a, b))
        self._a_layers, self._b_layers = [
            self._pad_rows(
                np.stack(
                    [
                        matrix,
                        matrix.T,
                        np.add.outer(matrix.diagonal(), matrix.diagonal()) - matrix - matrix.T,
                    ]
                )
            )
            for matrix in (self._a, self._b)
        ]

    def improve_permutation(self, start: np.ndarray, tenures: np.ndarray) -> np.ndarray:
        """Search from `start`, and return the best permutation visited.

        Args:
            tenures: For each step, the number of steps during which each of the two swapped
                items may not return to its previous location. Shape (step_count, 2).
        """
        partial_costs = self._a @ self._b[:, start].T + self._a.T @ self._b[start]
        return _run_search(
            self._a_layers, self._b_layers, self._pad_rows(partial_costs), start.copy(), tenures
        )

    def _pad_rows(self, rows: np.ndarray) -> np.ndarray:
        padded = np.zeros((*rows.shape[:-1], self._size + -self._size % _SIMD_WIDTH), np.float32)
        padded[..., : self._size] = rows
        return padded


@njit("i8[::1](f4[:, :, ::1], f4[:, :, ::1], f4[:, ::1], i8[::1], i4[:, ::1])", cache=True)
def _run_search(  # noqa: C901 (helpers would double the compile time and count references in the loop)
    a: np.ndarray,
    b: np.ndarray,
    partial_costs: np.ndarray,
    locations: np.ndarray,
    tenures: np.ndarray,
) -> np.ndarray:
    """Return the best permutation. `a` and `b` each stack a matrix, transpose and pairwise term."""
    size, width = partial_costs.shape
    best = locations.copy()
    deltas = np.full((size, width), _INFINITY)  # Of swapping i and j, for j < i.
    swap_tabu_until = np.zeros((size, width), np.int32)
    tabu_until = np.zeros((size, width), np.int32)  # By item and location.
    differences = np.zeros((6, width), np.float32)
    column_minima = np.empty(width, np.float32)
    stale_items, stale_count = np.arange(size), size
    excess_cost = 0.0

    for step in range(len(tenures)):
        for k in range(stale_count):
            i = stale_items[k]
            location_i = locations[i]
            for j in range(size):
                location_j, row, column = locations[j], max(i, j), min(i, j)
                linear_delta = (
                    partial_costs[i, location_j]
                    - partial_costs[i, location_i]
                    + (partial_costs[j, location_i] - partial_costs[j, location_j])
                )
                deltas[row, column] = linear_delta + a[2, i, j] * b[2, location_i, location_j]
                swap_tabu_until[row, column] = min(
                    tabu_until[i, location_j], tabu_until[j, location_i]
                )
            deltas[i, i] = _INFINITY

        # Aspiration: a tabu swap is allowed if it beats the best cost. Column-wise minima
        # vectorise, unlike a reduction to one value.
        now, aspiration_level = np.int32(step), np.float32(-excess_cost - 1e-6)
        for j in range(width):
            column_minima[j] = _INFINITY
        for i in range(1, size):
            for j in range((i + _SIMD_WIDTH - 1) // _SIMD_WIDTH * _SIMD_WIDTH):
                value, minimum = deltas[i, j], column_minima[j]
                is_allowed = (swap_tabu_until[i, j] <= now) | (value < aspiration_level)
                column_minima[j] = value if is_allowed & (value < minimum) else minimum
        s = 0
        for j in range(size):
            if column_minima[j] < column_minima[s]:
                s = j
        stale_count = 0
        if column_minima[s] == _INFINITY:
            continue
        r = s + 1
        while deltas[r, s] != column_minima[s] or (
            swap_tabu_until[r, s] > now and column_minima[s] >= aspiration_level
        ):
            r += 1

        location_r, location_s = locations[r], locations[s]
        locations[r], locations[s] = location_s, location_r
        tabu_until[r, location_r] = step + tenures[step, 0]
        tabu_until[s, location_s] = step + tenures[step, 1]
        stale_items[0], stale_items[1], stale_count = r, s, 2
        excess_cost += column_minima[s]
        if excess_cost < 0:
            excess_cost = 0.0
            for i in range(size):
                best[i] = locations[i]

        for j in range(width):
            differences[0, j] = a[1, r, j] - a[1, s, j]
            differences[1, j] = a[0, r, j] - a[0, s, j]
            differences[2, j] = b[1, location_s, j] - b[1, location_r, j]
            differences[3, j] = b[0, location_s, j] - b[0, location_r, j]
        for j in range(size):
            differences[4, j], differences[5, j] = (
                differences[2, locations[j]],
                differences[3, locations[j]],
            )
        for i in range(size):
            a_in, a_out, b_in, b_out = (
                differences[0, i],
                differences[1, i],
                differences[4, i],
                differences[5, i],
            )
            for j in range(width):
                partial_costs[i, j] += a_in * differences[2, j] + a_out * differences[3, j]
            for j in range((i + _SIMD_WIDTH - 1) // _SIMD_WIDTH * _SIMD_WIDTH):
                incoming_term = (a_in - differences[0, j]) * (b_in - differences[4, j])
                deltas[i, j] -= incoming_term + (a_out - differences[1, j]) * (
                    b_out - differences[5, j]
                )
    return best
