"""Trend classification on simulated histories, including artefacts that resemble trends."""

import numpy as np
import pytest

from rank.momentum.stage import compute_momentum
from tests.support.histories import SimulatedMarket, get_all_flagged, get_flagged

DAY = "DATE '2025-01-06' + 7 * {}".format


def create_small_market(**options):
    return SimulatedMarket(
        **{"products": 900, "styles": 10, "partial_crawl_rate": 0, "weekly_ratings": 2} | options
    )


def fetch_rows(database, query):
    return database.sql(query).fetchall()


@pytest.fixture(scope="module")
def unchanged_market():
    return create_small_market().analyse()


@pytest.mark.slow
def test_planted_trends_are_detected_without_false_alarms():
    detected_count = planted_count = false_alarm_count = 0
    for seed in range(8):
        market = SimulatedMarket(seed)
        expected = market.plant_random_trends()
        detected_count += len(get_flagged(market.analyse()).items() & expected.items())
        planted_count += len(expected)
        false_alarm_count += bool(get_all_flagged(SimulatedMarket(100 + seed).analyse()))
    assert detected_count >= 0.9 * planted_count
    assert false_alarm_count <= 1


def test_trend_depends_on_growth_not_size():
    database = create_small_market().plant_trend(9, 3).analyse()
    assert get_flagged(database) == {9: "trending"}
    assert get_flagged(database, "data.snapshot_of(data.scope_of(NULL, NULL, NULL, NULL))")[0] == (
        "trending"
    )
    [(basis, low, high, reason)] = fetch_rows(
        database, "SELECT basis, momentum_low, momentum_high, reason FROM styles WHERE style_id = 9"
    )
    assert basis == "history" and 2 < low < 8 < high
    assert "4 shops from 6 Jan to 24 Mar 2025" in reason and "cannot tell a trend" in reason
    assert fetch_rows(database, "SELECT stage FROM styles WHERE style_id = 0") == [("staple",)]


def test_a_rising_colour_and_its_combinations_are_flagged():
    database = create_small_market().plant_trend(4, 3).analyse()
    assert get_flagged(database, "trait_momentum", "name")["red"] == "trending"
    assert get_flagged(database, "combinations", "name")["red + striped"] == "trending"


def test_combination_is_better_rated_only_if_it_beats_every_subset():
    database = create_small_market().analyse(
        "UPDATE raw_products SET popularity = popularity + 0.1 "
        "WHERE colour = 'navy' OR (colour = 'black' AND pattern = 'printed')"
    )
    assert fetch_rows(database, "SELECT name FROM combinations WHERE is_better_rated") == [
        ("black + printed",)
    ]


def test_classification_is_computed_within_the_scope():
    database = create_small_market().analyse(
        "UPDATE raw_observations "
        "SET rating_count = rating_count + ((day - DATE '2025-01-06') / 7) ^ 2 * 3 "
        "WHERE product IN (SELECT product FROM raw_products WHERE style = 2 AND shop = 1)"
    )
    assert get_flagged(database, "styles_in(from_sources := ['shop 1'])")[2] == "trending"
    assert get_flagged(database, "styles_in(from_sources := ['shop 0', 'shop 2'])") == {}
    assert fetch_rows(database, "FROM styles_in(in_verticals := ['dress'])") == []


def test_momentum_depends_on_recent_rate_not_total_count():
    database = create_small_market(churn=0).analyse(f"""
        UPDATE raw_observations SET rating_count = 48213 WHERE product = 0;
        DELETE FROM raw_observations WHERE product = 1 AND day < {DAY(8)};
        UPDATE raw_observations SET rating_count = 4 * (day - ({DAY(8)})) WHERE product = 1;
        UPDATE raw_observations
        SET rating_count = greatest(day - ({DAY(7)}), 0) * 20 + (day - ({DAY(0)})) / 7
        WHERE product = 2;
    """)
    stalled, recent, accelerating = fetch_rows(
        database,
        "SELECT momentum_low, momentum_high, status FROM product_momentum "
        "WHERE product_id IN ('p0', 'p1', 'p2') ORDER BY product_id",
    )
    assert recent[0] > 1 and recent[0] > stalled[1]
    assert accelerating[2] == "trending"


@pytest.mark.slow
@pytest.mark.parametrize(
    "counts",
    [
        f"rating_count = if(day < {DAY(9)}, 5300, 5400), is_rounded = true",
        f"rating_count = if(day < {DAY(9)}, 5300, 5400)",
        f"rating_count = rating_count + if(day < {DAY(9)}, 900, 0)",
        f"rating_count = rating_count + if(day < {DAY(9)}, 0, 900)",
        f"rating_count = rating_count + if(day = {DAY(9)}, 0, 900)",
        f"rating_count = if(day IN ({DAY(8)}, {DAY(10)}), 0, rating_count)",
        f"rating_count = rating_count + if(day < {DAY(8)}, 0, 700) + if(day < {DAY(10)}, 0, 900)",
    ],
    ids=[
        "rounded",
        "rounded unmarked",
        "purged",
        "merged",
        "restored",
        "blank twice",
        "merged twice",
    ],
)
def test_rating_count_artefacts_are_not_momentum(counts):
    style = "product IN (SELECT product FROM raw_products WHERE style = 3)"
    assert (
        get_all_flagged(
            create_small_market().analyse(f"UPDATE raw_observations SET {counts} WHERE {style}")
        )
        == {}
    )


