"""Post-processing of detections: deduplication, category refinement, ranking and wearers.

Non-maximum suppression (NMS) within a category happens earlier, in `yolo.py`.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from detect.boxes import compute_ious
from warehouse.records import Detection
from warehouse.taxonomy import CATEGORIES, GARMENT_KINDS

_DUPLICATE_IOU_THRESHOLD = 0.8
_KIND_TO_CATEGORY = np.array(
    [[label.category == name for name in CATEGORIES] for label in GARMENT_KINDS]
)

_SMOOTHING = 0.03  # Added to probabilities, so that neither model can veto a category.
_ENCODER_CONFIDENCE_EXPONENT = 0.15

_TORSO = ("dress", "top", "outerwear")
_LEGS = ("trousers", "skirt", "shorts")
_EDGE_MARGIN = 0.015
_MAX_WEARER_DISTANCE = 0.55


def drop_duplicate_boxes(detections: Sequence[Detection]) -> list[Detection]:
    """Keep the most confident of detections that share a box, whatever their categories."""
    ordered = sorted(detections, key=lambda detection: -detection.confidence)
    boxes = np.array([detection.box for detection in ordered]).reshape(-1, 4)
    is_duplicate = compute_ious(boxes, boxes) > _DUPLICATE_IOU_THRESHOLD
    return [
        detection
        for index, detection in enumerate(ordered)
        if not is_duplicate[index, :index].any()
    ]


def refine_category(detection: Detection, kind_probabilities: np.ndarray) -> Detection:
    """Combine the detector's category probabilities with the encoder's, as a product of experts.

    A detection without probabilities is returned unchanged.

    Args:
        kind_probabilities: The encoder's output for the crop, in the order of `GARMENT_KINDS`.
    """
    if not detection.category_probabilities:
        return detection
    encoder_probabilities = kind_probabilities @ _KIND_TO_CATEGORY
    class_id = np.argmax(
        np.add(detection.category_probabilities, _SMOOTHING) * (encoder_probabilities + _SMOOTHING)
    )
    confidence = float(
        detection.confidence * encoder_probabilities[class_id] ** _ENCODER_CONFIDENCE_EXPONENT
    )
    return replace(detection, category=CATEGORIES[class_id], confidence=confidence)


def rank_detections(detections: Sequence[Detection]) -> list[Detection]:
    """Return the detections by descending prominence, each with its wearer."""
    garments = sorted(detections, key=_compute_prominence, reverse=True)
    wearers = _assign_wearers(garments)
    return [
        replace(garment, wearer=wearer) for garment, wearer in zip(garments, wearers, strict=True)
    ]


def _compute_prominence(garment: Detection) -> float:
    """Score size, confidence and centrality. The garment on sale is rarely truncated."""
    x1, y1, x2, y2 = garment.box
    off_centre = np.hypot((x1 + x2) / 2 - 0.5, (y1 + y2) / 2 - 0.45)
    size = np.sqrt((x2 - x1) * (y2 - y1))
    return float(
        garment.confidence * size * (1 - off_centre) * (0.7 if is_truncated(garment) else 1)
    )


def is_truncated(garment: Detection) -> bool:
    """Return whether the box crosses the top or bottom edge without filling the frame."""
    _, top, _, bottom = garment.box
    return (top < _EDGE_MARGIN and bottom < 0.6) or (bottom > 1 - _EDGE_MARGIN and top > 0.4)


def _assign_wearers(garments: Sequence[Detection]) -> list[int | None]:
    """Group greedily: torsos, then legs, then accessories, which cannot start a person."""
    people: list[list[Detection]] = []
    wearers: list[int | None] = [None] * len(garments)
    priorities = [
        0 if garment.category in _TORSO else 1 if garment.category in _LEGS else 2
        for garment in garments
    ]
    for index in np.argsort(priorities, kind="stable"):
        garment = garments[index]
        distances = [_compute_wearer_distance(garment, person) for person in people]
        is_clothing = garment.category in _TORSO + _LEGS
        if distances and min(distances) < _MAX_WEARER_DISTANCE * (1 if is_clothing else 2.5):
            nearest = int(np.argmin(distances))
        elif is_clothing:
            nearest = len(people)
            people.append([])
        else:
            continue
        people[nearest].append(garment)
        wearers[index] = nearest + 1
    return wearers


def _compute_wearer_distance(garment: Detection, person: list[Detection]) -> float:
    """Return the horizontal offset in torso widths, plus half the vertical gap in heights."""
    x1, y1, x2, y2 = garment.box
    left, _, right, _ = person[0].box
    top, bottom = min(worn.box[1] for worn in person), max(worn.box[3] for worn in person)
    horizontal_offset = abs(x1 + x2 - left - right) / 2 / max(right - left, x2 - x1)
    gap = max(y1 - bottom, top - y2, 0) / (bottom - top)
    # A detached torso, or legs above the torso, belong to another person in a collage.
    is_misplaced = (garment.category in _TORSO and gap > 0) or (
        garment.category in _LEGS and y1 + y2 < 2 * top
    )
    return horizontal_offset + gap / 2 + is_misplaced
