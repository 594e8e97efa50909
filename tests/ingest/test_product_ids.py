"""A product keeps its id when a listing names it by another key."""

import json

import pytest

from spiders.extract import read_page
from spiders.page import Page
from tests.ingest.ledgers import URL, MemoryLedger, get_day
from warehouse.records import Listing


@pytest.mark.parametrize(
    "versions",
    [
        [Listing(sku="tee-s"), Listing(sku="tee", variant_skus=("tee-xs", "tee-s"))],
        [Listing(sku="s", variant_skus=("s", "m")), Listing(sku="m", variant_skus=("m", "l"))],
        [Listing(sku="tee", variant_skus=("s", "m")), Listing(sku="m"), Listing(sku="tee")],
        [Listing(name="Tee"), Listing(name="Tee", brand="Acme", images=("a.jpg",))],
        [Listing(name="Tee"), Listing(name="Tee", sku="tee")],
        [Listing(sku="xs", url=URL), Listing(sku="tee", url=URL, variant_skus=("s", "m"))],
    ],
)
def test_product_keeps_its_id(versions):
    ledger = MemoryLedger()
    ids = [ledger.store(URL, [listing], day) for day, listing in enumerate(versions)]
    assert len(set().union(*ids)) == 1


def test_dropped_first_size_is_followed_between_the_days_of_one_table():
    listings = [
        Listing(sku="s", variant_skus=("s", "m"), observed_on=get_day(0)),
        Listing(sku="m", variant_skus=("m",), observed_on=get_day(1)),
    ]
    assert len(MemoryLedger().store("range.csv", listings)) == 1


def test_products_that_share_variant_skus_stay_apart():
    ledger = MemoryLedger()
    tee, top, cap = (Listing(sku=sku, variant_skus=("S", "M")) for sku in ("tee", "top", "cap"))
    assert len(ledger.store(URL, [tee, top]) | ledger.store(URL, [cap], 1)) == 3


@pytest.mark.parametrize("sizes", ["SML", "ML"])
@pytest.mark.parametrize("group_fields", [{"productGroupID": "coat"}, {}])
def test_product_group_keeps_the_id_stored_under_its_first_size(sizes, group_fields):
    url = "https://shop.example/p/coat"
    ledger = MemoryLedger()
    stored_ids = ledger.store(URL, [Listing(url=url, name="Wool coat", sku="coat-S", price=90)])
    variants = [
        {"@type": "Product", "sku": f"coat-{size}", "size": size, "offers": {"price": 90}}
        for size in sizes
    ]
    group = {"@type": "ProductGroup", "name": "Wool coat", "hasVariant": variants} | group_fields
    page = Page(url, f'<html><script type="application/ld+json">{json.dumps(group)}</script>')
    for day in (1, 2):
        assert ledger.store(URL, read_page(page).listings, day) == stored_ids
