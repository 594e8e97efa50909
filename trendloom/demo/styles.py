"""The styles of the sample market, and their planted trends."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, Literal

from numpy.random import Generator

from trendloom.demo.drawing.fabrics import Colour
from trendloom.demo.drawing.photos import CUTS, Design

type PlantedTrend = Literal["riser", "faller", "flat"]

_ACCENT_COLOURS = {"cream": (243, 238, 225), "white": (246, 246, 244), "midnight": (30, 34, 48)}

# Each colour family, in the shades that a shop would name.
_SHADES: dict[str, dict[str, Colour]] = {
    "navy": {"Navy": (32, 44, 84), "Ink": (30, 36, 60), "Marine": (38, 60, 110)},
    "white": {"White": (248, 248, 248), "Chalk": (244, 242, 235), "Ecru": (241, 234, 219)},
    "black": {"Black": (36, 36, 39), "Charcoal": (54, 54, 58), "Onyx": (42, 44, 50)},
    "grey": {"Grey Marl": (170, 171, 174), "Ash": (188, 187, 185), "Flint": (150, 153, 159)},
    "green": {"Forest": (42, 90, 68), "Emerald": (34, 108, 82), "Pine": (40, 78, 68)},
    "olive": {"Olive": (108, 112, 74), "Khaki": (126, 122, 86), "Moss": (94, 106, 72)},
    "sky": {"Sky": (126, 164, 210), "Cornflower": (108, 144, 204), "Powder": (146, 176, 208)},
    "red": {"Poppy": (196, 50, 46), "Cherry": (172, 36, 48), "Brick": (178, 62, 50)},
    "wine": {"Burgundy": (110, 34, 50), "Claret": (126, 38, 58), "Oxblood": (94, 34, 40)},
    "yellow": {"Butter": (238, 208, 122), "Honey": (228, 186, 92), "Straw": (232, 204, 134)},
    "pink": {"Blush": (232, 184, 182), "Rose": (222, 160, 166), "Petal": (238, 196, 200)},
    "lilac": {"Lilac": (188, 170, 212), "Lavender": (172, 162, 210), "Heather": (184, 160, 196)},
    "camel": {"Camel": (192, 150, 104), "Toffee": (174, 130, 88), "Biscuit": (204, 168, 126)},
    "stone": {"Stone": (202, 190, 166), "Sand": (210, 192, 158), "Putty": (190, 180, 162)},
    "rust": {"Rust": (180, 92, 54), "Terracotta": (194, 108, 76), "Copper": (168, 94, 54)},
    "pale denim": {"Pale Wash": (146, 174, 200), "Bleach": (164, 188, 208), "Ice": (138, 164, 194)},
    "mid denim": {"Mid Wash": (84, 114, 148), "Vintage": (94, 126, 160), "Blue": (74, 104, 144)},
    "dark denim": {"Indigo": (46, 60, 88), "Rinse": (40, 50, 72), "Dark Wash": (52, 70, 96)},
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Style:
    """A cut in one fabric and colour family: a row of `styles.csv`."""

    name: str
    cut: str
    fabric: str
    colours: str
    ink: str
    title: str
    """The product title, without the family name and shade."""
    department: str
    price: int
    first_size: int
    """Listed products across all shops in the first week; `last_size` is for the last week."""
    last_size: int

    @property
    def category(self) -> str:
        return CUTS[self.cut].category

    @property
    def planted(self) -> PlantedTrend:
        if self.last_size == self.first_size:
            return "flat"
        return "riser" if self.last_size > self.first_size else "faller"

    @property
    def shades(self) -> list[str]:
        return list(_SHADES[self.colours])

    def sample_design(self, shade: str, seed: int, rng: Generator) -> Design:
        """Sample a garment of this style, with Gaussian noise on the colour of `shade`."""
        colour = rng.normal(_SHADES[self.colours][shade], 1.5) + rng.normal(0, 4)
        red, green, blue = colour.clip(0, 250).astype(int).tolist()
        return Design(self.cut, self.fabric, (red, green, blue), _ACCENT_COLOURS[self.ink], seed)


def _read_styles() -> Iterator[Style]:
    table = (files("trendloom.demo") / "styles.csv").read_text(encoding="utf-8")
    for row in csv.DictReader(table.splitlines()):
        fields: dict[str, Any] = {
            key: int(text) if text.isdigit() else text for key, text in row.items()
        }
        yield Style(**fields)


STYLES = tuple(_read_styles())
