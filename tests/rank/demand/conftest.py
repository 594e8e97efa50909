"""One workspace of shops without ratings, whose sizes sell out as planted."""

from datetime import date, timedelta

import numpy as np
import pytest

from tests.support.fixtures import save_table
from tests.support.pipeline import analyse_tables

SIZES = ("XS", "S", "M", "L", "XL")
DAYS = [date(2026, 3, 2) + timedelta(7 * week) for week in range(9)]


def list_planted_rows():
    """Each product has its sold-out sizes by week, and stays as in its last entry."""
    sold_out = {
        "hit": ["", "", "", "", "", "", "M", "S M", "S M L"],
        "faded": ["", "M", "S M L", ""],
        "clearance": ["", "", "", "", "", "", "M", "XS S M L", "XS S M L XL"],
        "delisted": ["", "XL"],
        **{f"quiet {index}": [""] for index in range(8)},
    }
    for week, day in enumerate(DAYS):
        for sku, weeks in sold_out.items():
            missing = weeks[min(week, len(weeks) - 1)].split()
            # The shop changes its spelling half way.
            labels = {size: size.lower() if week < 4 else f"Navy / {size}" for size in SIZES}
            if sku != "delisted" or week < 3:
                yield {
                    "date": day,
                    "sku": sku,
                    "name": f"{sku} {'shirt' if sku == 'faded' else 'dress'}",
                    "price": 20 if sku == "clearance" and week > 4 else 40,
                    "sizes": "|".join(f"{labels[s]}:{int(s not in missing)}" for s in SIZES),
                }


def list_counted_rows():
    """Stock falls by about 5 units a week, and by 30 more for the word "linen"."""
    rates = np.random.default_rng(0).poisson(5, 60) + 30 * (np.arange(60) % 2)
    for week, day in enumerate(DAYS[-3:]):
        for index, rate in enumerate(rates):
            name = f"Brand{index} {'linen' if index % 2 else 'wool'} dress"
            yield {"date": day, "sku": index, "name": name, "stock": 200 - week * rate}
    for fabric in ("wool", "linen"):
        yield {"date": DAYS[-1], "sku": fabric, "name": f"New {fabric} dress", "stock": 200}


@pytest.fixture(scope="package")
def market(tmp_path_factory):
    directory = tmp_path_factory.mktemp("market")
    tables = {
        "planted": list(list_planted_rows()),
        "counted": list(list_counted_rows()),
        # It lists only the sizes that are in stock.
        "terse": [
            {"date": day, "sku": "a", "name": "Coat", "size": sizes}
            for day, sizes in zip(
                DAYS, ("UK 8, UK 10, UK 12", "UK 8, 12", "UK 8, UK 10, UK 12"), strict=False
            )
        ],
        "shoes and skirts": [
            {"sku": name, "name": name, "sizes": "38:1|40:0"} for name in ("Loafers", "Skirt")
        ],
        "ordered": [{"sku": rank, "name": "Skirt", "position": rank} for rank in (3, 1, 2)],
        "unavailable": [
            {"date": day, "sku": sku, "name": "Skirt", "position": position, "sizes": sizes}
            for day in DAYS[-2:]
            for position, (sku, sizes) in enumerate((("gone", "M:0"), ("stocked", "M:1")), 1)
        ],
        "bare": [{"sku": price, "name": "Scarf", "price": price} for price in (10, 20)],
    }
    paths = [save_table(directory / f"{name}.csv", rows) for name, rows in tables.items()]
    return analyse_tables(directory / "workspace", paths)
