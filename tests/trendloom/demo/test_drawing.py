from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from trendloom.demo.drawing.photos import Design, draw_look, draw_packshot
from trendloom.demo.styles import STYLES, Style

GREEN_SCREEN = (0, 255, 0)


@pytest.mark.parametrize("style", STYLES, ids=lambda style: style.name)
def test_box_bounds_the_garment_pixels(style: Style) -> None:
    design = style.sample_design(style.shades[0], 5, np.random.default_rng(0))
    pixels, (garment,) = draw_packshot(design, GREEN_SCREEN)
    rows, columns = np.nonzero(pixels[..., [0, 2]].max(2) > 12)
    expected = np.array([columns.min(), rows.min(), columns.max(), rows.max()]) / ([384, 512] * 2)
    assert garment.box == pytest.approx(expected, abs=0.01)
    assert 0.02 < expected.min() < expected.max() < 0.98


def test_rendering_is_deterministic_and_depends_on_the_seed() -> None:
    design = Design("t-shirt", "breton", (30, 40, 80))
    pixels = draw_packshot(design).pixels.astype(int)
    assert (draw_packshot(design).pixels == pixels).all()
    assert np.abs(draw_packshot(replace(design, seed=1)).pixels - pixels).mean() > 10


def test_look_has_correct_colours_and_disjoint_boxes() -> None:
    outfit = [
        Design("sweater", "plain", (200, 40, 40)),
        Design("pleated skirt", "plain", (40, 40, 200)),
        Design("coat", "plain", (200, 160, 100)),
    ]
    pixels, garments = draw_look(outfit, (220, 220, 220))
    assert [garment.category for garment in garments] == ["top", "skirt", "outerwear"]
    for design, garment in zip(outfit, garments, strict=True):
        x1, y1, x2, y2 = (np.array(garment.box) * ([540, 720] * 2)).astype(int)
        assert np.median(pixels[y1:y2, x1:x2], axis=(0, 1)) == pytest.approx(design.colour, abs=25)
    for first, second in combinations([np.array(garment.box) for garment in garments], 2):
        assert (np.minimum(first[2:], second[2:]) < np.maximum(first[:2], second[:2])).any()
