"""Encodes the attributes and the image embeddings of users and items as feature vectors."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

ATTRIBUTE_SCHEMA = pa.schema(
    {"owner": pa.string(), "trait": pa.string(), "term": pa.string(), "amount": pa.float64()}
)
"""An age is ("ann", "age", "age", 34), and a colour ("c7", "colour", "colour=red", 1)."""

_MAX_TERMS = 96
_EMBEDDING_COMPONENTS = 32
_MAX_FEATURE_VALUE = 3
"""Clipping stops one outlier from dominating a score."""
_MAX_AMOUNT = 1e100
"""Its square is finite in float64."""


@dataclass(frozen=True)
class Entities:
    """Users or items, with their side information."""

    ids: pa.Array
    attributes: pa.Table
    """In `ATTRIBUTE_SCHEMA`. Rows whose owner is not in `ids` are ignored."""
    embeddings: np.ndarray | None = None
    """Shape (entity_count, embedding_size), with a row of zeros where there is no photo."""


@dataclass(frozen=True)
class FeatureEncoder:
    """Yields a constant, the most frequent terms and the embedding's principal components.

    A missing value is imputed with the mean.
    """

    terms: pa.Array
    traits: pa.Array
    means: np.ndarray
    scales: np.ndarray
    """Like the fields above, shape (term_count,)."""
    embedding_mean: np.ndarray
    embedding_axes: np.ndarray

    @classmethod
    def fit(cls, entities: Entities) -> Self:
        """Fit scales that give the terms, and the components, a mean squared norm of 1."""
        attributes = entities.attributes.filter(
            pc.is_in(entities.attributes["owner"], entities.ids)
        )
        counts = attributes.group_by(["term", "trait"]).aggregate([("owner", "count")])
        common = counts.filter(pc.field("owner_count") > 1)
        common = common.sort_by([("owner_count", "descending"), ("term", "ascending")])
        terms, traits = (common[name][:_MAX_TERMS].combine_chunks() for name in ("term", "trait"))
        amounts, is_known = _pivot_attributes(entities, terms, traits)
        means = amounts.sum(axis=0) / is_known.sum(axis=0)
        variances = ((amounts - means) ** 2 * is_known).sum(axis=0) / is_known.sum(axis=0)
        # Numeric terms get the variance of a balanced binary one. Rare tags are not scaled up.
        is_numeric = ~np.isin(amounts, (0, 1)).all(axis=0)
        scales = np.where(is_numeric, 0.5 / np.sqrt(variances + 1e-12), 1) * (variances > 1e-12)
        scales /= np.sqrt(variances @ scales**2) or 1
        varying = np.flatnonzero(scales)
        pca = _fit_pca(entities.embeddings)
        return cls(terms.take(varying), traits.take(varying), means[varying], scales[varying], *pca)

    def transform(self, entities: Entities) -> np.ndarray:
        """Return float32 features of shape (entity_count, feature_count)."""
        amounts, is_known = _pivot_attributes(entities, self.terms, self.traits)
        terms = amounts - self.means
        terms *= self.scales
        terms *= is_known
        terms.clip(-_MAX_FEATURE_VALUE, _MAX_FEATURE_VALUE, out=terms)
        components = np.zeros((len(terms), self.embedding_axes.shape[1]))
        if entities.embeddings is not None and self.embedding_axes.size:
            components = (entities.embeddings - self.embedding_mean) @ self.embedding_axes
            components[~entities.embeddings.any(axis=1)] = 0
        return np.hstack([np.ones((len(terms), 1)), terms, components], dtype=np.float32)


def find_indexes(ids: pa.Array | pa.ChunkedArray, known: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Return the first index of each of `ids` in `known`, or -1."""
    return np.asarray(pc.index_in(ids, known).fill_null(-1))


def _pivot_attributes(
    entities: Entities, terms: pa.Array, traits: pa.Array
) -> tuple[np.ndarray, np.ndarray]:
    """Return each term's amount and whether its trait is known, both (entity_count, term_count)."""
    attributes, shape = entities.attributes, (len(entities.ids) + 1, len(terms) + 1)
    # The extra row and column absorb the index -1 of unknown owners and terms.
    amounts, is_known = np.zeros(shape), np.zeros(shape, bool)
    rows = find_indexes(attributes["owner"], entities.ids)
    columns = find_indexes(attributes["term"], terms)
    amounts[rows, columns] = np.clip(attributes["amount"], -_MAX_AMOUNT, _MAX_AMOUNT)
    is_known[rows, find_indexes(attributes["trait"], traits)] = True
    return amounts[:-1, :-1], is_known[:-1, find_indexes(traits, traits)]


def _fit_pca(embeddings: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    samples = np.zeros((0, 0)) if embeddings is None else embeddings[embeddings.any(axis=1)]
    if not len(samples) or (samples == samples[0]).all():
        return np.zeros(0), np.zeros((0, 0))
    variances, axes = np.linalg.eigh(np.cov(samples.T, bias=True))
    axes = axes[:, -_EMBEDDING_COMPONENTS:] / np.sqrt(variances[-_EMBEDDING_COMPONENTS:].sum())
    return samples.mean(axis=0), axes.astype(np.float32)
