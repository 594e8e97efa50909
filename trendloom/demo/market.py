"""The sample market and its history, simulated week by week from a seed."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from trendloom.demo.magazine import Magazine, simulate_magazine
from trendloom.demo.merchandising import apply_merchandising
from trendloom.demo.products import Observation, Product
from trendloom.demo.sites import SHOPS, Shop
from trendloom.demo.styles import STYLES, Style

WEEKS_OF_HISTORY = 16

_WEEKLY_CHURN = 0.02
"""Probability that a product is delisted in a week, regardless of its trend."""
_COLOURWAY_PROBABILITY = 0.2
_WEEKS_UNRATED = 2
_DISPERSION = 4
"""Shape of the negative binomial of weekly new ratings; smaller is more overdispersed."""
_STAR_OFFSET_BY_FABRIC = {
    "cable": 0.35,
    "breton": 0.3,
    "floral": 0.25,
    "tartan": 0.2,
    "denim": -0.15,
    "dots": -0.25,
    "gingham": -0.3,
    "graphic": -0.4,
}
"""Stars added in every shop: the component of a rating that is predictable from the photo."""
_FAMILY_NAMES = (
    "Alder Bay Cove Dune Fen Glade Harbour Isle Juniper Kelp Larch Meadow Orchard Pebble Quay "
    "Reed Shore Tide Upland Vale Willow Yarrow Bracken Cedar Delta Ember Fjord Grove Heath Inlet"
)


class _WeeklyRates(NamedTuple):
    """A style's rates in one week, interpolated from a flat style's to `_FINAL_RATES`."""

    demand: float
    """New ratings per product, relative to the first week."""
    sell_out_probability: float
    markdown_probability: float


_FINAL_RATES = {
    "riser": _WeeklyRates(3, 0.14, 0),
    "flat": _WeeklyRates(1, 0.03, 0.005),
    "faller": _WeeklyRates(0.3, 0, 0.09),
}


@dataclass(frozen=True, slots=True)
class Market:
    """The ground truth: everything that the sample sites list or have listed."""

    today: date
    shops: tuple[Shop, ...]
    magazine: Magazine
    styles: tuple[Style, ...]
    products: tuple[Product, ...]
    """In order of launch, including delisted products."""

    @property
    def listed_products(self) -> list[Product]:
        """The products that are listed today."""
        return [product for product in self.products if product.observations[-1].day == self.today]


def build_market(today: date, seed: int = 0) -> Market:
    """Simulate the weeks up to `today`, which shifts the dates and affects nothing else."""
    rng = np.random.default_rng(seed)
    simulation = _Simulation(rng)
    for week in range(WEEKS_OF_HISTORY + 1):
        for style in STYLES:
            simulation.update_listings(style, week)
            simulation.simulate_sales(style, week, today - timedelta(weeks=WEEKS_OF_HISTORY - week))
    products = apply_merchandising(simulation.products, today, np.random.default_rng([seed, 1]))
    return Market(today, SHOPS, simulate_magazine(today, rng), STYLES, products)


@dataclass(slots=True, kw_only=True)
class _Family:
    """The state that colourways share: name, pattern seed, price and ratings."""

    id: str
    name: str
    brand: str
    shop: Shop
    seed: int
    price: float
    weekly_ratings: float
    """Expected new ratings in a week at a demand of 1."""
    quality: float
    """The expected rating, from 0 (one star) to 1 (five)."""
    star_offset: float
    rated_from_week: int
    unused_shades: list[str]
    rating_count: int = 0
    star_total: int = 0
    is_marked_down: bool = False

    def add_ratings(self, exposure_weeks: float, rng: Generator) -> None:
        expected = self.weekly_ratings * exposure_weeks
        new_count = int(rng.negative_binomial(_DISPERSION, _DISPERSION / (_DISPERSION + expected)))
        self.rating_count += new_count
        self.star_total += new_count + int(rng.binomial(4 * new_count, self.quality))

    def make_observation(self, day: date, *, in_stock: bool) -> Observation:
        return Observation(
            day=day,
            price=float(round(self.price * 0.7)) if self.is_marked_down else self.price,
            list_price=self.price if self.is_marked_down else None,
            in_stock=in_stock,
            rating=self._compute_rating() if self.rating_count else None,
            rating_count=self.rating_count or None,
        )

    def _compute_rating(self) -> float:
        return round(min(max(self.star_total / self.rating_count + self.star_offset, 1.0), 5.0), 1)


class _Simulation:
    def __init__(self, rng: Generator) -> None:
        self.products: list[Product] = []
        self._rng = rng
        self._listed: dict[Style, list[Product]] = {style: [] for style in STYLES}
        self._families: dict[str, _Family] = {}
        self._family_numbers = count(1001)

    def update_listings(self, style: Style, week: int) -> None:
        """Apply the churn, then launch or delist products until `style` has its planted size."""
        size = round(np.interp(week, (0, WEEKS_OF_HISTORY), (style.first_size, style.last_size)))
        listed = self._listed[style]
        listed[:] = [product for product in listed if self._rng.random() > _WEEKLY_CHURN]
        while len(listed) > size:
            shop = self._sort_shops_by_stock(listed)[-1]
            listed.remove(next(product for product in listed if product.shop == shop))
        while len(listed) < size:
            listed.append(self._launch_product(style, self._sort_shops_by_stock(listed)[0], week))
            self.products.append(listed[-1])

    def simulate_sales(self, style: Style, week: int, day: date) -> None:
        """Simulate a week's ratings, markdowns and sell-outs, and record the observations."""
        rng, listed = self._rng, self._listed[style]
        flat_rates, final_rates = (
            np.array(_FINAL_RATES["flat"]),
            np.array(_FINAL_RATES[style.planted]),
        )
        rates = _WeeklyRates(*flat_rates + (final_rates - flat_rates) * week / WEEKS_OF_HISTORY)
        for family in self._list_families(listed):
            if week >= family.rated_from_week:
                family.add_ratings(rates.demand, rng)
            family.is_marked_down |= bool(rng.random() < rates.markdown_probability)
        for product in listed:
            in_stock = bool(rng.random() >= rates.sell_out_probability)
            product.observations.append(
                self._families[product.family].make_observation(day, in_stock=in_stock)
            )

    def _list_families(self, products: list[Product]) -> list[_Family]:
        return [
            self._families[key] for key in dict.fromkeys(product.family for product in products)
        ]

    def _sort_shops_by_stock(self, listed: list[Product]) -> list[Shop]:
        """Sort least stocked first. Balancing the shops makes each trend market-wide."""
        stock = Counter(product.shop for product in listed)
        return sorted(SHOPS, key=lambda shop: stock[shop] / shop.size + self._rng.random())

    def _launch_product(self, style: Style, shop: Shop, week: int) -> Product:
        rng = self._rng
        extendable = [
            family
            for family in self._list_families(self._listed[style])
            if family.shop == shop and family.unused_shades
        ]
        is_colourway = extendable and rng.random() < _COLOURWAY_PROBABILITY
        family = extendable[-1] if is_colourway else self._create_family(style, shop, week)
        shade = family.unused_shades.pop()
        return Product(
            sku=f"{family.id}-{style.shades.index(shade) + 1:02}",
            family=family.id,
            name=f"{family.name} in {shade}",
            brand=family.brand,
            shade=shade,
            shop=shop,
            style=style,
            design=style.sample_design(shade, family.seed, rng),
        )

    def _create_family(self, style: Style, shop: Shop, week: int) -> _Family:
        rng = self._rng
        family = _Family(
            id=f"{shop.name[:2].upper()}{next(self._family_numbers)}",
            name=f"{rng.choice(_FAMILY_NAMES.split())} {style.title}",
            brand=str(rng.choice(shop.brands)),
            shop=shop,
            seed=int(rng.integers(2**32)),
            price=float(round(style.price * shop.price_level * rng.lognormal(0, 0.12))),
            weekly_ratings=shop.weekly_ratings * rng.lognormal(0, 0.3),
            quality=rng.beta(12 * (shop.mean_stars - 1), 12 * (5 - shop.mean_stars)),
            star_offset=_STAR_OFFSET_BY_FABRIC.get(style.fabric, 0),
            rated_from_week=week + _WEEKS_UNRATED if week else 0,
            unused_shades=rng.permutation(style.shades).tolist(),
        )
        if week == 0:  # The family was on sale before the first observation.
            family.add_ratings(rng.uniform(2, 40), rng)
        self._families[family.id] = family
        return family
