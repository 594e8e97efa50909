"""Model outputs for display: `trendloom detect`, and the dashboard's reconstructions."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict

from encode.attributes import predict_kinds
from encode.autoencoder import load_autoencoder
from encode.inference import Garment, InferencePipeline, load_inference_pipeline
from warehouse.photo_store import open_photo_store
from warehouse.photos import list_photo_files
from warehouse.records import Box, Problem
from warehouse.settings import load_settings
from warehouse.taxonomy import CATEGORIES, COLOUR_FAMILIES
from warehouse.thumbnails import encode_thumbnail
from warehouse.workspace import Workspace
lazy from encode.semantic.attributes import AttributeClassifier
lazy from encode.semantic.model import SemanticModel
lazy from encode.semantic.vocabulary import load_vocabulary


class GarmentJson(TypedDict):
    """The JSON object that `trendloom detect` prints. `box` is in the file's pixels."""

    category: str
    confidence: float
    box: list[float]
    wearer: int | None
    kind: str | None
    colour: str
    colour_family: str
    palette: list[dict[str, str | float]]


class PhotoCrop(NamedTuple):
    """A garment in a stored photo."""

    photo_id: str
    box: Box
    category: str


def detect_garments(
    workspace: Workspace,
    paths: Sequence[str],
    min_confidence: float | None = None,
    semantic_model: SemanticModel | None = None,
) -> Iterator[tuple[str, list[GarmentJson] | Problem]]:
    """Yield each photo at `paths` (files or directories), with its garments by prominence."""
    files = [file for path in paths for file in _expand_path(path)]
    settings = load_settings(workspace.settings_path)
    pipeline = load_inference_pipeline(workspace, settings, semantic_model)
    predict_kind = create_kind_predictor(workspace, pipeline)
    results = pipeline.process_files(list(map(Path, files)), min_confidence)
    for file, result in zip(files, results, strict=True):
        if isinstance(result, Problem):
            yield file, result
        else:
            size = result.full_size
            yield file, [_format_garment(g, predict_kind(g), size) for g in result.garments]


def create_kind_predictor(
    workspace: Workspace, pipeline: InferencePipeline
) -> Callable[[Garment], str | None]:
    """Return a function from a garment of `pipeline` to its kind, or None if that is unsure."""
    model = pipeline.semantic_model
    classifier = model and AttributeClassifier(model, load_vocabulary(workspace.vocabulary_path))

    def predict_kind(garment: Garment) -> str | None:
        category = garment.detection.category
        if category not in CATEGORIES:
            return None
        if not classifier or garment.semantic_embedding is None:
            [kind], _ = predict_kinds(category, garment.appearance.kind_probabilities[None])
            return kind or None
        kinds, [confidences] = classifier.predict_values(
            "kind", garment.semantic_embedding[None], category
        )
        return kinds[confidences.argmax()] if confidences.any() else None

    return predict_kind


def reconstruct_garment(workspace: Workspace, crop: PhotoCrop) -> bytes:
    """Encode and decode a garment with the autoencoder, and return a JPEG.

    Raises:
        UnreadablePhotoError: Its photo is missing or corrupt.
    """
    pixels = open_photo_store(workspace).decode(crop.photo_id).pixels
    autoencoder = load_autoencoder(workspace)
    embedding = autoencoder.encode(pixels, crop.box, crop.category).embedding
    return encode_thumbnail(autoencoder.decode(embedding))


def _expand_path(path: str) -> list[str]:
    """Return a directory's photos. Any other path is returned as typed, to be reported so."""
    files = list_photo_files(Path(path)) if Path(path).is_dir() else []
    return list(map(str, files)) or [path]


def _format_garment(garment: Garment, kind: str | None, size: tuple[int, int]) -> GarmentJson:
    detection, appearance = garment.detection, garment.appearance
    return {
        "category": detection.category,
        "confidence": round(detection.confidence, 4),
        "box": [round(edge * side, 1) for edge, side in zip(detection.box, size * 2, strict=True)],
        "wearer": detection.wearer,
        "kind": kind,
        "colour": appearance.palette[0].name,
        "colour_family": COLOUR_FAMILIES[appearance.palette[0].name],
        "palette": [swatch._asdict() for swatch in appearance.palette],
    }
