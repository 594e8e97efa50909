import numpy as np
import pytest
from PIL import Image

from detect.boxes import compute_ious
from detect.yolo import YoloDetector
from encode.autoencoder import Autoencoder
from encode.inference import InferencePipeline
from tests.support.fixtures import GARMENT_DESIGNS, draw_garment, encode_image
from trendloom.demo.drawing.photos import Design, draw_look
from warehouse.photos import decode_photo


@pytest.fixture(scope="module")
def detect_garments():
    pipeline = InferencePipeline(YoloDetector(), Autoencoder())
    return lambda pixels: [garment.detection for garment in pipeline.process_photo(pixels)]


def compute_iou(first, second):
    return compute_ious(np.array([first.box]), np.array([second.box]))[0, 0]


def encode_rotated(image):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encode_image(image.rotate(90, expand=True), exif=exif, quality=95)


def encode_transparent(image):
    pixels = np.array(image.convert("RGBA"))
    pixels[pixels[..., 2] > 215] = 0
    return encode_image(pixels, "PNG")


IMAGE_ENCODERS = {
    "rotated by EXIF": encode_rotated,
    "CMYK": lambda image: encode_image(image.convert("CMYK")),
    "grey": lambda image: encode_image(image.convert("L")),
    "transparent": encode_transparent,
    "16-bit": lambda image: encode_image(np.asarray(image.convert("L"), np.uint16) * 257, "PNG"),
    "palette": lambda image: encode_image(image, "GIF"),
    "large": lambda image: encode_image(image.resize((2304, 3072))),
    **{
        image_format: lambda image, image_format=image_format: encode_image(image, image_format)
        for image_format in ("WEBP", "AVIF", "HEIF")
    },
}


@pytest.mark.parametrize("name", GARMENT_DESIGNS)
def test_planted_garment_is_detected_at_its_position(detect_garments, name):
    [expected], [actual] = draw_garment(name).garments, detect_garments(draw_garment(name).pixels)
    assert actual.category == expected.category and compute_iou(actual, expected) > 0.8


@pytest.mark.parametrize("variant", IMAGE_ENCODERS)
def test_detection_is_invariant_to_image_format(detect_garments, variant):
    pixels = draw_garment("red tee").pixels
    [expected], [actual] = (
        detect_garments(pixels),
        detect_garments(decode_photo(IMAGE_ENCODERS[variant](Image.fromarray(pixels))).pixels),
    )
    assert actual.category == expected.category and compute_iou(actual, expected) > 0.93


@pytest.mark.slow
def test_two_outfits_get_separate_wearers(detect_garments):
    outfits = [
        [Design(*GARMENT_DESIGNS[top]), Design(*GARMENT_DESIGNS["jeans"])]
        for top in ("red tee", "breton")
    ]
    actual = detect_garments(
        np.hstack([draw_look(outfit, (235, 228, 215)).pixels for outfit in outfits])
    )
    assert sorted((detection.box[0] > 0.5, detection.category) for detection in actual) == [
        (side, category) for side in (False, True) for category in ("top", "trousers")
    ]
    assert len({(detection.box[0] > 0.5, detection.wearer) for detection in actual}) == 2
    assert {detection.wearer for detection in actual} == {1, 2}


@pytest.mark.parametrize("shape", [(400, 300), (1, 1), (2, 700)])
def test_blank_image_has_no_detections(detect_garments, shape):
    assert detect_garments(np.full((*shape, 3), 245, np.uint8)) == []
