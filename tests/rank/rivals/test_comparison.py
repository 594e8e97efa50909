"""Shops side by side and launches, from one crawl of a planted market."""

import csv
from datetime import date, timedelta

import pytest

from rank.listing.product_filter import ProductFilter
from rank.listing.totals import count_products
from tests.support.commands import call_main
from tests.support.fixtures import save_table
from tests.support.pipeline import run_stages
from tests.support.workspaces import prepend_settings, query_published
from warehouse.publication import open_publication
from warehouse.scope import Scope
from warehouse.workspace import Workspace

SETTINGS = """
currency = "GBP"
exchange_rates = { EUR = 0.5 }
sources = [
    { name = "mine", locations = ["mine.csv"], currency = "GBP", own = true },
    { name = "paris", locations = ["paris.csv"], currency = "EUR" },
    { name = "all new", locations = ["new.csv"], currency = "GBP" },
]
"""


def make_rows(count, name, price, age_days=None, **columns):
    if age_days is not None:
        columns["launch_date"] = date.today() - timedelta(days=age_days)
    return [
        {"sku": f"{name} {price} {age_days} {number}", "name": name, "price": price, **columns}
        for number in range(count)
    ]


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("rivals"))
    prepend_settings(workspace, SETTINGS)
    rival_rows = [
        *make_rows(10, "Wool cardigan", 100, 27, sizes="S:0|M:2|L:1"),
        *make_rows(2, "Wool cardigan", 200, 28, sizes="S:1|M:2|L:1"),
        *make_rows(16, "White linen dress", 60, 90, list_price=80),
        *make_rows(10, "Straight jeans", 20, 90),
        *make_rows(2, "Straight jeans", 20, 3),
    ]
    own_rows = [*make_rows(3, "Cream cotton dress", 40), *make_rows(1, "Straight jeans", 30)]
    save_table(workspace.root / "paris.csv", rival_rows)
    save_table(workspace.root / "mine.csv", own_rows)
    outliers = [*make_rows(1, "Straight jeans", 1, 1), *make_rows(1, "Straight jeans", 900, 1)]
    save_table(workspace.root / "new.csv", [*make_rows(20, "Straight jeans", 25, 1), *outliers])
    run_stages(workspace)
    return workspace


def read_csv_output(workspace, *arguments):
    result = call_main(workspace, *arguments, "--csv")
    assert result.returncode == 0, result.stderr
    return list(csv.DictReader(result.stdout.splitlines()))


def test_a_profile_is_in_the_home_currency_and_unknown_stays_unknown(market):
    query = """
        SELECT
            source, products, entry_price, median_price, top_price, commonest_price,
            discounted_share, discount_depth, launch_share, broken_run_share
        FROM shop_profiles WHERE category = 'all' AND source != 'all new' ORDER BY source
    """
    assert query_published(market, query) == [
        ("mine", 4, 30, 40, 40, 40, 0, None, None, None),
        ("paris", 40, 10, 30, 100, 30, 0.4, 0.25, 0.3, 0.8333),
    ]


def test_one_outlier_sets_neither_the_entry_nor_the_top_price(market):
    query = """
        SELECT entry_price, entry_price_products, top_price, top_price_products
        FROM shop_profiles WHERE category = 'all' AND source = 'all new'
    """
    assert query_published(market, query) == [(25, 20, 25, 20)]


def test_a_rival_is_listed_beside_the_own_shop_within_the_scope(market):
    scope = "--vertical", "dress", "--vertical", "trousers"
    rows = read_csv_output(market, "rivals", "paris", "--by", "category", *scope)
    assert [(row["source"], row["category"], row["share"]) for row in rows] == [
        ("mine", "dress", "0.75"),
        ("mine", "trousers", "0.25"),
        ("paris", "dress", "0.5714"),
        ("paris", "trousers", "0.4286"),
    ]
    rows = read_csv_output(market, "rivals", "paris", "--source", "paris")
    assert [row["source"] for row in rows] == ["mine", "paris"]
    assert "Choose from: mine, all new, paris" in call_main(market, "rivals", "lyon").stderr


def test_attributes_are_compared_with_the_own_range(market):
    rows = read_csv_output(market, "rivals", "paris", "--by", "attribute")
    shares = {(row["source"], row["value"]): (row["share"], row["own_share"]) for row in rows}
    assert shares["paris", "jeans"] == ("0.5", "1.0")
    assert shares["paris", "cardigan"] == ("0.5", "0.0")


def test_exclusives_are_missing_categories_kinds_and_values(market):
    """White dresses are no exclusive, because cream is a shade of white."""
    rows = read_csv_output(market, "rivals", "--by", "exclusive")
    assert [(row["source"], row["category"], row["value"], row["products"]) for row in rows] == [
        ("paris", "outerwear", "outerwear", "12"),
        ("paris", "outerwear", "cardigan", "12"),
        ("paris", "dress", "linen", "16"),
    ]


def test_launches_are_compared_within_each_shop(market):
    """Most launches are jeans, but only because one shop sells nothing else."""
    rows = read_csv_output(market, "launches", "--by", "attribute")
    flagged = [row["value"] for row in rows if row["is_over_represented"].lower() == "true"]
    assert "cardigan" in flagged and "jeans" not in flagged and "dress" not in flagged
    assert len(read_csv_output(market, "launches", "--source", "paris")) == 12
    assert "already gone cannot be seen" in call_main(market, "launches").stderr
    with open_publication(market) as publication:
        product_filter = ProductFilter(is_recent=True, attribute="kind:cardigan")
        assert count_products(publication, Scope(), product_filter).products == 10
