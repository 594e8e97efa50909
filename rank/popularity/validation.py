"""Grouped, stratified cross-validation of a popularity model."""

from dataclasses import dataclass

import numpy as np
from scipy import special
lazy from scipy.stats import rankdata  # Slow to import, and not needed to score a photo.

FOLD_COUNT = 5
_MIN_USEFUL_CORRELATION = 0.1
"""A weaker correlation is no help in choosing, however sure it is."""

_COLOURWAY_SIMILARITY = 0.9
_MAX_COMPARISONS = 1000
_SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True)
class Grouping:
    """Labels from 0, each of shape (example_count,)."""

    groups: np.ndarray
    """The examples of a group are always in the same fold."""
    strata: np.ndarray
    """Examples are ranked only within a stratum, so separating strata earns no skill."""

    def assign_folds(self, seed: int) -> np.ndarray:
        """Return each example's fold index."""
        return (
            np.random.default_rng(seed).permutation(self.groups.max() + 1)[self.groups] % FOLD_COUNT
        )


@dataclass(frozen=True)
class Skill:
    """Spearman's correlation of held-out predictions with outcomes, within strata."""

    spearman: float
    """The mean over repeated cross-validations."""
    spread: float
    """The standard deviation over those repeats, or NaN if there is only one."""
    chance: float
    """The one-sided 5% critical value, from a cluster-robust standard error."""

    @property
    def is_significant(self) -> bool:
        """Whether the correlation is above both chance and the minimum useful value."""
        return bool(self.spearman > max(self.chance, _MIN_USEFUL_CORRELATION))


def encode_labels(*columns: np.ndarray) -> np.ndarray:
    """Return a label from 0 for each distinct combination of values."""
    column_labels = [np.unique(column, return_inverse=True)[1] for column in columns]
    combined = np.ravel_multi_index(column_labels, [labels.max() + 1 for labels in column_labels])
    return np.unique(combined, return_inverse=True)[1]


def build_grouping(sources: np.ndarray, brands: np.ndarray, families: np.ndarray) -> Grouping:
    """Group by brand and stratify by source.

    A brand too large for a fold becomes a stratum too, and is grouped by family.
    """
    brands = encode_labels(brands)
    is_large = np.bincount(brands)[brands] > len(brands) / FOLD_COUNT
    return Grouping(
        groups=encode_labels(brands, np.where(is_large, encode_labels(families), -1)),
        strata=encode_labels(sources, np.where(is_large, brands, -1)),
    )


def find_hidden_colourways(forms: np.ndarray, stars: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return a mask of the rows that repeat an earlier row's ratings and nearly its form."""
    forms = forms / np.linalg.norm(forms, axis=1, keepdims=True)
    pools = encode_labels(stars, counts)
    is_duplicate = np.zeros(len(forms), bool)
    for rows in np.split(np.argsort(pools, kind="stable"), np.bincount(pools).cumsum()[:-1]):
        if len(rows) > 1:
            is_similar = forms[rows] @ forms[rows[:_MAX_COMPARISONS]].T > _COLOURWAY_SIMILARITY
            is_duplicate[rows] = np.tril(is_similar, -1).any(1)
    return is_duplicate


def measure_skill(predictions: np.ndarray, outcomes: np.ndarray, grouping: Grouping) -> Skill:
    """Score out-of-fold `predictions`, shape (repeat_count, example_count)."""
    groups, strata = grouping.groups, grouping.strata
    products = _rank_within_strata(predictions, strata) * _rank_within_strata(
        outcomes[None], strata
    )
    by_group = np.array([np.bincount(groups, repeat) for repeat in products])
    correlations = by_group.sum(1)
    shares = np.bincount(groups) / len(groups)
    group_count = len(shares)
    variance = ((by_group - np.outer(correlations, shares)) ** 2).sum(1).mean()
    # The variance is doubled because each of two groups is in the other's training set.
    standard_error = np.sqrt(2 * variance * group_count / (group_count - 1))
    chance = special.stdtrit(group_count - 1, 1 - _SIGNIFICANCE_LEVEL) * standard_error
    spread = correlations.std() if len(correlations) > 1 else np.nan
    return Skill(float(correlations.mean()), float(spread), float(chance))


def _rank_within_strata(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Return each row's centred ranks with unit length, or zeros if all are tied."""
    ranks = np.zeros(values.shape)
    for stratum in np.unique(strata):
        mask = strata == stratum
        ranks[:, mask] = (rankdata(values[:, mask], axis=1) - 0.5) / mask.sum() - 0.5
    return ranks / np.linalg.norm(ranks, axis=1, keepdims=True).clip(1e-9)
