"""`train detector`, `train encoder` and `evaluate detector`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from trendloom.cli.output import print_json
from trendloom.cli.parameters import COUNT, InjectedWorkspace
from warehouse.workspace import Workspace
lazy from detect.evaluation import evaluate_detector
lazy from detect.networks.job import TrainingResult
lazy from detect.training.command import train_detector
lazy from encode.training.command import train_encoder
lazy from trendloom.cli.progress import show_progress
lazy from warehouse.formatting import format_count

type _Steps = Annotated[
    int | None, COUNT, Parameter(help="Optimiser steps. Default: proportional to the data.")
]
type _FromScratch = Annotated[bool, Parameter(help="Start from ImageNet, not the model in use.")]


def fit_detector(
    directories: list[Path],
    /,
    *,
    steps: _Steps = None,
    from_scratch: _FromScratch = False,
    workspace: InjectedWorkspace,
) -> None:
    """Fit the garment detector to labelled photos.

    Example: trendloom train detector labelled-photos --steps 2000

    Args:
        directories: YOLO-format data sets, or catalogues with a labels.csv.
    """
    with show_progress():
        result = train_detector(workspace, directories, steps=steps, from_scratch=from_scratch)
    _print_training_result(workspace, result)


def fit_encoder(
    *directories: Path,
    steps: _Steps = None,
    from_scratch: _FromScratch = False,
    workspace: InjectedWorkspace,
) -> None:
    """Fit the autoencoder that embeds garments.

    Example: trendloom train encoder --steps 2000

    Args:
        directories: As for `train detector`. Default: the workspace's own crops.
    """
    with show_progress():
        result = train_encoder(workspace, directories, steps=steps, from_scratch=from_scratch)
    _print_training_result(workspace, result)


def _print_training_result(workspace: Workspace, result: TrainingResult) -> None:
    examples = format_count(result.validation_count, "held-out example")
    print(
        f"{result.metric} on {examples}: {result.candidate_score:.4f} for the new model, "
        f"{result.current_score:.4f} for the one in use."
    )
    if result.is_installed:
        print(
            f"Wrote it to {workspace.model_directory}. "
            "The next `trendloom run` applies it to every photo."
        )
    else:
        print("The new model is worse, so the one in use stays. Try more data or more --steps.")


def report_detector_accuracy(
    directories: list[Path],
    /,
    *,
    split: Literal["train", "valid", "test"] = "test",
    workspace: InjectedWorkspace,
) -> None:
    """Print the detector's mAP50 as a JSON line for each data set.

    Example: trendloom evaluate detector labelled-photos --split valid

    Args:
        directories: YOLO-format data sets.
        split: The part of each data set to score.
    """
    for directory in directories:
        with show_progress():
            scores = evaluate_detector(workspace, directory, split)
        print_json(scores)
