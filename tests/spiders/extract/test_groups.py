"""Identity, stock and ratings of schema.org product groups."""

import pytest

from tests.spiders.extract.test_prices import URL, make_offer, read_product

GROUP = {"@type": "ProductGroup", "@id": "#group", "name": "Wool coat", "productGroupID": "G"}


def make_variant(colour, size, price=100, availability="InStock"):
    offer = make_offer(price, availability=availability, url=f"?colour={colour}&size={size}")
    sku = f"{colour}-{size}"
    return {
        "@type": "Product",
        "@id": f"#{sku}",
        "name": f"Wool coat {sku}",
        "sku": sku,
        "color": colour,
        "size": size,
        "offers": offer,
    }


VARIANTS = [
    make_variant("red", "S", 60, "OutOfStock"),
    make_variant("red", "M", 60, "OutOfStock"),
    make_variant("navy", "S", 90, "OutOfStock"),
    make_variant("navy", "M"),
]


@pytest.mark.parametrize(
    "nodes",
    [
        [GROUP | {"hasVariant": VARIANTS}],
        [GROUP | {"hasVariant": [{"@id": variant["@id"]} for variant in VARIANTS]}, *VARIANTS],
        [GROUP, *(variant | {"isVariantOf": {"@id": "#group"}} for variant in VARIANTS)],
        [*(variant | {"inProductGroupWithID": "G"} for variant in VARIANTS), GROUP],
        [variant | {"isVariantOf": GROUP} for variant in VARIANTS],
    ],
)
def test_group_has_the_price_and_stock_of_an_available_variant(nodes):
    listing = read_product('<p class="price">€60 <del>€100</del></p>', {"@graph": nodes})
    assert (listing.name, listing.sku, listing.price) == ("Wool coat", "G", 100)
    assert (listing.in_stock, listing.list_price) == (True, None)
    assert (listing.sizes_in_stock, listing.sizes_sold_out) == (("M",), ("S",))
    assert listing.variant_skus == ("red-S", "red-M", "navy-S", "navy-M")


@pytest.mark.parametrize(
    ("query", "sku", "in_stock"),
    [("", "G", True), ("?colour=red", "G-red", False), ("?colour=navy&size=M", "G-navy", True)],
)
def test_identity_survives_a_dropped_size(query, sku, in_stock):
    for variants in (VARIANTS, VARIANTS[1::2]):
        listing = read_product("", GROUP | {"hasVariant": variants}, URL + query)
        assert (listing.sku, listing.in_stock) == (sku, in_stock)


@pytest.mark.parametrize(
    ("value", "stars"), [("4/10", 2), ("80%", 4), ("4,5", 4.5), ("4 / 5", 4), ("4%", 1), (8, 4)]
)
def test_rating_is_scaled_however_it_is_linked(value, stars):
    rating = {"@type": "AggregateRating", "@id": "#rating", "ratingValue": value, "ratingCount": 7}
    group = GROUP | {"hasVariant": VARIANTS}
    for nodes in (
        [group | {"aggregateRating": rating}],
        [group | {"aggregateRating": {"@id": "#rating"}}, rating],
        [group, rating | {"itemReviewed": {"@id": "#group"}}],
    ):
        listing = read_product("", {"@graph": nodes})
        assert (listing.rating, listing.rating_count) == (stars, 7)
