"""Check a detector's boxes: correct categories, rescore confidences and reject non-garments."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import cv2
import numpy as np
from scipy.special import softmax

from encode.semantic.category_prompts import DETECTOR_PROMPTS, EXTRA_PROMPTS, NON_GARMENT_PROMPTS
from encode.semantic.hub import ProgressCallback, ignore_progress
from encode.semantic.model import WHOLE_IMAGE, SemanticModel
from encode.semantic.patches import Box
from encode.semantic.prompts import PromptGroups, format_prompt

MIN_CANDIDATE_CONFIDENCE = 0.13
"""The confidence threshold to run the detector with, and the one that applies after rescoring."""

_CLASSES = (*DETECTOR_PROMPTS, *EXTRA_PROMPTS, None)
_DETECTOR_CLASS_COUNT = len(DETECTOR_PROMPTS)
_RESEMBLANCE_MARGINS = [1.3 * (name in ("swimwear", "scarf")) for name in (*EXTRA_PROMPTS, None)]
"""Added for the categories that resemble garments: a swimsuit is much like a bodysuit."""
_PROBABILITY_FLOOR = 0.03
_RESCORING_EXPONENT = 0.2
_CONFIDENT = 0.5
_MIN_SECONDARY_CONFIDENCE = 0.2
_MIN_FALLBACK_PROBABILITY = 0.6
_MAX_REJECTABLE_CONFIDENCE = 0.7
_WHOLE_IMAGE_MARGIN = 2
_MAX_SHORTS_ASPECT_RATIO = 1.45
_TALL_SHORTS_PENALTY = 8
_BACKDROP_TOLERANCE = 6


class _Prior(NamedTuple):
    """The weight of the detector's log probabilities, and the margins that overrule them."""

    detector_weight: float
    extra_margin: float
    rejection_margin: float


_SINGLE_PRODUCT = _Prior(detector_weight=0.35, extra_margin=0.3, rejection_margin=1.8)
# The crop of a worn garment shows parts of others, so the detector is more reliable there.
_OUTFIT = _Prior(detector_weight=3, extra_margin=3, rejection_margin=4)


class Candidate(Protocol):
    """A detection. `category_probabilities` has one value per detector class, or is empty."""

    @property
    def category(self) -> str: ...
    @property
    def confidence(self) -> float: ...
    @property
    def box(self) -> Box: ...
    @property
    def category_probabilities(self) -> tuple[float, ...]: ...


@dataclass(frozen=True)
class CheckedItem:
    """A garment, or a product in one of `taxonomy.EXTRA_CATEGORIES`."""

    candidate_index: int | None
    """None if the detector did not find it."""
    category: str
    confidence: float
    box: Box
    embedding: np.ndarray