@pytest.mark.slow
def test_additional_colourways_do_not_change_demand(unchanged_market):
    database = create_small_market().analyse(f"""
        CREATE TEMP TABLE lead AS
        SELECT arg_max(product, rating_count) AS product FROM raw_observations
        WHERE product IN (SELECT product FROM raw_observations GROUP BY ALL HAVING count(*) = 12);
        INSERT INTO raw_products SELECT raw_products.*
        REPLACE (9000 + n AS product, 9000 + n AS design)
        FROM raw_products JOIN lead USING (product), range(10) AS more(n);
        INSERT INTO raw_observations SELECT raw_observations.* REPLACE (9000 + n AS product)
        FROM raw_observations JOIN lead USING (product), range(10) AS more(n) WHERE day > {DAY(5)};
    """)
    demand = "SELECT style_id, demand_change, ratings_per_day FROM styles ORDER BY ALL"
    assert fetch_rows(database, demand) == fetch_rows(unchanged_market, demand)
    assert get_flagged(database) == {}


def test_duplicate_photos_in_another_shop_do_not_change_shares(unchanged_market):
    database = create_small_market().analyse(f"""
        INSERT INTO raw_products
        SELECT * REPLACE (9000 + product AS product, 9000 + product AS family, 1 AS shop)
        FROM raw_products WHERE style = 2 AND shop = 0 AND product < 900;
        INSERT INTO raw_observations SELECT * REPLACE (9000 + product AS product)
        FROM raw_observations
        WHERE 9000 + product IN (SELECT product FROM raw_products) AND day > {DAY(5)};
    """)
    shares = "SELECT style_id, share, share_before, share_after FROM styles ORDER BY ALL"
    assert fetch_rows(database, shares) == fetch_rows(unchanged_market, shares)


@pytest.mark.slow
@pytest.mark.parametrize(
    "deletion_filter",
    [
        f"shop = 0 AND (day < {DAY(6)} OR style > 2)",
        f"shop = 0 AND day >= {DAY(6)} AND style < 3",
        f"day = {DAY(11)} AND style < 3",
        f"day = {DAY(11)} AND style IN (3, 7)",
        f"day = {DAY(0)} AND style IN (3, 7)",
        f"shop < 3 AND day > {DAY(3)} AND style = 9",
    ],
    ids=[
        "a shop added",
        "half its pages lost",
        "the last crawls short",
        "the last a little short",
        "the first a little short",
        "a page no longer read",
    ],
)
def test_coverage_change_is_not_a_trend(deletion_filter):
    database = create_small_market().analyse(f"""
        UPDATE raw_observations SET location = 'second page'
        WHERE product IN (SELECT product FROM raw_products WHERE style = 9)
        AND {"style = 9" in deletion_filter};
        DELETE FROM raw_observations USING raw_products
        WHERE raw_observations.product = raw_products.product AND {deletion_filter};
    """)
    assert get_all_flagged(database) == {}
    [(share_ratio,)] = fetch_rows(
        database, "SELECT max(share) / min(share) FROM style_weeks WHERE style_id = 0"
    )
    assert share_ratio < 1.25


def analyse_seasonal_market(weeks, peak):
    """A style that triples every 52 weeks, for the last time `peak` weeks before the end."""
    weeks_from_peak = (np.arange(weeks) - (weeks - 1 - peak) + 26) % 52 - 26
    return create_small_market(
        weeks=weeks, paths={5: 1 + 2 * np.exp(-((weeks_from_peak / 8) ** 2))}
    ).analyse()


@pytest.mark.slow
@pytest.mark.parametrize("peak", [0, 12, 30])
def test_a_peak_in_both_years_is_seasonal(peak):
    database = analyse_seasonal_market(105, peak)
    assert fetch_rows(database, "SELECT style_id, status FROM styles WHERE stage = 'seasonal'") == [
        (5, "steady")
    ]


def test_seasonality_is_undetermined_under_two_years():
    query = "SELECT status, can_tell_season, reason FROM styles WHERE style_id = 5"
    [(status, can_tell, reason)] = fetch_rows(analyse_seasonal_market(60, 0), query)
    assert (status, can_tell) == ("trending", False)
    assert "cannot tell a trend from a season" in reason


