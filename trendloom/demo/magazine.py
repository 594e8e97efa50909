"""The sample magazine, whose looks oversample rising styles."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from numpy.random import Generator

from trendloom.demo.drawing.fabrics import Colour
from trendloom.demo.drawing.photos import Design
from trendloom.demo.sites import Site
from trendloom.demo.styles import STYLES, Style

_HEADLINES = (
    "What we are wearing this week",
    "The long weekend, packed",
    "Easy pieces for slow mornings",
    "From desk to dinner",
    "A lesson in layering",
    "The colours we keep coming back to",
    "Dressing for a day by the sea",
    "New ways with old favourites",
    "The city uniform",
    "Notes from the fitting room",
)
_BACKDROPS = ((232, 208, 196), (204, 216, 202), (208, 218, 230), (236, 222, 190), (220, 210, 224))
_WEIGHT_BY_TREND = {"riser": 4, "flat": 1, "faller": 0.1}
_INTERVAL_DAYS = 9


@dataclass(frozen=True, slots=True)
class Look:
    """An outfit on a coloured backdrop."""

    styles: tuple[Style, ...]
    designs: tuple[Design, ...]
    backdrop: Colour

    @property
    def photo_filename(self) -> str:
        return f"look-{self.designs[0].seed:x}.jpg"

    @property
    def caption(self) -> str:
        return " with ".join(style.title for style in self.styles).capitalize()


@dataclass(frozen=True, slots=True)
class Article:
    """A dated article and its looks."""

    title: str
    published_on: date
    looks: tuple[Look, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Magazine(Site):
    """A site of articles, newest first."""

    articles: tuple[Article, ...]


def simulate_magazine(today: date, rng: Generator) -> Magazine:
    """Simulate the articles of the three months before `today`."""
    articles = tuple(
        Article(
            title,
            today - timedelta(days=2 + _INTERVAL_DAYS * index),
            tuple(_sample_look(rng) for _ in range(rng.integers(2, 4))),
        )
        for index, title in enumerate(_HEADLINES)
    )
    return Magazine(name="Warp Notes", port=28744, accent="#a03a34", articles=articles)


def _sample_look(rng: Generator) -> Look:
    is_dress = rng.random() < 0.3
    slots = [("dress",)] if is_dress else [("top",), ("trousers", "skirt", "shorts")]
    if rng.random() < (0.7 if is_dress else 0.3):
        slots.append(("outerwear",))
    styles = tuple(_sample_style(categories, rng) for categories in slots)
    designs = tuple(
        style.sample_design(str(rng.choice(style.shades)), int(rng.integers(2**32)), rng)
        for style in styles
    )
    return Look(styles, designs, _BACKDROPS[rng.integers(len(_BACKDROPS))])


def _sample_style(categories: tuple[str, ...], rng: Generator) -> Style:
    weights = np.array(
        [_WEIGHT_BY_TREND[style.planted] * (style.category in categories) for style in STYLES]
    )
    return STYLES[rng.choice(len(STYLES), p=weights / weights.sum())]
