import cv2
import numpy as np
import pytest

from encode.autoencoder import Autoencoder
from tests.support.fixtures import GARMENT_DESIGNS, draw_garment


@pytest.fixture(scope="module")
def autoencoder():
    return Autoencoder()


def encode_garment(autoencoder, photo):
    [garment] = photo.garments
    return autoencoder.encode(photo.pixels, garment.box, garment.category)


def test_embedding_is_invariant_to_the_backdrop(autoencoder):
    studio = np.array(
        [encode_garment(autoencoder, draw_garment(name)).embedding for name in GARMENT_DESIGNS]
    )
    recoloured = np.array(
        [
            encode_garment(autoencoder, draw_garment(name, 1, (225, 200, 150))).embedding
            for name in GARMENT_DESIGNS
        ]
    )
    assert np.allclose(np.linalg.norm(studio, axis=1), 1, atol=1e-4)
    assert (studio @ recoloured.T).argmax(1).tolist() == list(range(len(GARMENT_DESIGNS)))


@pytest.mark.parametrize(
    ("name", "colours"),
    [("red tee", {"red"}), ("green tee", {"green"}), ("hoodie", {"grey"}), ("jeans", {"blue"})],
)
def test_palette_excludes_the_backdrop(autoencoder, name, colours):
    palette = encode_garment(autoencoder, draw_garment(name, 0, (240, 215, 90))).palette
    assert {swatch.name for swatch in palette} == colours


def test_decoder_reconstructs_the_garment_colour(autoencoder):
    def get_centre_colour(photo):
        x1, y1, x2, y2 = (np.array(photo.garments[0].box) * (384, 512, 384, 512)).astype(int)
        return cv2.resize(photo.pixels[y1:y2, x1:x2], (3, 3), interpolation=cv2.INTER_AREA)[1, 1]

    originals = np.array([get_centre_colour(draw_garment(name)) for name in GARMENT_DESIGNS], float)
    for index, name in enumerate(GARMENT_DESIGNS):
        reconstruction = autoencoder.decode(
            encode_garment(autoencoder, draw_garment(name)).embedding
        )
        centre = reconstruction[28:40, 26:38].mean((0, 1))
        assert np.linalg.norm(originals[index] - centre) < 75, name
        assert reconstruction[:3, :3].min() > 220
