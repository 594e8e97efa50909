"""The title of a required id column may have a suffix."""

import pytest

from ingest.product_lookup import ITEM_COLUMN
from ingest.tables.records import read_records


@pytest.mark.parametrize("title", ["article_id", "Article No.", "Item #", "Product SKU"])
def test_id_title_may_have_a_suffix(tmp_path, title):
    (path := tmp_path / "sales.csv").write_text(f"units,{title}\n3,A100\n")
    assert read_records(path, {"item": ITEM_COLUMN}).columns["item"] == ["A100"]
