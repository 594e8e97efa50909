"""Detect, embed and deduplicate garments in photos missing from the inference cache."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import batched
from typing import Protocol

import pyarrow as pa

from detect.postprocessing import is_truncated
from encode.duplicate_groups import group_duplicates
from encode.inference import InferencePipeline, InferenceResult
from encode.model_selection import pin_model, read_model_pin
from warehouse.arrays import build_text_table
from warehouse.database import Database, load_script
from warehouse.photo_store import PhotoStore
from warehouse.progress import track_progress
from warehouse.records import Problem
from warehouse.settings import SEMANTIC_MODEL_OFF, Settings
from warehouse.taxonomy import COLOUR_FAMILIES
from warehouse.workspace import Workspace

_HAS_PHOTOS = load_script(__file__, "has_photos")
_HAS_PRODUCTS = load_script(__file__, "has_products")
_UNCACHED_PHOTO_IDS = load_script(__file__, "uncached_photo_ids")
_EVICT_OTHER_VERSIONS = load_script(__file__, "evict_other_versions")
_INSERT_PHOTOS = load_script(__file__, "insert_photos")
_INSERT_GARMENTS = load_script(__file__, "insert_garments")

_PHOTOS_PER_TRANSACTION = 500
_MIN_CLEAR_CONFIDENCE = 0.5
_MIN_CLEAR_AREA = 32**2
"""In pixels of the decoded photo."""


class InferenceExecutor(Protocol):
    """Runs an inference pipeline on stored photos, locally or on a Dask cluster."""

    def __call__(
        self, pipeline: InferencePipeline, store: PhotoStore, photo_ids: Sequence[str], /
    ) -> Iterator[InferenceResult | Problem]:
        """Yield one result per photo, in order."""


def load_semantic_model(
    workspace: Workspace, settings: Settings, ledger: Database, pipeline: InferencePipeline
) -> tuple[InferencePipeline, list[str]]:
    """Return `pipeline` with the workspace's semantic model, and notices if it has none.

    A workspace that has never had a photo or a product downloads nothing.
    """
    reads_titles = settings.semantic_model != SEMANTIC_MODEL_OFF and ledger.fetch_value(
        _HAS_PRODUCTS
    )
    if not (reads_titles or read_model_pin(workspace) or ledger.fetch_value(_HAS_PHOTOS)):
        return pipeline, []
    selection = pin_model(workspace, settings)
    return replace(pipeline, semantic_model=selection.model), selection.notices


def run_inference(
    ledger: Database,
    pipeline: InferencePipeline,
    store: PhotoStore,
    executor: InferenceExecutor = InferencePipeline.process_stored_photos,
) -> list[Problem]:
    """Fill the inference cache: the tables of the schema `seen`.

    Returns:
        The stored photos that could not be decoded. The next run fetches them again.
    """
    version = pipeline.version
    photo_ids = ledger.fetch_column(_UNCACHED_PHOTO_IDS, version=version)
    outcomes = executor(pipeline, store, photo_ids)
    outcomes = track_progress("Finding garments", outcomes, len(photo_ids))
    problems = []
    for batch in batched(
        zip(photo_ids, outcomes, strict=True), _PHOTOS_PER_TRANSACTION, strict=False
    ):
        results = {}
        for photo_id, outcome in batch:
            if isinstance(outcome, Problem):
                store.quarantine(photo_id)
                problems.append(outcome)
            else:
                results[photo_id] = outcome
        _cache_results(ledger, version, results)
    group_duplicates(ledger, store)
    return problems


def _cache_results(ledger: Database, version: str, results: dict[str, InferenceResult]) -> None:
    photos = build_text_table(["photo_id"], [[photo_id] for photo_id in results])
    rows = [row for item in results.items() for row in _build_garment_rows(*item)]
    with ledger.transaction() as transaction:
        # Evict only after a batch succeeds, so that corrupt weights cannot empty the cache.
        transaction.execute(_EVICT_OTHER_VERSIONS, version=version)
        transaction.execute(_INSERT_PHOTOS, new_photos=photos, version=version)
        if rows:
            transaction.execute(_INSERT_GARMENTS, new_garments=pa.Table.from_pylist(rows))


def _build_garment_rows(photo_id: str, result: InferenceResult) -> Iterator[dict[str, object]]:
    """Yield rows of `seen.garments`, whose column `turn` is the rank by prominence."""
    width, height = result.size
    for rank, garment in enumerate(result.garments, 1):
        detection, appearance = garment.detection, garment.appearance
        x1, y1, x2, y2 = detection.box
        is_clear = (
            (x2 - x1) * width * (y2 - y1) * height >= _MIN_CLEAR_AREA
            and detection.confidence >= _MIN_CLEAR_CONFIDENCE
            and not is_truncated(detection)
        )
        yield {
            "photo_id": photo_id,
            "turn": rank,
            "category": detection.category,
            "confidence": detection.confidence,
            "box": detection.box,
            "wearer": detection.wearer,
            "is_clear": is_clear,
            "embedding": appearance.embedding,
            "meanings": appearance.kind_probabilities,
            "colour_family": COLOUR_FAMILIES[appearance.palette[0].name],
            "palette": [swatch._asdict() for swatch in appearance.palette],
            "semantic_embedding": garment.semantic_embedding,
            "crop_embedding": garment.crop_embedding,
        }
