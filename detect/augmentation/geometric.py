"""Geometric augmentation: warps and composites of examples, at the detector's input size."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from detect.datasets.examples import Example
from warehouse.letterbox import PADDING_VALUE

WIDTH, HEIGHT = 256, 384
VIEW_BOX = np.array([0, 0, WIDTH, HEIGHT])

_MIN_VISIBLE_FRACTION = 0.15


def get_full_box(example: Example) -> np.ndarray:
    """Return the box of the entire photo, in pixels."""
    return np.array([0, 0, *example.pixels.shape[1::-1]], float)


def warp_example(
    example: Example,
    window: np.ndarray,
    fill_ratio: float,
    rng: Generator,
    *,
    target_box: np.ndarray = VIEW_BOX,
    max_offset: float = 0.3,
    max_degrees: float = 2,
) -> Example:
    """Warp an example into a view, with `window` scaled to `fill_ratio` of `target_box`.

    Args:
        max_offset: Largest random offset from the centre, as a fraction of the size difference.
        max_degrees: Largest random rotation.
    """
    size = np.maximum(window[2:] - window[:2], 1)
    target_size = target_box[2:] - target_box[:2]
    scale = (target_size / size).min() * fill_ratio * np.exp(rng.uniform(-0.1, 0.1, 2))
    offset = np.abs(target_size - size * scale) * max_offset * rng.uniform(-1, 1, 2)
    shift = target_box[:2] + target_size / 2 + offset - (window[:2] + window[2:]) / 2 * scale
    rotation = cv2.getRotationMatrix2D(
        (WIDTH / 2, HEIGHT / 2), rng.uniform(-max_degrees, max_degrees), 1
    )
    matrix = rotation @ [[scale[0], 0, shift[0]], [0, scale[1], shift[1]], [0, 0, 1]]
    pixels = cv2.warpAffine(
        example.pixels, matrix, (WIDTH, HEIGHT), borderValue=(PADDING_VALUE,) * 3
    )
    regions = example.regions
    if regions is not None:  # Interpolated, so that an upscaled mask has no jagged edge.
        foreground = cv2.warpAffine((regions > 0) * np.uint8(255), matrix, (WIDTH, HEIGHT))
        regions = (foreground > 170).view(np.uint8)
    boxes = example.boxes * np.tile(scale, 2) + np.tile(shift, 2)
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    boxes += np.tile(centres @ rotation[:, :2].T + rotation[:, 2] - centres, 2)
    boxes, is_visible = clip_boxes(boxes, VIEW_BOX)
    return Example(pixels, boxes[is_visible], example.classes[is_visible], regions)


def clip_boxes(boxes: np.ndarray, window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the boxes clipped to `window`, and a mask of those that remain recognisable."""
    clipped_boxes = boxes.clip(np.tile(window[:2], 2), np.tile(window[2:], 2))
    original_sizes, clipped_sizes = (
        boxes[:, 2:] - boxes[:, :2],
        clipped_boxes[:, 2:] - clipped_boxes[:, :2],
    )
    return clipped_boxes, (
        clipped_sizes.prod(1) > _MIN_VISIBLE_FRACTION * original_sizes.prod(1)
    ) & (clipped_sizes.min(1) > 2)


def tile_views(tiles: Sequence[tuple[Example, np.ndarray]]) -> Example:
    """Copy each view's window into one view, and fill the rest with letterbox padding."""
    pixels = np.full((HEIGHT, WIDTH, 3), PADDING_VALUE, np.uint8)
    boxes, classes = [], []
    for view, window in tiles:
        x1, y1, x2, y2 = window.astype(int)
        pixels[y1:y2, x1:x2] = view.pixels[y1:y2, x1:x2]
        clipped_boxes, is_visible = clip_boxes(view.boxes, window)
        boxes.append(clipped_boxes[is_visible])
        classes.append(view.classes[is_visible])
    return Example(pixels, np.concatenate(boxes), np.concatenate(classes))


def overlay_views(views: Sequence[Example]) -> Example:
    """Overlay segmented views from back to front, and shrink each box to its visible part."""
    pixels, layer_ids = (
        np.zeros((HEIGHT, WIDTH, 3), np.uint8),
        np.zeros((HEIGHT, WIDTH), np.uint8),
    )
    for layer_id, view in enumerate(views, 1):
        cv2.copyTo(view.pixels, view.regions, pixels)
        layer_ids[np.asarray(view.regions) > 0] = layer_id
    boxes, classes = [], []
    for layer_id, view in enumerate(views, 1):
        for box, class_id in zip(view.boxes, view.classes, strict=True):
            x1, y1, x2, y2 = box.astype(int)
            left, top, width, height = cv2.boundingRect(
                (layer_ids[y1:y2, x1:x2] == layer_id).view("u1")
            )
            if width * height > _MIN_VISIBLE_FRACTION * (x2 - x1) * (y2 - y1):
                boxes.append([x1 + left, y1 + top, x1 + left + width, y1 + top + height])
                classes.append(class_id)
    return Example(pixels, np.array(boxes, float).reshape(-1, 4), np.array(classes, int), layer_ids)


def flip_view(view: Example) -> Example:
    """Flip a view horizontally."""
    boxes = view.boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [WIDTH, 0, WIDTH, 0]
    return Example(cv2.flip(view.pixels, 1), boxes, view.classes)
