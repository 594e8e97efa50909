"""Detector evaluation: COCO's average precision at an IoU of 0.5."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

import numpy as np

from detect.boxes import compute_ious
from detect.datasets.examples import Example, read_yolo_dataset
from detect.detector import Detector, load_detector
from warehouse import progress
from warehouse.records import Box, Detection
from warehouse.settings import load_settings
from warehouse.taxonomy import CATEGORIES
from warehouse.threads import map_in_threads
from warehouse.workspace import Workspace

_MIN_CONFIDENCE = 0.001
_IOU_THRESHOLD = 0.5
_RECALL_LEVELS = np.linspace(0, 1, 101)


class DetectorScores(TypedDict):
    """The average precision of each labelled category, and their mean."""

    map50: float
    ap50: dict[str, float]


class EvaluationReport(DetectorScores):
    """The JSON object that `trendloom evaluate detector` prints."""

    folder: str
    photos: int


def evaluate_detector(workspace: Workspace, directory: Path, split: str) -> EvaluationReport:
    """Score the workspace's detector on one split of a YOLO-format directory."""
    examples = read_yolo_dataset(directory, split)
    detector = load_detector(workspace, load_settings(workspace.settings_path))
    scores = score_detector(detector, examples, f"Scoring on {directory.name}")
    return {"folder": str(directory), "photos": len(examples), **scores}


def score_detector(
    detector: Detector, examples: Sequence[Example], progress_label: str
) -> DetectorScores:
    """Run `detector` on `examples`, and score it against their labels."""
    results = map_in_threads(
        lambda example: detector.detect_garments(example.pixels, _MIN_CONFIDENCE), examples
    )
    detections = list(progress.track_progress(progress_label, results, len(examples)))
    scores = compute_average_precisions(detections, list(map(_get_ground_truth, examples)))
    return {
        "map50": round(float(np.mean(list(scores.values()))), 4),
        "ap50": {category: round(score, 4) for category, score in scores.items()},
    }


def compute_average_precisions(
    predictions: Sequence[Sequence[Detection]], ground_truth: Sequence[Sequence[Detection]]
) -> dict[str, float]:
    """Return the 101-point interpolated AP of each category in `ground_truth`.

    Both arguments hold one sequence per photo.
    """
    scores = {}
    for category in CATEGORIES:
        unmatched_boxes = [
            [label.box for label in labels if label.category == category] for labels in ground_truth
        ]
        if label_count := sum(map(len, unmatched_boxes)):
            ranked = sorted(
                (-detection.confidence, photo_index, detection.box)
                for photo_index, detections in enumerate(predictions)
                for detection in detections
                if detection.category == category
            )
            hits = np.cumsum([_match_box(box, unmatched_boxes[index]) for _, index, box in ranked])
            precisions = np.append(hits / np.arange(1, len(hits) + 1), 0)
            envelope = np.maximum.accumulate(precisions[::-1])[::-1]
            ranks = np.searchsorted(hits / label_count, _RECALL_LEVELS)
            scores[category] = float(envelope[ranks].mean())
    return scores


def _match_box(box: Box, unmatched_boxes: list[Box]) -> bool:
    """Remove the best match of `box` from `unmatched_boxes`, and return whether there was one."""
    ious = compute_ious(np.array([box]), np.array(unmatched_boxes).reshape(-1, 4))[0]
    if not (ious >= _IOU_THRESHOLD).any():
        return False
    del unmatched_boxes[ious.argmax()]
    return True


def _get_ground_truth(example: Example) -> list[Detection]:
    boxes = example.boxes / (example.pixels.shape[1::-1] * 2)
    return [
        Detection(CATEGORIES[class_id], 1.0, tuple(box))
        for class_id, box in zip(example.classes, boxes, strict=True)
    ]
