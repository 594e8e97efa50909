"""The inference pipeline: detection, the category check, then embedding of each garment."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from detect.detector import Detector, load_detector
from detect.networks.runtime import get_precision
from detect.postprocessing import drop_duplicate_boxes, rank_detections, refine_category
from detect.yolo import MIN_CONFIDENCE
from encode.autoencoder import Autoencoder, load_autoencoder
from encode.shapes import FORM_SIZE
from warehouse.errors import TrendloomError
from warehouse.photo_store import PhotoStore
from warehouse.photos import Photo, UnreadablePhotoError, decode_photo
from warehouse.progress import report_progress
from warehouse.records import Appearance, Box, Detection, Pixels, Problem
from warehouse.settings import Settings
from warehouse.taxonomy import CATEGORIES
from warehouse.threads import map_in_threads
from warehouse.workspace import Workspace
lazy from encode.semantic.categories import MIN_CANDIDATE_CONFIDENCE, CategoryChecker
lazy from encode.semantic.model import SemanticModel
lazy from encode.semantic.prompts import list_vocabulary_prompts
lazy from encode.semantic.style import StyleAutoencoder
lazy from encode.semantic.vocabulary import load_vocabulary

_ALGORITHM_VERSION = 2
"""Increment when a code change alters the results of the same weights."""
_FALLBACK_CATEGORY = "bag"
"""The encoder requires one of `CATEGORIES`, and segments an arbitrary object best as a bag."""


class NoGarmentError(TrendloomError):
    """A query's photo shows no garment."""

    def __init__(self) -> None:
        super().__init__("There is no garment in this picture.")


@dataclass(frozen=True)
class SemanticHeads:
    """What the pipeline applies to a semantic model's embeddings."""

    checker: CategoryChecker
    style_autoencoder: StyleAutoencoder


@dataclass(frozen=True)
class Garment:
    """A detection and the encoder's output for it."""

    detection: Detection
    appearance: Appearance
    """With a semantic model, its `embedding` is the style embedding."""
    semantic_embedding: np.ndarray | None = None
    crop_embedding: np.ndarray | None = None
    """With a semantic model, the autoencoder's embedding, which duplicate detection compares."""


@dataclass(frozen=True)
class InferenceResult:
    """A photo's garments, the most prominent first."""

    full_size: tuple[int, int]
    """The file's width and height."""
    size: tuple[int, int]
    """The width and height at which it was decoded."""
    garments: list[Garment]


