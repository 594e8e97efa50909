"""Prices and stock use every observation of a daily history."""

from itertools import pairwise

import numpy as np
import pytest

from tests.support.histories import FIRST_DAY, SimulatedMarket

DAY_COUNT = 28
# Per product: (prices, in_stock) for its first days, whose last values then repeat, and the
# expected (full_price, markdown, markdowns, sell_outs, restocks).
CASES = [
    ([40] * 4 + [20], [True], (40, 0.5, 1, 0, 0)),
    ([40] * 8 + [20, 20, 40], [True], (40, 0, 1, 0, 0)),
    ([40], [True, False, True], (40, 0, 0, 1, 1)),
    ([40], [True] * 8 + [False, True, False, True], (40, 0, 0, 2, 2)),
    ([40, 20, None, 20], [True, None, False, None, True], (40, 0.5, 1, 0, 1)),
    ([54] * 9 + [5400] * 3 + [54], [True], (54, 0, 0, 0, 0)),
    ([200, 200, 40], [True], (200, 0.8, 1, 0, 0)),
    ([None], [None], (None, None, 0, 0, 0)),
]


def measure_daily_history(histories, day_count):
    """Measure a one-shop market in which product `index` has `histories[index]`."""
    rows = [
        str((product, day, prices[: day + 1][-1], stock[: day + 1][-1]))
        for product, (prices, stock) in enumerate(histories)
        for day in range(day_count)
    ]
    market = SimulatedMarket(
        products=len(histories), styles=4, shops=1, weeks=1, partial_crawl_rate=0
    )
    return market.analyse(f"""
        CREATE OR REPLACE TABLE raw_observations AS
        SELECT raw_observations.*
        REPLACE (day + age AS day, daily.price AS price, daily.in_stock AS in_stock)
        FROM raw_observations JOIN (VALUES {", ".join(rows).replace("None", "NULL")})
            AS daily(product, age, price, in_stock) USING (product);
    """)


def get_product_figures(database):
    return database.sql(
        "SELECT full_price, markdown, markdowns, sell_outs, restocks "
        "FROM data.prices JOIN product_momentum USING (product_id) ORDER BY product_id[2:]::INTEGER"
    ).fetchall()


@pytest.mark.parametrize("day_count", [5, DAY_COUNT])
def test_markdown_in_the_first_week_is_reported(day_count):
    database = measure_daily_history([CASES[0][:2]], day_count)
    assert get_product_figures(database) == [CASES[0][2]]


def test_changes_within_a_week_are_counted_for_products_and_styles():
    database = measure_daily_history([case[:2] for case in CASES], DAY_COUNT)
    expected = [case[2] for case in CASES]
    assert get_product_figures(database) == expected
    totals = database.sql("SELECT sum(markdowns), sum(sell_outs), sum(restocks) FROM styles")
    assert totals.fetchall() == [tuple(np.sum([figures[2:] for figures in expected], axis=0))]


def test_new_in_starts_at_the_first_crawl_of_a_daily_history():
    database = measure_daily_history([([40], [True])] * 8, DAY_COUNT)
    assert database.sql("SELECT comparable_since FROM data.watching").fetchall() == [
        (FIRST_DAY.item(),)
    ]


def test_random_histories_match_a_day_by_day_count():
    rng = np.random.default_rng(0)
    prices = rng.choice([20, 30, 40], (40, DAY_COUNT), p=[0.1, 0.8, 0.1]).tolist()
    stock = (rng.random((40, DAY_COUNT)) < 0.8).tolist()
    expected = []
    for daily_prices, daily_stock in zip(prices, stock, strict=True):
        is_reduced = (daily_prices < np.maximum.accumulate(daily_prices)).tolist()
        transitions = list(pairwise(zip(is_reduced, daily_stock, strict=True)))
        expected.append(
            (
                max(daily_prices),
                round(1 - daily_prices[-1] / max(daily_prices), 4),
                sum(after[0] > before[0] for before, after in transitions),
                transitions.count(((False, True), (False, False))),
                sum(after[1] > before[1] for before, after in transitions),
            )
        )
    database = measure_daily_history(list(zip(prices, stock, strict=True)), DAY_COUNT)
    assert get_product_figures(database) == expected


def test_two_snapshots_give_no_shelf_score():
    market = SimulatedMarket(products=200, styles=4, shops=1, weeks=4, partial_crawl_rate=0)
    database = market.analyse(
        f"DELETE FROM raw_observations WHERE day - DATE '{FIRST_DAY}' IN (7, 14)"
    )
    query = "SELECT DISTINCT shelf_score, shelf_variance FROM data.evidence"
    assert database.sql(query).fetchall() == [(0, 0)]
