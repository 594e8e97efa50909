"""Geometry of boxes given as x1, y1, x2, y2."""

import numpy as np


def compute_ious(boxes_a: np.ndarray, boxes_b: np.ndarray) -> np.ndarray:
    """Return the intersection over union of every pair, shape (len(boxes_a), len(boxes_b))."""
    starts = np.maximum(boxes_a[:, None, :2], boxes_b[:, :2])
    ends = np.minimum(boxes_a[:, None, 2:], boxes_b[:, 2:])
    intersections = (ends - starts).clip(0).prod(2)
    return intersections / np.maximum(
        _compute_areas(boxes_a)[:, None] + _compute_areas(boxes_b) - intersections, 1e-12
    )


def _compute_areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2:] - boxes[:, :2]).prod(1)
