import csv

from rank.listing.product_filter import ProductFilter
from rank.listing.totals import count_products
from rank.sizes.queries import list_size_ranges, list_sizes
from tests.support.commands import call_main
from tests.support.workspaces import query_published
from warehouse.publication import open_publication
from warehouse.scope import Scope


def test_sizes_are_counted_across_spellings(market):
    query = (
        "SELECT size, products, sold_out, first_to_sell_out, share_first, sell_outs, restocks "
        "FROM sizes WHERE source = 'planted'"
    )
    assert query_published(market, query) == [
        ("XS", 11, 1, 0, 0, 1, 0),
        ("S", 11, 2, 0, 0, 3, 1),
        ("M", 11, 2, 3, 0.75, 3, 1),
        ("L", 11, 2, 0, 0, 3, 1),
        ("XL", 11, 1, 1, 0.25, 2, 0),
    ]


def test_shoe_sizes_are_counted_apart_from_clothing_sizes(market):
    query = "SELECT size, products FROM sizes WHERE source = 'shoes and skirts'"
    assert query_published(market, query) == [("38", 1), ("40", 1), ("Shoe 38", 1), ("Shoe 40", 1)]


def test_sold_out_and_delisted_products_are_not_broken_runs(market):
    query = "SELECT source, products, broken, usual_range FROM size_ranges"
    assert query_published(market, query) == [
        ("planted", 11, 1, "XS to XL"),
        ("shoes and skirts", 2, 2, "38 to 40"),
        ("terse", 1, 0, "UK 8 to UK 12"),
    ]


def test_missing_size_is_sold_out_where_a_shop_lists_only_stocked_sizes(market):
    query = "SELECT size, event FROM size_events WHERE size LIKE 'UK%' ORDER BY observed_on"
    assert query_published(market, query) == [("UK 10", "sell-out"), ("UK 10", "restock")]


def test_each_count_opens_its_products_under_a_scope(market):
    with open_publication(market) as publication:
        for scope, product_count in ((Scope(), 11), (Scope(verticals=["dress"]), 10)):

            def count(scope=scope, **criteria):
                criteria = ProductFilter(shop="planted", **criteria)
                return count_products(publication, scope, criteria).products

            shop, medium = (
                list_size_ranges(publication, scope)[0],
                list_sizes(publication, scope)[2],
            )
            assert shop.products == count(has_size_run=True) == product_count
            assert shop.broken == count(is_broken=True)
            assert shop.usual_products == count(size_range=shop.usual_range)
            assert medium.products == count(size="M")
            assert medium.sold_out == count(size_sold_out="M")
            assert medium.restocked == count(size_restocked="M", includes_delisted=True)
            assert medium.first_to_sell_out == count(
                size_sold_out_first="M", includes_delisted=True
            )


def test_sizes_command_obeys_the_scope(market):
    output = call_main(market, "sizes", "--csv", "--vertical", "shirt").stdout
    restocks = {row["size"]: row["restocks"] for row in csv.DictReader(output.splitlines())}
    assert restocks == {"XS": "0", "S": "1", "M": "1", "L": "1", "XL": "0"}
    assert "XS to XL" in call_main(market, "sizes", "--by", "shop").stdout
    assert "several sizes" in call_main(market, "sizes", "--source", "bare").stderr