@dataclass(frozen=True)
class InferencePipeline:
    """A detector, an autoencoder and an optional semantic model. Networks load on first use."""

    detector: Detector
    autoencoder: Autoencoder
    semantic_model: SemanticModel | None = None

    @property
    def embedding_version(self) -> str:
        """The key of whatever is fitted to embeddings. It is published as `workspace.encoder`."""
        if self.semantic_model is None:
            return self.autoencoder.version
        style_version = load_semantic_heads(self.semantic_model).style_autoencoder.version
        return f"{self.autoencoder.version}+{style_version}"

    @property
    def version(self) -> str:
        """The inference cache's key. Results of different versions must never be mixed."""
        model_versions = f"{self.detector.version}/{self.embedding_version}"
        return f"{model_versions}/{get_precision()}/{_ALGORITHM_VERSION}"

    def process_photo(self, pixels: Pixels, min_confidence: float | None = None) -> list[Garment]:
        """Return the garments in a decoded photo, the most prominent first.

        With a semantic model, these include items of `taxonomy.EXTRA_CATEGORIES`.

        Args:
            min_confidence: By default, the threshold that is tuned for the models in use.
        """
        if self.semantic_model is None:
            return self._detect_garments(pixels, min_confidence or MIN_CONFIDENCE)
        candidates = self._detect_garments(pixels, MIN_CANDIDATE_CONFIDENCE)
        checker = load_semantic_heads(self.semantic_model).checker
        garments = []
        for item in checker.check_photo(pixels, [candidate.detection for candidate in candidates]):
            if item.confidence < (min_confidence or 0):
                continue
            index = item.candidate_index
            if index is not None and candidates[index].detection.category == item.category:
                appearance = candidates[index].appearance
            else:
                appearance = self._encode_crop(pixels, item.box, item.category)
            detection = Detection(item.category, item.confidence, item.box)
            garments.append(_add_style(self.semantic_model, detection, appearance, item.embedding))
        return _rank_garments(garments)

    def encode_garment(
        self, pixels: Pixels, detection: Detection, semantic_embedding: np.ndarray | None = None
    ) -> Garment:
        """Embed a garment whose box and category are given, without checking them.

        Args:
            semantic_embedding: The garment's cached one, which is then not computed again.
        """
        appearance = self._encode_crop(pixels, detection.box, detection.category)
        if self.semantic_model is None:
            return Garment(detection, appearance)
        if semantic_embedding is None:
            semantic_embedding = self.semantic_model.embed_image(pixels, detection.box)
        return _add_style(self.semantic_model, detection, appearance, semantic_embedding)

    def process_files(
        self, paths: Sequence[Path], min_confidence: float | None = None
    ) -> Iterator[InferenceResult | Problem]:
        """Yield one result per file, in order. Threads overlap decoding and inference."""
        return _map_photos(partial(self._process_source, decode_photo, min_confidence), paths)

    def process_stored_photos(
        self, store: PhotoStore, photo_ids: Sequence[str]
    ) -> Iterator[InferenceResult | Problem]:
        """Yield one result per stored photo, in order."""
        process = partial(self._process_source, store.decode, None)
        return _map_photos(process, photo_ids)

    def _detect_garments(self, pixels: Pixels, min_confidence: float) -> list[Garment]:
        garments = []
        for initial in drop_duplicate_boxes(self.detector.detect_garments(pixels, min_confidence)):
            appearance = self.autoencoder.encode(pixels, initial.box, initial.category)
            refined = refine_category(initial, appearance.kind_probabilities)
            if refined.category != initial.category:
                appearance = self.autoencoder.encode(pixels, refined.box, refined.category)
            if refined.confidence >= min_confidence:
                garments.append(Garment(refined, appearance))
        return _rank_garments(garments)

    def _encode_crop(self, pixels: Pixels, box: Box, category: str) -> Appearance:
        known_category = category if category in CATEGORIES else _FALLBACK_CATEGORY
        return self.autoencoder.encode(pixels, box, known_category)

    def _process_source[S](
        self, decode: Callable[[S], Photo], min_confidence: float | None, source: S
    ) -> InferenceResult | Problem:
        try:
            photo = decode(source)
        except UnreadablePhotoError as error:
            return Problem(str(source), str(error))
        height, width, _ = photo.pixels.shape
        garments = self.process_photo(photo.pixels, min_confidence)
        return InferenceResult(photo.full_size, (width, height), garments)


def load_inference_pipeline(
    workspace: Workspace, settings: Settings, semantic_model: SemanticModel | None = None
) -> InferencePipeline:
    """Return the models in use: external, else custom, else shipped weights.

    Args:
        semantic_model: From `encode.model_selection`.
    """
    detector, autoencoder = load_detector(workspace, settings), load_autoencoder(workspace)
    return InferencePipeline(detector, autoencoder, semantic_model)


@cache
def load_semantic_heads(model: SemanticModel) -> SemanticHeads:
    """Build the heads. Their prompts are embedded on first use, and stored beside the model."""
    model.embed_prompts(list_vocabulary_prompts(load_vocabulary()), report_progress)
    return SemanticHeads(CategoryChecker(model, report_progress), StyleAutoencoder(model))


def _add_style(
    model: SemanticModel, detection: Detection, appearance: Appearance, embedding: np.ndarray
) -> Garment:
    colour_part = appearance.embedding[None, FORM_SIZE:]
    style_autoencoder = load_semantic_heads(model).style_autoencoder
    [style] = style_autoencoder.encode_styles(embedding[None], colour_part)
    return Garment(detection, replace(appearance, embedding=style), embedding, appearance.embedding)


def _rank_garments(garments: Sequence[Garment]) -> list[Garment]:
    garments_by_box = {garment.detection.box: garment for garment in garments}
    detections = rank_detections([garment.detection for garment in garments])
    return [replace(garments_by_box[ranked.box], detection=ranked) for ranked in detections]


def _map_photos[T, R](process: Callable[[T], R], photos: Sequence[T]) -> Iterator[R]:
    """Process photos in threads. BLAS gets one, since its idle threads would spin on a core."""
    with threadpool_limits(1, "blas"):
        yield from map_in_threads(process, photos)
