"""Simulated shoppers' ratings of the sample market, with planted style twins."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from trendloom.demo.files import write_table
from trendloom.demo.market import Market

_RATINGS_PER_USER = 45
# Ordinal probit model: a rating is the interval of thresholds that holds a latent score.
_LIKE_SCORE, _DISLIKE_SCORE = 2.0, -1.6
_PAIR_SD = 0.7
"""Standard deviation of a pair of twins' style scores around their segment's."""
_NOISE_SD = 0.45
_MEAN_THRESHOLDS = np.array([-1.3, -0.5, 0.5, 1.4])
_FIRST_NAMES = {
    "women": "ada bea cleo dara esme farah gita hana iris juno kemi lena mira nell orla pia",
    "men": "arlo bram cyrus dev emil finn gus hugo ivo jude kofi leo milo nico otis piet",
}


class _Segment(NamedTuple):
    """Shoppers with similar preferences. `likes` and `dislikes` are words in style names."""

    surname: str
    gender: str
    age: int
    likes: str
    dislikes: str


_SEGMENTS = (
    _Segment("marsh", "women", 38, "Breton White wide-leg striped", "graphic bombers tartan"),
    _Segment("bloom", "women", 31, "floral polka-dot gingham spotted", "hoodies utility chinos"),
    _Segment("knight", "women", 24, "Black bombers tartan", "Yellow Pink gingham Lilac"),
    _Segment("wood", "women", 47, "Camel cable pleated", "graphic skinny hoodies minis"),
    _Segment("field", "men", 44, "Olive check Indigo chinos", "graphic Lilac skinny dresses"),
    _Segment("street", "men", 23, "graphic hoodies bombers Denim", "polos chinos dresses Camel"),
)


class Shopper(NamedTuple):
    """A user and the ground truth: a segment shares mean scores, and a twin exact scores."""

    user: str
    gender: str
    age: int
    segment: str
    twin: str
    stars: dict[str, int]
    """The rating of each rated product, by SKU."""


def simulate_shoppers(market: Market, seed: int = 0) -> list[Shopper]:
    """Simulate pairs of twins, who share latent scores but have their own thresholds."""
    rng, products = np.random.default_rng(seed), market.listed_products
    style_indices = np.array([market.styles.index(product.style) for product in products])
    quality = rng.normal(0, 0.3, len(products))
    shoppers = []
    for segment in _SEGMENTS:
        segment_scores = _LIKE_SCORE * _match_styles(
            market, segment.likes
        ) + _DISLIKE_SCORE * _match_styles(market, segment.dislikes)
        names = [f"{name}.{segment.surname}" for name in _FIRST_NAMES[segment.gender].split()]
        for pair in zip(names[::2], names[1::2], strict=True):
            scores = rng.normal(segment_scores, _PAIR_SD)[style_indices] + quality
            product_order = rng.permutation(len(products))
            for user, twin in (pair, pair[::-1]):
                # A third of each twin's rated products is shared with the other.
                shared, remaining = np.split(product_order, [_RATINGS_PER_USER // 3])
                rated = [
                    *shared,
                    *rng.choice(remaining, _RATINGS_PER_USER - len(shared), replace=False),
                ]
                thresholds = _MEAN_THRESHOLDS * rng.uniform(0.8, 1.3) + rng.normal(0, 0.4)
                levels = np.searchsorted(thresholds, rng.normal(scores[rated], _NOISE_SD))
                stars = {
                    products[index].sku: int(level) + 1
                    for index, level in zip(rated, levels, strict=True)
                }
                age = max(18, round(rng.normal(segment.age, 7)))
                shoppers.append(Shopper(user, segment.gender, age, segment.surname, twin, stars))
    return shoppers


def write_ratings(market: Market, directory: Path) -> tuple[Path, Path]:
    """Write the CSV files of ratings and of users for `trendloom import ratings`."""
    shoppers = simulate_shoppers(market)
    ratings = ((shopper.user, *rating) for shopper in shoppers for rating in shopper.stars.items())
    users = ((shopper.user, shopper.gender, shopper.age) for shopper in shoppers)
    return (
        write_table(directory / "ratings.csv", ("user", "sku", "rating"), ratings),
        write_table(directory / "shoppers.csv", ("user", "gender", "age"), users),
    )


def _match_styles(market: Market, words: str) -> np.ndarray:
    """Return a mask, shape (style_count,), of the styles whose name has one of `words`."""
    return np.array(
        [not set(words.split()).isdisjoint(style.name.split()) for style in market.styles]
    )
