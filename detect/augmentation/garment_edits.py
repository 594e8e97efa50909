"""Augmentation of photographed garments: stretching, retexturing and pasting onto a person."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from detect.datasets.examples import Example
from warehouse.letterbox import crop_image
from warehouse.records import Pixels


def stretch_garment(example: Example, start_row: float, factor: float) -> Example:
    """Stretch everything below `start_row` vertically by `factor`."""
    height = len(example.pixels)
    source_rows, target_rows = (
        [0, start_row, height],
        [0, start_row, start_row + (height - start_row) * factor],
    )
    rows = (
        np.interp(np.arange(int(target_rows[-1])), target_rows, source_rows)
        .astype(int)
        .clip(0, height - 1)
    )
    boxes = example.boxes.astype(float)
    boxes[:, 1::2] = np.interp(boxes[:, 1::2], source_rows, target_rows)
    regions = None if example.regions is None else example.regions[rows]
    return replace(example, pixels=example.pixels[rows], boxes=boxes, regions=regions)


def retexture_garment(example: Example, texture: Pixels) -> Example:
    """Apply a segmented garment's shading to `texture`, so that a print implies no category."""
    grey = cv2.GaussianBlur(cv2.cvtColor(example.pixels, cv2.COLOR_RGB2GRAY), (3, 3), 0)
    mean_grey = cv2.mean(grey, example.regions)[0]
    shading = cv2.cvtColor(cv2.add(grey, 40), cv2.COLOR_GRAY2RGB)
    pixels = cv2.multiply(
        cv2.resize(texture, grey.shape[::-1]), shading, scale=1 / (mean_grey + 40)
    )
    return replace(example, pixels=pixels)


def paste_top(person: Example, index: int, top: Example, rng: Generator) -> Example:
    """Paste the unworn `top` over garment `index` of `person`, up to 30% longer than it."""
    x1, y1, x2, y2 = person.boxes[index]
    margin = (x2 - x1) * rng.uniform(0, 0.12)
    corners = [
        x1 - margin,
        y1 - 0.03 * (y2 - y1),
        x2 + margin,
        y1 + (y2 - y1) * rng.uniform(1, 1.3),
    ]
    box = np.clip(corners, 0, person.pixels.shape[1::-1] * 2).astype(int)
    left, upper, right, lower = box
    size = (right - left, lower - upper)
    if min(size) < 2:
        return person
    mask = cv2.resize(crop_image(np.asarray(top.regions), top.boxes[0]), size) > 0
    texture = cv2.resize(crop_image(top.pixels, top.boxes[0]), size, interpolation=cv2.INTER_AREA)
    pixels, boxes = person.pixels.copy(), person.boxes.copy()
    pixels[upper:lower, left:right][mask] = texture[mask]
    regions = None if person.regions is None else person.regions.copy()
    if regions is not None:
        regions[upper:lower, left:right][mask] = index + 1
    is_occluded = (boxes[:, 1] > (y1 + y2) / 2) & (boxes[:, 3] > lower + 4)
    boxes[is_occluded, 1] = np.maximum(boxes[is_occluded, 1], lower - 2)
    boxes[index] = box
    return replace(person, pixels=pixels, boxes=boxes, regions=regions)
