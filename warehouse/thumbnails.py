"""JPEG thumbnails of photos and garments, for the dashboard and for workbooks."""

import io
from base64 import b64encode
from collections.abc import Sequence

import numpy as np
from PIL import Image

from warehouse.letterbox import crop_image
from warehouse.photo_store import open_photo_store
from warehouse.photos import UnreadablePhotoError
from warehouse.records import Pixels
from warehouse.workspace import Workspace

_MAX_SIZE = (300, 400)
_CROP_ASPECT_RATIO = np.array([4, 5])
_CROP_MARGIN = 0.05


def render_thumbnail(
    workspace: Workspace, photo_id: str, box: Sequence[float] | None
) -> bytes | None:
    """Return a JPEG of a stored photo, or None if it is missing or corrupt.

    Args:
        box: The garment to crop to, as (x1, y1, x2, y2) in fractions of the photo's size.
    """
    try:
        pixels = open_photo_store(workspace).decode(photo_id).pixels
    except UnreadablePhotoError:
        return None
    if box is not None:
        edges = np.multiply(box, pixels.shape[1::-1] * 2)
        size, centre = edges[2:] - edges[:2], (edges[:2] + edges[2:]) / 2
        half_size = _CROP_ASPECT_RATIO * (size / _CROP_ASPECT_RATIO).max() * (0.5 + _CROP_MARGIN)
        pixels = crop_image(pixels, np.concatenate([centre - half_size, centre + half_size]))
    return encode_thumbnail(pixels)


def encode_thumbnail(pixels: Pixels) -> bytes:
    """Encode `pixels` as a JPEG, scaled down to the size of a product card."""
    image, file = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail(_MAX_SIZE)
    image.save(file, "JPEG", quality=85)
    return file.getvalue()


def encode_data_url(jpeg: bytes) -> str:
    """Return a data URL that holds `jpeg`."""
    return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
