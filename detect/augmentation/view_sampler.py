"""Random training views of labelled photos, in the styles of street, studio and packshot.

A detector trained only on full-body street photos classifies a half-body t-shirt as a dress.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator

from detect.augmentation.crops import extract_unoccluded_garments, generate_partial_garments
from detect.augmentation.garment_edits import paste_top, retexture_garment, stretch_garment
from detect.augmentation.geometric import (
    HEIGHT,
    VIEW_BOX,
    WIDTH,
    flip_view,
    get_full_box,
    overlay_views,
    tile_views,
    warp_example,
)
from detect.augmentation.listing_photos import (
    add_studio_backdrop,
    frame_listing_photo,
    pad_margins,
    sample_crop_window,
)
from detect.augmentation.photometric import (
    add_jpeg_artifacts,
    blur_image,
    jitter_colours,
    lighten_image,
    sample_backdrop,
)
from detect.augmentation.sketch import sample_texture
from detect.augmentation.synthetic_garments import SYNTHETIC_CLASS_IDS, synthesize_garment
from detect.datasets.examples import LOWER_BODY, UPPER_BODY, Example
from warehouse.records import Box, Pixels
from warehouse.taxonomy import CATEGORIES

_TOP, _OUTERWEAR, _DRESS, _SKIRT = map(CATEGORIES.index, ("top", "outerwear", "dress", "skirt"))
_MAX_STRETCH_FACTORS = {_OUTERWEAR: 2.2, _SKIRT: 2, _DRESS: 1.5}
_SYNTHETIC_PROBABILITY = 0.35


class ViewSampler:
    """Samples views of `WIDTH` by `HEIGHT` pixels from a set of examples."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._worn = [example for example in examples if example.is_worn]
        self._segmented = [example for example in self._worn if example.regions is not None]
        self._top_wearers = [example for example in self._worn if _has_only_top(example)]
        self._unworn = [example for example in examples if not example.is_worn]
        self._tees = [
            example for example in self._unworn if {"t-shirt", "polo"} & set(example.kinds)
        ]
        self._segmented_top_wearers = [
            example for example in self._top_wearers if example.regions is not None
        ]
        unoccluded = (
            garment
            for example in self._segmented
            for garment in extract_unoccluded_garments(example)
        )
        cutouts = [*self._unworn, *generate_partial_garments(examples), *unoccluded]
        self._cutouts_by_class: dict[int, list[Example]] = {}
        for example in cutouts:
            self._cutouts_by_class.setdefault(int(example.classes[0]), []).append(example)
        strategies = [
            (self._sample_street, 0.25, self._worn),
            (self._sample_mosaic, 0.15, self._worn),
            (self._sample_mixup, 0.08, self._worn),
            (self._sample_body_crop, 0.08, self._worn),
            (self._sample_studio, 0.07, self._segmented),
            (self._sample_top_listing, 0.05, self._top_wearers),
            (self._sample_multipack, 0.03, self._segmented_top_wearers),
            (self._sample_home_photo, 0.03, self._unworn),
            (self._sample_packshot, 0.21, self._cutouts_by_class),
            (self._sample_flat_lay, 0.04, self._cutouts_by_class),
            (self._sample_background, 0.01, examples),
        ]
        self._strategies = [strategy for strategy, _, pool in strategies if pool]
        weights = np.array([weight for _, weight, pool in strategies if pool])
        self._probabilities = weights / weights.sum()

    def sample_view(self, rng: Generator) -> Example:
        """Return one view. All randomness comes from `rng`."""
        view = self._strategies[rng.choice(len(self._strategies), p=self._probabilities)](rng)
        if rng.random() < 0.3:
            view = replace(view, pixels=add_jpeg_artifacts(view.pixels, rng))
        return flip_view(view) if rng.random() < 0.5 else view

    def _sample_street(self, rng: Generator) -> Example:
        example = _sample_person(self._worn, rng)
        return warp_example(
            example, get_full_box(example), rng.uniform(0.75, 1.4), rng, max_degrees=4
        )

    def _sample_mosaic(self, rng: Generator) -> Example:
        """Tile two or four people, so that position does not leak the category."""
        middle = int(WIDTH * rng.uniform(0.35, 0.65))
        is_pair = rng.random() < 0.4
        tiles = []
        for left, right in pairwise((0, middle, WIDTH)):
            rows = (0, HEIGHT) if is_pair else (0, int(HEIGHT * rng.uniform(0.3, 0.7)), HEIGHT)
            for top, bottom in pairwise(rows):
                example = _sample_person(self._worn, rng)
                target_box = np.array([left, top, right, bottom])
                fill_ratio = rng.uniform(1.2, 2.2)
                view = warp_example(
                    example,
                    get_full_box(example),
                    fill_ratio,
                    rng,
                    target_box=target_box,
                    max_offset=0.25,
                )
                tiles.append((view, target_box))
        return tile_views(tiles)

    def _sample_mixup(self, rng: Generator) -> Example:
        first, second = self._sample_street(rng), self._sample_street(rng)
        weight = rng.uniform(0.4, 0.6)
        return Example(
            cv2.addWeighted(first.pixels, weight, second.pixels, 1 - weight, 0),
            np.concatenate([first.boxes, second.boxes]),
            np.concatenate([first.classes, second.classes]),
        )

    def _sample_body_crop(self, rng: Generator) -> Example:
        example = _sample_person(self._worn, rng)
        return frame_listing_photo(
            example, sample_crop_window(example, rng), rng, has_backdrop=False
        )

    def _sample_studio(self, rng: Generator) -> Example:
        example = _sample_person(self._segmented, rng)
        window = sample_crop_window(example, rng) if rng.random() < 0.8 else get_full_box(example)
        return frame_listing_photo(example, window, rng, has_backdrop=True)

    def _sample_top_listing(self, rng: Generator) -> Example:
        has_backdrop = bool(self._segmented_top_wearers) and rng.random() < 0.6
        example, window = self._sample_top_wearer(
            self._segmented_top_wearers if has_backdrop else self._top_wearers, rng
        )
        return frame_listing_photo(example, window, rng, has_backdrop=has_backdrop)

    def _sample_multipack(self, rng: Generator) -> Example:
        """Arrange several models or unworn tops in an overlapping row."""
        count, is_unworn = rng.integers(2, 6), bool(self._tees) and rng.random() < 0.3
        width = WIDTH / (1 + (count - 1) * rng.uniform(0.25, 0.7))
        height = min(HEIGHT, width * rng.uniform(1.5, 2))
        top, views = (HEIGHT - height) / 2, []
        lefts = np.linspace(0, WIDTH - width, count)
        for left in rng.permutation(lefts) if rng.random() < 0.4 else lefts:
            if is_unworn:
                example = _jitter_example(_choose_example(self._tees, rng), rng, max_hue_shift=90)
                window = example.boxes[0]
            else:
                example, window = self._sample_top_wearer(self._segmented_top_wearers, rng)
            target_box = np.array([left, top, left + width, top + height])
            views.append(
                warp_example(example, window, 1.1, rng, target_box=target_box, max_offset=0.1)
            )
        return tile_views(
            [
                (
                    add_studio_backdrop(overlay_views(views), rng),
                    np.array([0, top, WIDTH, top + height]),
                )
            ]
        )

    def _sample_top_wearer(
        self, people: Sequence[Example], rng: Generator
    ) -> tuple[Example, np.ndarray]:
        """Return a person in a top, and a window from the head to the hips.

        Street photos have few printed t-shirts, and few that hang below the waist.
        """
        example = _sample_person(people, rng)
        index = int(np.argmax(example.classes == _TOP))
        if self._tees and rng.random() < 0.5:
            tee = _jitter_example(_choose_example(self._tees, rng), rng, max_hue_shift=90)
            example = paste_top(example, index, tee, rng)
        elif rng.random() < 0.6:
            example = stretch_garment(
                example, example.boxes[index, 1::2].mean(), rng.uniform(1, 1.6)
            )
        box = example.boxes[index]
        margins = rng.uniform([0, 0.03, 0, 0.02], [0.15, 0.5, 0.15, 0.3]) * [-1, -1, 1, 1]
        return example, box + margins * np.tile(box[2:] - box[:2], 2)

    def _sample_home_photo(self, rng: Generator) -> Example:
        example = _jitter_example(_choose_example(self._unworn, rng), rng, max_hue_shift=90)
        return warp_example(example, get_full_box(example), rng.uniform(0.6, 1.1), rng)

    def _sample_packshot(self, rng: Generator) -> Example:
        example = self._sample_cutout(rng)
        x1, y1, x2, y2 = example.boxes[0]
        fill_ratio = rng.uniform(0.6 if y2 - y1 > 1.6 * (x2 - x1) else 0.36, 0.98)
        view = warp_example(
            example, example.boxes[0], fill_ratio, rng, max_offset=0.4, max_degrees=4
        )
        view = add_studio_backdrop(view, rng)
        if rng.random() < 0.6:
            view = replace(view, pixels=blur_image(view.pixels, rng))
        return pad_margins(view, rng) if len(view.boxes) and rng.random() < 0.5 else view

    def _sample_flat_lay(self, rng: Generator) -> Example:
        """Arrange a top above a bottom, optionally with a second column of two garments."""
        split = rng.uniform(0.45, 0.7) if rng.random() < 0.7 else 1
        waist, shelf = rng.uniform(0.36, 0.48), rng.uniform(0.35, 0.65)
        slots: list[tuple[Box, list[int]]] = [
            ((0, 0, split, waist), UPPER_BODY[:2]),
            ((0, waist, split, 1), LOWER_BODY),
        ]
        if split < 1:
            slots += [((split, 0, 1, shelf), []), ((split, shelf, 1, 1), [])]
        pieces = []
        for fractions, classes in slots:
            example, target_box = (
                self._sample_cutout(rng, classes),
                np.tile(VIEW_BOX[2:], 2) * fractions,
            )
            fill_ratio = rng.uniform(0.8, 1.02)
            pieces.append(
                warp_example(
                    example, example.boxes[0], fill_ratio, rng, target_box=target_box, max_degrees=0
                )
            )
        return add_studio_backdrop(overlay_views(pieces), rng)

    def _sample_cutout(self, rng: Generator, classes: Sequence[int] = ()) -> Example:
        if self._unworn and rng.random() < _SYNTHETIC_PROBABILITY:
            class_id = int(rng.choice(classes or [*SYNTHETIC_CLASS_IDS, *UPPER_BODY]))
            example = synthesize_garment(class_id, self._sample_texture(rng), rng)
        else:
            matching_groups = [
                group for class_id, group in self._cutouts_by_class.items() if class_id in classes
            ]
            groups = matching_groups or list(self._cutouts_by_class.values())
            weights = np.sqrt([len(group) for group in groups])
            example = _choose_example(
                groups[rng.choice(len(groups), p=weights / weights.sum())], rng
            )
            # A cutout from a street photo is too blurred to stay recognisable after edits.
            if not example.kinds:
                return _jitter_example(example, rng, max_hue_shift=90)
            example = self._edit_garment(example, rng)
        example = _jitter_example(example, rng, max_hue_shift=90)
        if rng.random() < 0.18:
            return replace(example, pixels=lighten_image(example.pixels, rng))
        return example

    def _edit_garment(self, example: Example, rng: Generator) -> Example:
        max_factor = _MAX_STRETCH_FACTORS.get(example.classes[0])
        if max_factor and rng.random() < 0.35:
            example = stretch_garment(
                example, example.boxes[0, 1::2].mean(), rng.uniform(1, max_factor)
            )
        return (
            retexture_garment(example, self._sample_texture(rng)) if rng.random() < 0.3 else example
        )

    def _sample_texture(self, rng: Generator) -> Pixels:
        return sample_texture(_choose_example(self._unworn, rng), rng)

    def _sample_background(self, rng: Generator) -> Example:
        pixels = sample_backdrop((HEIGHT, WIDTH), rng).astype(np.uint8)
        for _ in range(rng.integers(4)):
            origin = (int(rng.integers(-20, WIDTH // 2)), int(rng.integers(HEIGHT)))
            word = "".join(map(chr, rng.integers(65, 91, 5)))
            colour = rng.integers(0, 200, 3).tolist()
            cv2.putText(
                pixels, word, origin, cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(1, 3), colour, 3
            )
        return Example(pixels, np.zeros((0, 4)), np.zeros(0, int))


def _has_only_top(example: Example) -> bool:
    """Return whether the only upper-body garment is a top large enough to fill a view."""
    upper = np.isin(example.classes, UPPER_BODY)
    sides = example.boxes[upper, 2:] - example.boxes[upper, :2]
    return list(example.classes[upper]) == [_TOP] and sides.min() > 45


def _choose_example(examples: Sequence[Example], rng: Generator) -> Example:
    return examples[int(rng.integers(len(examples)))]


def _sample_person(examples: Sequence[Example], rng: Generator) -> Example:
    return _jitter_example(
        _choose_example(examples, rng), rng, max_hue_shift=90 if rng.random() < 0.2 else 8
    )


def _jitter_example(example: Example, rng: Generator, *, max_hue_shift: int) -> Example:
    return replace(example, pixels=jitter_colours(example.pixels, rng, max_hue_shift=max_hue_shift))
