"""Photometric augmentation: colour jitter, blur, compression and studio backdrops."""

import cv2
import numpy as np
from numpy.random import Generator

from warehouse.records import Mask, Pixels


def jitter_colours(pixels: Pixels, rng: Generator, *, max_hue_shift: int) -> Pixels:
    """Jitter the hue by up to `max_hue_shift` (of 180), the saturation and the brightness."""
    levels = np.arange(256)
    lookup_table = np.stack(
        [
            (levels + rng.integers(-max_hue_shift, max_hue_shift + 1)) % 180,
            levels * rng.uniform(0.4, 1.4),
            255 * (levels / 255) ** np.exp(rng.uniform(-0.45, 0.45)) * rng.uniform(0.85, 1.15),
        ],
        axis=1,
    )
    shifted = cv2.LUT(
        cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), lookup_table.clip(0, 255).astype("u1")[None]
    )
    return np.asarray(cv2.cvtColor(shifted, cv2.COLOR_HSV2RGB), np.uint8)


def lighten_image(pixels: Pixels, rng: Generator) -> Pixels:
    """Make the image nearly white. White on white is a common packshot, and the hardest."""
    grey = pixels.mean(2, keepdims=True) * rng.uniform(0.15, 0.4)
    lightened = grey - np.median(grey) + rng.uniform(215, 240) + rng.normal(0, 3, 3)
    return lightened.clip(0, 255).astype(np.uint8)


def composite_on_backdrop(pixels: Pixels, foreground: Mask, rng: Generator) -> Pixels:
    """Composite the `foreground` pixels, with a soft shadow, on a studio backdrop."""
    alpha = cv2.GaussianBlur(foreground.astype(np.float32), (3, 3), 0)
    shadow = np.roll(cv2.blur(alpha, (11, 11)), rng.integers(-4, 5, 2), (0, 1))
    backdrop = sample_backdrop(alpha.shape, rng)
    shading = cv2.cvtColor(1 - rng.uniform(0, 0.2) * shadow, cv2.COLOR_GRAY2RGB)
    shaded = cv2.convertScaleAbs(backdrop * shading)
    return np.asarray(cv2.blendLinear(pixels, shaded, alpha, 1 - alpha), np.uint8)


def sample_backdrop(shape: tuple[int, ...], rng: Generator) -> np.ndarray:
    """Return white or a pale, sometimes tinted gradient: float32, shape (*shape, 3)."""
    if rng.random() < 0.3:
        return np.full((*shape, 3), 255, np.float32)
    tint = rng.normal(0, 22 if rng.random() < 0.25 else 3, 3)
    corners = rng.uniform(205, 250) + tint + rng.normal(0, 4, (2, 2, 1))
    return cv2.resize(corners.clip(0, 255).astype(np.float32), shape[::-1])


def blur_image(pixels: Pixels, rng: Generator) -> Pixels:
    """Downscale and upscale, so that sharpness does not leak the category."""
    scale = rng.uniform(0.35, 0.9)
    downscaled = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(downscaled, pixels.shape[1::-1]), np.uint8)


def add_jpeg_artifacts(pixels: Pixels, rng: Generator) -> Pixels:
    """Encode and decode as a JPEG of random quality."""
    _, encoded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))])
    return cv2.imdecode(encoded, cv2.IMREAD_COLOR)
