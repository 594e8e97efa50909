"""Drawn garments with planted complements."""

import shutil

import numpy as np

from tests.support.fixtures import encode_image
from trendloom.demo.drawing.photos import STUDIO_GREY, Design, draw_packshot
from warehouse.workspace import Workspace

# Each top is paired with trousers of the next colour, so similarity does not predict pairs.
COLOURS = {"red": (190, 35, 40), "green": (40, 130, 70), "blue": (50, 70, 170)}
PARTNERS = {"red": "green", "green": "blue", "blue": "red"}
CUTS = {"top": "t-shirt", "trousers": "straight trousers", "jacket": "jacket"}
BLANK = np.full((160, 120, 3), 250, np.uint8)


def render_photo(cut, colour, number):
    return encode_image(
        draw_packshot(Design(CUTS[cut], "plain", COLOURS[colour], seed=number), STUDIO_GREY).pixels
    )


def copy_workspace(workspace, directory):
    return Workspace(shutil.copytree(workspace.root, directory / "copy"))


def list_name_prefixes(pieces):
    return [piece.name.rpartition(" ")[0] for piece in pieces]
