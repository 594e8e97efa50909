"""Currencies, discounts, sales and gaps, end to end from tables with planted prices."""

import csv
import io
from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from rank.listing.product_filter import ProductFilter
from rank.listing.totals import count_products
from rank.market import discounts
from rank.market.counterparts import include_counterparts
from rank.market.queries import list_magazine_gaps, list_price_ladders
from rank.market.range_gaps import list_range_gaps
from rank.pricing.dated_rates import import_rates
from rank.pricing.rates import describe_rates
from tests.support.commands import call_main
from tests.support.fixtures import save_table
from tests.support.pipeline import run_stages
from tests.support.workspaces import prepend_settings, query_published
from warehouse.publication import open_publication
from warehouse.scope import Scope
from warehouse.settings import Source
from warehouse.settings_editor import save_sources
from warehouse.workspace import Workspace

DAYS = [date(2026, 1, 5) + timedelta(weeks=week) for week in range(12)]


def list_rows(name, count, prices, list_price=None):
    """`prices` are those of the last crawls. `list_price` is shown where it is higher."""
    return [
        {"date": day, "sku": f"{name} {index}", "name": name, "price": price}
        | {"list_price": list_price if list_price and list_price > price else ""}
        for day, price in zip(DAYS[-len(prices) :], prices, strict=True)
        for index in range(count)
    ]


ROWS_BY_SOURCE = {
    ("north", "GBP"): [
        *list_rows("T-shirt", 24, [10] * 3 + [7, 7] + [10] * 7, list_price=10),
        *list_rows("Hoodie", 8, [30] * 12),
        *list_rows("Polo shirt", 8, [30] * 12),
        *list_rows("Blouse", 8, [30] * 12),
        *list_rows("Sweater", 24, [90] * 12),
        *list_rows("Coat", 1, [200] * 4 + [150] * 6),
        *list_rows("Dress", 20, [60] * 12),
    ],
    ("sud", "EUR"): [
        *list_rows("Dress", 10, [100] * 12),
        *list_rows("Skirt", 10, [50] * 11 + [30]),
    ],
    ("outlet", "GBP"): [
        *list_rows("Jeans", 10, [20] * 12, list_price=40),
        *list_rows("Shorts", 1, [20], list_price=40),
    ],
    ("fresh", "GBP"): list_rows("Dress", 51, [45], list_price=90),
    # Only the 30 newest products are listed, so those of the sale drop out of the crawls.
    ("capped", "GBP"): [
        {"date": day, "sku": f"S{index}", "name": "Sandals", "position": 10 * week + 30 - index}
        | {"price": 30 if week >= 3 and index < 50 else 50}
        for week, day in enumerate(DAYS[:7])
        for index in range(10 * week, 10 * week + 30)
    ],
    ("tokyo", "JPY"): list_rows("Dress", 3, [9000]),
    ("mine", None): [
        *list_rows("Dress", 5, [70]),
        *list_rows("Hoodie", 8, [30]),
        *list_rows("Polo shirt", 16, [30]),
    ],
}


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    directory = tmp_path_factory.mktemp("prices")
    workspace = Workspace(directory / "workspace")
    prepend_settings(workspace, 'currency = "GBP"\nexchange_rates = { EUR = 0.9 }')
    for (name, currency), rows in ROWS_BY_SOURCE.items():
        locations = (str(save_table(directory / f"{name}.csv", rows)),)
        source = Source(name=name, locations=locations, currency=currency, own=name == "mine")
        save_sources(workspace.settings_path, [source])
    # The second import overrides the last day's rate, and adds one for a later day.
    for rates in ({DAYS[0]: 1.0, DAYS[-1]: 0.85}, {DAYS[-1]: 0.8, date(2026, 6, 1): 0.95}):
        rows = [{"date": day, "currency": "EUR", "rate": rate} for day, rate in rates.items()]
        import_rates(workspace, save_table(directory / "rates.csv", rows))
    run_stages(workspace)
    return workspace


@pytest.fixture
def publication(market):
    with open_publication(market) as publication:
        yield publication


