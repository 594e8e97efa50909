"""A planted history in which rivals' barrel-leg jeans go from 4 options to 14, and 8 sell out."""

from datetime import date, timedelta

from flows.local import run_locally
from ingest.sources import select_sources
from tests.support.fixtures import save_photo, save_table
from warehouse.workspace import Workspace

FIRST_DAY = date(2026, 1, 5)
WEEK_COUNT = 12
BARREL_SKUS = {"gone", *(f"barrel-{number}" for number in range(14))}
_STAPLES = ("Skinny Jeans", "Straight Jeans", "Crew Neck Tee", "Midi Dress", "Wool Coat")


def list_listings(directory, shop_index):
    """Return (row, first week, last week) for each product of one of two shops."""
    last_week = WEEK_COUNT - 1
    rows = [({"name": f"{_STAPLES[n % 5]} {n}", "sku": f"{shop_index}-{n}"}, 0) for n in range(60)]
    rows += [
        ({"name": f"Barrel-Leg Jeans {n}", "sku": f"barrel-{n}"}, max(n - 3, 0))
        for n in range(shop_index, 14, 2)
    ]
    if shop_index:
        return [(row, first_week, last_week) for row, first_week in rows]
    names = {"bag": "Barrel Bag"} | {f"curve-{n}": f"Curved Seam Jeans {n}" for n in range(4)}
    names |= {"cashmere": "Silk Cashmere Sweater", "kaschmir": "Kaschmirpullover mit Kragen"}
    rows += [({"name": name, "sku": sku}, 0) for sku, name in names.items()]
    rows += [
        (
            {
                "name": design.split()[-1],
                "sku": design,
                "image": save_photo(directory, design).name,
            },
            0,
        )
        for design in ("red tee", "green tee", "hoodie")
    ]
    delisted = {"name": "Barrel Jeans", "sku": "gone"}
    return [(delisted, 1, 3), *((row, first_week, last_week) for row, first_week in rows)]


def create_barrel_workspace(directory):
    """Return a workspace that has analysed the history, as the shops `north` and `south`."""
    workspace = Workspace(directory / "workspace")
    sold_out_skus = {f"barrel-{number}" for number in range(8)}
    selections = []
    for shop_index, shop in enumerate(("north", "south")):
        rows = [
            row
            | {"date": FIRST_DAY + timedelta(weeks=week), "price": 50, "currency": "EUR"}
            | {"in_stock": week < 9 or row["sku"] not in sold_out_skus}
            for row, first_week, last_week in list_listings(directory, shop_index)
            for week in range(first_week, last_week + 1)
        ]
        path = save_table(directory / f"{shop}.csv", rows)
        selections += select_sources(workspace, [str(path)], {"name": shop})
    run_locally(workspace, selections)
    return workspace
