"""Simulated shipments of a styling service, with a planted pair of co-occurring styles."""

from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from numpy.random import Generator

from trendloom.demo.files import write_table
from trendloom.demo.market import Market
from trendloom.demo.styles import Style

_SHIPMENT_COUNTS = {"Ada": 32, "Bea": 26, "Cleo": 22, "Dara": 18, "Esme": 14, "Faye": 10}
"""The number of shipments to each client."""
SIGNATURE = ("Navy Breton tops", "Pale wide-leg jeans")
"""The ground truth: every second shipment has both, so their notes should be consonant."""

_SLOTS = (("top",), ("trousers", "skirt", "shorts"), ("dress", "outerwear"), ("top", "dress"))
_INTERVAL_DAYS = (7, 14, 14, 14, 21, 28)


def write_shipments(market: Market, directory: Path, seed: int = 0) -> Path:
    """Write a CSV file for `trendloom import shipments`."""
    rng = np.random.default_rng(seed)
    skus = {
        style: [product.sku for product in market.products if product.style == style]
        for style in market.styles
    }
    rows = (
        (f"{client} (simulated)", day, rng.choice(skus[style]))
        for client, count in _SHIPMENT_COUNTS.items()
        for day, style in _simulate_shipments(market, count, rng)
    )
    return write_table(directory / "shipments.csv", ("client", "date", "item"), rows)


def _simulate_shipments(market: Market, count: int, rng: Generator) -> Iterator[tuple[date, Style]]:
    preferences = rng.gamma(0.8, size=len(market.styles))
    signature = [style for style in market.styles if style.name in SIGNATURE]
    for index, age_days in enumerate(rng.choice(_INTERVAL_DAYS, count).cumsum()[::-1].tolist()):
        shipment = list(signature) if index % 2 == 0 else []
        for categories in _SLOTS[len(shipment) : rng.integers(3, 5)]:
            weights = preferences * [
                style.category in categories and style not in shipment for style in market.styles
            ]
            shipment.append(market.styles[rng.choice(len(weights), p=weights / weights.sum())])
        yield from ((market.today - timedelta(days=age_days), style) for style in shipment)