def test_prices_are_converted_at_the_stated_rate_which_causes_no_markdown(market, publication):
    assert query_published(
        market,
        "SELECT DISTINCT price, currency, comparable_price, comparable_currency, markdown "
        "FROM prices WHERE source = 'sud' AND category = 'dress'",
    ) == [(100, "EUR", 80, "GBP", 0)]
    ladders = list_price_ladders(publication, Scope(), ProductFilter(category="dress"))
    assert [(ladder.source, ladder.currency, ladder.median) for ladder in ladders] == [
        ("fresh", "GBP", 45),
        ("north", "GBP", 60),
        ("mine", "GBP", 70),
        ("sud", "GBP", 80),
        ("tokyo", "JPY", 9000),
    ]
    assert [ladder.marked_down for ladder in ladders] == [None, 0, None, 0, None]
    assert describe_rates(publication, Scope()) == (
        "Converted at 1 EUR = 0.8 GBP (rate of 23 Mar 2026). "
        "Prices in JPY have no exchange rate, so they are kept apart."
    )
    assert describe_rates(publication, Scope(sources=["north", "mine"])) == ""


def test_list_price_is_the_full_price_unless_the_sale_is_permanent(market):
    assert query_published(
        market,
        "SELECT DISTINCT source, full_price, advertised_discount, is_permanent_sale "
        "FROM prices WHERE source IN ('fresh', 'outlet') ORDER BY ALL",
    ) == [("fresh", 90, 0.5, False), ("outlet", 20, 0.5, True)]
    assert query_published(
        market, "SELECT DISTINCT price_band FROM prices WHERE is_own AND category = 'dress'"
    ) == [("entry",)]


def test_summaries_have_discounts_markdowns_and_ended_promotions(publication):
    shops = {row.source: row for row in discounts.list_discount_summaries(publication, Scope())}
    fresh, north, outlet = shops["fresh"], shops["north"], shops["outlet"]
    assert (fresh.discounted, fresh.discount_depth, fresh.marked_down) == (51, 0.5, None)
    assert (outlet.discounted, outlet.permanent_sales, outlet.marked_down) == (11, 11, 0)
    assert (north.discounted, north.marked_down, north.markdown_depth) == (0, 1, 0.25)
    assert (north.timed_markdowns, north.days_to_first_markdown) == (1, 28)
    assert (north.ended_promotions, north.promotion_days) == (24, 14)


def test_calendar_has_each_sale_but_no_single_markdown_or_permanent_sale(publication):
    sales = discounts.list_shop_sales(publication, Scope())
    assert [(s.source, s.started_on, s.ended_on, s.products, s.depth) for s in sales] == [
        ("fresh", DAYS[-1], None, 51, 0.5),
        ("sud", DAYS[-1], None, 10, 0.4),
        ("capped", DAYS[3], None, 20, 0.4),
        ("north", DAYS[3], DAYS[5], 24, 0.3),
    ]
    assert [discounts.format_sale_end(sale, str) for sale in sales[1:]] == [
        "Still running",
        f"Unknown after {DAYS[3]}",
        str(DAYS[5]),
    ]
    [started] = discounts.list_started_rival_sales(publication, Scope(), since=DAYS[-2])
    assert discounts.describe_sale(started) == (
        "sud started a sale on 23 Mar 2026: 10 products, 40% off on average."
    )
    assert (
        discounts.list_started_rival_sales(publication, Scope(verticals=["dress"]), DAYS[0]) == []
    )
    weeks = discounts.list_sale_weeks(publication, Scope(sources=["north"]))
    assert [week.reduced for week in weeks] == [0, 0, 0, 24, 24, 0, *[1] * 6]


def test_gaps_are_within_the_own_price_position(publication):
    gaps = list_range_gaps(publication, Scope(verticals=["top"]), "kind")
    assert [(gap.kind, gap.own_options, gap.expected_options, gap.verdict) for gap in gaps] == [
        ("blouse", 0, 8, "gap"),
        ("polo", 16, 8, "overweight"),
        ("hoodie", 8, 8, "in line"),
    ]
    assert list_range_gaps(publication, Scope(["north"], ["top"]), "kind") == gaps
    assert list_range_gaps(publication, Scope(["sud"], ["top"]), "kind") == []
    assert list_range_gaps(publication, Scope(verticals=["top"], prices=["premium"]), "kind") == []


