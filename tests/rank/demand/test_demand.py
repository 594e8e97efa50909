import csv
import shutil
from dataclasses import fields

import numpy as np
import pytest

from rank.demand.model import DemandEvidence, estimate_posterior
from rank.planning.sales import import_sales
from tests.support.commands import call_main
from tests.support.fixtures import save_table
from tests.support.pipeline import analyse_tables
from tests.support.workspaces import query_published
from warehouse.workspace import Workspace


def list_top(workspace, source, *options):
    output = call_main(
        workspace, "top", "--csv", "--source", source, "--limit", 100, *options
    ).stdout
    return list(csv.DictReader(output.splitlines()))


def get_demand(workspace, source):
    query = f"SELECT sku, demand FROM demand NATURAL JOIN products WHERE source = '{source}'"
    return dict(query_published(workspace, query))


def test_unrated_products_rank_by_full_price_sell_outs(market):
    rows = list_top(market, "planted")
    assert {row["name"] for row in rows[:2]} == {"hit dress", "faded shirt"}
    assert float(rows[0]["demand_low"]) < float(rows[0]["demand"]) < float(rows[0]["demand_high"])
    demand = get_demand(market, "planted")
    assert demand["clearance"] < 1.1 * demand["quiet 0"] < demand["hit"] / 4


def test_momentum_counts_only_the_last_four_weeks(market):
    first, *others = list_top(market, "planted", "--by", "momentum")
    assert first["name"] == "hit dress" and "Sell-outs in four weeks: 3" in first["pace"]
    assert "clearance dress" not in [row["name"] for row in others]
    assert len(others) == 9 and all(float(row["momentum"]) < 1.1 for row in others)


def test_position_ranks_a_single_crawl_and_price_alone_does_not(market):
    demand = get_demand(market, "ordered")
    assert sorted(demand, key=demand.get, reverse=True) == ["1", "2", "3"]
    assert [row["place"] for row in list_top(market, "bare")] == ["", ""]
    assert list_top(market, "ordered", "--by", "momentum") == []


def test_a_product_that_is_never_in_stock_ranks_last_despite_its_position(market):
    demand = get_demand(market, "unavailable")
    assert demand["gone"] < demand["stocked"] / 3


def test_falling_stock_is_measured_and_teaches_predictions(market):
    rows = list_top(market, "counted", "--by", "demand")
    assert all(
        "linen" in row["name"] and row["demand_basis"] == "stock counts" for row in rows[:30]
    )
    linen, wool = list_top(market, "counted", "--by", "predicted")
    assert linen["name"] == "New linen dress" and linen["popularity"] == ""
    assert float(linen["demand"]) > 3 * float(wool["demand"])
    skill_query = "SELECT outcome, has_skill FROM prediction_skill WHERE evidence = 'listing'"
    assert query_published(market, skill_query) == [("demand", True)]


def test_own_sales_overrule_sell_outs(market, tmp_path):
    workspace = Workspace(shutil.copytree(market.root, tmp_path / "copy"))
    units = {"quiet 0": 400, "quiet 1": 100, "hit": 25}
    rows = [{"sku": sku, "date": "2026-04-27", "units": count} for sku, count in units.items()]
    import_sales(workspace, save_table(tmp_path / "sales.csv", rows))
    demand = get_demand(analyse_tables(workspace.root, []), "planted")
    assert demand["quiet 0"] > 3 > 1.2 > demand["quiet 1"] > demand["hit"]


def test_interval_narrows_with_evidence():
    unknown = {field.name: np.full(2, np.nan) for field in fields(DemandEvidence)}
    counts = {
        "sell_outs": np.array([1, 20]),
        "restocks": np.zeros(2),
        "size_days": np.array([50, 1000]),
    }
    estimate = estimate_posterior(DemandEvidence(**unknown | counts), 0)
    brief, long = estimate.demand_high / estimate.demand_low
    assert brief > 3 * long


def test_interval_allows_for_products_that_sell_next_to_nothing():
    unknown = {field.name: np.full(2, np.nan) for field in fields(DemandEvidence)}
    counts = {
        "sell_outs": np.zeros(2),
        "size_days": np.array([100, 0]),
        "is_unavailable": np.array([0, 1]),
    }
    estimate = estimate_posterior(DemandEvidence(**unknown | counts), 0)
    assert estimate.demand_low / estimate.demand == pytest.approx([0.085, 0], abs=0.005)
