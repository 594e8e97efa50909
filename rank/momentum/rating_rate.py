"""Each product's recent rating rate, and a test of whether it has changed."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from rank.momentum.deltas import ObservationDeltas

_RECENT_DAYS = 28
_MIN_DISPERSION = 0.1
_EPSILON = 1e-9


@dataclass(frozen=True)
class RatingRates:
    """Arrays of shape (product_count,). NaN without two valid deltas, one of them recent."""

    ratings_per_day: np.ndarray
    earlier_ratings_per_day: np.ndarray
    momentum: np.ndarray
    """The gamma-Poisson posterior mean of the rate, as a multiple of the shop's mean rate."""
    momentum_low: np.ndarray
    momentum_high: np.ndarray
    p_value: np.ndarray
    """Of a two-sided conditional binomial test of change, adjusted for shop-wide changes."""
    is_faster: np.ndarray


def estimate_rating_rates(
    deltas: ObservationDeltas, days: np.ndarray, product_count: int
) -> RatingRates:
    """Estimate rates from the last quarter's `deltas`. `days` has each snapshot's day number."""
    deltas = deltas.select(np.flatnonzero(~np.isnan(deltas.gained)))
    is_recent = days[deltas.end] > days[-1] - _RECENT_DAYS

    def sum_by_product(values: np.ndarray) -> np.ndarray:
        return np.bincount(deltas.product, values, product_count)

    gained, elapsed = sum_by_product(deltas.gained), sum_by_product(deltas.days)
    recent, recent_days = (
        sum_by_product(deltas.gained * is_recent),
        sum_by_product(deltas.days * is_recent),
    )
    delta_count, recent_count = (
        sum_by_product(np.ones(len(is_recent))),
        sum_by_product(1.0 * is_recent),
    )
    baseline = (gained / (elapsed + _EPSILON))[deltas.product] * deltas.days
    expected = baseline * _estimate_snapshot_effects(deltas, baseline)
    dispersion = _estimate_dispersion(deltas, expected, delta_count)
    is_known = (delta_count > 1) & (recent_count > 0)

    in_shop_rate = deltas.is_representative & is_recent
    shop_rate = (deltas.gained[in_shop_rate].sum() + 1) / (deltas.days[in_shop_rate].sum() + 1)
    recent_weight = 1 / (1 + dispersion * recent / (recent_count + _EPSILON))
    shape, rate = 1 + recent_weight * recent, 1 + recent_weight * recent_days * shop_rate
    low, high = (special.gammaincinv(shape, tail) / rate for tail in (0.025, 0.975))

    # Given their total, recent ratings are binomial. Overdispersion reduces the effective count.
    share = (sum_by_product(expected * is_recent) / (sum_by_product(expected) + _EPSILON)).clip(
        _EPSILON, 1 - _EPSILON
    )
    total_weight = 1 / (1 + dispersion * gained / (delta_count + _EPSILON))
    recent_ratings, earlier_ratings = (
        recent * total_weight + _EPSILON,
        (gained - recent) * total_weight + _EPSILON,
    )
    p_faster = special.betainc(recent_ratings, earlier_ratings + 1, share)
    p_slower = special.betainc(earlier_ratings, recent_ratings + 1, 1 - share)

    def mask_unknown(values: np.ndarray, condition: np.ndarray | bool = True) -> np.ndarray:
        return np.where(is_known & condition, values, np.nan)

    has_past = delta_count > recent_count
    return RatingRates(
        ratings_per_day=mask_unknown(recent / (recent_days + _EPSILON)),
        earlier_ratings_per_day=mask_unknown(
            (gained - recent) / (elapsed - recent_days + _EPSILON), has_past
        ),
        momentum=mask_unknown(shape / rate),
        momentum_low=mask_unknown(low),
        momentum_high=mask_unknown(high),
        p_value=mask_unknown((2 * np.minimum(p_faster, p_slower)).clip(0, 1), has_past),
        is_faster=p_faster < p_slower,
    )


def _estimate_snapshot_effects(deltas: ObservationDeltas, baseline: np.ndarray) -> np.ndarray:
    """Return each delta's shop-wide rate multiplier. Weights bound any product's influence."""
    weights = deltas.is_representative / (1 + baseline)
    observed, expected = (
        np.bincount(deltas.end, weights * values, 1) + 1 for values in (deltas.gained, baseline)
    )
    return (observed / expected)[deltas.end]


def _estimate_dispersion(
    deltas: ObservationDeltas, expected: np.ndarray, delta_count: np.ndarray
) -> float:
    """Return the negative binomial's dispersion: variance = mean + dispersion * mean ** 2."""
    delta_counts = delta_count[deltas.product]
    weights = deltas.is_representative * (delta_counts > 2) / (1 + expected) ** 2
    excess = (deltas.gained - expected) ** 2 * delta_counts / (
        delta_counts - 1 + _EPSILON
    ) - expected
    return max(
        float((weights * excess).sum() + 1) / ((weights * expected**2).sum() + 1), _MIN_DISPERSION
    )
