"""Letterboxing and cropping of images for a network's input."""

import cv2
import numpy as np

PADDING_VALUE = 114
_MAX_AREA_INTERPOLATION_SCALE = 0.75
"""Below this scale, bilinear interpolation aliases."""


def letterbox_image(
    image: np.ndarray, width: int, height: int, padding: int = PADDING_VALUE
) -> tuple[np.ndarray, np.ndarray]:
    """Scale `image` to fit `width` by `height`, keeping its aspect ratio, and centre it.

    Returns:
        The padded image, and the box (x1, y1, x2, y2) of `image` within it, in pixels.
    """
    scale = min(width / image.shape[1], height / image.shape[0])
    scaled_width, scaled_height = (max(1, round(side * scale)) for side in image.shape[1::-1])
    interpolation = cv2.INTER_AREA if scale < _MAX_AREA_INTERPOLATION_SCALE else cv2.INTER_LINEAR
    left, top = (width - scaled_width) // 2, (height - scaled_height) // 2
    right, bottom = left + scaled_width, top + scaled_height
    canvas = np.full((height, width, *image.shape[2:]), padding, image.dtype)
    canvas[top:bottom, left:right] = cv2.resize(
        image, (scaled_width, scaled_height), interpolation=interpolation
    )
    return canvas, np.array([left, top, right, bottom])


def crop_image(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Return the view of `image` inside `box` (x1, y1, x2, y2 in pixels). It is never empty."""
    height, width = image.shape[:2]
    x1, y1 = np.floor(box[:2]).clip(0, (width - 1, height - 1)).astype(int)
    x2, y2 = np.ceil(box[2:]).astype(int)
    return image[y1 : max(y2, y1 + 1), x1 : max(x2, x1 + 1)]
