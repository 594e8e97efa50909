"""Estimates the demand for each of one shop's products, as a multiple of a typical product's.

Demand grows with the sum of two rates. Sales from deep stock leave no trace, so their rate has a
log-normal prior that follows the listing. Sales that empty a size are counted, in a gamma-Poisson
model. Where units sold are known, they update the demand as a measurement of its logarithm.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

_GAMMA_SHAPE, _GAMMA_RATE = 0.05, 0.1
"""In sell-outs seen and expected. The shape is small because a few products have most of them."""
_BASE_RATE = 0.25
"""The median of the unseen rate, as a multiple of the shop's mean sell-out rate."""
_BASE_LOG_SD = 1.5
_DEPTH_LOG_SD = 0.5
"""A size that sells out may have held few units or many."""
_RATE_EXPONENT = 0.6
"""Sell-outs rise faster than sales do, since a size must first run through its stock."""
_LOWER_TAIL_FACTOR = 1.4
"""The logarithm of sales is skewed: a product with deep stock can sell next to nothing unseen."""
_QUANTILES = np.array([[0.5], [0.025], [0.975]])


@dataclass(frozen=True)
class DemandEvidence:
    """One shop's products in one period. Arrays have shape (product_count,); unknown is NaN."""

    sell_outs: np.ndarray
    restocks: np.ndarray
    size_days: np.ndarray
    """Days in stock at full price times the number of sizes."""
    units: np.ndarray
    unit_days: np.ndarray
    """The days over which `units` were counted."""
    peak_stock: np.ndarray
    best_position: np.ndarray
    ratings_per_day: np.ndarray
    rating_count: np.ndarray
    full_price: np.ndarray
    share_sold_out: np.ndarray
    """Of the sizes of a full-price product that was not followed over time."""
    is_unavailable: np.ndarray
    """1 if it was observed for at least 7 days and was never in stock, so that it sold nothing."""


class DemandEstimate(NamedTuple):
    """Posterior medians and 95% intervals, each of shape (product_count,)."""

    demand: np.ndarray
    demand_low: np.ndarray
    demand_high: np.ndarray


def compute_prior_scores(evidence: DemandEvidence) -> np.ndarray:
    """Return the prior mean of the logarithm of each product's unseen rate."""
    # Lifetime counts favour old products, so they only break ties.
    ratings = np.nan_to_num(evidence.ratings_per_day) + 1e-9 * np.nan_to_num(evidence.rating_count)
    # Price alone must not rank a product about which nothing else is known.
    price = np.where(evidence.size_days > 0, evidence.full_price, np.nan)
    # One returned garment can restock a size, so restocks are no count of sales.
    restock_rates = evidence.restocks / (evidence.size_days + 1)
    return (
        0.1 * _compute_normal_scores(-evidence.best_position)
        + 0.3 * _compute_normal_scores(ratings)
        + 0.5 * _compute_normal_scores(restock_rates)
        + 0.5 * _compute_normal_scores(-price)
        + 0.5 * _compute_normal_scores(evidence.share_sold_out)
        - 3 * np.nan_to_num(evidence.is_unavailable)
    )


def estimate_posterior(
    evidence: DemandEvidence, prior_scores: np.ndarray | float
) -> DemandEstimate:
    """Return each product's demand. It is 1 for a product with a score of 0 and no evidence."""
    expected = evidence.size_days * evidence.sell_outs.sum() / max(evidence.size_days.sum(), 1)
    shapes, indices = np.unique(_GAMMA_SHAPE + evidence.sell_outs, return_inverse=True)
    seen_rates = special.gammaincinv(shapes, _QUANTILES)[:, indices] / (_GAMMA_RATE + expected)
    seen_rates *= np.exp(_DEPTH_LOG_SD * special.ndtri(_QUANTILES))
    unseen_rates = _BASE_RATE * np.exp(prior_scores + _BASE_LOG_SD * special.ndtri(_QUANTILES))
    typical_rate = _BASE_RATE + special.gammaincinv(_GAMMA_SHAPE, 0.5) / _GAMMA_RATE
    log_quantiles = _RATE_EXPONENT * np.log((seen_rates + unseen_rates) / typical_rate)
    log_quantiles[1] += (_LOWER_TAIL_FACTOR - 1) * (log_quantiles[1] - log_quantiles[0])
    median, low, high = np.exp(_update_with_units(log_quantiles, evidence))
    has_sold_nothing = (evidence.is_unavailable == 1) & ~(evidence.units > 0)
    return DemandEstimate(median, np.where(has_sold_nothing, 0, low), high)


def _compute_normal_scores(values: np.ndarray) -> np.ndarray:
    """Return the standard normal quantile of each value's mid-rank, and 0 for NaN."""
    is_known = ~np.isnan(values)
    _, indices, counts = np.unique(values[is_known], return_inverse=True, return_counts=True)
    scores = np.zeros(len(values))
    scores[is_known] = special.ndtri((counts.cumsum() - counts / 2) / counts.sum())[indices]
    return scores


def _update_with_units(log_quantiles: np.ndarray, evidence: DemandEvidence) -> np.ndarray:
    """Return `log_quantiles`, shape (3, product_count), updated where units sold are known.

    With stock counts, units a day and the share of stock sold a day weigh equally.
    """
    is_counted = evidence.unit_days > 0
    if not is_counted.any():
        return log_quantiles
    units, days = evidence.units[is_counted].clip(0) + 0.5, evidence.unit_days[is_counted]
    stock = np.nan_to_num(evidence.peak_stock[is_counted], nan=1)
    measurements = np.log(units / days / np.sqrt(stock))
    measurements -= np.median(measurements)
    median, low, high = quantiles = log_quantiles[:, is_counted]
    prior_variance = ((high - low) / (2 * special.ndtri(0.975))) ** 2
    # Poisson noise, and a day's sales that vary by about a third whatever their number.
    gain = prior_variance / (prior_variance + 1 / units + 0.1 / days)
    updated = log_quantiles.copy()
    updated[:, is_counted] = (
        median + gain * (measurements - median) + np.sqrt(1 - gain) * (quantiles - median)
    )
    return updated
