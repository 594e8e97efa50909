"""Subjects of every topic, measured within any scope, on simulated histories."""

from datetime import date

import numpy as np
import pytest
from scipy.stats import false_discovery_control

from rank.forecast.queries import forecast_subject
from rank.momentum.history import list_past_verdicts, list_shop_shares, list_subject_weeks
from rank.momentum.movements import list_movements
from rank.momentum.snapshots import Crawl, select_snapshots
from rank.momentum.stage import compute_momentum
from rank.momentum.subjects import find_subject, list_subjects
from rank.momentum.trait_queries import list_traits
from rank.momentum.verdict_record import VerdictRecord, get_verdict_record
from tests.support.histories import SimulatedMarket, get_flagged
from warehouse.publication import Publication
from warehouse.scope import Scope

DAY = "DATE '2025-01-06' + 7 * {}".format
SHOP_1 = Scope(sources=["shop 1"])


def analyse_market(market, mutation_sql="", staging_sql=""):
    """`staging_sql` alters the tables that `SimulatedMarket.build_staging` made."""
    staging = market.build_staging(mutation_sql)
    staging.connection.execute(f"""
        CREATE TABLE sources AS SELECT DISTINCT source, true AS is_simulated FROM data.crawls;
        CREATE VIEW runs AS FROM sources;
        {staging_sql}
    """)
    compute_momentum(staging)
    return staging


def select_products(condition):
    return f"product_id IN (SELECT 'p' || product FROM raw_products WHERE {condition})"


@pytest.fixture(scope="module")
def publication():
    """Coats without photos fade. A tracker quadruples, except in shop 1, where it is steady."""
    market = SimulatedMarket(products=1500, styles=10, shops=3, weeks=22, partial_crawl_rate=0)
    market.plant_trend(5, 0.1).plant_trend(8, 4).plant_trend(9, 1)
    coats, tracked = select_products("style = 5"), select_products("style = if(shop = 1, 9, 8)")
    staging = analyse_market(
        market,
        "UPDATE raw_observations SET rating_count = NULL",
        f"""
        CREATE VIEW attributes AS SELECT garment_id, 'colour' AS attribute, colour AS value
        FROM data.garments;
        DELETE FROM data.garments WHERE {coats};
        UPDATE data.products SET category = 'outerwear', kind = 'coat' WHERE {coats};
        UPDATE data.prices SET category = 'outerwear', kind = 'coat' WHERE {coats};
        INSERT INTO entered.trackers VALUES (1, 'Barrel'), (2, 'Unsold');
        INSERT INTO data.tracker_products SELECT 1, product_id FROM data.products WHERE {tracked};
        """,
    )
    return Publication(staging)


def test_traits_do_not_count_towards_the_false_discovery_rate_of_attributes():
    market = SimulatedMarket(products=600, styles=6, shops=1).plant_trend(4, 2)
    staging = analyse_market(
        market, staging_sql="UPDATE data.products SET category = 'dress' WHERE product % 2 = 0"
    )
    tests = staging.connection.sql("""
        SELECT p_value, q_value
        FROM data.tests_of(['trait'], [0], data.scope_of(NULL, NULL, NULL, NULL))
        WHERE topic = 'attribute'
    """).fetchnumpy()
    assert tests["q_value"].min() < 0.01
    expected = false_discovery_control(tests["p_value"].clip(max=1))
    assert tests["q_value"] == pytest.approx(expected, rel=1e-6, abs=0)


def test_kinds_and_categories_without_photos_have_verdicts(publication):
    [movement] = list_movements(publication, Scope(), "lagging", 1)
    assert movement.subject.key == "kind:coat"
    assert [other.key for other in movement.related] == ["category:outerwear"]


def test_products_without_photos_dilute_no_style(publication):
    styles = list_subjects(publication, Scope(), "style")
    assert sum(style.share_after for style in styles) == pytest.approx(1)
    categories = list_subjects(publication, Scope(), "category")
    assert sum(category.products for category in categories) == 1500


def test_tracker_views_include_an_empty_tracker(publication):
    sql = publication.database.connection.sql
    assert sql("SELECT name, size > 0, status FROM trackers ORDER BY name").fetchall() == [
        ("Barrel", True, "trending"),
        ("Unsold", False, "steady"),
    ]
    assert sql("SELECT name, count(*) FROM tracker_weeks GROUP BY ALL").fetchall() == [
        ("Barrel", 22)
    ]


@pytest.mark.parametrize("scope", [Scope(), SHOP_1, Scope(prices=["entry"])])
def test_chart_starts_and_ends_at_the_verdicts_shares(publication, scope):
    for topic, subject_id in (("tracker", 1), ("style", 0), ("trait", "top:colour:red")):
        subject = find_subject(publication, scope, topic, subject_id)
        weeks = list_subject_weeks(publication, scope, subject, subject.first_day)
        assert (weeks[0].share, weeks[-1].share) == pytest.approx(
            (subject.share_before, subject.share_after), abs=1e-8
        )


def test_forecast_and_past_verdicts_obey_the_scope(publication):
    statuses = []
    for scope in (Scope(), SHOP_1):
        tracker = find_subject(publication, scope, "tracker", 1)
        forecast = forecast_subject(publication, scope, tracker)[0]
        assert forecast.share == pytest.approx(tracker.share_after, rel=0.2)
        verdicts = {v.weeks_ago: v for v in list_past_verdicts(publication, scope, tracker)}
        assert list(verdicts) == [1, 4, 8, 13]
        statuses.append(verdicts[4].status)
    assert statuses == ["trending", "steady"]


