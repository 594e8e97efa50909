"""Augmentation that frames an example like a shop's listing photo."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from detect.augmentation.geometric import VIEW_BOX, get_full_box, tile_views, warp_example
from detect.augmentation.photometric import composite_on_backdrop
from detect.datasets.examples import LOWER_BODY, UPPER_BODY, Example


def add_studio_backdrop(view: Example, rng: Generator) -> Example:
    """Replace the background of a segmented view."""
    return replace(
        view, pixels=composite_on_backdrop(view.pixels, np.asarray(view.regions) > 0, rng)
    )


def sample_crop_window(example: Example, rng: Generator) -> np.ndarray:
    """Return a window around one garment, framed like a listing photo."""
    if not len(example.boxes):
        return get_full_box(example)
    is_upper, is_lower = (
        np.isin(example.classes, UPPER_BODY),
        np.isin(example.classes, LOWER_BODY),
    )
    weights = 1 + 7 * is_upper + 2 * is_lower
    index = rng.choice(len(weights), p=weights / weights.sum())
    x1, y1, x2, y2 = example.boxes[index]
    if is_upper[index]:  # A top under a jacket is framed together with it.
        x1, y1 = example.boxes[is_upper, :2].min(0)
        x2, y2 = example.boxes[is_upper, 2:].max(0)
    height = max(y2 - y1, 40)
    above, below = rng.uniform(0.02, 0.55), rng.uniform(0, 0.45)
    margin = max(rng.uniform(0.03, 0.2) * (x2 - x1), (70 - (x2 - x1)) / 2)
    return np.array([x1 - margin, y1 - above * height, x2 + margin, y2 + below * height])


def frame_listing_photo(
    example: Example, window: np.ndarray, rng: Generator, *, has_backdrop: bool
) -> Example:
    """Frame `window`, and with probability 0.5 replace the rest with padding."""
    view = warp_example(example, window, rng.uniform(0.85, 1.05), rng, max_offset=0.15)
    if has_backdrop:
        view = add_studio_backdrop(view, rng)
    if rng.random() < 0.5:
        return view
    size = np.maximum(window[2:] - window[:2], 1)
    padding = (VIEW_BOX[2:] - size * (VIEW_BOX[2:] / size).min()).clip(0) / 2
    return tile_views([(view, VIEW_BOX + np.concatenate([padding, -padding]))])


def pad_margins(view: Example, rng: Generator) -> Example:
    """Simulate another aspect ratio by padding two margins, without cutting the garment."""
    axis = int(rng.random() < 0.8)
    free_margin = min(view.boxes[0, axis], VIEW_BOX[axis + 2] - view.boxes[0, axis + 2])
    padding = np.eye(2)[axis] * min(free_margin, rng.uniform(5, 70))
    return tile_views([(view, VIEW_BOX + np.concatenate([padding, -padding]))])
