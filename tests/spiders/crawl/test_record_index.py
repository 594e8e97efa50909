from spiders.crawl.record_index import RecordIndex, merge_detail_page
from spiders.page import Reading
from warehouse.records import Listing


def _index_listings(*listings):
    record_index = RecordIndex(1, lambda event: None)
    record_index.add_list(Reading(listings=listings), is_ranked=True)
    return record_index.records


def test_advert_with_an_organic_duplicate_is_one_organic_listing():
    advert = Listing(sku="A", url="https://shop.example/ad?id=1", is_advert=True)
    (product,) = _index_listings(advert, Listing(sku="A", rating=4, is_advert=False))
    assert (product.is_advert, product.rating) == (False, 4)


def test_colourways_with_the_same_url_are_distinct():
    url = "https://shop.example/tee"
    assert len(_index_listings(Listing(sku="red", url=url), Listing(sku="blue", url=url))) == 2


def test_query_parameter_order_does_not_affect_identity():
    urls = ("https://shop.example/p?a=1&b=2", "https://shop.example/p?b=2&a=1")
    assert len(_index_listings(*(Listing(url=url) for url in urls))) == 1


def test_exact_rating_count_replaces_a_rounded_one():
    card = Listing(rating_count=5300, rating_count_is_rounded=True)
    product = merge_detail_page(card, Listing(rating_count=5312))
    assert (product.rating_count, product.rating_count_is_rounded) == (5312, False)
    assert merge_detail_page(card, Listing()).rating_count_is_rounded


def test_list_price_is_kept_only_with_its_own_price():
    card = Listing(price=10, list_price=15)
    assert merge_detail_page(card, Listing(price=10)).list_price == 15
    assert merge_detail_page(card, Listing(price=20)).list_price is None


def test_page_of_another_colourway_only_fills_missing_fields():
    product = merge_detail_page(
        Listing(sku="red", price=10), Listing(sku="blue", price=12, rating=4)
    )
    assert (product.sku, product.price, product.rating) == ("red", 10, 4)
