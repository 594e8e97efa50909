"""Near-duplicate detection: photos that are resized, recompressed or slightly cropped.

Similar embeddings only propose a pair, since two plain t-shirts on one model also have them.
A pixel comparison verifies it.
"""

from typing import NamedTuple

import cv2
import numpy as np

from warehouse.nearest_neighbours import Partition, find_earlier_neighbours
from warehouse.records import Pixels

MIN_SIMILARITY = 0.945
_MAX_CANDIDATE_COUNT = 3
_COMPARISON_SIDE = 128
_MIN_OVERLAP = 0.55
_MAX_LOCAL_DIFFERENCE = 14
_MAX_MEAN_DIFFERENCE = 3.0


class BoxedPhoto(NamedTuple):
    """A photo and one garment's box, in fractions of its size."""

    pixels: Pixels
    box: np.ndarray


def find_duplicate_candidates(
    embeddings: np.ndarray, first_new_index: int, partition: Partition | None = None
) -> list[tuple[int, int]]:
    """Return (later, earlier) index pairs from `first_new_index` on, the most similar first."""
    indices, similarities = find_earlier_neighbours(
        embeddings, first_new_index, _MAX_CANDIDATE_COUNT, partition
    )
    is_close = similarities > MIN_SIMILARITY
    later_indices = first_new_index + is_close.nonzero()[0]
    return list(zip(later_indices.tolist(), indices[is_close].tolist(), strict=True))


def is_duplicate(first: BoxedPhoto, second: BoxedPhoto) -> bool:
    """Align two photos by their boxes, refine with ECC registration, and compare their pixels."""
    (reference, box), (other, other_box) = _downscale_photo(first), _downscale_photo(second)
    scale = np.sqrt((other_box[2:] - other_box[:2]).prod() / (box[2:] - box[:2]).prod())
    shift = (other_box[:2] + other_box[2:] - scale * (box[:2] + box[2:])) / 2
    warp = np.array([[scale, 0, shift[0]], [0, scale, shift[1]]], np.float32)
    greys = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (reference, other)]
    try:
        criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-4)
        cv2.findTransformECC(greys[0], greys[1], warp, cv2.MOTION_AFFINE, criteria)
    except cv2.error:  # The registration did not converge.
        return False
    size, inverse = reference.shape[1::-1], cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    aligned = cv2.warpAffine(other, warp, size, flags=inverse, borderMode=cv2.BORDER_REPLICATE)
    covered = cv2.warpAffine(np.ones(other.shape[:2], np.uint8), warp, size, flags=inverse)
    overlap = cv2.erode(covered, np.ones((7, 7), np.uint8), borderValue=(0,)) > 0
    other_fraction = overlap.sum() * np.linalg.det(warp[:, :2]) / greys[1].size
    if min(overlap.mean(), other_fraction) < _MIN_OVERLAP:
        return False
    difference = np.abs(cv2.GaussianBlur(reference.astype(np.float32) - aligned, (0, 0), 1.5)).max(
        2
    )
    x1, y1, x2, y2 = box.astype(int)
    garment_difference = difference[y1:y2, x1:x2][overlap[y1:y2, x1:x2]]
    return bool(
        garment_difference.size
        and garment_difference.mean() < _MAX_MEAN_DIFFERENCE
        and difference[overlap].max() < _MAX_LOCAL_DIFFERENCE
    )


def _downscale_photo(photo: BoxedPhoto) -> BoxedPhoto:
    """Return the downscaled photo, with its box in pixels."""
    scale = _COMPARISON_SIDE / max(photo.pixels.shape)
    pixels = cv2.resize(photo.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return BoxedPhoto(np.asarray(pixels, np.uint8), photo.box * (pixels.shape[1::-1] * 2))
