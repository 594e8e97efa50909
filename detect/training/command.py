"""`trendloom train detector`: trains a detector, and installs it unless it validates worse."""

from collections.abc import Sequence
from pathlib import Path

from detect.datasets.examples import Example
from detect.evaluation import score_detector
from detect.networks.job import (
    MIN_STEP_COUNT,
    TrainingResult,
    install_model,
    load_dataset,
    open_job_directory,
)
from detect.networks.storage import save_weights
from detect.training.fit import fit_detector, get_batch_size, get_training_device
from detect.training.network import export_yolo
from detect.yolo import YoloDetector, load_yolo
from warehouse.errors import TrendloomError
from warehouse.settings import load_settings
from warehouse.workspace import Workspace


def train_detector(
    workspace: Workspace, directories: Sequence[Path], *, steps: int | None, from_scratch: bool
) -> TrainingResult:
    """Train on `directories`. After an interruption, the same call resumes from its checkpoint."""
    if load_settings(workspace.settings_path).detector:
        raise TrendloomError(
            f"[detector] in {workspace.settings_path} names other weights, which would be used "
            "instead of the ones trained. Remove it first."
        )
    examples: list[Example] = []
    validation: list[Example] = []
    for training_part, validation_part in map(load_dataset, directories):
        examples += training_part
        validation += validation_part
    epoch_count = 30 if from_scratch else 10
    step_count = steps or max(MIN_STEP_COUNT, len(examples) * epoch_count // get_batch_size())
    current = load_yolo(workspace)
    initial_weights = None if from_scratch else current.weights_path
    job_key = (directories, len(examples), step_count, get_training_device())
    with open_job_directory(workspace, initial_weights and current.version, *job_key) as directory:
        model = fit_detector(
            examples,
            initial_weights,
            step_count=step_count,
            checkpoint_path=directory / "checkpoint",
        )
        candidate_path = directory / current.weights_path.name
        if initial_weights:
            save_weights(model, initial_weights, candidate_path)
        else:
            export_yolo(model, candidate_path)
        candidate = YoloDetector(candidate_path)
        current_score = score_detector(current, validation, "Scoring the model in use")["map50"]
        candidate_score = score_detector(candidate, validation, "Scoring the new model")["map50"]
        if is_installed := candidate_score >= current_score:
            install_model(workspace, candidate_path)
    return TrainingResult(
        metric="mAP50 (higher is better)",
        current_score=current_score,
        candidate_score=candidate_score,
        validation_count=len(validation),
        is_installed=is_installed,
    )
