"""Seasonal indices of garment types: a month's share of demand relative to the year's mean."""

import tomllib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from rank.planning import Hemisphere
from warehouse.taxonomy import GarmentKind

type SeasonBasis = Literal["sales", "market", "calendar"]

SELLING_PERIOD = timedelta(weeks=8)
"""How long a range is taken to sell, from its delivery date."""

_PRIOR_COUNT = 10
"""The weight of the calendar in a measured index, in units or products per month."""
_STOCK_ELASTICITY = 0.5
"""The exponent that converts an index of demand to one of stock, which varies less."""
_SOUTHERN_CURRENCIES = {"ARS", "AUD", "BOB", "BRL", "CLP", "NZD", "PEN", "PYG", "UYU", "ZAR"}


@dataclass(frozen=True, slots=True)
class MonthlyCount:
    """The units sold, or the mean number of products listed, in one month of any year."""

    category: str
    kind: str | None
    month: int
    count: float


@dataclass(frozen=True)
class Seasons:
    """Seasonal indices: measured where `measured_profiles` has the garment, else the calendar's."""

    hemisphere: Hemisphere
    basis: SeasonBasis = "calendar"
    measured_profiles: Mapping[GarmentKind, np.ndarray] = field(default_factory=dict)
    """Shape (12,), from January."""
    annual_shares: Mapping[GarmentKind, float] = field(default_factory=dict)
    """The mean monthly share of each garment in `measured_profiles`."""

    def get_profile(self, garment: GarmentKind, fabric: str | None = None) -> np.ndarray:
        """Return the index of each month, shape (12,)."""
        garment_profiles, fabric_profiles = _load_calendar(self.hemisphere)
        profile = self.measured_profiles.get(garment)
        if profile is None:
            category_profile = garment_profiles.get(garment.category, np.ones(12))
            profile = garment_profiles.get(garment.kind, category_profile)
        return profile * fabric_profiles.get(fabric, 1)

    def compute_stock_index(self, profile: np.ndarray, day: date) -> float:
        """Return the factor by which the season raises the number of products listed on `day`."""
        index = average_profile(profile, day, day)
        return index if self.basis == "market" else float(index**_STOCK_ELASTICITY)


def average_profile(profile: np.ndarray, first_day: date, last_day: date) -> float:
    """Return the mean index from `first_day` to `last_day`, interpolated between mid-months."""
    return float(profile @ _compute_month_weights(first_day, last_day))


def fit_seasons(
    counts: Iterable[MonthlyCount], basis: SeasonBasis, hemisphere: Hemisphere
) -> Seasons:
    """Estimate each garment's indices from its share of `counts`, shrunk towards the calendar."""
    observed: dict[GarmentKind, np.ndarray] = defaultdict(lambda: np.zeros(12))
    for row in counts:
        observed[GarmentKind(row.category, row.kind)][row.month - 1] += max(row.count, 0)
    totals, calendar = sum(observed.values(), np.zeros(12)), Seasons(hemisphere)
    profiles, shares = {}, {}
    for garment, garment_counts in observed.items():
        if garment_counts.any():
            shares[garment] = float(np.mean(garment_counts[totals > 0] / totals[totals > 0]))
            expected = totals * shares[garment]
            prior = _PRIOR_COUNT * calendar.get_profile(garment)
            profiles[garment] = (garment_counts + prior) / (expected + _PRIOR_COUNT)
    return Seasons(hemisphere, basis, profiles, shares)


def infer_hemisphere(currency: str | None) -> Hemisphere:
    """Return the hemisphere of the country that uses `currency`, by default the northern."""
    return "south" if currency in _SOUTHERN_CURRENCIES else "north"


@cache
def _compute_month_weights(first_day: date, last_day: date) -> np.ndarray:
    days = first_day.timetuple().tm_yday + np.arange((last_day - first_day).days + 1)
    distances = np.abs((days[:, None] * 12 / 365.25 - 0.5 - np.arange(12) + 6) % 12 - 6)
    return np.asarray((1 - distances).clip(0).mean(axis=0))


@cache
def _load_calendar(hemisphere: Hemisphere) -> list[dict[str | None, np.ndarray]]:
    """Return the profiles by garment name, and the profiles by fabric."""
    calendar = tomllib.loads(Path(__file__).with_name("calendar.toml").read_text("utf-8"))
    profiles = {
        name: np.roll(indices, 6 if hemisphere == "south" else 0) / np.mean(indices)
        for name, indices in calendar["profiles"].items()
    }
    return [
        {value: profiles[name] for name, values in calendar[table].items() for value in values}
        for table in ("garments", "fabrics")
    ]