class CategoryChecker:
    """Embeds and classifies the detections of a photo. Threads may share an instance."""

    def __init__(
        self, model: SemanticModel, on_progress: ProgressCallback = ignore_progress
    ) -> None:
        groups = [*DETECTOR_PROMPTS.values(), *EXTRA_PROMPTS.values(), NON_GARMENT_PROMPTS]
        sentences = [[format_prompt(prompt) for prompt in group] for group in groups]
        model.embed_prompts([sentence for group in sentences for sentence in group], on_progress)
        self._model = model
        self._classes = PromptGroups(model, sentences)

    def check_photo(self, pixels: np.ndarray, candidates: Sequence[Candidate]) -> list[CheckedItem]:
        """Return the photo's items in the order of `candidates`; none if it shows no garment.

        Args:
            candidates: All detections from `MIN_CANDIDATE_CONFIDENCE`, the most important first.
        """
        foreground = find_foreground(pixels)
        if foreground is None or self._is_unrelated_scene(pixels, candidates, foreground):
            return []
        is_outfit = len({item.category for item in candidates if item.confidence >= _CONFIDENT}) > 1
        is_packshot = not is_outfit and foreground != WHOLE_IMAGE
        items: list[CheckedItem] = []
        for index, candidate in enumerate(candidates):
            # A part of a packshot, such as the lower half of a dress, resembles a garment.
            if is_packshot and index and candidate.confidence < _MIN_SECONDARY_CONFIDENCE:
                continue
            item = self._check_candidate(pixels, candidate, index, not (is_outfit or index))
            if item and not any(_is_duplicate(item, earlier) for earlier in items):
                items.append(item)
        return items or self._classify_foreground(pixels, foreground)

    def _check_candidate(
        self, pixels: np.ndarray, candidate: Candidate, index: int, is_single_product: bool
    ) -> CheckedItem | None:
        prior = _SINGLE_PRODUCT if is_single_product else _OUTFIT
        embedding, logits = self._classify_box(pixels, candidate.box)
        chances = candidate.category_probabilities or [
            name == candidate.category for name in DETECTOR_PROMPTS
        ]
        garment_logits = logits[:_DETECTOR_CLASS_COUNT]
        log_chances = np.log(np.add(chances, _PROBABILITY_FLOOR))
        best = int(np.argmax(garment_logits + prior.detector_weight * log_chances))
        margins = logits[_DETECTOR_CLASS_COUNT:] - garment_logits.max()
        margins -= [*[prior.extra_margin] * len(EXTRA_PROMPTS), prior.rejection_margin]
        margins -= _RESEMBLANCE_MARGINS
        if margins.max() > 0:
            best = _DETECTOR_CLASS_COUNT + int(margins.argmax())
        probability = float(softmax(logits)[best])
        confidence = candidate.confidence * probability**_RESCORING_EXPONENT
        if is_single_product:
            confidence = max(confidence, probability)
        category = _CLASSES[best]
        if category is None or confidence < MIN_CANDIDATE_CONFIDENCE:
            return None
        return CheckedItem(index, category, confidence, candidate.box, embedding)

    def _classify_box(self, pixels: np.ndarray, box: Box) -> tuple[np.ndarray, np.ndarray]:
        """Return the embedding of a region, and its logit for each of `_CLASSES`."""
        embedding = self._model.embed_image(pixels, box)
        [logits] = self._classes.compute_logits(embedding[None])
        width, height = np.subtract(box[2:], box[:2]) * pixels.shape[1::-1]
        # The model confuses unworn wide-leg trousers with shorts, which are never this tall.
        if box != WHOLE_IMAGE and height > _MAX_SHORTS_ASPECT_RATIO * width:
            logits[_CLASSES.index("shorts")] -= _TALL_SHORTS_PENALTY
        return embedding, logits

    def _is_unrelated_scene(
        self, pixels: np.ndarray, candidates: Sequence[Candidate], foreground: Box
    ) -> bool:
        """Return whether the photo is, for example, a poster in which the detector found boxes."""
        confidence = max((candidate.confidence for candidate in candidates), default=1)
        if foreground != WHOLE_IMAGE or confidence > _MAX_REJECTABLE_CONFIDENCE:
            return False
        _, logits = self._classify_box(pixels, WHOLE_IMAGE)
        return bool(logits[-1] - logits[:-1].max() > _WHOLE_IMAGE_MARGIN)

    def _classify_foreground(self, pixels: np.ndarray, foreground: Box) -> list[CheckedItem]:
        embedding, logits = self._classify_box(pixels, foreground)
        probabilities = softmax(logits)
        category, probability = _CLASSES[probabilities.argmax()], float(probabilities.max())
        if category is None or probability < _MIN_FALLBACK_PROBABILITY:
            return []
        return [CheckedItem(None, category, probability, foreground, embedding)]


def find_foreground(pixels: np.ndarray) -> Box | None:
    """Return the box of what is on a plain backdrop, else `WHOLE_IMAGE`; None if it is blank."""
    side = 96
    small = cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA).astype(np.int16)
    border = np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]])
    backdrop = np.median(border, axis=0)
    if np.quantile(np.abs(border - backdrop).max(1), 0.75) > 2 * _BACKDROP_TOLERANCE:
        return WHOLE_IMAGE
    rows, columns = np.nonzero(np.abs(small - backdrop).max(2) > _BACKDROP_TOLERANCE)
    if not len(rows):
        return None
    edges = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / side
    x1, y1, x2, y2 = edges.tolist()
    return x1, y1, x2, y2


def _is_duplicate(item: CheckedItem, other: CheckedItem) -> bool:
    """Return whether both have one category, and most of `item` lies inside `other`."""
    first, second = np.reshape([item.box, other.box], (2, 2, 2))
    overlap = (np.minimum(first[1], second[1]) - np.maximum(first[0], second[0])).clip(0).prod()
    return item.category == other.category and overlap > 0.8 * (first[1] - first[0]).prod()
