"""`trendloom train encoder`: trains an autoencoder, and installs it unless it validates worse."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from detect.datasets.examples import Example
from detect.datasets.splits import split_holdout
from detect.networks.job import (
    MIN_STEP_COUNT,
    TrainingResult,
    install_model,
    load_dataset,
    open_job_directory,
)
from detect.networks.storage import save_weights
from encode.autoencoder import load_autoencoder
from encode.training.fit import BATCH_SIZE, compute_validation_losses, fit_autoencoder
from encode.training.network import export_autoencoder
from encode.training.samples import Sample, crop_samples
from warehouse.database import load_query
from warehouse.errors import TrendloomError
from warehouse.photo_store import open_photo_store
from warehouse.progress import track_progress
from warehouse.published import open_published
from warehouse.records import Box
from warehouse.taxonomy import CATEGORIES
from warehouse.workspace import Workspace

_MAX_CROP_COUNT = 20_000


@dataclass(frozen=True, slots=True)
class _Crop:
    photo_id: str
    box: Box
    category: str
    kind: str | None


_TRAINING_CROPS = load_query(__file__, "training_crops", _Crop)


def train_encoder(
    workspace: Workspace, directories: Sequence[Path], *, steps: int | None, from_scratch: bool
) -> TrainingResult:
    """Train on `directories`, or without any on the workspace's own garments."""
    samples, validation = _load_samples(workspace, directories)
    epoch_count = 10 if from_scratch else 5
    step_count = steps or max(MIN_STEP_COUNT, len(samples) * epoch_count // BATCH_SIZE)
    current = load_autoencoder(workspace)
    initial_directory = None if from_scratch else current.directory
    job_key = (initial_directory and current.version, directories, len(samples), step_count)
    with open_job_directory(workspace, *job_key) as directory:
        model = fit_autoencoder(
            samples,
            initial_directory,
            step_count=step_count,
            checkpoint_path=directory / "checkpoint",
        )
        # The encoder is installed last: its presence marks the pair as complete.
        networks = {"decoder.onnx": model.decoder, "encoder.onnx": model.encoder}
        if initial_directory:
            for filename, network in networks.items():
                save_weights(network, initial_directory / filename, directory / filename)
        else:
            export_autoencoder(model, directory)
        current_loss, candidate_loss = compute_validation_losses(
            validation, current.directory, directory
        )
        if is_installed := candidate_loss <= current_loss:
            for filename in networks:
                install_model(workspace, directory / filename)
    return TrainingResult(
        metric="Loss (lower is better)",
        current_score=current_loss,
        candidate_score=candidate_loss,
        validation_count=len(validation),
        is_installed=is_installed,
    )


def _load_samples(
    workspace: Workspace, directories: Sequence[Path]
) -> tuple[list[Sample], list[Sample]]:
    """Return the training and validation samples. No photo is in both."""
    training: list[Sample] = []
    validation: list[Sample] = []
    for training_part, validation_part in map(load_dataset, directories):
        training += crop_samples(training_part)
        validation += crop_samples(validation_part)
    if not directories:
        with open_published(workspace) as database:
            crops = database.fetch_all(
                _TRAINING_CROPS, categories=list(CATEGORIES), limit=_MAX_CROP_COUNT
            )
        training_crops, held_out = split_holdout(crops, lambda crop: crop.photo_id.encode())
        training += _load_crops(workspace, training_crops, "Cropping garments")
        validation += _load_crops(workspace, held_out, "Cropping held-out garments")
    if not validation:
        raise TrendloomError("No garment in the held-out photos is large enough to validate on.")
    return training, validation


def _load_crops(workspace: Workspace, crops: list[_Crop], progress_label: str) -> Iterator[Sample]:
    store = open_photo_store(workspace)
    for crop in track_progress(progress_label, crops, len(crops)):
        pixels = store.decode(crop.photo_id).pixels
        boxes = np.multiply([crop.box], pixels.shape[1::-1] * 2)
        classes = np.array([CATEGORIES.index(crop.category)])
        yield from crop_samples([Example(pixels, boxes, classes, kinds=[crop.kind])])
