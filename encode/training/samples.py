"""The autoencoder's training samples, and their augmentation."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from detect.augmentation.crops import generate_partial_garments
from detect.augmentation.photometric import (
    blur_image,
    composite_on_backdrop,
    jitter_colours,
    lighten_image,
)
from detect.datasets.examples import Example
from encode.shapes import CROP_HEIGHT, CROP_WIDTH
from warehouse.letterbox import PADDING_VALUE, crop_image, letterbox_image
from warehouse.records import Mask, Pixels
from warehouse.taxonomy import CATEGORIES, GARMENT_KINDS

_MIN_SIDE = 22


@dataclass(frozen=True)
class Sample:
    """A garment's letterboxed crop and its labels."""

    crop: Pixels
    content_box: np.ndarray
    """The box of the photo's content within the crop; the rest is padding."""
    category: int
    allowed_kinds: np.ndarray
    """A mask of the `GARMENT_KINDS` that are consistent with its label."""
    side: float
    """The square root of its box's area in the photo, in pixels."""
    is_worn: bool
    garment_mask: Mask | None = None
    wearer_mask: Mask | None = None
    """Everything except the backdrop."""


def crop_samples(examples: Sequence[Example]) -> list[Sample]:
    """Crop the garments of one dataset, except those that are too small."""
    labelled_kinds = {kind for example in examples for kind in example.kinds if kind}
    samples = []
    for example in [*examples, *generate_partial_garments(examples)]:
        for index, (box, class_id) in enumerate(zip(example.boxes, example.classes, strict=True)):
            side = float(np.sqrt((box[2:] - box[:2]).prod()))
            if side < _MIN_SIDE:
                continue
            kind = example.kinds[index] if example.kinds else None
            allowed_kinds = _get_allowed_kinds(CATEGORIES[class_id], kind, labelled_kinds)
            crop, content_box = letterbox_image(
                crop_image(example.pixels, box), CROP_WIDTH, CROP_HEIGHT
            )
            masks = []
            if example.regions is not None:
                regions = crop_image(example.regions, box)
                masks = [_letterbox_mask(regions == index + 1), _letterbox_mask(regions > 0)]
            samples.append(
                Sample(crop, content_box, class_id, allowed_kinds, side, example.is_worn, *masks)
            )
    return samples


def _get_allowed_kinds(category: str, kind: str | None, labelled_kinds: set[str]) -> np.ndarray:
    if kind and (category, kind) in GARMENT_KINDS:
        return np.array([label == (category, kind) for label in GARMENT_KINDS])
    # "Trousers" rules out jeans only in a dataset that has a label for jeans.
    return np.array(
        [label.category == category and label.kind not in labelled_kinds for label in GARMENT_KINDS]
    )


def _letterbox_mask(mask: Mask) -> Mask:
    return letterbox_image(mask.astype(np.float32), CROP_WIDTH, CROP_HEIGHT, padding=0)[0] > 0.55


def _sample_foreground(sample: Sample, rng: Generator) -> Mask | None:
    """Return the mask to composite on a studio backdrop, or None to keep the backdrop."""
    random_fraction = rng.random()
    if not sample.is_worn:
        return sample.garment_mask if random_fraction < 0.75 else None
    x1, y1, x2, y2 = sample.content_box
    is_whole = np.count_nonzero(np.asarray(sample.garment_mask)) > 0.55 * (x2 - x1) * (y2 - y1)
    return (
        sample.garment_mask
        if is_whole and random_fraction < 0.4
        else sample.wearer_mask
        if random_fraction > 0.7
        else None
    )


def augment_sample(sample: Sample, rng: Generator) -> tuple[Pixels, Mask]:
    """Return the crop with random colour, backdrop, blur and framing, and its garment mask."""
    pixels = jitter_colours(sample.crop, rng, max_hue_shift=15 if sample.is_worn else 90)
    if not sample.is_worn and rng.random() < 0.12:
        pixels = lighten_image(pixels, rng)
    if (foreground := _sample_foreground(sample, rng)) is not None:
        pixels = composite_on_backdrop(pixels, foreground, rng)
    if rng.random() < 0.5:
        pixels = blur_image(pixels, rng)
    garment = (
        np.zeros(pixels.shape[:2], bool) if sample.garment_mask is None else sample.garment_mask
    )
    size = np.tile(sample.content_box[2:] - sample.content_box[:2], 2)
    box = sample.content_box + size * rng.uniform(0, 0.06, 4) * [1, 1, -1, -1]
    stretch = np.exp(rng.uniform(-0.1, 0.1))
    flip = -1 if rng.random() < 0.5 else 1

    def warp_image(image: np.ndarray, padding: int) -> np.ndarray:
        part = cv2.resize(crop_image(image, box)[:, ::flip], None, fx=stretch, fy=1)
        return letterbox_image(part, CROP_WIDTH, CROP_HEIGHT, padding)[0]

    return warp_image(pixels, PADDING_VALUE), warp_image(garment.astype(np.uint8), 0) > 0
