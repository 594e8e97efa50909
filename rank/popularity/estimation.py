"""The stage that estimates the popularity of rated products."""

import numpy as np
import pyarrow as pa

from rank.popularity.beta_binomial import compute_posterior, fit_prior
from warehouse import arrays
from warehouse.database import Database, load_script

_RATING_POOLS = load_script(__file__, "rating_pools")

_COLUMNS = ("popularity", "popularity_low", "popularity_high", "prior_mean", "prior_weight")


def estimate_popularity(ledger: Database) -> pa.Table:
    """Fit a beta prior per source, and compute the posterior of each pool of ratings.

    Returns:
        One row per `source`, `family_id`, `rating` and count of `ratings`, with the posterior's
        mean and 95% credible interval, from 0 to 1, and the prior's mean and weight.
    """
    pools = ledger.fetch_arrow(_RATING_POOLS)
    columns = arrays.to_numpy_columns(pools)
    estimates = np.empty((len(_COLUMNS), len(pools)))
    for source in pools["source"].unique().to_pylist():
        mask = columns["source"] == source
        stars, counts = columns["rating"][mask], columns["ratings"][mask].astype(np.float64)
        prior = fit_prior(stars, counts)
        posterior = compute_posterior(stars, counts, prior)
        estimates[:, mask] = np.broadcast_arrays(
            posterior.mean, posterior.low, posterior.high, prior.mean, prior.weight
        )
    return pa.table([*pools.columns, *estimates], [*pools.column_names, *_COLUMNS])
