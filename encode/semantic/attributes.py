"""Classify garments' attributes from their image embeddings."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, softmax
lazy from scipy.spatial.distance import cdist

from encode.colours import convert_to_lab, parse_hex_colours
from encode.semantic.hub import ProgressCallback, ignore_progress
from encode.semantic.model import SemanticModel
from encode.semantic.prompts import PromptGroups, format_prompt, list_vocabulary_prompts
from encode.semantic.vocabulary import Value, Vocabulary

_COLOUR_TOLERANCE = np.array([9.0, 5.0, 5.0])
"""The standard deviation of a shade around its `hex`, along CIELAB's L*, a* and b*."""


class AttributeClassifier:
    """A zero-shot classifier for every attribute of a vocabulary."""

    def __init__(
        self,
        model: SemanticModel,
        vocabulary: Vocabulary,
        on_progress: ProgressCallback = ignore_progress,
    ) -> None:
        model.embed_prompts(list_vocabulary_prompts(vocabulary), on_progress)
        self._model = model
        self._vocabulary = vocabulary
        self._groups: dict[tuple[str, str], PromptGroups] = {}

    def predict_values(
        self,
        attribute_name: str,
        embeddings: np.ndarray,
        category: str,
        colours: Sequence[str] | None = None,
    ) -> tuple[list[str], np.ndarray]:
        """Return `compute_probabilities`, with 0 for every value that is not accepted.

        Args:
            embeddings: Garments of one `category`, shape (garment_count, dimension).
            colours: Each garment's dominant colour as `#rrggbb`, which refines its shade.
        """
        attribute = self._vocabulary[attribute_name]
        values, probabilities = self.compute_probabilities(
            attribute_name, embeddings, category, colours
        )
        if not values:
            return values, probabilities
        is_accepted = probabilities >= attribute.min_confidence
        if not attribute.is_multiple:
            is_best = probabilities.argmax(1)[:, None] == np.arange(len(values))
            is_accepted &= is_best & (probabilities >= 1 - probabilities.sum(1, keepdims=True))
        is_accepted &= [not attribute.values[value].is_generic for value in values]
        return values, probabilities * is_accepted

    def compute_probabilities(
        self,
        attribute_name: str,
        embeddings: np.ndarray,
        category: str,
        colours: Sequence[str] | None = None,
    ) -> tuple[list[str], np.ndarray]:
        """Return an attribute's values, and probabilities of shape (garment_count, value_count)."""
        attribute = self._vocabulary[attribute_name]
        values = {k: v for k, v in attribute.select_values(category).items() if v.prompts}
        if not values or not len(embeddings):
            return [*values], np.zeros((len(embeddings), len(values)))
        if (attribute_name, category) not in self._groups:
            groups = [*(value.prompts for value in values.values()), attribute.other_prompts]
            sentences = [[format_prompt(p, category) for p in group] for group in groups if group]
            self._groups[attribute_name, category] = PromptGroups(
                self._model, sentences, attribute.prompt_temperature
            )
        logits = self._groups[attribute_name, category].compute_logits(embeddings)
        logits[:, : len(values)] += [value.bias for value in values.values()]
        if colours is not None and any(value.hex for value in values.values()):
            logits[:, : len(values)] += _compute_colour_logits([*values.values()], colours)
        logits /= attribute.temperature
        if attribute.is_multiple:
            return [*values], expit(logits[:, :-1] - logits[:, -1:])
        return [*values], softmax(logits, axis=1)[:, : len(values)]


def _compute_colour_logits(values: list[Value], colours: Sequence[str]) -> np.ndarray:
    """Return how much farther each colour is from a value's `hex` than from the nearest one."""
    logits = np.zeros((len(colours), len(values)))
    references = {index: value.hex for index, value in enumerate(values) if value.hex}
    rgb_arrays = map(parse_hex_colours, (colours, references.values()))
    scaled = (convert_to_lab(rgb) / _COLOUR_TOLERANCE for rgb in rgb_arrays)
    # A Student's t likelihood, since the dominant colour is sometimes skin or backdrop.
    likelihoods = -4 * np.log1p(cdist(*scaled, "sqeuclidean") / 5)
    logits[:, [*references]] = likelihoods - likelihoods.max(1, keepdims=True)
    return logits
