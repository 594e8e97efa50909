"""The life cycle of a training job: reading datasets, checkpointing and installing the result."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from detect.datasets.examples import Example
from detect.datasets.segmentation import segment_garments
from detect.datasets.splits import read_training_sets
from detect.networks.dinov2 import compute_patch_features
from warehouse import progress
from warehouse.files import atomic_write
from warehouse.records import Mask, Pixels
from warehouse.workspace import Workspace

MIN_STEP_COUNT = 100
"""The lower bound of the default number of steps."""


@dataclass(frozen=True, kw_only=True)
class TrainingResult:
    """The scores of the model in use and of the new one, on the same held-out data."""

    metric: str
    current_score: float
    candidate_score: float
    validation_count: int
    is_installed: bool


def load_dataset(directory: Path) -> tuple[list[Example], list[Example]]:
    """Return a directory's training and validation examples, and report progress."""

    def segment(photos: Sequence[Pixels]) -> list[Mask]:
        return segment_garments(photos, compute_patch_features(photos))

    progress.report_progress(f"Reading {directory.name}")
    training, validation = read_training_sets(directory, segment)
    photo_count = len(training) + len(validation)
    progress.report_progress(f"Reading {directory.name}", photo_count, photo_count)
    return training, validation


@contextmanager
def open_job_directory(workspace: Workspace, *job_key: object) -> Iterator[Path]:
    """Yield a directory for checkpoints, and delete it only if the block succeeds.

    A job with the same `job_key` gets the same directory, and so resumes.
    """
    digest = hashlib.sha256(repr(job_key).encode()).hexdigest()
    directory = workspace.cache_directory / "training" / digest[:12]
    yield directory
    shutil.rmtree(directory, ignore_errors=True)


def install_model(workspace: Workspace, path: Path) -> None:
    """Copy a model file atomically into the workspace's models."""
    with atomic_write(workspace.model_directory / path.name) as temporary_path:
        shutil.copyfile(path, temporary_path)