def test_gap_with_rising_demand_comes_first(publication, monkeypatch):
    def list_advice(**statuses):
        subjects = [
            SimpleNamespace(subject=kind, status=status, basis="history")
            for kind, status in statuses.items()
        ]
        monkeypatch.setattr("rank.market.range_gaps.list_subjects", lambda *_: subjects)
        gaps = list_range_gaps(publication, Scope(verticals=["top"]), "kind")
        return [(gap.kind, gap.advice) for gap in gaps[:2]]

    assert list_advice(blouse="trending", polo="trending") == [
        ("blouse", "Gap, and demand is rising"),
        ("polo", "Ahead of rivals, and demand is rising"),
    ]
    assert list_advice(blouse="lagging", polo="lagging") == [
        ("polo", "Overweight, and demand is fading"),
        ("blouse", "Fewer than rivals, but demand is fading"),
    ]


@pytest.mark.parametrize(
    "scope", [Scope(), Scope(verticals=["t-shirt", "dress"], prices=["entry"])]
)
def test_each_discount_count_equals_its_list(publication, scope):
    def count(**criteria):
        return count_products(publication, scope, ProductFilter(**criteria)).products

    for row in discounts.list_discount_summaries(publication, scope):
        assert row.discounted == count(shop=row.source, is_discounted=True)
        assert row.permanent_sales == count(shop=row.source, is_permanent_sale=True)
        assert row.timed_markdowns == count(shop=row.source, has_timed_markdown=True)
        assert row.ended_promotions == count(shop=row.source, has_ended_promotion=True)
    for sale in discounts.list_shop_sales(publication, scope):
        assert sale.products == count(shop=sale.source, sale_start=sale.started_on)
    for week in discounts.list_sale_weeks(publication, scope)[::3]:
        assert week.reduced == count(shop=week.source, reduced_on=week.observed_on)


@pytest.mark.parametrize(
    ("command", "column", "expected"),
    [
        ("rates", "rate", ["0.8"]),
        ("prices", "median", ["24.0"]),
        ("discounts", "marked_down", ["10"]),
        ("discounts --by product --limit 2", "markdown", ["0.4", "0.4"]),
        ("discounts --by sale", "started_on", ["2026-03-23"]),
        ("discounts --by week", "reduced", [*"0" * 11, "10"]),
    ],
)
def test_commands_obey_the_scope(market, command, column, expected):
    arguments = [*command.split(), "--source", "sud", "--vertical", "skirt"]
    rows = csv.DictReader(io.StringIO(call_main(market, *arguments, "--csv").stdout))
    assert [row[column] for row in rows] == expected
    assert len(call_main(market, *arguments).stdout.splitlines()) == 1 + len(expected)


def test_gaps_command_leads_with_the_gap(market):
    lines = call_main(market, "gaps", "--by", "kind", "--limit", "1").stdout.splitlines()
    assert lines[1].split() == ["blouse", "0", "8.0", "8", "Gap"]


def test_magazine_and_range_counts_equal_their_lists_under_filters(demo):
    with open_publication(demo[0]) as publication:
        [(rival,)] = query_published(demo[0], "SELECT max(source) FROM prices WHERE NOT is_own")
        for scope in (Scope(), Scope([rival], ["t-shirt"], "women"), Scope(prices=["mid"])):
            compared = include_counterparts(publication, scope, "own")

            def count(compared=compared, **criteria):
                return count_products(publication, compared, ProductFilter(**criteria)).products

            magazine_gaps = list_magazine_gaps(publication, scope)[:5]
            range_gaps = list_range_gaps(publication, scope)[:5]
            assert magazine_gaps and range_gaps
            for gap in magazine_gaps:
                assert gap.products == count(style=gap.style_id, is_own=False)
            for gap in range_gaps:
                assert [gap.rival_options, gap.own_options] == [
                    count(style=gap.style_id, is_own=is_own, is_comparable=True)
                    for is_own in (False, True)
                ]
