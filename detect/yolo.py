"""Inference with Trendloom's own YOLO."""

from functools import cached_property
from pathlib import Path

import numpy as np
lazy import torch

from detect.boxes import compute_ious
from detect.networks.runtime import Network, hash_model_file, load_network
from warehouse.letterbox import letterbox_image
from warehouse.records import Detection, Pixels
from warehouse.taxonomy import CATEGORIES
from warehouse.workspace import Workspace
lazy from detect.training.network import build_yolo

SHIPPED_WEIGHTS = Path(__file__).with_name("detector.onnx")
MIN_CONFIDENCE = 0.2

_PORTRAIT_SIZE, _LANDSCAPE_SIZE = (256, 384), (416, 288)
_NMS_IOU_THRESHOLD = 0.5
_MAX_CANDIDATE_COUNT = 400


class YoloDetector:
    """A `Detector` for an ONNX file written by `detect.training`."""

    def __init__(self, weights_path: Path = SHIPPED_WEIGHTS) -> None:
        self.weights_path = weights_path
        self.version = hash_model_file(weights_path)

    @cached_property
    def _portrait_network(self) -> Network:
        return load_network(self.weights_path, [(1, 3, *_PORTRAIT_SIZE[::-1])], _build_module)

    @cached_property
    def _landscape_network(self) -> Network:
        return load_network(self.weights_path, [(1, 3, *_LANDSCAPE_SIZE[::-1])], _build_module)

    def detect_garments(self, pixels: Pixels, min_confidence: float) -> list[Detection]:
        """Return the detections of at least `min_confidence`, with boxes in [0, 1]."""
        is_landscape = pixels.shape[1] > 1.15 * pixels.shape[0]
        network, size = (
            (self._landscape_network, _LANDSCAPE_SIZE)
            if is_landscape
            else (self._portrait_network, _PORTRAIT_SIZE)
        )
        canvas, content_box = letterbox_image(pixels, *size)
        output = network(canvas[None])[0][0].T
        centres, half_sizes, probabilities = output[:, :2], output[:, 2:4] / 2, output[:, 4:]
        boxes = np.hstack([centres - half_sizes, centres + half_sizes]) - np.tile(
            content_box[:2], 2
        )
        boxes = (boxes / np.tile(content_box[2:] - content_box[:2], 2)).clip(0, 1)
        return _suppress_non_maxima(boxes, probabilities, min_confidence)


def load_yolo(workspace: Workspace) -> YoloDetector:
    """Return the workspace's custom YOLO if it has one, else the shipped one."""
    custom_path = workspace.model_directory / SHIPPED_WEIGHTS.name
    return YoloDetector(custom_path if custom_path.exists() else SHIPPED_WEIGHTS)


def _build_module() -> torch.nn.Module:
    # Passing `build_yolo` itself would resolve its lazy import, and so import PyTorch.
    return build_yolo()


def _suppress_non_maxima(
    boxes: np.ndarray, probabilities: np.ndarray, min_confidence: float
) -> list[Detection]:
    """Apply per-class non-maximum suppression with box voting."""
    has_area = (boxes[:, 2:] - boxes[:, :2]).min(1, keepdims=True) > 0.004
    anchors, classes = np.nonzero((probabilities >= min_confidence) & has_area)
    order = np.argsort(-probabilities[anchors, classes], kind="stable")[:_MAX_CANDIDATE_COUNT]
    anchors, classes = anchors[order], classes[order]
    boxes, confidences = boxes[anchors], probabilities[anchors, classes]
    ious = compute_ious(boxes, boxes) * (classes[:, None] == classes)
    is_remaining = np.ones(len(boxes), bool)
    detections = []
    for index in range(len(boxes)):
        if is_remaining[index]:
            voters = is_remaining & (ious[index] > _NMS_IOU_THRESHOLD)
            is_remaining &= ~voters
            votes = (confidences[voters] * ious[index, voters]) ** 2
            x1, y1, x2, y2 = np.average(boxes[voters], 0, votes).tolist()
            class_probabilities = tuple(probabilities[anchors[index]].tolist())
            category = CATEGORIES[classes[index]]
            detections.append(
                Detection(
                    category,
                    class_probabilities[classes[index]],
                    (x1, y1, x2, y2),
                    class_probabilities,
                )
            )
    return detections
