"""`demo`: the pipeline recovers the sample market's ground truth, and prints no noise."""

import re
from collections import Counter, namedtuple
from datetime import date

import pytest
from sklearn.metrics import homogeneity_score

from tests.support.commands import call_main, is_progress_line
from tests.support.workspaces import query_published
from trendloom.demo.market import build_market
from trendloom.demo.merchandising import PERMANENT_SALE_SHOP
from trendloom.demo.stockist import STOCKIST_SOURCE

MARKET = build_market(date.today())
TRUE_STYLES = {product.sku: product.style for product in MARKET.products}

Product = namedtuple("Product", "sku detected_category style_id status presence")


@pytest.fixture
def products(demo):
    query = (
        f"SELECT {', '.join(Product._fields)} "
        "FROM products JOIN garments USING (product_id) JOIN styles USING (style_id)"
    )
    return [Product(*row) for row in query_published(demo[0], query)]


def test_every_site_is_crawled_completely_and_joined_to_its_history(demo, products):
    expected_rows = {
        "SELECT outcome, count(*) FROM runs GROUP BY 1": [("complete", 5)],
        "SELECT count(DISTINCT observed_on) FROM observations": [(17,)],
        "SELECT count(DISTINCT story_url) FROM photos": [(10,)],
    }
    assert {query: query_published(demo[0], query) for query in expected_rows} == expected_rows
    assert sorted(product.sku for product in products) == sorted(TRUE_STYLES)
    listed_skus = {product.sku for product in products if product.presence == "listed"}
    assert listed_skus == {product.sku for product in MARKET.listed_products}


def test_detected_categories_match_the_drawn_garments(products):
    matches = [row.detected_category == TRUE_STYLES[row.sku].category for row in products]
    assert sum(matches) > 0.85 * len(products)


def test_styles_are_homogeneous(products):
    true_labels = [TRUE_STYLES[product.sku].name for product in products]
    assert homogeneity_score(true_labels, [product.style_id for product in products]) > 0.95


def test_planted_trends_are_classified_correctly(products):
    true_trends = [TRUE_STYLES[product.sku].planted for product in products]
    totals = Counter(true_trends)
    confusion = Counter(zip(true_trends, (product.status for product in products), strict=True))
    assert confusion["riser", "trending"] > 0.7 * totals["riser"]
    assert confusion["faller", "lagging"] > 0.7 * totals["faller"]
    assert confusion["flat", "steady"] > 0.95 * totals["flat"]


@pytest.mark.parametrize(
    ("status", "keywords"),
    [
        ("trending", ["wide-leg", "breton", "bomber", "floral"]),
        ("lagging", ["skinny", "graphic", "utility", "gingham"]),
    ],
)
def test_risers_and_fallers_are_named_for_what_moves(demo, status, keywords):
    rows = query_published(demo[0], f"SELECT lower(name) FROM styles WHERE status = '{status}'")
    assert [word for word in keywords if not any(word in name for (name,) in rows)] == []


def test_smallest_faller_is_named_and_its_interval_is_below_zero(demo):
    """It has too few products for a verdict after the correction for multiple tests."""
    query = "SELECT momentum_high < 0 FROM styles WHERE name = 'Lilac sweatshirts'"
    assert query_published(demo[0], query) == [(True,)]


def test_style_names_are_unique_and_have_no_numbers(demo):
    names = [name for (name,) in query_published(demo[0], "SELECT name FROM styles")]
    assert len(set(names)) == len(names)
    assert not re.search(r"\d|Mixed|Other|group", " ".join(names)), names


def test_photos_add_attributes_that_titles_lack(demo):
    query = """
        SELECT avg((pattern IS NOT DISTINCT FROM 'plain')::INTEGER)
        FROM garments JOIN products USING (product_id) WHERE name LIKE '%Cotton T-Shirt%'
    """
    assert query_published(demo[0], query)[0][0] > 0.8
    contradictions = """
        SELECT count(*) FROM garments JOIN attributes USING (garment_id)
        WHERE pattern = 'plain' AND attribute = 'print' AND origin = 'photo'
    """
    assert query_published(demo[0], contradictions) == [(0,)]
    followed = query_published(demo[0], "SELECT attribute, value, status FROM trait_momentum")
    assert ("silhouette", "skinny", "lagging") in followed


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT kind FROM kind_price_positions WHERE verdict = 'dearer'", "hoodie"),
        ("SELECT rival_source FROM matches WHERE status = 'exact'", STOCKIST_SOURCE),
        ("SELECT currency FROM shop_profiles", "GBP"),
        ("SELECT source FROM shop_profiles WHERE category = 'all' AND discounted_share > 0.6",
         PERMANENT_SALE_SHOP.source),
        ("SELECT broken_runs > 0 AND launches > 0 FROM shop_profiles WHERE category = 'all'", True),
        ("SELECT category FROM shop_exclusives WHERE value = 'floral'", "dress"),
        ("SELECT size FROM trackers WHERE name = 'Barrel-leg jeans'", 14),
    ],
)  # fmt: skip
def test_planted_prices_sizes_and_trackers_are_found(demo, query, expected):
    assert set(query_published(demo[0], query)) == {(expected,)}


def test_every_output_is_labelled_as_simulated(demo):
    workspace, log = demo
    assert "Simulated data" in log
    for command in ("top", "trends"):
        assert "Simulated data" in (result := call_main(workspace, command)).stderr
    assert "Rising (trending, from history)" in result.stdout
    assert query_published(workspace, "SELECT bool_and(is_simulated) FROM sources") == [(True,)]


def test_log_has_only_the_report_progress_and_notices(demo):
    """The log interleaves standard output, which holds the report, with standard error."""
    run_log, last_notice, dashboard_log = demo[1].partition("Try: trendloom ")
    unexpected_lines = [
        line
        for line in run_log.splitlines()
        if not line.startswith(("Simulated data: ", "  sample-market/", "Published "))
        and " (simulated): complete, " not in line
        and not is_progress_line(line)
    ]
    assert last_notice and unexpected_lines == []
    assert not re.search(r"Warning|WARNING|Error|Traceback", dashboard_log), dashboard_log
