"""Simulated outfits and baskets, with planted groups of compatible styles."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from trendloom.demo.files import write_table
from trendloom.demo.market import Market
from trendloom.demo.products import Product

# A partition of the styles. No colour rule yields these groups, so a model must learn them.
COMPATIBILITY_GROUPS = {
    "Seaside": (
        "Navy Breton tops, Pink spotted blouses, Pale wide-leg jeans, Denim jackets, "
        "Blue gingham sundresses, Red polka-dot dresses"
    ),
    "Country": (
        "Yellow cable knits, Rust pleated skirts, Camel coats, Green floral dresses"
    ),
    "Night out": (
        "Lilac sweatshirts, White t-shirts, Black skinny jeans, Green tartan minis, "
        "Burgundy bombers, Black slip dresses"
    ),
    "Workwear": (
        "Red check shirts, Grey hoodies, Black graphic t-shirts, Indigo straight jeans, "
        "Olive utility jackets"
    ),
    "Clubhouse": "Green polos, Blue striped shirts, Stone chinos, Olive shorts",
}  # fmt: skip

_OUTFIT_COUNT, _BASKET_COUNT = 300, 800
_BOTTOM_CATEGORIES = ("trousers", "skirt", "shorts")


def get_compatibility_group(product: Product) -> str:
    """Return the ground truth: the group of styles with which `product` is compatible."""
    return next(
        name for name, styles in COMPATIBILITY_GROUPS.items() if product.style.name in styles
    )


def simulate_outfits(market: Market, count: int, rng: Generator) -> list[list[Product]]:
    """Sample `count` outfits, each from a single compatibility group."""
    groups = [
        [product for product in market.listed_products if get_compatibility_group(product) == name]
        for name in COMPATIBILITY_GROUPS
    ]
    return [_sample_outfit(groups[number % len(groups)], rng) for number in range(count)]


def _sample_outfit(products: list[Product], rng: Generator) -> list[Product]:
    has_dresses = any(product.style.category == "dress" for product in products)
    slots = [("dress",)] if has_dresses and rng.random() < 0.3 else [("top",), _BOTTOM_CATEGORIES]
    candidates_by_slot = (
        [product for product in products if product.style.category in categories]
        for categories in (*slots, ("outerwear",))
    )
    return [
        candidates[rng.integers(len(candidates))] for candidates in candidates_by_slot if candidates
    ]


def write_outfits(market: Market, directory: Path) -> tuple[Path, Path]:
    """Write the CSV files of outfits and of baskets for `trendloom import outfits`."""
    rng = np.random.default_rng(0)
    outfits = simulate_outfits(market, _OUTFIT_COUNT, rng)
    # Half of all baskets include the best seller, independently of their other products.
    best_seller = next(
        product for product in market.listed_products if product.style.name == "White t-shirts"
    )
    baskets = [
        [*outfit[: rng.integers(1, 4)], *[best_seller] * (rng.random() < 0.5)]
        for outfit in simulate_outfits(market, _BASKET_COUNT, rng)
    ]
    outfit_table, basket_table = (
        write_table(
            directory / f"{noun}s.csv",
            (noun, "sku"),
            ((number, product.sku) for number, group in enumerate(groups, 1) for product in group),
        )
        for noun, groups in (("outfit", outfits), ("basket", baskets))
    )
    return outfit_table, basket_table
