"""A German multi-brand shop known only from a weekly feed: stock counts, no photos, no ratings."""

import json
from collections.abc import Iterator
from datetime import timedelta
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from trendloom.demo.files import write_table
from trendloom.demo.market import WEEKS_OF_HISTORY, Market
from trendloom.demo.merchandising import OVERPRICED_STYLE, compute_size_popularity
from trendloom.demo.sites import EXCHANGE_RATES

STOCKIST_SOURCE = "Kaufhaus Brandel (simulated)"
TRACKED_TEXT = "barrel-leg jeans"
"""What `_RISING_TITLE` is. Only this shop sells it."""

_RISING_TITLE, _RISING_DEMAND_GROWTH = "Barrel-Leg Jeans", 6
_CURRENCY = "EUR"
_SIZES = ("34", "36", "38", "40", "42", "44", "46")
# Title, price in euros, and the number of colours in the first and the last week.
_RANGE = (
    (_RISING_TITLE, 79, 4, 14),
    ("Strickjacke aus Wolle", 89, 9, 9),
    ("Leinenbluse", 59, 7, 7),
    ("Wollmantel mit Gürtel", 219, 5, 5),
    ("Midirock aus Satin", 69, 6, 6),
    ("Hemdblusenkleid", 99, 7, 7),
    ("Stoffhose mit Bundfalten", 75, 7, 7),
    ("Eau de Parfum", 65, 2, 2),
)
_COLOURS = ("Schwarz", "Blau", "Beige", "Grau", "Weiß", "Braun", "Grün")
_PROMOTION_WEEKS, _PROMOTION_SHARE, _PROMOTION_FACTOR = (7, 8), 0.45, 0.75
_INITIAL_UNITS, _WEEKLY_UNITS, _RESTOCK_PROBABILITY = 24, 3, 0.3
"""The first two are for the most popular size. Only a size that has sold out is restocked."""


class _Article(NamedTuple):
    name: str
    brand: str
    department: str
    price: int
    first_week: int = 0
    barcode: str | None = None
    style_code: str | None = None


def write_stockist_history(market: Market, directory: Path) -> Path:
    """Write the feed of every week, today's included, as one CSV file."""
    rng = np.random.default_rng(0)
    articles = [*_list_house_articles(rng), *_list_wholesale_articles(market, rng)]
    rows = [
        row
        for number, article in enumerate(articles, 1)
        for row in _simulate_article(market, f"KB{number:04}", article, rng)
    ]
    rows.sort(key=lambda row: str(row["date"]))
    return write_table(directory / "brandel.example.csv", rows[0], (row.values() for row in rows))


def _list_house_articles(rng: Generator) -> Iterator[_Article]:
    colours = cycle(_COLOURS)
    for title, price, first_count, last_count in _RANGE:
        launch_weeks = np.linspace(3, WEEKS_OF_HISTORY, last_count - first_count).astype(int)
        for week in [0] * first_count + launch_weeks.tolist():
            name = title if "Parfum" in title else f"{title} in {next(colours)}"
            yield _Article(name, "Brandel", "women", round(price * rng.lognormal(0, 0.1)), week)


def _list_wholesale_articles(market: Market, rng: Generator) -> Iterator[_Article]:
    """Yield some of the own products, alternately with a barcode and with a style code."""
    products = [
        product
        for product in market.listed_products
        if product.barcode
        and len(product.observations) > WEEKS_OF_HISTORY
        and product.style.name != OVERPRICED_STYLE
    ]
    for index, product in enumerate(products[::3]):
        price = product.observations[0].price / EXCHANGE_RATES[_CURRENCY]
        yield _Article(
            product.name,
            product.brand,
            product.style.department,
            round(price * rng.uniform(0.85, 1.05)),
            barcode=None if index % 2 else product.barcode,
            style_code=product.style_code if index % 2 else None,
        )


def _simulate_article(
    market: Market, sku: str, article: _Article, rng: Generator
) -> Iterator[dict[str, object]]:
    """Yield a row for each week. Sizes sell as Poisson counts."""
    popularity = compute_size_popularity(len(_SIZES))
    initial_units = np.ceil(_INITIAL_UNITS * np.sqrt(popularity)).astype(int)
    growth = _RISING_DEMAND_GROWTH if article.name.startswith(_RISING_TITLE) else 1
    demands = rng.lognormal(-0.3, 0.5) * np.geomspace(1, growth, WEEKS_OF_HISTORY + 1)
    is_promoted, units = rng.random() < _PROMOTION_SHARE, rng.integers(initial_units + 1)
    age_days = int(rng.integers(7 if article.first_week else 280))
    weeks_ago = WEEKS_OF_HISTORY - article.first_week
    launched_on = market.today - timedelta(weeks=weeks_ago, days=age_days)
    for week in range(article.first_week, WEEKS_OF_HISTORY + 1):
        is_reduced = is_promoted and week in _PROMOTION_WEEKS
        sizes = dict(zip(_SIZES, units.tolist(), strict=True))
        yield {
            "date": market.today - timedelta(weeks=WEEKS_OF_HISTORY - week),
            "sku": sku,
            "name": article.name,
            "brand": article.brand,
            "department": article.department,
            "price": round(article.price * (_PROMOTION_FACTOR if is_reduced else 1)),
            "list_price": article.price if is_reduced else None,
            "currency": _CURRENCY,
            "sizes": None if "Parfum" in article.name else json.dumps(sizes),
            "launch_date": launched_on,
            "barcode": article.barcode,
            "style_code": article.style_code,
        }
        is_restocked = (units == 0) & (rng.random(len(units)) < _RESTOCK_PROBABILITY)
        sold = rng.poisson(_WEEKLY_UNITS * demands[week] * popularity)
        units = np.where(is_restocked, initial_units, (units - sold).clip(0))
