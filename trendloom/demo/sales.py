"""Simulated sales of the sample market's own shop, which follow the planted trends."""

from pathlib import Path

import numpy as np

from trendloom.demo.files import write_table
from trendloom.demo.market import Market

_WEEKLY_UNITS = {"riser": 30, "flat": 14, "faller": 6}


def write_sales(market: Market, directory: Path, seed: int = 0) -> Path:
    """Write weekly Poisson sales as a CSV file for `trendloom import sales`."""
    rng = np.random.default_rng(seed)
    rows = []
    for product in (product for product in market.products if product.shop.is_own):
        mean_units = _WEEKLY_UNITS[product.style.planted] * rng.lognormal(0, 0.3)
        for observation in product.observations:
            units = int(rng.poisson(mean_units)) * observation.in_stock
            rows.append((product.sku, observation.day, units, units * observation.price))
    return write_table(directory / "sales.csv", ("sku", "date", "units", "revenue"), rows)
