import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rank.popularity.beta_binomial import BetaPrior, compute_posterior, fit_prior

RATINGS = st.lists(st.tuples(st.floats(1, 5), st.integers(1, 10**6)), max_size=12)


def test_prior_is_recovered_and_intervals_have_nominal_coverage():
    rng = np.random.default_rng(0)
    truth, counts = rng.beta(0.7 * 50, 0.3 * 50, 4000), rng.integers(1, 400, 4000)
    stars = 1 + 4 * rng.binomial(counts, truth) / counts
    prior = fit_prior(stars, counts)
    assert abs(prior.mean - 0.7) < 0.01 and 42 < prior.weight < 58
    posterior = compute_posterior(stars, counts, prior)
    assert 0.93 < np.mean((posterior.low < truth) & (truth < posterior.high)) < 0.97


@given(RATINGS)
def test_fifty_ratings_of_4_7_outrank_ten_of_5_under_any_prior(others):
    stars, counts = np.array([(4.7, 50), (5.0, 10), *others]).T
    posterior = compute_posterior(stars, counts, fit_prior(stars, counts))
    assert posterior.low[0] > posterior.low[1] and posterior.mean[0] > posterior.mean[1]
    assert ((posterior.low < posterior.mean) & (posterior.mean < posterior.high)).all()


@given(st.floats(1, 4.9), st.integers(1, 10**5))
def test_more_stars_rank_higher(stars, count):
    posterior = compute_posterior(
        np.array([stars, stars + 0.1]), np.array([count] * 2), BetaPrior(0.75, 30)
    )
    assert posterior.low[1] > posterior.low[0]
