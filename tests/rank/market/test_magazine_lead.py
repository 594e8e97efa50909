import numpy as np
import pytest

from rank.market.magazine_lead import estimate_lead


def simulate_series(seed, effect_size):
    rng = np.random.default_rng(seed)
    stories = rng.poisson(rng.uniform(0.2, 2, 15), (40, 15)).astype(float)
    steps = rng.normal(0, 1, (40, 15)) + effect_size * np.roll(stories - stories.mean(0), 5, axis=0)
    return stories, steps.cumsum(0)


def test_lead_is_recovered_at_its_lag():
    lead = estimate_lead(*simulate_series(0, effect_size=0.4))
    assert lead.weeks == 5 and lead.p_value < 0.01


@pytest.mark.slow
def test_false_positive_rate_is_controlled_across_lags():
    assert (
        np.mean(
            [
                estimate_lead(*simulate_series(seed, effect_size=0)).p_value <= 0.05
                for seed in range(100)
            ]
        )
        < 0.1
    )
