"""Predicts a garment's popularity, which is its rating or its demand, from other garments.

The regression target is the `edge`: the z-score of a garment's popularity within its source. The
source's mean and standard deviation convert an edge back to a popularity.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from rank.popularity.bayesian_ridge import BayesianRidge, compute_group_means
from rank.popularity.validation import FOLD_COUNT, Grouping, Skill, build_grouping, measure_skill

MIN_EXAMPLES = 50
ANY_SOURCE = -1
"""The label of the average source, used where a garment's own source has too few ratings."""

_MAX_BLOCK_WIDTH = 96
_MAX_PCA_EXAMPLES = 5000
_MAX_REPEATED_EXAMPLES = 5000
"""With more examples, the assignment of folds hardly affects the measured skill."""
_INTERVAL_QUANTILES = (0.025, 0.975)
_PRIOR_EXAMPLE_COUNT = 10
"""The weight of the pooled variance in each source's variance, as a number of examples."""


@dataclass(frozen=True)
class Examples:
    """Designs, each with an outcome and a photo of its own."""

    features: np.ndarray
    """Shape (example_count, feature_count)."""
    blocks: np.ndarray
    """The index of each feature's penalty, ascending from 0, shape (feature_count,)."""
    popularity: np.ndarray
    sources: np.ndarray
    """Labels from 0, with none skipped."""
    brands: np.ndarray
    families: np.ndarray

    def get_grouping(self) -> Grouping:
        """Return the cross-validation groups and strata."""
        return build_grouping(self.sources, self.brands, self.families)


@dataclass(frozen=True)
class PopularityModel:
    """A fitted model. Arrays by source have an extra last entry for `ANY_SOURCE`.

    The field names are the keys of the cached NPZ file and the columns of `data.photo_models`.
    """

    weights: np.ndarray
    centres: np.ndarray
    """By source: the mean of features times weights."""
    levels: np.ndarray
    """By source: the mean popularity."""
    spreads: np.ndarray
    """By source: the standard deviation of popularity."""
    errors: np.ndarray
    """The 2.5% and 97.5% quantiles of the out-of-fold residuals."""

    def predict_edges(self, features: np.ndarray, sources: np.ndarray) -> np.ndarray:
        """Return the edge of each row of `features`."""
        return features @ self.weights - self.centres[sources]

    def convert_edges(self, edges: np.ndarray, sources: np.ndarray) -> np.ndarray:
        """Return the popularity and the bounds of its 95% interval, shape (3, garment_count)."""
        bounds = edges + np.r_[0, self.errors][:, None]
        return (self.levels[sources] + self.spreads[sources] * bounds).clip(0, 1)


def can_cross_validate(examples: Examples) -> bool:
    """Return whether there are enough examples, with varying outcomes and a group for each fold."""
    return bool(
        len(examples.popularity) >= MIN_EXAMPLES
        and np.ptp(examples.popularity) > 0
        and examples.get_grouping().groups.max() + 1 >= FOLD_COUNT
    )


def fit_model(examples: Examples, repeat_count: int = 3) -> tuple[PopularityModel, Skill]:
    """Fit a model to all examples, and measure its skill by repeated cross-validation."""
    sources, grouping = examples.sources, examples.get_grouping()
    levels = _average_by_source(examples.popularity, sources)
    deviations = examples.popularity - levels[sources]
    spreads = _estimate_spreads(deviations, sources)
    edges = deviations / spreads[sources]
    block_features = np.split(examples.features, np.bincount(examples.blocks).cumsum()[:-1], 1)
    bases = list(map(_fit_basis, block_features))
    features = np.hstack(list(map(np.matmul, block_features, bases, strict=True)), dtype=float)
    blocks = np.repeat(np.arange(len(bases)), [basis.shape[1] for basis in bases])
    regression = BayesianRidge.from_examples(
        features, edges, blocks=blocks, strata=grouping.strata, groups=grouping.groups
    )
    if len(edges) > _MAX_REPEATED_EXAMPLES:
        repeat_count = 1
    out_of_fold = np.empty((repeat_count, len(edges)))
    for repeat in range(repeat_count):
        folds = grouping.assign_folds(repeat)
        scores = features @ regression.fit_folds(folds).T
        scores -= compute_group_means(sources, scores)
        out_of_fold[repeat] = scores[np.arange(len(folds)), folds]
    weights = regression.fit_weights()
    centres = _average_by_source(features @ weights, sources)
    errors = np.quantile(edges - out_of_fold, _INTERVAL_QUANTILES)
    model = PopularityModel(linalg.block_diag(*bases) @ weights, centres, levels, spreads, errors)
    return model, measure_skill(out_of_fold, examples.popularity, grouping)


def _fit_basis(features: np.ndarray) -> np.ndarray:
    """Return a matrix that reduces a wide block to its principal components.

    It ignores the outcomes, so it leaks nothing between folds.
    """
    width = features.shape[1]
    if width <= _MAX_BLOCK_WIDTH:
        return np.eye(width, dtype=features.dtype)
    sample = features[:: 1 + len(features) // _MAX_PCA_EXAMPLES]
    centred = sample - sample.mean(0)
    subset = width - _MAX_BLOCK_WIDTH, width - 1
    return linalg.eigh(centred.T @ centred, subset_by_index=subset)[1]


def _average_by_source(values: np.ndarray, sources: np.ndarray) -> np.ndarray:
    return np.append(np.bincount(sources, values) / np.bincount(sources), values.mean())


def _estimate_spreads(deviations: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """Return each source's standard deviation, shrunk towards the pooled one."""
    variances = _average_by_source(deviations**2, sources)
    counts = np.append(np.bincount(sources), len(sources))
    weights = counts / (counts + _PRIOR_EXAMPLE_COUNT)
    return np.sqrt(weights * variances + (1 - weights) * variances[ANY_SOURCE]).clip(1e-9)
