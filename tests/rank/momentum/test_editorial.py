"""Magazine and street photos are evidence of their own."""

import csv
from datetime import date
from pathlib import Path

from rank import momentum
from rank.momentum.trait_queries import list_traits
from tests.support.commands import call_main
from tests.support.histories import SimulatedMarket, get_flagged
from tests.support.workspaces import query_published
from warehouse.database import Database, load_script
from warehouse.publication import open_publication
from warehouse.scope import Scope

EDITORIAL_VIEWS = load_script(Path(momentum.__file__).with_name("editorial_views.sql"))


def test_magazine_photos_add_to_no_style_or_colour(demo):
    [(stocked, shown, products, looks)] = query_published(
        demo[0],
        """
        SELECT
            (SELECT sum(size) FROM styles), (SELECT sum(size) FROM editorial_styles),
            count(DISTINCT unit) FILTER (product_id IS NOT NULL),
            count(DISTINCT unit) FILTER (product_id IS NULL)
        FROM data.garments WHERE is_counted AND is_current
        """,
    )
    assert looks and (stocked, shown) == (products, looks)
    with open_publication(demo[0]) as publication:
        traits = list_traits(publication, Scope(), "top", date.min)
    assert query_published(
        demo[0],
        "SELECT count(*) FROM product_attributes JOIN products USING (product_id) "
        "WHERE category = 'top' AND presence != 'delisted' AND attribute = 'colour'",
    ) == [(sum(trait.garments for trait in traits if trait.attribute == "colour"),)]


def test_a_magazine_has_its_own_trends_and_stocks_nothing(demo):
    arguments = "trends", "--source", "Warp Notes (simulated)"
    output = call_main(demo[0], *arguments).stdout
    assert "Most shown" in output and "stocked" not in output
    rows = list(csv.DictReader(call_main(demo[0], *arguments, "--csv").stdout.splitlines()))
    assert {row["topic"] for row in rows} == {"editorial"}


def test_editorial_verdicts_count_stories_not_photos():
    """Style 0 takes over the later stories from style 1. Style 2 has one late, large shoot."""
    database = SimulatedMarket(products=60, styles=6, weeks=1).analyse()
    database.execute("""
        CREATE TABLE data.sources AS SELECT 'magazine' AS source, false AS is_own;
        CREATE TEMP TABLE looks AS
        SELECT 1000 + range AS id, range AS story, range AS day, CASE
            WHEN range % 2 = 0 THEN 3 + range // 2 % 2 WHEN range < 90 THEN 1 ELSE 0 END AS style_id
        FROM range(180)
        UNION ALL SELECT 2000 + range, 179, 179, 2 FROM range(200);
        CREATE OR REPLACE TABLE data.photos AS
        SELECT id AS use_id, 'd' || id AS design_id, 'story ' || story AS story_url,
            DATE '2025-01-06' + day::INTEGER AS published_on
        FROM looks;
        INSERT INTO data.garments BY NAME
        SELECT id AS use_id, id AS unit, style_id, 'magazine' AS source, 'top' AS category,
            true AS is_counted, true AS is_current
        FROM looks;
    """)
    Database(database).execute(EDITORIAL_VIEWS)
    assert get_flagged(database, "editorial_styles") == {0: "trending", 1: "lagging"}
