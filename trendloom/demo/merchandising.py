"""What the sample shops do with their products: prices, sales, sizes, launch dates and codes.

It is applied to the finished simulation with its own random numbers, so it moves no planted trend.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
from numpy.random import Generator

from trendloom.demo.products import Observation, Product
from trendloom.demo.sites import EXCHANGE_RATES, SHOPS

OVERPRICED_STYLE, OVERPRICING = "Grey hoodies", 1.7
"""The own shop's price of this style is multiplied by `OVERPRICING`."""
UNSTOCKED_STYLE = "Green floral dresses"
"""A rising style that the own shop lacks, and that a rival sells at the own shop's prices."""
WHOLESALE_BRAND = "Northfield Works"
"""The own brand whose products have barcodes and style codes, because other shops sell them too."""

_, SALE_SHOP, PERMANENT_SALE_SHOP = SHOPS
"""The first starts a sale in the last week. The second has always shown crossed-out prices."""
_SALE_SHARE, _SALE_FACTOR = 0.55, 0.7
_PERMANENT_SALE_SHARE, _PERMANENT_LIST_FACTOR = 0.75, 1.5
_FINAL_DEMAND = {"riser": 3, "flat": 1, "faller": 0.3}
_DEMAND_RAMP = timedelta(weeks=16)
_SIZE_SELL_OUT_PROBABILITY, _SIZE_RESTOCK_PROBABILITY = 0.08, 0.35
"""Per week; the first is for the most popular size at a demand of 1."""


def apply_merchandising(
    products: Iterable[Product], today: date, rng: Generator
) -> tuple[Product, ...]:
    """Return `products` as their shops publish them."""
    draws_by_family: dict[str, tuple[float, float]] = {}
    published = []
    for number, product in enumerate(map(_transfer_unstocked_style, products)):
        sale_draw, appeal = draws_by_family.setdefault(
            product.family, (rng.random(), rng.lognormal(0, 0.4))
        )
        observations = [
            replace(_set_prices(product, observation, today, sale_draw), sizes=sizes)
            for observation, sizes in zip(
                product.observations, _simulate_sizes(product, today, appeal, rng), strict=True
            )
        ]
        first_day = observations[0].day
        max_age_days = 7 if first_day > today - _DEMAND_RAMP else 280
        is_wholesale = product.brand == WHOLESALE_BRAND
        published.append(
            replace(
                product,
                observations=observations,
                launched_on=first_day - timedelta(days=int(rng.integers(max_age_days))),
                barcode=_format_barcode(number) if is_wholesale else None,
                style_code=product.family if is_wholesale else None,
            )
        )
    return tuple(published)


def compute_size_popularity(size_count: int) -> np.ndarray:
    """Return each size's relative demand, which is 1 just below the middle of the run."""
    return np.exp(-(((np.linspace(0, 1, size_count) - 0.42) / 0.35) ** 2))


def _transfer_unstocked_style(product: Product) -> Product:
    if not (product.shop.is_own and product.style.name == UNSTOCKED_STYLE):
        return product
    shop = PERMANENT_SALE_SHOP
    prefix = shop.name[:2].upper()
    sku, family = prefix + product.sku[2:], prefix + product.family[2:]
    return replace(product, shop=shop, brand=shop.brands[1], sku=sku, family=family)


def _set_prices(
    product: Product, observation: Observation, today: date, sale_draw: float
) -> Observation:
    """Convert and discount the prices. `sale_draw` is uniform on [0, 1), and fixed by family."""
    shop, style = product.shop, product.style
    factor = OVERPRICING if shop.is_own and style.name == OVERPRICED_STYLE else 1
    factor /= EXCHANGE_RATES.get(shop.currency, 1)
    price = float(round(observation.price * factor))
    full_price = float(round((observation.list_price or observation.price) * factor))
    if shop == PERMANENT_SALE_SHOP and sale_draw < _PERMANENT_SALE_SHARE:
        full_price = float(round(full_price * _PERMANENT_LIST_FACTOR))
    is_sale_day = shop == SALE_SHOP and observation.day == today
    if is_sale_day and style.planted != "riser" and sale_draw < _SALE_SHARE:
        price = float(round(full_price * _SALE_FACTOR))
    return replace(observation, price=price, list_price=full_price if full_price > price else None)


def _simulate_sizes(
    product: Product, today: date, appeal: float, rng: Generator
) -> Iterator[dict[str, bool]]:
    """Yield the availability by size for each observation: a Markov chain for each size."""
    sizes = product.shop.sizes
    popularity, in_stock = compute_size_popularity(len(sizes)), np.ones(len(sizes), bool)
    for observation in product.observations:
        remaining = (today - observation.day) / _DEMAND_RAMP
        demand = appeal * np.interp(remaining, (0, 1), (_FINAL_DEMAND[product.style.planted], 1))
        draws = rng.random(len(sizes))
        sells_out = draws < _SIZE_SELL_OUT_PROBABILITY * demand * popularity
        in_stock = np.where(in_stock, ~sells_out, draws < _SIZE_RESTOCK_PROBABILITY)
        in_stock[-1] |= not in_stock.any()
        yield dict(zip(sizes, (in_stock & observation.in_stock).tolist(), strict=True))


def _format_barcode(number: int) -> str:
    """Return an EAN-13 with the prefix 200, which GS1 reserves for restricted circulation."""
    digits = f"200{number:09}"
    checksum = sum(map(int, digits[::2])) + 3 * sum(map(int, digits[1::2]))
    return f"{digits}{-checksum % 10}"
