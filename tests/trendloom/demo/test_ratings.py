from datetime import date

import numpy as np
import pyarrow as pa
import pytest

from recommend.twins.features import ATTRIBUTE_SCHEMA, Entities
from recommend.twins.recommender import RATING_SCHEMA, Recommender
from recommend.twins.tables import read_ratings
from trendloom.demo.market import build_market
from trendloom.demo.ratings import simulate_shoppers, write_ratings


@pytest.mark.slow
def test_recommender_recovers_the_planted_twins(tmp_path):
    market = build_market(date(2026, 6, 1))
    shoppers, table = simulate_shoppers(market), read_ratings(write_ratings(market, tmp_path)[0])
    levels = np.array(table.columns["rating"], int) - 1
    ratings = pa.table([table.columns["user"], table.columns["item"], levels], schema=RATING_SCHEMA)
    styles = [
        {"owner": product.sku, "trait": "style", "term": product.style.name, "amount": 1}
        for product in market.listed_products
    ]
    users = Entities(
        pa.array([shopper.user for shopper in shoppers]), ATTRIBUTE_SCHEMA.empty_table()
    )
    items = Entities(
        pa.array([product.sku for product in market.listed_products]),
        pa.Table.from_pylist(styles, ATTRIBUTE_SCHEMA),
    )
    embeddings = Recommender.fit(ratings, users, items, 5).users.taste_embeddings
    nearest_indices = (embeddings @ embeddings.T - 2 * np.eye(len(embeddings))).argmax(axis=1)
    pairs = [
        (shopper, shoppers[index]) for shopper, index in zip(shoppers, nearest_indices, strict=True)
    ]
    assert np.mean([shopper.twin == neighbour.user for shopper, neighbour in pairs]) > 0.7
    assert np.mean([shopper.segment == neighbour.segment for shopper, neighbour in pairs]) > 0.95