def test_stalled_rise_is_peaking():
    path = np.append(np.geomspace(1, 3, 14), np.full(13, 3))
    database = create_small_market(weeks=27, paths={5: path}).analyse()
    assert fetch_rows(database, "SELECT style_id FROM styles WHERE stage = 'peaking'") == [(5,)]


def test_sell_outs_require_full_price_and_list_price_is_ignored():
    database = create_small_market(churn=0).analyse(f"""
        UPDATE raw_observations SET in_stock = true, price = 20 WHERE product < 5;
        UPDATE raw_observations SET in_stock = false WHERE product IN (0, 1) AND day = {DAY(8)};
        UPDATE raw_observations SET price = 14 WHERE product = 1 AND day > {DAY(5)};
        UPDATE raw_observations SET list_price = 60 WHERE product = 2;
        DELETE FROM raw_observations WHERE product = 3 AND day > {DAY(5)};
        UPDATE raw_observations SET price = 2000, currency = 'JPY' WHERE product = 4
        AND day < {DAY(5)};
    """)
    assert fetch_rows(
        database,
        "SELECT sell_outs, restocks, markdowns, markdown, has_unseen_list_price "
        "FROM product_momentum JOIN data.prices USING (product_id) "
        "WHERE product_id SIMILAR TO 'p[0-4]' ORDER BY product_id",
    ) == [
        (1, 1, 0, 0, False),
        (0, 1, 1, 0.3, False),
        (0, 0, 0, 0, True),
        *[(0, 0, 0, 0, False)] * 2,
    ]


def test_markdowns_alone_classify_a_style_as_lagging():
    database = create_small_market().analyse(f"""
        UPDATE raw_observations SET rating_count = NULL;
        UPDATE raw_observations SET price = price / 2
        WHERE day > {DAY(6)} AND product IN (SELECT product FROM raw_products WHERE style = 4);
    """)
    assert get_flagged(database) == {4: "lagging"}


def test_a_shop_wide_sale_makes_no_style_fade():
    database = create_small_market(shops=2).analyse(f"""
        UPDATE raw_observations SET rating_count = NULL;
        UPDATE raw_observations SET price = price / 2
        WHERE day > {DAY(6)} AND product IN (SELECT product FROM raw_products WHERE style % 2 = 0);
    """)
    assert get_all_flagged(database) == {}


def test_history_under_two_weeks_has_snapshot_basis():
    database = create_small_market(weeks=2).plant_trend(9, 3).analyse()
    assert fetch_rows(database, "SELECT DISTINCT basis, stage FROM styles") == [
        ("snapshot", "too early to say")
    ]


def test_own_range_counts_only_when_selected():
    staging = create_small_market().build_staging(f"""
        DELETE FROM raw_observations USING raw_products
        WHERE raw_observations.product = raw_products.product AND shop = 0 AND style = 1
        AND day < {DAY(6)};
    """)
    staging.connection.execute("UPDATE data.products SET is_own = source = 'shop 0'")
    compute_momentum(staging)
    assert get_flagged(staging.connection) == {}
    assert get_flagged(staging.connection, "styles_in(from_sources := ['shop 0'])")[1] == "trending"


def test_changed_url_starts_a_new_series():
    database = create_small_market().analyse(f"""
        UPDATE raw_observations
        SET location = if(day < {DAY(6)}, 'https://a.example/all', 'https://a.example/new');
        DELETE FROM raw_observations USING raw_products
        WHERE raw_observations.product = raw_products.product AND style = if(day < {DAY(6)}, 3, 4);
    """)
    assert get_all_flagged(database) == {}


def test_stale_shops_are_excluded():
    of_one_shop = "raw_products WHERE raw_observations.product = raw_products.product AND shop = 0"
    market = create_small_market().plant_trend(9, 3)
    database = market.analyse(f"""
        DELETE FROM raw_observations USING {of_one_shop} AND day > {DAY(0)};
        UPDATE raw_observations SET day = {DAY(60)} FROM {of_one_shop};
    """)
    assert fetch_rows(database, "SELECT DISTINCT basis FROM styles") == [("snapshot",)]
    assert fetch_rows(database, "SELECT count(momentum) FROM product_momentum") == [(0,)]


def test_price_outlier_is_not_the_full_price():
    database = create_small_market(churn=0).analyse(
        f"UPDATE raw_observations SET price = if(day = {DAY(4)}, 5400, 54) WHERE product = 0"
    )
    query = "SELECT full_price, markdown FROM data.prices WHERE product_id = 'p0'"
    assert fetch_rows(database, query) == [(54, 0)]


def test_rising_share_with_falling_demand_is_peaking():
    market = create_small_market().plant_trend(4, 2.2)
    database = market.analyse(f"""
        UPDATE raw_observations SET rating_count = 40 * sqrt((day - ({DAY(0)})) / 7 + 1)
        WHERE product IN (SELECT product FROM raw_products WHERE style = 4);
    """)
    assert fetch_rows(database, "SELECT stage FROM styles WHERE style_id = 4") == [("peaking",)]
