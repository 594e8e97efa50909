"""Fabric textures: a repeating pattern in two colours, and surface noise."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from warehouse.records import Pixels

type Colour = tuple[int, int, int]

_TILE_SIZE = 192
"""Side in pixels at which a pattern is drawn, before it is scaled to the garment."""


def mix_colours(colour: Colour, other: Colour, fraction: float) -> Colour:
    """Interpolate linearly from `colour` (`fraction` 0) to `other` (`fraction` 1)."""
    red, green, blue = (round(a + (b - a) * fraction) for a, b in zip(colour, other, strict=True))
    return red, green, blue


def _draw_plain(base_colour: Colour, accent_colour: Colour, rng: Generator) -> Pixels:
    return np.full((_TILE_SIZE, _TILE_SIZE, 3), base_colour, np.uint8)


def _draw_breton(base_colour: Colour, accent_colour: Colour, rng: Generator) -> Pixels:
    tile = _draw_plain(accent_colour, base_colour, rng)
    tile[: int(_TILE_SIZE * rng.uniform(0.36, 0.5))] = base_colour
    return tile


def _draw_stripe(base_colour: Colour, accent_colour: Colour, rng: Generator) -> Pixels:
    return np.rot90(_draw_breton(accent_colour, base_colour, rng)).copy()


def _weave_threads(base_colour: Colour, accent_colour: Colour, threads: np.ndarray) -> Pixels:
    """Use `threads` as both warp and weft; each is from 0 (base colour) to 1 (accent colour)."""
    fraction = (threads[:, None, None] + threads[None, :, None]) / 2
    return (np.array(base_colour) * (1 - fraction) + np.array(accent_colour) * fraction).astype(
        np.uint8
    )


def _draw_gingham(base_colour: Colour, accent_colour: Colour, rng: Generator) -> Pixels:
    return _weave_threads(base_colour, accent_colour, np.arange(_TILE_SIZE) < _TILE_SIZE // 2)


def _draw_tartan(base_colour: Colour, accent_colour: Colour, rng: Generator) -> Pixels:
    offsets, band_width = np.abs(np.linspace(-1, 1, _TILE_SIZE)), rng.uniform(0.3, 0.45)
    tile = _weave_threads(
        base_colour,
        accent_colour,
        (offsets < band_width) | (np.abs(offsets - band_width - 0.16) < 0.04),
    )
    overcheck = mix_colours(base_colour, (245, 235, 205), rng.uniform(0.4, 0.7))
    tile[:5] = tile[:, :5] = overcheck
    return tile


def _draw_dots(base_colour: Colour, accent_colour: Colour, rng: Generator) -> Pixels:
    tile, radius = _draw_plain(base_colour, accent_colour, rng), int(rng.integers(17, 27))
    for centre in (_TILE_SIZE // 4, 3 * _TILE_SIZE // 4):
        cv2.circle(tile, (centre, centre), radius, accent_colour, -1, cv2.LINE_AA)
    return tile


def _draw_floral(base_colour: Colour, accent_colour: Colour, rng: Generator) -> Pixels:
    # Each circle is also drawn in the adjacent repeats, so that the tile is seamless.
    image = Image.new("RGB", (_TILE_SIZE, _TILE_SIZE), base_colour)
    draw = ImageDraw.Draw(image)
    petal_count, leaf_colour = (
        int(rng.integers(5, 8)),
        mix_colours(base_colour, (190, 215, 160), 0.5),
    )
    petal_colour = mix_colours(accent_colour, (226, 120, 124), rng.uniform(0.3, 0.8))
    for index in range(8):
        centre = np.array([index / 8, index * 3 / 8]) * _TILE_SIZE + rng.normal(0, 5, 2)
        size, rotation = rng.uniform(7, 13), rng.uniform(0, 2 * np.pi)
        circles = [
            (rotation + side, distance, 0.85 - distance / 6, leaf_colour)
            for side in (0, 2.6)
            for distance in (1.6, 2.1, 2.6)
        ]
        circles += [
            (
                rotation + 2 * np.pi * n / petal_count,
                0.9,
                0.58,
                petal_colour if index % 2 else accent_colour,
            )
            for n in range(petal_count)
        ]
        for angle, distance, radius, colour in [*circles, (0, 0, 0.42, (222, 170, 70))]:
            x, y = (
                centre + size * distance * np.array([np.cos(angle), np.sin(angle)])
            ) % _TILE_SIZE
            for left in (x, x - np.copysign(_TILE_SIZE, x - _TILE_SIZE / 2)):
                for top in (y, y - np.copysign(_TILE_SIZE, y - _TILE_SIZE / 2)):
                    draw.circle((left, top), size * radius, colour)
    return np.asarray(image)


def _draw_cable(base_colour: Colour, accent_colour: Colour, rng: Generator) -> Pixels:
    y, x = np.mgrid[0 : 1 : _TILE_SIZE * 1j, 0 : 1 : _TILE_SIZE * 1j].astype(np.float32)
    rope = np.abs(np.sin(np.pi * (2 * y + 2.4 * np.abs(x - 0.3)))) * np.sin(np.pi * x / 0.6)
    knit = np.where(x < 0.6, rope, np.abs(np.sin(np.pi * x / 0.2)) * 0.8)
    return (
        (np.array(base_colour) * (0.76 + 0.27 * np.abs(knit)[..., None] ** 0.5))
        .clip(0, 255)
        .astype(np.uint8)
    )


@dataclass(frozen=True, slots=True)
class Fabric:
    """A texture, independent of its colours."""

    draw_pattern: Callable[[Colour, Colour, Generator], Pixels] = _draw_plain
    repeat_size: float = 8
    """Mean side of the pattern's repeat, in centimetres."""
    grain: float = 0.012
    """Amplitude of the surface noise, as a fraction of brightness."""
    is_denim: bool = False
    has_graphic: bool = False

    def render_tile(
        self, base_colour: Colour, accent_colour: Colour, scale: float, rng: Generator
    ) -> Pixels:
        """Render one repeat at `scale` pixels per centimetre, with a random jitter in size."""
        side = max(3, round(self.repeat_size * scale * rng.uniform(0.82, 1.22)))
        tile = self.draw_pattern(base_colour, accent_colour, rng)
        return np.asarray(cv2.resize(tile, (side, side), interpolation=cv2.INTER_AREA), np.uint8)


FABRICS = {
    "plain": Fabric(),
    "marl": Fabric(grain=0.028),
    "denim": Fabric(grain=0.04, is_denim=True),
    "graphic": Fabric(has_graphic=True),
    "breton": Fabric(_draw_breton, 3.4),
    "stripe": Fabric(_draw_stripe, 1.9),
    "gingham": Fabric(_draw_gingham, 4),
    "tartan": Fabric(_draw_tartan, 11, grain=0.03),
    "dots": Fabric(_draw_dots, 6.5),
    "floral": Fabric(_draw_floral, 21),
    "cable": Fabric(_draw_cable, 8, grain=0.03),
}
