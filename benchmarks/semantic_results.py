"""The product's inference and attribute assignment, on photos that have no titles."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from encode.attributes import Evidence, assign_attributes
from encode.inference import Garment
from encode.semantic.attributes import AttributeClassifier
from encode.semantic.vocabulary import load_vocabulary
from tests.support.attributes import GarmentAttributes, group_attributes
from warehouse.taxonomy import CATEGORIES


@dataclass
class Result:
    """A garment, or None for a photo without one, and its attributes."""

    garment: Garment | None
    attributes: GarmentAttributes = field(default_factory=dict)

    @property
    def category(self) -> str | None:
        return self.garment.detection.category if self.garment else None

    def list_values(self, attribute: str) -> list[str]:
        return [known.value for known in self.attributes.get(attribute, ())]

    def get_value(self, attribute: str) -> str | None:
        return next(iter(self.list_values(attribute)), None)


def predict_results(
    classifier: AttributeClassifier, garments: Sequence[Garment | None]
) -> list[Result]:
    """Assign attributes in one batch for each category, as a run does."""
    results, vocabulary = [Result(garment) for garment in garments], load_vocabulary()
    for category in CATEGORIES:
        if not (members := [result for result in results if result.category == category]):
            continue
        appearances = [member.garment.appearance for member in members]
        evidence = Evidence(
            category=category,
            title_values=[{}] * len(members),
            family_ids=np.arange(len(members)),
            embeddings=np.array([appearance.embedding for appearance in appearances]),
            kind_probabilities=np.array(
                [appearance.kind_probabilities for appearance in appearances]
            ),
            colours=np.array([appearance.palette[0].hex for appearance in appearances]),
            semantic_embeddings=np.array([member.garment.semantic_embedding for member in members]),
        )
        table, _ = assign_attributes(evidence, vocabulary, classifier)
        assigned = group_attributes(table, len(members))
        for member, attributes in zip(members, assigned, strict=True):
            member.attributes = attributes
    return results
