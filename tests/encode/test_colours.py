import numpy as np
import pytest

from encode.colours import classify_colour, extract_palette


@pytest.mark.parametrize(
    ("hex_colour", "name"),
    [
        *[("141414", "black"), ("8c8c8e", "grey"), ("f4f1e8", "white"), ("1c2548", "navy")],
        *[("5b8fd0", "blue"), ("c8202c", "red"), ("5e1526", "burgundy"), ("f0b0c0", "pink")],
        *[("6b4226", "brown"), ("d2b896", "beige"), ("f07820", "orange"), ("f0d030", "yellow")],
        *[("606530", "olive"), ("2e8b57", "green"), ("7040a0", "purple")],
    ],
)
def test_colour_is_classified(hex_colour, name):
    assert classify_colour(np.frombuffer(bytes.fromhex(hex_colour), np.uint8)) == name


def test_palette_shares_match_pixel_counts():
    pixels = np.repeat([[200, 32, 44], [250, 250, 250]], [70, 30], axis=0).astype(np.uint8)
    assert extract_palette(pixels) == (("#c8202c", "red", 0.7), ("#fafafa", "white", 0.3))
