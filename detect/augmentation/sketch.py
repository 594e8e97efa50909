"""A canvas on which synthetic garments are drawn as textured polygons."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from detect.datasets.examples import Example, build_masked_example
from warehouse.records import Pixels

Points = Sequence[tuple[float, float]] | np.ndarray
_Colour = Sequence[float] | np.ndarray

CANVAS_SIZE = 256
_PIXELS_PER_UNIT = 160
_ORIGIN = np.array([CANVAS_SIZE / 2, 26])


def sample_texture(example: Example, rng: Generator) -> Pixels:
    """Tile the centre of an unworn garment to a square of `CANVAS_SIZE` pixels."""
    x1, y1, x2, y2 = example.boxes[0]
    size = (max(2, int((x2 - x1) / 3)), max(2, int((y2 - y1) / 3)))
    swatch = cv2.getRectSubPix(example.pixels, size, ((x1 + x2) / 2, (y1 + y2) / 2))
    if rng.random() < 0.5:  # Packshots have few creases.
        mean_colour = np.full_like(swatch, swatch.mean((0, 1)))
        swatch = cv2.addWeighted(swatch, 0.25, mean_colour, 0.75, 0)
    matrix = np.eye(2, 3) * rng.uniform(0.6, 1.5)
    return cv2.warpAffine(swatch, matrix, (CANVAS_SIZE, CANVAS_SIZE), borderMode=cv2.BORDER_REFLECT)


def mirror_polygon(right_half: Points) -> np.ndarray:
    """Return the symmetric polygon that has the given right half."""
    return np.vstack([right_half, np.multiply(right_half, (-1, 1))[::-1]])


class Sketch:
    """Points are (x from the centre line, y from the top), in units where shoulders span 0.4."""

    def __init__(self, texture: Pixels, rng: Generator) -> None:
        self.rng = rng
        self._pixels = texture.copy()
        self._mask = np.zeros((CANVAS_SIZE, CANVAS_SIZE), np.uint8)
        self._shading = np.full((CANVAS_SIZE, CANVAS_SIZE), 128, np.uint8)
        self._seam_shade = int(rng.uniform(70, 126))

    def draw_panel(
        self, points: Points, *, corner_radius: float = 0.02, colour: _Colour | None = None
    ) -> None:
        """Draw a polygon over the others, in the texture unless `colour` is given."""
        polygons = [_convert_to_pixels(_round_corners(np.array(points), corner_radius))]
        cv2.fillPoly(self._mask, polygons, 1)
        cv2.fillPoly(self._shading, polygons, int(self.rng.normal(128, 4)))
        cv2.polylines(self._shading, polygons, True, self._seam_shade, 1, cv2.LINE_AA)
        if colour is not None:
            cv2.fillPoly(self._pixels, polygons, list(colour), cv2.LINE_AA)

    def draw_interior(self, points: Points) -> None:
        """Draw a shadowed part of the garment's interior."""
        self.draw_panel(points, corner_radius=0.06)
        polygons = [_convert_to_pixels(_round_corners(np.array(points), 0.06))]
        cv2.fillPoly(self._shading, polygons, int(self.rng.uniform(40, 125)))

    def draw_seam(self, points: Points) -> None:
        """Draw a darker polyline."""
        cv2.polylines(
            self._shading, [_convert_to_pixels(points)], False, self._seam_shade, 1, cv2.LINE_AA
        )

    def draw_strap(self, points: Points, width: int) -> None:
        """Draw a curved band, `width` pixels wide."""
        cv2.polylines(
            self._mask, [_convert_to_pixels(_round_corners(np.array(points), 1))], False, 1, width
        )

    def add_folds(self, strength: float) -> None:
        """Multiply the shading by vertical waves of relative amplitude `strength`."""
        grid = (self.rng.integers(2, 7), self.rng.integers(12, 70))
        waves = self.rng.normal(128, 128 * strength, grid).clip(0, 255).astype(np.uint8)
        waves = cv2.resize(waves, (CANVAS_SIZE, CANVAS_SIZE), interpolation=cv2.INTER_CUBIC)
        self._shading = cv2.multiply(self._shading, waves, scale=1 / 128)

    def render_example(self, class_id: int) -> Example:
        """Apply the shading and a slight elastic distortion, and return the example."""
        shading = cv2.cvtColor(self._shading, cv2.COLOR_GRAY2RGB)
        pixels = cv2.multiply(self._pixels, shading, scale=1 / 128)
        displacement = self.rng.normal(0, self.rng.uniform(0.3, 1.6), (9, 9, 2)).astype(np.float32)
        coordinates = _GRID + cv2.resize(displacement, (CANVAS_SIZE, CANVAS_SIZE))
        mask = cv2.remap(self._mask, coordinates, None, cv2.INTER_NEAREST)
        pixels = cv2.remap(pixels, coordinates, None, cv2.INTER_LINEAR)
        return build_masked_example(pixels, mask > 0, class_id)


_GRID = np.dstack(np.meshgrid(range(CANVAS_SIZE), range(CANVAS_SIZE))).astype(np.float32)


def _convert_to_pixels(points: Points) -> np.ndarray:
    return (np.multiply(points, _PIXELS_PER_UNIT) + _ORIGIN).round().astype(np.int32)


def _round_corners(corners: np.ndarray, radius: float) -> np.ndarray:
    """Apply two rounds of Chaikin's corner cutting, each cut limited by `radius`."""
    for cut in (radius, radius / 2):
        next_corners = np.concatenate([corners[1:], corners[:1]])
        edges = next_corners - corners
        step = edges * np.minimum(0.25, cut / (np.hypot(*edges.T) + 1e-6))[:, None]
        corners = np.hstack([corners + step, next_corners - step]).reshape(-1, 2)
    return corners
