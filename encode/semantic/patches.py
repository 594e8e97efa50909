"""Reduce a crop to a fixed number of patches by dropping redundant ones, such as the backdrop."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
lazy from scipy.cluster.hierarchy import fcluster, linkage
lazy from scipy.spatial.distance import squareform

type Box = tuple[float, float, float, float]

_BOX_MARGIN = 0.04
"""Context added on each side of a box, as a share of the box's longer side."""
_POSITION_WEIGHT = 0.2
"""The RMS pixel difference, out of 1, that is equivalent to a distance of the image's side."""


class PatchTokens(NamedTuple):
    """The input of the image tower."""

    pixels: np.ndarray
    """RGB from 0 to 255, shape (token_count, patch_size * patch_size * 3)."""
    positions: np.ndarray
    """Each token's index in the patch grid, shape (token_count,)."""


def crop_box(pixels: np.ndarray, box: Box) -> np.ndarray:
    """Return the non-empty region around `box`, given as fractions x1, y1, x2, y2."""
    size = np.array(pixels.shape[1::-1])
    start, end = np.reshape(box, (2, 2)) * size
    margin = _BOX_MARGIN * (end - start).max()
    left, top = np.floor(start - margin).clip(0, size - 1).astype(int)
    right, bottom = np.ceil(end + margin).astype(int)
    return pixels[top : max(bottom, top + 1), left : max(right, left + 1)]


def pad_to_square(crop: np.ndarray, side: int) -> np.ndarray:
    """Scale `crop` to fit a square, and centre it on the median colour of its border."""
    scale = side / max(crop.shape[:2])
    width, height = (max(1, round(length * scale)) for length in crop.shape[1::-1])
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    resized = cv2.resize(crop, (width, height), interpolation=interpolation)
    border = np.concatenate([resized[0], resized[-1], resized[:, 0], resized[:, -1]])
    square = np.full((side, side, 3), np.median(border, axis=0), np.uint8)
    left, top = (side - width) // 2, (side - height) // 2
    square[top : top + height, left : left + width] = resized
    return square


def select_patches(
    square: np.ndarray, patch_size: int, token_count: int, sinks: Sequence[int]
) -> PatchTokens:
    """Cluster the patches of `square` with Ward's method, and keep the medoid of each cluster.

    The patches at the positions `sinks` are always kept, and count towards `token_count`.
    """
    grid_side = len(square) // patch_size
    length = grid_side * patch_size
    grid = square[:length, :length].reshape(grid_side, patch_size, grid_side, patch_size, 3)
    patches = grid.swapaxes(1, 2).reshape(grid_side**2, -1).astype(np.float32)
    # The square root raises contrast in dark fabric, whose seams would otherwise be dropped.
    appearance = np.sqrt(patches / (255 * patches.shape[1]), dtype=np.float64)
    coordinates = np.indices((grid_side, grid_side)).reshape(2, -1).T / grid_side
    features = np.hstack([appearance, _POSITION_WEIGHT * coordinates])
    candidates = np.delete(np.arange(len(patches)), sinks)
    cluster_count = token_count - len(sinks)
    # OpenCV's product is single-threaded; BLAS threads would compete with inference threads.
    products = cv2.mulTransposed(features[candidates], False)
    squared = (products.diagonal() + products.diagonal()[:, None] - 2 * products).clip(0)
    tree = linkage(squareform(np.sqrt(squared), checks=False), "ward")
    tree[:, 2] = np.arange(len(tree))  # Tied heights would give fewer clusters than requested.
    labels = fcluster(tree, cluster_count, "maxclust")
    membership = labels == np.arange(1, cluster_count + 1)[:, None]
    medoids = candidates[np.where(membership, membership @ squared, np.inf).argmin(1)]
    positions = np.concatenate([sinks, np.sort(medoids)]).astype(np.int64)
    return PatchTokens(patches[positions], positions)
