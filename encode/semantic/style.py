"""The style embedding: a linear autoencoder's latent of the semantic embedding, then colour."""

import hashlib
from functools import cached_property

import numpy as np
from scipy.special import softmax

from encode.semantic.category_prompts import DETECTOR_PROMPTS
from encode.semantic.model import SemanticModel
from encode.semantic.prompts import PromptGroups, format_prompt, list_vocabulary_prompts
from encode.semantic.vocabulary import Attribute, load_vocabulary
from encode.shapes import FORM_SIZE, STYLE_COLOUR_WEIGHT

_COLOUR_ATTRIBUTES = ("shade", "wash")
_COLOUR_DIRECTION_COUNT = 20
_KIND_WEIGHT = 2
_PROTOTYPE_WEIGHTS = {"kind": 0.5, "pattern": 0.2}
"""How far the unit-norm latent moves towards the prototype of each attribute's predicted value."""

type _Class = tuple[tuple[str, ...], float]
"""The sentences that describe a class, and its bias."""


class StyleAutoencoder:
    """The optimal linear autoencoder of the shipped prompts' embeddings, in closed form.

    It is fitted on text alone, so the latent spans what the vocabulary can say of shape, print and
    fabric, and omits backdrop, pose and colour. The latent then moves towards the prototypes of
    the garment's probable kind and pattern. A workspace's vocabulary affects neither step.
    """

    def __init__(self, model: SemanticModel) -> None:
        vocabulary = dict(load_vocabulary())
        attributes = {name: vocabulary[name] for name in _PROTOTYPE_WEIGHTS}
        classes = {name: _list_classes(attribute) for name, attribute in attributes.items()}
        # These categories have no kinds, so each is one class.
        classes["kind"] += [
            (tuple(map(format_prompt, prompts)), 0)
            for category, prompts in DETECTOR_PROMPTS.items()
            if not attributes["kind"].select_values(category)
        ]
        colour_prompts = list_vocabulary_prompts({n: vocabulary.pop(n) for n in _COLOUR_ATTRIBUTES})
        kind_prompts = list_vocabulary_prompts({"kind": vocabulary.pop("kind")})
        kind_prompts += [format_prompt(p) for group in DETECTOR_PROMPTS.values() for p in group]
        form_prompts = kind_prompts + list_vocabulary_prompts(vocabulary)
        temperatures = {
            name: attribute.prompt_temperature for name, attribute in attributes.items()
        }
        parameters = form_prompts, colour_prompts, classes, temperatures, _PROTOTYPE_WEIGHTS
        digest = hashlib.sha256(repr(parameters).encode()).hexdigest()
        self.version = f"{model.version}-{digest[:8]}"
        """Style embeddings are comparable only if their versions are equal."""

        self._model, self._kind_prompt_count = model, len(kind_prompts)
        self._classes, self._temperatures = classes, temperatures
        self._prompt_embeddings = list(map(model.embed_prompts, (colour_prompts, form_prompts)))

    @cached_property
    def _weights(self) -> np.ndarray:
        """Fitted on first use, since a run without new photos needs only `version`."""
        colours, forms = (each - each.mean(0, dtype=np.float64) for each in self._prompt_embeddings)
        colour_count = min(_COLOUR_DIRECTION_COUNT, colours.shape[1] // 8)
        colour_basis = np.linalg.svd(colours, full_matrices=False).Vh[:colour_count]
        forms -= forms @ colour_basis.T @ colour_basis
        forms[: self._kind_prompt_count] *= _KIND_WEIGHT
        _, strengths, basis = np.linalg.svd(forms, full_matrices=False)
        strengths, basis = strengths[:FORM_SIZE], basis[:FORM_SIZE]
        # Singular vectors flip and swap with rounding. Aligning the subspace with fixed axes
        # (orthogonal Procrustes) makes the latent's coordinates independent of that.
        left, _, right = np.linalg.svd(basis @ np.eye(basis.shape[1], FORM_SIZE), False)
        return (basis.T * np.sqrt(strengths) @ left @ right).astype(np.float32)

    @cached_property
    def _prototypes(self) -> dict[str, _Prototypes]:
        return {
            name: _Prototypes(self._model, classes, self._temperatures[name], self._weights)
            for name, classes in self._classes.items()
        }

    def encode_styles(self, embeddings: np.ndarray, colour_parts: np.ndarray) -> np.ndarray:
        """Return unit-norm embeddings, form part first, shape (garment_count, EMBEDDING_SIZE).

        Args:
            embeddings: Semantic image embeddings, shape (garment_count, dimension).
            colour_parts: The last `COLOUR_SIZE` columns of the shipped encoder's embeddings.
        """
        forms = _normalize_rows(embeddings @ self._weights)
        for name, weight in _PROTOTYPE_WEIGHTS.items():
            forms += weight * self._prototypes[name].compute_expectations(embeddings)
        forms = _normalize_rows(forms) * (1 - STYLE_COLOUR_WEIGHT**2) ** 0.5
        return np.hstack(
            [forms, _normalize_rows(colour_parts) * STYLE_COLOUR_WEIGHT], dtype=np.float32
        )


class _Prototypes:
    """The latent direction that sets each class's sentences apart from those of the others."""

    def __init__(
        self, model: SemanticModel, classes: list[_Class], temperature: float, weights: np.ndarray
    ) -> None:
        groups, self._biases = zip(*classes, strict=True)
        self._groups = PromptGroups(model, groups, temperature)
        means = _normalize_rows(np.array([model.embed_prompts(group).mean(0) for group in groups]))
        self._directions = _normalize_rows((means - means.mean(0)) @ weights)

    def compute_expectations(self, embeddings: np.ndarray) -> np.ndarray:
        """Return the mean of the directions, weighted by each garment's class probabilities."""
        logits = self._groups.compute_logits(embeddings) + self._biases
        return softmax(logits, axis=1) @ self._directions


def _list_classes(attribute: Attribute) -> list[_Class]:
    values = [value for value in attribute.values.values() if value.prompts]
    return [(tuple(map(format_prompt, value.prompts)), value.bias) for value in values]


def _normalize_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
