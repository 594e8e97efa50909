"""Sums of per-product statistics by subject and cell, the smallest unit that a scope can select."""

import numpy as np
from scipy import sparse

type Columns = dict[str, np.ndarray]

_CROSS_PRODUCTS = {
    "before_squared": ("before", "before"),
    "before_after": ("before", "after"),
    "after_squared": ("after", "after"),
    "rating_score_squared": ("rating_score", "rating_score"),
    "rating_score_information": ("rating_score", "rating_information"),
    "rating_information_squared": ("rating_information", "rating_information"),
    "shelf_score_squared": ("shelf_score", "shelf_score"),
    "size_excess_squared": ("size_excess", "size_excess"),
    "size_excess_cross": ("size_excess", "size_excess_time"),
    "size_excess_time_squared": ("size_excess_time", "size_excess_time"),
}


class CellAggregator:
    """Sums statistics by cell and subject.

    Colourways are correlated, so the squares for variance estimates are taken per group: the
    products of one family in one cell and subject. Most subjects have the same groups, and each
    distinct group is summed once.

    Args:
        product, subject: Index pairs, one per membership.
        cells, family_ids: Shape (product_count,).
    """

    def __init__(
        self, product: np.ndarray, subject: np.ndarray, cells: np.ndarray, family_ids: np.ndarray
    ) -> None:
        unit_keys = cells.astype(np.int64) << 32 | family_ids
        units, unit_indices = np.unique(unit_keys, return_inverse=True)
        subject_count = subject.max(initial=0) + 1
        group_keys = unit_indices[product] * subject_count + subject
        group_keys, group_indices = np.unique(group_keys, return_inverse=True)
        members = _build_indicator_matrix(group_indices, product, (len(group_keys), len(cells)))
        # Groups are equal if the sums of their members' random 64-bit numbers are.
        signatures = members @ np.random.default_rng(0).integers(2**64, size=len(cells), dtype="u8")
        _, first_groups, distinct_indices = np.unique(
            signatures, return_index=True, return_inverse=True
        )
        row_keys = (units >> 32)[group_keys // subject_count] * subject_count
        row_keys, row_indices = np.unique(
            row_keys + group_keys % subject_count, return_inverse=True
        )
        self._group_members = members[first_groups]
        self._row_groups = _build_indicator_matrix(
            row_indices, distinct_indices, (len(row_keys), len(first_groups))
        )
        self._row_keys = {
            "cell": row_keys // subject_count,
            "subject_index": row_keys % subject_count,
        }

    def sum_statistics(self, statistics: Columns) -> Columns:
        """Return one row for each cell and subject that has a product in the quarter."""
        group_sums = _multiply_columns(self._group_members, statistics)
        group_sums |= {
            name: group_sums[left] * group_sums[right]
            for name, (left, right) in _CROSS_PRODUCTS.items()
            if left in statistics
        }
        group_sums["rated"] = group_sums["rating_information"] > 1e-6
        sums = self._row_keys | _multiply_columns(self._row_groups, group_sums)
        rows = np.flatnonzero(sums["products"])
        return {name: values[rows] for name, values in sums.items()}


def _build_indicator_matrix(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.uint8), (rows, columns)), shape)


def _multiply_columns(matrix: sparse.csr_array, columns: Columns) -> Columns:
    product = matrix @ np.stack(list(columns.values()), axis=1, dtype=float)
    return dict(zip(columns, product.T, strict=True))
