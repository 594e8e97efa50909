"""Packshots and magazine looks, with the ground-truth box of each garment."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from trendloom.demo.drawing import dresses, tops, trousers
from trendloom.demo.drawing.canvas import Canvas, Cutout, compute_shading
from trendloom.demo.drawing.fabrics import FABRICS, Colour
from warehouse.records import Detection, Pixels

PACKSHOT_SIZE, LOOK_SIZE = (384, 512), (540, 720)
STUDIO_GREY = (240, 239, 236)


class Cut(NamedTuple):
    """A sewing pattern. Lengths are in centimetres."""

    category: str
    draw: Callable[[Canvas], None]
    width: float
    length: float
    top_extent: float = 0
    """Height of the collar or hood above the shoulders."""


CUTS = {
    "t-shirt": Cut("top", tops.draw_t_shirt, 73, 71),
    "long-sleeved t-shirt": Cut("top", tops.draw_long_sleeved_t_shirt, 73, 71),
    "polo": Cut("top", tops.draw_polo, 73, 71, 2),
    "shirt": Cut("top", tops.draw_shirt, 73, 74, 2),
    "sweater": Cut("top", tops.draw_sweater, 73, 70),
    "hoodie": Cut("top", tops.draw_hoodie, 73, 70, 13),
    "bomber": Cut("outerwear", tops.draw_bomber, 73, 70, 2),
    "jacket": Cut("outerwear", tops.draw_jacket, 73, 70, 2),
    "coat": Cut("outerwear", tops.draw_coat, 73, 105, 2),
    "wrap dress": Cut("dress", dresses.draw_wrap_dress, 66, 108),
    "sundress": Cut("dress", dresses.draw_sundress, 70, 96),
    "slip dress": Cut("dress", dresses.draw_slip_dress, 50, 113),
    "pleated skirt": Cut("skirt", dresses.draw_pleated_skirt, 64, 78),
    "mini skirt": Cut("skirt", dresses.draw_mini_skirt, 52, 45),
    "straight trousers": Cut("trousers", trousers.draw_straight_trousers, 48, 104),
    "skinny trousers": Cut("trousers", trousers.draw_skinny_trousers, 48, 102),
    "wide trousers": Cut("trousers", trousers.draw_wide_trousers, 60, 104),
    "shorts": Cut("shorts", trousers.draw_shorts, 54, 47),
}


@dataclass(frozen=True, slots=True)
class Design:
    """The parameters that determine the rendering of one garment."""

    cut: str
    """A key of `CUTS`."""
    fabric: str
    """A key of `FABRICS`."""
    colour: Colour
    accent_colour: Colour = (244, 240, 230)
    """The colour of prints and trims."""
    seed: int = 0
    """Determines proportions, pattern scale, details and folds."""


class Photo(NamedTuple):
    """An RGB image and its ground-truth detections."""

    pixels: Pixels
    garments: tuple[Detection, ...]


def draw_packshot(design: Design, backdrop: Colour = STUDIO_GREY) -> Photo:
    """Draw one garment in the centre of `backdrop`."""
    pixels = _render_backdrop(PACKSHOT_SIZE, backdrop).copy()
    return Photo(
        pixels, (_composite_garment(design, pixels, centre=(0.5, 0.5), max_size=(0.84, 0.86)),)
    )


def draw_look(outfit: Sequence[Design], backdrop: Colour) -> Photo:
    """Draw a dress, or a top above a bottom, with any outerwear beside it."""
    pixels = _render_backdrop(LOOK_SIZE, backdrop).copy()
    has_outerwear = any(CUTS[design.cut].category == "outerwear" for design in outfit)
    x, width = (0.27, 0.43) if has_outerwear else (0.5, 0.62)
    layouts = {
        "outerwear": ((0.73, 0.46), (0.43, 0.6), -4),
        "dress": ((x, 0.5), (width, 0.84), 2),
        "top": ((x, 0.235), (width, 0.37), 3),
        "trousers": ((x, 0.7), (width, 0.52), -1),
        "skirt": ((x, 0.665), (width * 0.72, 0.44), -2),
        "shorts": ((x, 0.62), (width * 0.72, 0.3), -3),
    }
    garments = [
        _composite_garment(design, pixels, *layouts[CUTS[design.cut].category]) for design in outfit
    ]
    return Photo(pixels, tuple(garments))


@cache
def _render_backdrop(size: tuple[int, int], colour: Colour) -> Pixels:
    """Render a backdrop whose brightness falls off away from the light."""
    falloff = cv2.resize(np.array([[1.01, 1], [0.995, 0.975]]), size)
    dither = np.random.default_rng(0).random((*size[::-1], 1))  # Prevents banding.
    return (falloff[..., None] * colour + dither).clip(0, 255).astype(np.uint8)


def _render_garment(design: Design, max_size: tuple[float, float]) -> Cutout:
    cut = CUTS[design.cut]
    canvas = Canvas(
        extent=(cut.width, cut.length + cut.top_extent),
        top_extent=cut.top_extent,
        max_size=max_size,
        fabric=FABRICS[design.fabric],
        colours=(design.colour, design.accent_colour),
        rng=np.random.default_rng(design.seed),
    )
    cut.draw(canvas)
    return canvas.render()


def _composite_garment(
    design: Design,
    photo: Pixels,
    centre: tuple[float, float],
    max_size: tuple[float, float],
    angle: float = 0,
) -> Detection:
    """Draw a garment and its shadow on `photo`, of which `centre` and `max_size` are fractions."""
    height, width = photo.shape[:2]
    cutout = _render_garment(design, (max_size[0] * width, max_size[1] * height))
    cutout_centre = np.array(cutout.alpha.shape[::-1]) // 2
    transform = cv2.getRotationMatrix2D(cutout_centre.tolist(), angle, 1)
    transform[:, 2] += np.round(np.array(centre) * (width, height)) - cutout_centre
    pixels = cv2.warpAffine(cutout.pixels, transform, (width, height))
    alpha = np.asarray(cv2.warpAffine(cutout.alpha, transform, (width, height)), np.float32)
    light = (
        1
        - compute_shading(alpha, 6, level=0.2, slope=-0.2)
        - compute_shading(alpha, 1.3, level=0.2)
    )
    photo[:] = cv2.blendLinear(
        pixels, cv2.multiply(photo, cv2.merge([light] * 3), dtype=cv2.CV_8U), alpha, 1 - alpha
    )
    x, y, box_width, box_height = cv2.boundingRect((alpha > 0.5).astype(np.uint8))
    box = x / width, y / height, (x + box_width) / width, (y + box_height) / height
    return Detection(CUTS[design.cut].category, 1.0, box)
