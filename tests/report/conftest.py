"""A market with a rising tracker, an eventful last week, and a shop that is no longer read."""

import shutil
from datetime import date, timedelta

import pytest

from rank.trackers.store import add_tracker
from tests.support.fixtures import save_photo, save_table
from tests.support.pipeline import run_stages
from tests.support.workspaces import prepend_settings
from warehouse.workspace import Workspace

SETTINGS = """
sources = [
    { name = "mine", locations = ["mine.csv"], own = true },
    { name = "north", locations = ["north.csv"] },
    { name = "south", locations = ["south.csv"] },
]
"""
LAST_WEEK = 11


def list_north_rows(week, photo_name):
    is_last = week == LAST_WEEK
    for number in range(60):
        # Dress 10 had its cut earlier, dress 11 has a cut of 4%, and dress 22 was sold out before.
        is_cut = (is_last and number < 10) or (number == 10 and week >= 9)
        is_sold_out = (is_last and number in (20, 21)) or (number == 22 and week >= 9)
        price = 35 if is_cut else 48 if is_last and number == 11 else 50
        yield {"sku": f"dress-{number}", "name": f"Midi Dress {number}", "price": price} | {
            "in_stock": not is_sold_out
        }
    for number in range(4 + 3 * max(week - 4, 0)):
        yield {"sku": f"barrel-{number}", "name": f"Barrel-Leg Jeans {number}", "price": 50}
    price = 90 if is_last else 120
    yield {"sku": "coat", "name": "Wool Coat", "price": price, "barcode": "4006381333931"}
    yield {"sku": "shorts", "name": "Shorts", "price": 20}
    if is_last:
        yield {"sku": "tee", "name": "<script>Tee</script>", "price": 9, "image": photo_name}


def publish_history(workspace):
    photo_name = save_photo(workspace.root, "red tee").name
    own_row = {"sku": "my-coat", "name": "Alpha Coat", "price": 100, "barcode": "4006381333931"}
    shops = {
        "mine": (LAST_WEEK + 1, lambda _: [own_row]),
        "north": (LAST_WEEK + 1, lambda week: list_north_rows(week, photo_name)),
        "south": (4, lambda _: [{"sku": "skirt", "name": "Skirt", "price": 30}]),
    }
    for name, (count, list_rows) in shops.items():
        rows = [
            {"date": date(2026, 1, 5) + timedelta(weeks=week), "currency": "EUR", **row}
            for week in range(count)
            for row in list_rows(week)
        ]
        save_table(workspace.root / f"{name}.csv", rows)
    run_stages(workspace)


@pytest.fixture(scope="session")
def busy_market(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("market"))
    prepend_settings(workspace, SETTINGS)
    add_tracker(workspace, "Barrel jeans", "barrel jeans")
    publish_history(workspace)
    return workspace


@pytest.fixture
def market(busy_market, workspace):
    shutil.copytree(busy_market.root, workspace.root)
    return workspace
