"""Attribute heads: logistic regressions on embeddings, weakly supervised by product titles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict

from encode.shapes import FORM_SIZE

MIN_HEAD_CONFIDENCE = 0.7
"""Below this confidence, a value stays unknown."""

_MIN_FAMILY_COUNT = 8
_MAX_EXAMPLE_COUNT = 3000
_OUTLIER_QUANTILE = 0.1
_CHUNK_SIZE = 4096


@dataclass(frozen=True)
class AttributeHead:
    """A classifier of one attribute, with its accuracy cross-validated by product family."""

    classifier: LogisticRegression
    exemplars: dict[str, tuple[np.ndarray, float]]
    """For each value: its training forms, and the similarity below which one is an outlier."""
    example_count: int
    accuracy: float
    baseline: float
    """The accuracy of always predicting the most frequent value."""

    @property
    def has_skill(self) -> bool:
        """Whether the accuracy exceeds the baseline by two binomial standard errors."""
        standard_error = np.sqrt(self.baseline * (1 - self.baseline) / self.example_count)
        return bool(self.accuracy > self.baseline + 2 * standard_error)

    def predict_values(self, embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each embedding's value and confidence, which is 0 for an outlier.

        Titles rarely say "plain", so the true value may be none of the classifier's classes.
        """
        forms = _extract_forms(embeddings)
        probabilities = self.classifier.predict_proba(forms)
        values = self.classifier.classes_[probabilities.argmax(1)]
        confidences = probabilities.max(1)
        for value, (examples, min_similarity) in self.exemplars.items():
            rows = np.flatnonzero(values == value)
            for chunk in np.split(rows, range(_CHUNK_SIZE, len(rows), _CHUNK_SIZE)):
                confidences[chunk] *= (forms[chunk] @ examples.T).max(1) >= min_similarity
        return values, confidences


def _extract_forms(embeddings: np.ndarray) -> np.ndarray:
    """Return the unit-length form dimensions: these attributes do not depend on colour."""
    forms = embeddings[:, :FORM_SIZE]
    return forms / np.linalg.norm(forms, axis=1, keepdims=True)


def _fit_outlier_threshold(forms: np.ndarray, family_ids: np.ndarray) -> tuple[np.ndarray, float]:
    """Return `forms`, and a low quantile of their similarity to the nearest other family."""
    similarities = np.where(family_ids[:, None] == family_ids, -1, forms @ forms.T)
    return forms, float(np.quantile(similarities.max(1), _OUTLIER_QUANTILE))


def fit_attribute_head(
    embeddings: np.ndarray, values: Sequence[str], family_ids: Sequence[str]
) -> AttributeHead | None:
    """Fit a head, or return None unless two values each occur in enough families."""
    labels, groups = np.array(values), np.array(family_ids)
    rows = np.random.default_rng(0).permutation(len(labels))[:_MAX_EXAMPLE_COUNT]
    frequent_values = [
        value
        for value in set(values)
        if len(set(groups[rows][labels[rows] == value])) >= _MIN_FAMILY_COUNT
    ]
    if len(frequent_values) < 2:
        return None
    rows = rows[np.isin(labels[rows], frequent_values)]
    forms, labels, groups = _extract_forms(embeddings[rows]), labels[rows], groups[rows]
    classifier = LogisticRegression(alpha=0.2, max_iter=500)
    folds = StratifiedGroupKFold(3)
    # The matrices are so small that thread synchronisation would dominate.
    with threadpool_limits(1):
        predictions = cross_val_predict(classifier, forms, labels, groups=groups, cv=folds)
        classifier.fit(forms, labels)
    baseline = np.unique(labels, return_counts=True)[1].max() / len(labels)
    accuracy = float((predictions == labels).mean())
    exemplars = {
        value: _fit_outlier_threshold(forms[labels == value], groups[labels == value])
        for value in sorted(frequent_values)
    }
    return AttributeHead(classifier, exemplars, len(rows), accuracy, float(baseline))
