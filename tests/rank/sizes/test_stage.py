"""The size events that are kept between analyses."""

import pytest

from tests.support.fixtures import save_table
from tests.support.pipeline import run_stages
from tests.support.workspaces import query_published
from warehouse.workspace import Workspace


@pytest.mark.slow
def test_another_products_sizes_revise_the_events_of_an_unchanged_product(tmp_path):
    workspace, path = Workspace(tmp_path / "workspace"), tmp_path / "shop.csv"
    rows = [
        {"date": "2026-03-02", "sku": "coat", "name": "Coat", "sizes": "S:1|M:1"},
        {"date": "2026-03-03", "sku": "coat", "name": "Coat", "sizes": "S:1"},
    ]
    run_stages(workspace, save_table(path, rows))
    assert query_published(workspace, "SELECT size, event FROM size_events") == [("M", "sell-out")]

    # The shop does list sold-out sizes, so the coat's missing size was withdrawn.
    rows.append({"date": "2026-03-04", "sku": "hat", "name": "Coat", "sizes": "S:1|M:0"})
    run_stages(workspace, save_table(path, rows))
    assert query_published(workspace, "FROM size_events") == []
    assert query_published(workspace, "SELECT sum(sell_outs) FROM product_sizes") == [(0,)]
