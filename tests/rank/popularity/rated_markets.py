"""Simulated examples with a known relation between appearance and rating."""

import numpy as np

from rank.popularity.predictor import Examples

FEATURE_COUNT = 40

NO_SIGNAL = {
    "ratings are noise": {},
    "60 brands differ in look and rating": {"by_brand": 1},
    "6 brands do": {"by_brand": 1, "brands": 6},
    "2 brands do": {"by_brand": 1, "brands": 2},
    "sources differ in look and rating": {"by_source": 2},
    "colourways share a rating": {"colourways": 5, "brands": 1},
}


def simulate_examples(
    seed, *, size=400, signal=0, brands=60, by_brand=0, by_source=0, colourways=1
):
    """`signal` is the fraction of a design's own variance that its features explain."""
    rng = np.random.default_rng(seed)
    count = size // colourways
    # As in real embeddings, a few directions hold most of the variance.
    scales = 1 / np.arange(1, FEATURE_COUNT + 1) ** 0.7
    features = rng.normal(size=(count, FEATURE_COUNT)) * scales
    explained = features @ rng.normal(size=FEATURE_COUNT)
    outcomes = signal**0.5 * explained / explained.std() + (1 - signal) ** 0.5 * rng.normal(
        size=count
    )
    shares = 1 / np.arange(3, brands + 3)
    brand = rng.choice(brands, count, p=shares / shares.sum())
    source = np.arange(count) % 3
    for labels, strength in ((brand, by_brand), (source, by_source)):
        features += strength * (rng.normal(size=(labels.max() + 1, FEATURE_COUNT)) * scales)[labels]
        outcomes += strength * rng.normal(size=labels.max() + 1)[labels]
    family = np.arange(count).repeat(colourways)
    return Examples(
        features=features[family] + rng.normal(0, 0.01, (len(family), FEATURE_COUNT)),
        blocks=np.arange(FEATURE_COUNT) % 3,
        popularity=0.7 + 0.04 * outcomes[family],
        sources=source[family],
        brands=brand[family],
        families=family,
    )
