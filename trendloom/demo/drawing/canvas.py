"""The raster canvas on which a garment is composited from pieces, folds and seams."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from trendloom.demo.drawing.fabrics import Colour, Fabric, mix_colours
from trendloom.demo.drawing.shapes import (
    Polyline,
    connect_paths,
    make_circles,
    mirror_lines,
    parse_path,
    resample_line,
)
from warehouse.records import Pixels

type Layer = NDArray[np.float32]
type Window = tuple[slice, slice]

_MARGIN = 14
_OVERSAMPLING = 2
_FRACTION_BITS = 4
_LIGHTING_OFFSET = 24
"""Offset added to colours during lighting, so that folds are visible on black."""
_GOLD_THREAD = (205, 160, 95)


class Cutout(NamedTuple):
    """A rendered garment without a backdrop."""

    pixels: Pixels
    alpha: Layer
    """Opacity from 0 to 1, shape (height, width)."""


def compute_shading(layer: Layer, radius: float, *, level: float = 1, slope: float = 0) -> Layer:
    """Blur `layer` into a height map, and return `level` * height + `slope` * its gradient.

    The gradient is taken along the direction of the light. `radius` is in pixels.
    """
    stride = max(1, int(radius / 1.2))  # Large blurs are faster on a downsampled copy.
    downsampled = cv2.blur(layer, (stride, stride))[stride // 2 :: stride, stride // 2 :: stride]
    height_map = cv2.GaussianBlur(downsampled, (0, 0), radius / stride)
    kernel = np.array([[0, -0.3, 0], [-0.4, 0, 0.4], [0, 0.3, 0]]) * slope * radius / stride
    kernel[1, 1] = level
    return np.asarray(
        cv2.resize(cv2.filter2D(height_map, -1, kernel), layer.shape[::-1]), np.float32
    )


@cache
def _get_yarn_noise() -> Layer:
    """Return a fixed yarn-like noise texture, of which each garment uses a random crop."""
    white_noise = np.random.default_rng(0).standard_normal((1024, 1024), np.float32)
    return np.asarray(white_noise * 0.65 + cv2.blur(white_noise, (1, 5)), np.float32)


class Canvas:
    """The colour, lighting and alpha layers of one garment. Lengths are in centimetres."""

    def __init__(
        self,
        *,
        extent: tuple[float, float],
        top_extent: float,
        max_size: tuple[float, float],
        fabric: Fabric,
        colours: tuple[Colour, Colour],
        rng: Generator,
    ) -> None:
        """Fit `extent` (width, length), with `top_extent` above y = 0, into `max_size` pixels."""
        self.fabric, self.rng = fabric, rng
        self.base_colour, self.accent_colour = colours
        self._length, self._flare = extent[1], rng.uniform(-0.07, 0.07)
        size_jitter = rng.uniform((0.88, 0.95), (1, 1.07))
        self._scale = float((max_size / (size_jitter * extent)).min())
        self._stretch = size_jitter * self._scale
        width, height = (self._stretch * extent * (1.07, 1) + 2 * _MARGIN).astype(int)
        self._origin = width / 2, _MARGIN + top_extent * self._stretch[1]
        self._tile = fabric.render_tile(*colours, self._scale, rng)
        self._pixels = np.tile(np.array([self._tile[0, 0]] * width, np.uint8), (height, 1, 1))
        self._lighting = np.ones((height, width), np.float32)
        self._cover, self._displacement = (
            np.zeros_like(self._lighting),
            np.zeros_like(self._lighting),
        )

    def add_pieces(
        self,
        pieces: list[Polyline],
        *,
        brightness: float = 1,
        print_angle: float = 0,
        shadow_depth: float = 0.2,
        colour: Colour | None = None,
    ) -> None:
        """Composite pieces of fabric over the canvas, each with a drop shadow.

        `print_angle` rotates the pattern, in degrees, and alternates in sign between pieces.
        """
        for index, piece in enumerate(pieces):
            window, mask = self._rasterize([piece], margin=1.6)
            rotation = cv2.getRotationMatrix2D((0, 0), print_angle * (-1) ** index, 1)
            tile = self._tile if colour is None else np.full((1, 1, 3), colour, np.uint8)
            self._blend(window, mask, _repeat_tile(tile, mask.shape, rotation))
            roundness = min(2.2, np.ptp(piece, axis=0).min() / 7) * self._scale
            shaded = brightness * (0.82 + compute_shading(mask, roundness, level=0.19, slope=0.22))
            shadow = compute_shading(
                mask, 0.5 * self._scale, level=1.6 * shadow_depth, slope=-1.2 * shadow_depth
            )
            background = self._lighting[window] * (1 - shadow)
            self._lighting[window] = background + (shaded - background) * mask
            np.maximum(self._cover[window], mask, out=self._cover[window])

    def paint_shapes(self, shapes: list[Polyline], colour: Colour, *, width: float = 0) -> None:
        """Fill `shapes`, or stroke them if `width` is not zero."""
        window, mask = self._rasterize(shapes, width=width)
        self._blend(window, mask, _repeat_tile(np.full((1, 1, 3), colour, np.uint8), mask.shape))

    def shade_lines(self, lines: list[Polyline], depth: float, *, width: float = 0.1) -> None:
        """Darken thin lines by the fraction `depth`: ribbing, a groove or a buttonhole."""
        window, mask = self._rasterize(lines, width=width)
        self._lighting[window] *= 1 - depth * mask

    def add_seams(self, lines: list[Polyline]) -> None:
        """Draw a groove along each line, and a row of stitches that is gold on denim."""
        self.shade_lines(lines, 0.22)
        stitches = [line + np.array([-0.45 * np.sign(line[:, 0].mean()), 0.45]) for line in lines]
        if self.fabric.is_denim:
            self.paint_shapes(stitches, mix_colours(self.base_colour, _GOLD_THREAD, 0.7), width=0.1)
        else:
            self.shade_lines(stitches, -0.07)

    def add_ribbing(self, start: str, end: str, count: int) -> None:
        """Draw `count` ribs between two paths, on both sides."""
        self.shade_lines(mirror_lines(connect_paths(start, end, count)), 0.17)

    def add_buttons(self, path: str, count: int, colour: Colour, *, radius: float = 0.6) -> None:
        """Draw `count` buttons along `path`."""
        centres = resample_line(parse_path(path), count)
        self.shade_lines(make_circles(centres + 0.12, radius), 0.3, width=0.2)
        self.paint_shapes(make_circles(centres, radius), colour)
        self.shade_lines(make_circles(centres, radius * 0.35), 0.25)

    def add_folds(
        self, start: str, end: str, count: int, *, width: float, depth: float = 1
    ) -> None:
        """Draw `count` random folds from path `start` towards path `end`, on both sides."""
        steps = np.linspace(0, 1, 9)[:, None]
        profile = np.sin(np.pi * steps**1.4)
        folds = []
        for line in mirror_lines(connect_paths(start, end, count)):
            head, tail = line + self.rng.normal(0, 0.55 * width, (2, 2))
            direction = (tail - head) * self.rng.uniform(0.7, 1.1)
            normal_offset = (
                np.array([-direction[1], direction[0]]) / np.hypot(*direction) * width * profile
            )
            spine = head + direction * steps + normal_offset * self.rng.normal(0, 0.6)
            half_width = normal_offset * self.rng.uniform(0.2, 0.6)
            folds.append(np.vstack([spine + half_width, (spine - half_width)[::-1]]))
        window, mask = self._rasterize(folds, margin=1.5 * width)
        radius = 0.36 * width * self._scale
        self._lighting[window] *= 1 + compute_shading(
            mask, radius, level=-0.06 * depth, slope=-0.3 * depth
        )
        self._displacement[window] += compute_shading(mask, 2 * radius, level=0.3 * depth * width)

    def fade_denim(self, patches: list[Polyline]) -> None:
        """Lighten `patches` if the fabric is denim."""
        if self.fabric.is_denim:
            window, mask = self._rasterize(patches, margin=7)
            wear = self.rng.uniform(0.08, 0.26)
            self._lighting[window] *= 1 + compute_shading(mask, 3 * self._scale, level=wear)

    def render(self) -> Cutout:
        """Apply the lighting, and a small random warp so that edges are not perfectly straight."""
        height, width = self._lighting.shape
        top, left = self.rng.integers(256, size=2)
        yarn = _get_yarn_noise()[top : top + height, left : left + width]
        lighting = self._lighting * (
            1 + self.fabric.grain * yarn + self._sample_smooth_noise(9, 0.014)
        )
        shaded = (self._pixels + np.float32(_LIGHTING_OFFSET)) * cv2.merge(
            [lighting] * 3
        ) - _LIGHTING_OFFSET
        pixels = shaded.clip(0, 255).astype(np.uint8)
        x = np.arange(width, dtype=np.float32) + self._sample_smooth_noise(16, 0.22 * self._scale)
        y = np.arange(height, dtype=np.float32)[:, None] + self._sample_smooth_noise(
            14, 0.18 * self._scale
        )
        y += self._displacement * self._scale
        return Cutout(
            np.asarray(cv2.remap(pixels, x, y, cv2.INTER_LINEAR), np.uint8),
            np.asarray(cv2.remap(self._cover, x, y, cv2.INTER_LINEAR), np.float32),
        )

    def _sample_smooth_noise(self, spacing: float, strength: float) -> Layer:
        height, width = self._lighting.shape
        grid_shape = [int(side / self._scale / spacing) + 2 for side in (height, width)]
        coarse = self.rng.normal(0, strength, grid_shape).astype(np.float32)
        return np.asarray(
            cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC), np.float32
        )

    def _blend(self, window: Window, mask: Layer, foreground: Pixels) -> None:
        self._pixels[window] = cv2.blendLinear(foreground, self._pixels[window], mask, 1 - mask)

    def _rasterize(
        self, shapes: list[Polyline], *, width: float = 0, margin: float = 0.5
    ) -> tuple[Window, Layer]:
        """Return the window around `shapes`, and their antialiased mask within that window."""
        points = np.vstack(shapes)
        points[:, 0] *= 1 + self._flare * points[:, 1] / self._length
        size = self._lighting.shape[::-1]
        points = points * self._stretch + self._origin
        padding = (margin + width) * self._scale + 2
        low = np.maximum(points.min(0) - padding, 0).astype(int)
        high = np.minimum(points.max(0) + padding, size).astype(int)
        fixed_point = ((points - low) * (_OVERSAMPLING << _FRACTION_BITS)).astype(np.int32)
        lines = np.split(fixed_point, np.cumsum([len(shape) for shape in shapes[:-1]], dtype=int))
        mask = np.zeros((high - low)[::-1] * _OVERSAMPLING, np.uint8)
        if width:
            thickness = max(1, round(width * self._scale * _OVERSAMPLING))
            cv2.polylines(mask, lines, False, 255, thickness, cv2.LINE_AA, _FRACTION_BITS)
        else:
            for line in lines:  # In a single call, overlapping polygons would cancel out.
                cv2.fillPoly(mask, [line], 255, cv2.LINE_AA, _FRACTION_BITS)
        antialiased = cv2.resize(mask, (high - low).tolist(), interpolation=cv2.INTER_AREA)
        return (slice(low[1], high[1]), slice(low[0], high[0])), antialiased * np.float32(1 / 255)


def _repeat_tile(
    tile: Pixels, shape: tuple[int, ...], rotation: np.ndarray | None = None
) -> Pixels:
    """Repeat `tile` to fill `shape`, transformed by the affine matrix `rotation`."""
    height, width = shape
    if rotation is None or not rotation[0, 1] or (tile == tile[0, 0]).all():
        row = np.tile(tile, (1, width // len(tile) + 1, 1))[:, :width]
        return np.tile(row, (height // len(tile) + 1, 1, 1))[:height]
    # OpenCV's BORDER_WRAP is slow, so the rotated window is cropped from a larger tiling.
    side = int(np.hypot(height, width)) + 2
    rotation[:, 2] = np.array([width, height]) / 2 - rotation[:, :2].sum(1) * side / 2
    return np.asarray(
        cv2.warpAffine(_repeat_tile(tile, (side, side)), rotation, (width, height)), np.uint8
    )
