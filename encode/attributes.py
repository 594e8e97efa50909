"""Attribute assignment: from the title if it names a value, otherwise inferred."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from encode.attribute_heads import MIN_HEAD_CONFIDENCE, AttributeHead, fit_attribute_head
from encode.attribute_matrix import AttributeMatrix
from encode.semantic.attributes import AttributeClassifier
from encode.semantic.vocabulary import Vocabulary
from warehouse.taxonomy import BASIC_ATTRIBUTES, CATEGORY_BY_KIND, GARMENT_KINDS

UNKNOWN = ""

_MIN_KIND_PROBABILITY = 0.5
_UNTRAINED_KINDS = ("joggers", "backpack", "cap", "beanie")
"""No training label has these, so their probabilities are evidence only for their category."""


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What is known of one category's garments. Each field has one row per garment."""

    category: str
    title_values: Sequence[Mapping[str, list[str]]]
    family_ids: np.ndarray
    embeddings: np.ndarray
    kind_probabilities: np.ndarray
    colours: np.ndarray
    """The dominant colour, as `#rrggbb`."""
    semantic_embeddings: np.ndarray
    """Zero for a garment that the semantic model has not embedded."""


def assign_attributes(
    evidence: Evidence, vocabulary: Vocabulary, classifier: AttributeClassifier | None
) -> tuple[pa.Table, dict[str, AttributeHead]]:
    """Return the table of `AttributeMatrix.to_table`, and the heads that were fitted to titles.

    Each attribute comes from the first origin that knows it, except that a more confident value of
    `classifier` replaces an implied one. A head is fitted only for a basic attribute that
    `classifier` cannot predict.
    """
    matrix, heads = AttributeMatrix(vocabulary, evidence.title_values), {}
    rows = np.flatnonzero(evidence.semantic_embeddings.any(1))
    embeddings, colours = evidence.semantic_embeddings[rows], evidence.colours[rows].tolist()
    for name, attribute in vocabulary.items():
        if classifier and any(value.prompts for value in attribute.values.values()):
            predictions = classifier.predict_values(name, embeddings, evidence.category, colours)
            matrix.replace_less_confident(name, rows, *predictions)
        elif name in BASIC_ATTRIBUTES and (head := _fit_head(name, evidence)):
            heads[name] = head
            if head.has_skill:
                values, confidences = head.predict_values(evidence.embeddings)
                values = np.where(confidences >= MIN_HEAD_CONFIDENCE, values, UNKNOWN)
                _fill_unknown(matrix, name, "learnt", values, confidences)
        if name == "kind" and not classifier:
            kinds = predict_kinds(evidence.category, evidence.kind_probabilities)
            _fill_unknown(matrix, name, "photo", *kinds)
        matrix.apply_rules(name)
    return matrix.to_table(), heads


def complete_title_values(
    title_values: Sequence[Mapping[str, list[str]]], vocabulary: Vocabulary
) -> pa.Table:
    """Return the attributes of products without a photo: their titles', and what those imply."""
    matrix = AttributeMatrix(vocabulary, title_values)
    for name in vocabulary:
        matrix.apply_rules(name)
    return matrix.to_table()


def _fit_head(name: str, evidence: Evidence) -> AttributeHead | None:
    labels = np.array([values.get(name, [UNKNOWN])[0] for values in evidence.title_values])
    if (is_labelled := labels != UNKNOWN).all():
        return None
    return fit_attribute_head(
        evidence.embeddings[is_labelled],
        labels[is_labelled].tolist(),
        evidence.family_ids[is_labelled].tolist(),
    )


def _fill_unknown(
    matrix: AttributeMatrix, name: str, origin: str, values: np.ndarray, confidences: np.ndarray
) -> None:
    for value in set(values.tolist()) - {UNKNOWN}:
        matrix.fill_unknown(name, value, origin, confidences * (values == value))


def predict_kinds(category: str, kind_probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each garment's kind, or `UNKNOWN`, and its probability given `category`.

    Args:
        kind_probabilities: The encoder's output, shape (garment_count, len(GARMENT_KINDS)).
    """
    trained_kinds = [
        kind
        for kind, kind_category in CATEGORY_BY_KIND.items()
        if kind_category == category and kind not in _UNTRAINED_KINDS
    ]
    kinds = np.array([*trained_kinds, UNKNOWN], object)
    membership = [
        (label.category == category) & (kinds == (label.kind if label.kind in kinds else UNKNOWN))
        for label in GARMENT_KINDS
    ]
    probabilities = kind_probabilities @ np.array(membership)
    probabilities /= probabilities.sum(1, keepdims=True)
    best_kinds, confidences = kinds[probabilities.argmax(1)], probabilities.max(1)
    return np.where(confidences >= _MIN_KIND_PROBABILITY, best_kinds, UNKNOWN), confidences
