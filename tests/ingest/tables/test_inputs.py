"""Each table in `tests/inputs` gives the rows in its `expected.json`."""

import json
import re
from pathlib import Path

import pytest

from ingest.local_files import is_table, read_file
from ingest.sources import select_sources
from tests.support.workspaces import query_published

INPUTS = Path(__file__).parents[2] / "inputs"


def load_cases():
    for path in sorted(INPUTS.glob("*/expected.json")):
        case = json.loads(path.read_text())
        command = re.fullmatch(r'trendloom \S+ WS run (\S+); .* sql "(.*)"', case["command"])
        if command and is_table(path.parent / command[1]):
            yield path.parent.name, (path.parent / command[1], command[2], case["expected"])


CASES = dict(load_cases())


@pytest.mark.parametrize("name", CASES)
def test_read_file_gives_the_expected_listings(name):
    path, _, expected = CASES[name]
    result = read_file(path, date_order=None, currency=None, photos_per_product=3)
    fields = list(expected["products"][0])
    products = [
        {f: bool(listing.images) if f == "has_photo" else getattr(listing, f) for f in fields}
        for listing in sorted(result.listings, key=lambda listing: listing.name)
    ]
    assert (result.outcome, products) == (expected["outcome"], expected["products"])
    assert result.problems == ()


def test_one_run_publishes_the_expected_products(run_core, workspace):
    # The tables share products, so without names they would be rejected as duplicate sources.
    for name, (path, _, _) in CASES.items():
        select_sources(workspace, [str(path)], {"name": name})
    report = run_core()
    assert len(report.sources) == len(CASES) >= 16
    for source in report.sources:
        _, query, expected = CASES[source.source]
        query = query.replace(" ORDER BY", f" WHERE source = '{source.source}' ORDER BY")
        rows = [tuple(product.values()) for product in expected["products"]]
        assert (source.outcome, query_published(workspace, query)) == (expected["outcome"], rows), (
            source
        )
        assert any("Columns: " in note for note in source.notes)
    assert query_published(
        workspace,
        "SELECT DISTINCT o.sizes_in_stock, o.sizes_sold_out FROM observations o "
        "JOIN products p USING (product_id) WHERE p.name = 'Linen Shirt' AND len(o.sizes_sold_out) "
        "ORDER BY ALL",
    ) == [(["S", "L"], ["M"]), (["S", "M"], ["L"])]
