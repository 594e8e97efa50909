"""Embeds what the inference stage does not: imported items, and looks with augmented lighting."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from detect.postprocessing import drop_duplicate_boxes, rank_detections
from detect.yolo import MIN_CONFIDENCE
from encode.inference import InferencePipeline
from recommend.outfits.pieces import Outfit, PieceArrays, PieceInput
from warehouse.files import atomic_write
from warehouse.letterbox import crop_image
from warehouse.locks import is_writable
from warehouse.progress import track_progress
from warehouse.records import Box, Detection, Pixels
from warehouse.taxonomy import GARMENT_KINDS, parse_class_category
from warehouse.threads import map_in_threads
from warehouse.workspace import Workspace

_FULL_BOX: Box = (0.0, 0.0, 1.0, 1.0)
_UNKNOWN_SLOT = "other"
"""For an item without a category in whose photo the semantic model finds no garment."""

type PixelLoader = Callable[[], Pixels | None]
"""Returns None if the photo is missing."""


class ItemPhoto(NamedTuple):
    """An item to embed."""

    photo_id: str
    category: str | None
    load_pixels: PixelLoader


class Look(NamedTuple):
    """The garments of one person in a photo."""

    load_pixels: PixelLoader
    categories: Sequence[str]
    boxes: Sequence[Box]
    semantic_embeddings: Sequence[np.ndarray | None] = ()
    """Those that are cached. Lighting mainly affects colour, which the autoencoder embeds."""


@dataclass(frozen=True, slots=True)
class EmbeddedItem:
    """An item's garment. The field names are columns of the cache and of `data.outfit_sights`."""

    slot: str
    box: list[float]
    embedding: np.ndarray


def embed_item(pipeline: InferencePipeline, pixels: Pixels, category: str | None) -> EmbeddedItem:
    """Embed the garment that best matches `category`, or the whole photo if none is detected."""
    declared = parse_class_category(category or "")
    if pipeline.semantic_model:
        garments = pipeline.process_photo(pixels)
        detections = [garment.detection for garment in garments]
    else:
        garments, detections = [], pipeline.detector.detect_garments(pixels, MIN_CONFIDENCE)
        detections = rank_detections(drop_duplicate_boxes(detections))
    best = min(detections, key=lambda detection: detection.category != declared, default=None)
    box, detected = (best.box, best.category) if best else (_FULL_BOX, None)
    garment = (
        garments[detections.index(best)]
        if garments and best
        else pipeline.encode_garment(pixels, Detection(declared or detected or "", 0, box))
    )
    appearance = garment.appearance
    predicted = GARMENT_KINDS[appearance.kind_probabilities.argmax()].category
    undetected = _UNKNOWN_SLOT if pipeline.semantic_model else predicted
    slot = declared or (category or "").lower() or detected or undetected
    return EmbeddedItem(slot, list(map(float, box)), appearance.embedding.astype(np.float32))


def embed_items(
    workspace: Workspace, pipeline: InferencePipeline, items: Sequence[ItemPhoto], cache_name: str
) -> list[EmbeddedItem | None]:
    """Embed each item, reusing the results of the previous call with the same `cache_name`."""
    path = workspace.cache_directory / f"{cache_name}-items.parquet"
    cache: dict[str, EmbeddedItem] = {}
    with suppress(OSError, pa.ArrowInvalid):  # A missing or corrupt cache is recomputed.
        cache = {
            row["key"]: EmbeddedItem(
                row["slot"], row["box"], np.array(row["embedding"], np.float32)
            )
            for row in pq.read_table(path).to_pylist()
        }
    version = pipeline.version
    keys = [
        hashlib.sha256(repr((version, item.photo_id, item.category)).encode()).hexdigest()[:24]
        for item in items
    ]
    uncached = {key: item for key, item in zip(keys, items, strict=True) if key not in cache}

    def embed_photo(item: ItemPhoto) -> EmbeddedItem | None:
        pixels = item.load_pixels()
        return None if pixels is None else embed_item(pipeline, pixels, item.category)

    results = map_in_threads(embed_photo, uncached.values())
    tracked = track_progress("Encoding items", results, len(uncached))
    if new := {key: result for key, result in zip(uncached, tracked, strict=True) if result}:
        cache |= new
        if is_writable(path.parent):
            rows = [
                {"key": key, **asdict(cache[key])} for key in dict.fromkeys(keys) if key in cache
            ]
            with atomic_write(path) as temporary_path:
                pq.write_table(pa.Table.from_pylist(rows), temporary_path)
    return [cache.get(key) for key in keys]


def embed_looks(
    pipeline: InferencePipeline, looks: Sequence[Look], first_row: int = 0
) -> tuple[PieceArrays, list[Outfit]]:
    """Return the looks' garments, and the looks as outfits of rows counted from `first_row`.

    Crops of one photo share its lighting, which a network would learn as compatibility. The
    embedding excludes the background, and each crop gets its own photometric augmentation.
    """
    results = map_in_threads(partial(_embed_look, pipeline), enumerate(looks))
    rows: list[PieceInput] = []
    outfits: list[Outfit] = []
    for garments in filter(None, track_progress("Encoding looks", results, len(looks))):
        outfits.append([first_row + len(rows) + index for index in range(len(garments))])
        rows += garments
    return PieceArrays.from_rows(rows), outfits


def _embed_look(pipeline: InferencePipeline, seeded_look: tuple[int, Look]) -> list[PieceInput]:
    seed, look = seeded_look
    random, pixels = np.random.default_rng(seed), look.load_pixels()
    if pixels is None:
        return []
    rows = []
    for category, box, cached in zip_longest(look.categories, look.boxes, look.semantic_embeddings):
        crop = crop_image(pixels, np.multiply(box, pixels.shape[1::-1] * 2))
        detection = Detection(category, 1, _FULL_BOX)
        garment = pipeline.encode_garment(_augment_lighting(crop, random), detection, cached)
        rows.append(PieceInput(category, garment.appearance.embedding))
    return rows


def _augment_lighting(pixels: Pixels, random: np.random.Generator) -> Pixels:
    """Randomise exposure, white balance and gamma."""
    gains = np.exp(random.normal(0, 0.15) + random.normal(0, 0.04, 3))
    curves = 255 * gains * np.linspace(0, 1, 256)[:, None] ** np.exp(random.normal(0, 0.15))
    return curves.clip(0, 255).astype(np.uint8)[pixels, np.arange(3)]
