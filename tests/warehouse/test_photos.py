import contextlib
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from tests.support.fixtures import draw_garment, encode_image
from warehouse.photo_store import PhotoStore
from warehouse.photos import MAX_STORED_SIDE, UnreadablePhotoError, decode_photo

SMALL_JPEG = encode_image(Image.fromarray(draw_garment("breton").pixels).reduce(16))


def test_large_photo_is_stored_once_downscaled_and_without_metadata(tmp_path):
    exif = Image.Exif()
    exif[0x013B] = "the photographer's name"
    content = encode_image(
        Image.fromarray(draw_garment("breton").pixels).resize((1500, 2000)), exif=exif
    )
    store = PhotoStore(tmp_path)
    assert store.add(content) == store.add(content)
    [stored] = tmp_path.rglob("*.*")
    assert MAX_STORED_SIDE / 2 < max(Image.open(stored).size) <= MAX_STORED_SIDE
    assert b"photographer" not in stored.read_bytes()
    assert decode_photo(content).full_size == (1500, 2000)


def test_too_many_pixels_are_refused_before_decoding():
    with pytest.raises(UnreadablePhotoError, match="more than 80,000,000 pixels"):
        decode_photo(encode_image(Image.new("1", (9000, 9000)), "PNG"))


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", [2, 6, 7, 8])
def test_exif_orientation_is_applied(image_format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = encode_image(Image.open(io.BytesIO(SMALL_JPEG)), image_format, exif=exif.tobytes())
    upright, photo = ImageOps.exif_transpose(Image.open(io.BytesIO(content))), decode_photo(content)
    assert photo.full_size == upright.size and np.array_equal(photo.pixels, upright)


def test_invalid_icc_profile_is_ignored():
    pixels = draw_garment("red tee").pixels
    assert np.array_equal(
        decode_photo(encode_image(pixels, "PNG", icc_profile=b"junk")).pixels, pixels
    )


@given(st.integers(0, len(SMALL_JPEG) - 1), st.binary(max_size=4))
def test_corrupt_file_decodes_or_raises_unreadable_photo_error(offset, replacement):
    with contextlib.suppress(UnreadablePhotoError):
        assert (
            decode_photo(SMALL_JPEG[:offset] + replacement + SMALL_JPEG[offset + 4 :]).pixels.shape[
                2
            ]
            == 3
        )


@pytest.mark.parametrize("scheme", ["", "memory://"])
def test_store_lists_only_its_own_photos(tmp_path, scheme):
    def create_store(directory):
        return PhotoStore(f"{scheme}{directory}" if scheme else directory)

    store, nested = create_store(tmp_path / "a [1]"), create_store(tmp_path / "a [1]" / "other")
    readable_id, unreadable_id = store.add(SMALL_JPEG), store.add(SMALL_JPEG + b" ")
    nested.add(SMALL_JPEG + b"  ")
    store.quarantine(unreadable_id)
    assert store.list_ids() == {readable_id} and store.read(readable_id) == SMALL_JPEG
    with pytest.raises(UnreadablePhotoError, match="missing"):
        store.decode(unreadable_id)


@pytest.mark.parametrize("image_format", ["PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF"])
def test_small_photo_of_any_format_is_stored_as_a_jpeg(tmp_path, image_format):
    store = PhotoStore(tmp_path)
    photo_id = store.add(encode_image(Image.new("RGB", (32, 48), "red"), image_format))
    stored = Image.open(io.BytesIO(store.read(photo_id)))
    assert (stored.format, stored.size) == ("JPEG", (32, 48))
    assert stored.getpixel((0, 0)) == pytest.approx((255, 0, 0), abs=8)