def test_past_verdict_has_its_outcome_after_eight_weeks(publication):
    coats = find_subject(publication, Scope(), "kind", "coat")
    _, recent, verdict, _ = list_past_verdicts(publication, Scope(), coats)
    assert (verdict.judged_on, verdict.stage) == (date(2025, 4, 7), "fading")
    assert (verdict.outcome, recent.outcome) == ("fell", "too early to say")


def test_shops_add_up_to_the_subject(publication):
    tracker = find_subject(publication, Scope(), "tracker", 1)
    shops = list_shop_shares(publication, Scope(), tracker)
    assert sum(shop.products for shop in shops) == tracker.products
    assert min(shops, key=lambda shop: shop.share).source == "shop 1"


def test_combinations_are_counted_within_the_scope(publication):
    traits = {trait.name: trait for trait in list_traits(publication, SHOP_1, "top", date.min)}
    [(expected,)] = publication.database.connection.sql(
        "SELECT count(*) FROM data.garments "
        "WHERE source = 'shop 1' AND is_current AND colour = 'black' AND pattern = 'plain'"
    ).fetchall()
    assert traits["black + plain"].designs == expected
    assert traits["black + plain"].shares[-1] == pytest.approx(traits["black + plain"].share)


@pytest.mark.slow
def test_a_moving_pool_is_named_and_its_styles_keep_their_own_figures():
    """The rising style is split into eight look-alikes, each too small for a verdict."""
    market = SimulatedMarket(products=900, styles=10, partial_crawl_rate=0).plant_trend(7, 2.2)
    publication = Publication(
        analyse_market(
            market,
            "UPDATE raw_observations SET rating_count = NULL",
            """
            UPDATE data.garments SET style_id = 20 + garment_id % 8,
                embedding = list_transform(embedding, lambda value: 0.9 * value)
            WHERE style_id = 7;
            INSERT INTO data.styles SELECT range, 'top', 'Part ' || range, NULL FROM range(20, 28);
            """,
        )
    )
    movement, *others = list_movements(publication, Scope(), "trending", 9, "style", "pool")
    assert not any(other.subject.topic == "pool" or other.subject.is_pooled for other in others)
    pool, parts = movement.subject, [s for s in movement.related if s.topic == "style"]
    assert pool.topic == "pool" and pool.name.endswith(" and look-alikes")
    assert len(parts) >= 5
    for part in parts:
        assert part.is_pooled and f'"{part.name} and look-alikes"' in part.reason
        assert part.share_after < pool.share_after / 4


@pytest.mark.slow
def test_photos_of_only_the_latest_products_make_no_colour_rise():
    market = SimulatedMarket(products=3000, styles=10, churn=0.08, partial_crawl_rate=0)
    staging = analyse_market(market, staging_sql="DELETE FROM data.garments WHERE NOT is_current")
    assert get_flagged(staging.connection, "subjects", "name") == {}


@pytest.mark.slow
@pytest.mark.parametrize(("growth", "expected"), [(1, {}), (5, {5: "trending"})])
def test_sizes_selling_out_faster_are_demand_in_an_unrated_shop(growth, expected):
    """Style 3 always sells out fastest, which is no change. Style 5's rate grows by `growth`."""
    market = SimulatedMarket(products=900, styles=10, partial_crawl_rate=0)
    database = market.analyse(f"""
        UPDATE raw_observations SET rating_count = NULL, sizes_in_stock = '["S", "M", "L"]';
        INSERT INTO raw_size_sell_outs
        SELECT product, day FROM raw_observations JOIN raw_products USING (product)
        WHERE hash(product, day) % 1000 < CASE style
            WHEN 3 THEN 500
            WHEN 5 THEN 100 * {growth} ^ ((day - ({DAY(0)})) / 77)
            ELSE 100
        END;
    """)
    assert get_flagged(database) == expected


@pytest.mark.parametrize(
    ("counts", "first_comparable_day"),
    [
        ([1000, 1002] * 5 + [1600] * 12, 10),
        ([1000, 1002] * 10 + [1600], 20),
        ([1000, 1002] * 10 + [880, 1000, 1001], 0),
        ([1000, 1002] * 10 + [500], 0),
    ],
    ids=["a section is added", "within the last week", "a short day", "a short last day"],
)
def test_new_in_restarts_after_an_overnight_jump(counts, first_comparable_day):
    crawls = [Crawl("shop", day, True, count, ["list"]) for day, count in enumerate(counts)]
    assert select_snapshots(crawls).comparable_since == first_comparable_day


@pytest.mark.parametrize(
    ("final_factor", "expected_text", "is_misleading"),
    [
        (25, "moving in 100%, held in 0% and reversed in 0%, so they beat", False),
        (1, "so they did not beat", True),
    ],
)
def test_record_compares_earlier_verdicts_with_what_followed(
    final_factor, expected_text, is_misleading
):
    market = SimulatedMarket(products=1500, styles=50, shops=1, weeks=20, partial_crawl_rate=0)
    for style in range(38, 50):
        market.paths[style] = np.append(np.geomspace(1, 6, 12), np.geomspace(6, final_factor, 8))
    staging = analyse_market(
        market,
        "UPDATE raw_observations SET rating_count = NULL; UPDATE raw_products SET colour = 'red'",
    )
    record = get_verdict_record(Publication(staging))
    assert expected_text in record.describe_outcomes() and record.is_misleading == is_misleading


def test_a_few_reversed_verdicts_are_no_record():
    record = VerdictRecord(continued_count=0, held_count=0, reversed_count=9)
    assert not record.is_misleading and "Too few" in record.describe_outcomes()
