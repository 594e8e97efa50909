"""Bayesian ridge regression with one penalty per feature block, set by marginal likelihood."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

_INTRACLASS_CORRELATION = 0.25
"""The assumed correlation of the residuals within one brand."""
_INITIAL_PENALTY = 100
_PENALTY_BOUNDS = (0.01, 1e6)
"""In units of a block's variance, like `_INITIAL_PENALTY`."""
_ITERATIONS = 5


@dataclass(frozen=True)
class BayesianRidge:
    """A linear model with a fixed effect per stratum and a random effect per group."""

    rows: np.ndarray
    """The whitened features, outcome and stratum indicators, one row per example."""
    blocks: np.ndarray
    """The index of each feature's penalty, shape (feature_count,)."""

    @classmethod
    def from_examples(
        cls,
        features: np.ndarray,
        outcomes: np.ndarray,
        *,
        blocks: np.ndarray,
        strata: np.ndarray,
        groups: np.ndarray,
    ) -> BayesianRidge:
        """Whiten by quasi-demeaning within groups, so a large brand is not overweighted."""
        rows = np.column_stack([features, outcomes, strata[:, None] == np.unique(strata)])
        sizes = np.bincount(groups)[groups]
        demeaning_factors = (
            1 - (1 + sizes * _INTRACLASS_CORRELATION / (1 - _INTRACLASS_CORRELATION)) ** -0.5
        )
        shifts = compute_group_means(groups, rows)
        shifts *= demeaning_factors[:, None]
        rows -= shifts
        return cls(rows, blocks)

    def fit_folds(self, folds: np.ndarray) -> np.ndarray:
        """Return weights fitted without each fold, shape (fold_count, feature_count).

        `folds` holds each example's fold index, and must not split a group.
        """
        fold_rows = (self.rows[folds == fold] for fold in range(folds.max() + 1))
        cross_products = np.array([part.T @ part for part in fold_rows])
        training_counts = len(folds) - np.bincount(folds)
        return np.array(
            list(
                map(
                    self._solve,
                    cross_products.sum(0) - cross_products,
                    training_counts.tolist(),
                    strict=False,
                )
            )
        )

    def fit_weights(self) -> np.ndarray:
        """Return the weights fitted to all examples, shape (feature_count,)."""
        return self._solve(self.rows.T @ self.rows, len(self.rows))

    def _solve(self, cross_products: np.ndarray, row_count: int) -> np.ndarray:
        """Return the posterior mean, with penalties from MacKay's fixed-point updates."""
        blocks, end = self.blocks, len(self.blocks) + 1
        by_stratum = cross_products[end:, :end]
        cross_products = (
            cross_products[:end, :end]
            - by_stratum.T @ np.linalg.pinv(cross_products[end:, end:]) @ by_stratum
        )
        gram, moments, outcome_squares = (
            cross_products[:-1, :-1],
            cross_products[:-1, -1],
            cross_products[-1, -1],
        )
        variances = np.bincount(blocks, gram.diagonal()).clip(1e-3) / row_count
        penalties = _INITIAL_PENALTY * variances
        for _ in range(_ITERATIONS):
            factor = linalg.cholesky(gram + np.diag(penalties[blocks]), check_finite=False)
            root, _ = linalg.lapack.dtrtri(factor, overwrite_c=True)  # Of the inverse.
            weights = root @ (moments @ root)
            inverse_diagonal = np.einsum("ij,ij->i", root, root)
            effective_parameters = np.bincount(blocks, 1 - penalties[blocks] * inverse_diagonal)
            noise_variance = (outcome_squares - weights @ moments) / row_count
            penalties = (
                noise_variance * effective_parameters / np.bincount(blocks, weights**2).clip(1e-30)
            )
            penalties = penalties.clip(*np.outer(_PENALTY_BOUNDS, variances))
        return weights


def compute_group_means(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return, for each row, the mean of the rows with its label. Labels start at 0."""
    row_weights = 1 / np.bincount(labels)[labels]
    return (sparse.csr_array((row_weights, (labels, np.arange(len(labels))))) @ values)[labels]
