"""Units in stock, launch dates and product codes in tables."""

from datetime import date

import pytest

from ingest.tables import read_table
from tests.support.fixtures import save_table

BARCODE = "5012345678900"


def read_listings(tmp_path, *rows):
    rows = [{"sku": "a", "name": "Dress", "price": 9} | row for row in rows]
    return read_table(save_table(tmp_path / "range.csv", rows))


@pytest.mark.parametrize(
    "rows",
    [
        [{"sizes": '{"S": 7, "M": 0}'}],
        [{"sizes": "{'S / Tall': 3, 'S / Short': 4, 'M / Tall': 0}"}],
        [{"sizes": '[{"size": "S", "qty": 7}, {"size": "M", "qty": -1}]'}],
        [{"sizes": "S:7|M:0"}],
        [{"S": 7, "M": 0}],
        [{"size": "S", "Qty on hand": 7}, {"size": "M", "Qty on hand": 0}],
    ],
)
def test_units_by_size_are_read_in_every_layout(tmp_path, rows):
    [listing] = read_listings(tmp_path, *rows).listings
    assert (listing.stock_count, listing.size_stock_counts) == (7, (("S", 7), ("M", 0)))
    assert (listing.sizes_in_stock, listing.sizes_sold_out) == (("S",), ("M",))


@pytest.mark.parametrize(
    "row", [{"sizes": '{"S": 1, "M": 0}'}, {"S": "10+", "M": 0}, {"sizes": "S, M (sold out)"}]
)
def test_flags_and_bounds_are_no_counts(tmp_path, row):
    [listing] = read_listings(tmp_path, row).listings
    assert (listing.stock_count, listing.sizes_in_stock) == (None, ("S",))
    assert listing.sizes_sold_out == ("M",)


def test_launch_date_and_codes_are_read(tmp_path):
    row = {
        "Created": "2025-01-01",
        "Launch date": "2026-02-03",
        "EAN": BARCODE,
        "Style code": "D12",
    }
    invalid = row | {"sku": "b", "EAN": "5012345678901"}
    first, second = read_listings(tmp_path, row, invalid).listings
    assert (first.launched_on, first.style_code) == (date(2026, 2, 3), "D12")
    assert (first.barcodes, second.barcodes, first.observed_on) == ((f"0{BARCODE}",), (), None)


def test_ambiguous_launch_date_is_named_and_loses_no_listing(tmp_path):
    result = read_listings(tmp_path, {"Launch date": "02/03/2026"})
    assert result.listings[0].launched_on is None and "--date-order" in result.notes[-1]
