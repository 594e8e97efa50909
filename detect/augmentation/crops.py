"""Crop augmentation: more single-garment examples, cut from segmented photos."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from detect.datasets.examples import UPPER_BODY, Example, build_masked_example
from warehouse.taxonomy import CATEGORIES

_DRESS, _TOP, _SKIRT, _SHOES = map(CATEGORIES.index, ("dress", "top", "skirt", "shoes"))
_MIN_MASK_AREAS = {"sunglasses": 140, "hat": 500, "bag": 900, "shoes": 900}


def generate_partial_garments(examples: Sequence[Example]) -> Iterator[Example]:
    """Yield a top and a skirt from each long dress, and each shoe of a pair.

    A bodice gives the sleeveless tops, and single shoes the packshots, that home photos lack.
    """
    rng = np.random.default_rng(0)
    for example in examples:
        if example.is_worn or example.regions is None:
            continue
        mask = example.regions > 0
        x1, y1, x2, y2 = example.boxes[0]
        if example.classes[0] == _DRESS and y2 - y1 > 1.35 * (x2 - x1):
            relative_y = (np.arange(len(mask))[:, None] - y1) / (y2 - y1)
            yield build_masked_example(
                example.pixels, mask & (relative_y < rng.uniform(0.42, 0.6)), _TOP
            )
            if rng.random() < 0.5:
                yield build_masked_example(example.pixels, mask & (relative_y > 0.42), _SKIRT)
        elif example.classes[0] == _SHOES:
            component_count, components = cv2.connectedComponents(mask.astype(np.uint8))
            for component in range(1, component_count if component_count == 3 else 0):
                yield build_masked_example(example.pixels, components == component, _SHOES)


def extract_unoccluded_garments(example: Example) -> list[Example]:
    """Return each large, nearly convex garment mask as an example of its own."""
    garments = []
    for index, (box, class_id) in enumerate(zip(example.boxes, example.classes, strict=True)):
        region = np.asarray(example.regions == index + 1).astype(np.uint8)
        if region.sum() > _MIN_MASK_AREAS.get(CATEGORIES[class_id], 2500):
            hull_area = cv2.contourArea(cv2.convexHull(cv2.findNonZero(region)))
            is_sliver = class_id in UPPER_BODY and box[2] - box[0] < 0.22 * example.pixels.shape[1]
            if region.sum() > 0.78 * hull_area and not is_sliver:
                garments.append(Example(example.pixels, box[None], class_id[None], region, False))
    return garments
