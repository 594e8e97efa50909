"""Statistics for the change in the rate at which sizes sell out, in a shop without ratings.

The model is a Poisson regression of sell-outs on time, with an effect for each snapshot and the
sizes in stock as exposure. A size sells out only once, so it has no effect for each product.
`verdict_macros.sql` adds the subject's intercept from the sums.
"""

import numpy as np

from rank.momentum.deltas import ObservationDeltas


def score_size_sell_outs(
    deltas: ObservationDeltas,
    sell_outs: np.ndarray,
    sizes_at_risk: np.ndarray,
    snapshot_times: np.ndarray,
    product_count: int,
) -> dict[str, np.ndarray]:
    """Return sums by product, each of shape (product_count,).

    Args:
        sell_outs: Sizes that sold out at full price during each delta.
        sizes_at_risk: Sizes in stock at full price at the start of each delta.
        snapshot_times: From 0 to 1 over the quarter, shape (snapshot_count,).
    """
    observed, exposure = np.minimum(sell_outs, sizes_at_risk), sizes_at_risk * deltas.days
    rates = np.bincount(deltas.end, observed) / np.bincount(deltas.end, exposure).clip(1)
    expected = exposure * rates[deltas.end]
    times = (snapshot_times[deltas.start] + snapshot_times[deltas.end]) / 2
    terms = {
        "size_excess": observed - expected,
        "size_excess_time": (observed - expected) * times,
        "size_expected": expected,
        "size_expected_time": expected * times,
        "size_expected_time_squared": expected * times**2,
        "size_exposure": exposure,
        "size_exposure_time": exposure * times,
    }
    return {name: np.bincount(deltas.product, term, product_count) for name, term in terms.items()}
