"""Listing, reading and decoding of image files."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from PIL import Image, ImageCms, UnidentifiedImageError
from pillow_heif import register_heif_opener
lazy import numpy as np

from warehouse.archives import is_member_path, read_member
from warehouse.errors import TrendloomError
from warehouse.files import list_files
from warehouse.records import Pixels

register_heif_opener()

MAX_STORED_SIDE = 800
MAX_PHOTO_BYTES = 40 * 2**20
MAX_PIXELS = 80_000_000

_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF")
_STORED_QUALITY = 88
_EXIF_ORIENTATION_TAG = 0x0112
_TRANSPOSE_BY_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SRGB = ImageCms.createProfile("sRGB")


class UnreadablePhotoError(TrendloomError):
    """A photo cannot be read or decoded. The message is only the cause, without a path."""


@dataclass(frozen=True)
class Photo:
    """A decoded photo."""

    pixels: Pixels
    full_size: tuple[int, int]
    """Width and height after EXIF orientation and before downscaling."""


def is_photo(path: Path) -> bool:
    """Return whether the suffix of `path` is that of a supported image format."""
    return Image.registered_extensions().get(path.suffix.lower()) in _FORMATS


def list_photo_files(directory: Path) -> list[Path]:
    """Return the photos among `list_files(directory)`."""
    return [path for path in list_files(directory) if is_photo(path)]


def read_photo_file(path: Path) -> bytes:
    """Read a file or an archive member, checking its size first."""
    try:
        if not path.exists() and is_member_path(path):
            return read_member(path, MAX_PHOTO_BYTES)
        if path.exists() and not path.is_file():
            raise UnreadablePhotoError("not a file")
        if path.stat().st_size > MAX_PHOTO_BYTES:
            raise UnreadablePhotoError(f"larger than {MAX_PHOTO_BYTES // 2**20} MB")
        return path.read_bytes()
    except OSError as error:
        raise UnreadablePhotoError(str(error.strerror).lower()) from error


def decode_photo(photo: Path | bytes, long_side: int = MAX_STORED_SIDE) -> Photo:
    """Decode a file or its content to upright sRGB pixels, with transparency composited on white.

    Args:
        long_side: The image is downscaled by a power of two until it fits this many pixels.
    """
    content = read_photo_file(photo) if isinstance(photo, Path) else photo
    with _open_image(content) as image:
        width, height = image.size
        full_size = (height, width) if _get_orientation(image) in (5, 6, 7, 8) else (width, height)
        return Photo(np.asarray(_decode_image(image, long_side)), full_size)


def transcode_photo(content: bytes) -> bytes:
    """Return a JPEG of the pixels that `decode_photo` gives, without metadata.

    If `content` is such a JPEG already, it is only checked and returned.
    """
    with _open_image(content) as image:
        is_plain_jpeg = (
            (image.format, image.mode) == ("JPEG", "RGB")
            and max(image.size) <= MAX_STORED_SIDE
            and not image.info.keys() & {"exif", "icc_profile", "xmp"}
        )
        decoded = _decode_image(image, MAX_STORED_SIDE)
    if is_plain_jpeg:
        return content
    decoded = decoded.copy()  # A decoder may still need its `info`, but a plain image does not.
    decoded.info.clear()
    decoded.save(file := io.BytesIO(), "JPEG", quality=_STORED_QUALITY)
    return file.getvalue()


@contextmanager
def _open_image(content: bytes) -> Iterator[Image.Image]:
    """Yield the undecoded image, and convert any error in the block to `UnreadablePhotoError`."""
    try:
        image = Image.open(io.BytesIO(content), formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        yield image
    except (UnidentifiedImageError, ImportError) as error:
        # Once imported, Ultralytics imports a HEIC plugin for any unknown format.
        raise UnreadablePhotoError("not a photo in a known format") from error
    except Image.DecompressionBombError as error:
        raise UnreadablePhotoError(f"more than {MAX_PIXELS:,} pixels") from error
    except Exception as error:  # Each decoder has its own exception types.
        raise UnreadablePhotoError("damaged photo: the file is incomplete or corrupt") from error


def _get_orientation(image: Image.Image) -> int:
    # Pillow applies a TIFF's orientation itself.
    return 1 if image.format == "TIFF" else image.getexif().get(_EXIF_ORIENTATION_TAG, 1)


def _decode_image(image: Image.Image, long_side: int) -> Image.Image:
    orientation = _get_orientation(image)
    # A JPEG decodes to a half, a quarter or an eighth far faster than it could be resized.
    factor = _get_reduction_factor(image, long_side)
    image.draft(None, (max(1, image.width // factor), max(1, image.height // factor)))
    image.load()
    image = _convert_to_srgb(image)
    if (factor := _get_reduction_factor(image, long_side)) > 1:
        image = image.reduce(factor)
    # `ImageOps.exif_transpose` rewrites every tag, and fails on malformed ones.
    if orientation in _TRANSPOSE_BY_ORIENTATION:
        image = image.transpose(_TRANSPOSE_BY_ORIENTATION[orientation])
    return image


def _get_reduction_factor(image: Image.Image, long_side: int) -> int:
    """Return the least power of two that reduces `image` to at most `long_side`."""
    return 1 << ((max(image.size) - 1) // long_side).bit_length()


def _convert_to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip to white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    if profile and (transform := _build_srgb_transform(profile, image.mode)):
        image = transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=16)
def _build_srgb_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return None if `profile` is sRGB already, or invalid: browsers then ignore it too."""
    try:
        source_profile = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if mode not in ("RGB", "CMYK") or "sRGB" in ImageCms.getProfileDescription(source_profile):
            return None
        return ImageCms.buildTransform(
            source_profile, _SRGB, mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except OSError, ImageCms.PyCMSError:
        return None
