"""One rule turns an id, SKU, URL or name into a product id."""

import pytest

from ingest.product_lookup import ProductIndex, resolve_product_id
from warehouse.database import Database, connect
from warehouse.errors import TrendloomError


@pytest.fixture
def published():
    with connect() as connection:
        connection.execute(
            """
            CREATE SCHEMA data;
            CREATE TABLE data.products AS FROM (VALUES
                ('p1', 'A1', NULL, 'B2', true, 'house'),
                ('p2', 'A1', NULL, 'Coat', false, 'rival'),
                ('p3', 'B2', NULL, 'Hat', false, 'rival')
            ) AS rows(product_id, sku, url, name, is_own, source);
            CREATE TABLE data.variant_skus AS SELECT 'p3' AS product_id, 'B2-XL' AS sku;
            """
        )
        yield Database(connection)


@pytest.mark.parametrize(("key", "expected"), [("A1", "p1"), ("b2", "p3"), ("B2-XL", "p3")])
def test_commands_and_tables_resolve_a_key_alike(published, key, expected):
    assert resolve_product_id(published, key, prefers_own=True) == expected
    assert ProductIndex(published).find_product_id(key) == expected


def test_sku_of_two_shops_is_ambiguous_unless_a_side_is_given(published):
    assert resolve_product_id(published, "A1", is_own=False) == "p2"
    with pytest.raises(TrendloomError, match=r"p1 \(house\) or p2 \(rival\)"):
        resolve_product_id(published, "A1")
