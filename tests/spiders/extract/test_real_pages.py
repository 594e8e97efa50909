"""Pages saved from real sites, with model-labelled values. They are not distributed."""

import pytest

from spiders.extract.saved import read_saved_page
from tests.support.saved_pages import PAGES_DIRECTORY, load_manifest

PAGES = load_manifest()

FIELD_GETTERS = {
    "distinct_products": lambda reading: len({listing.sku for listing in reading.listings}),
    "sponsored": lambda reading: sum(listing.is_advert for listing in reading.listings),
    "sponsored_extra": lambda reading: sum(listing.is_advert for listing in reading.listings),
    "slides": lambda reading: len(reading.stories[0].images),
    "images": lambda reading: len(reading.stories[0].images),
    "first_photo_id": lambda reading: reading.stories[0].images[0].split("/")[4],
    "first_image": lambda reading: reading.stories[0].images[0],
    "first_link": lambda reading: reading.stories[0].url,
    "first_pin_id": lambda reading: reading.stories[0].url.split("/")[-2],
    "itemlist_entries": lambda reading: len(reading.detail_urls),
    "items": lambda reading: len(reading.detail_urls),
    "items_with_image": lambda reading: len(reading.stories),
    "pins": lambda reading: len(reading.stories),
    "boards": lambda reading: len(reading.more_urls),
    "next": lambda reading: reading.more_urls[0],
}


@pytest.mark.skipif(not PAGES, reason=f"needs {PAGES_DIRECTORY}")
@pytest.mark.parametrize(
    "page", [pytest.param(page, id=page["file"]) for page in PAGES if page["kind"] != "robots"]
)
def test_real_page_gives_its_expected_values(page):
    reading = read_saved_page(PAGES_DIRECTORY / page["file"], page["url"])
    expected = page.get("expected", {})

    assert (reading.block is not None) == (page["kind"] == "block")
    assert reading.is_detail == (page["kind"] in ("product", "article", "gallery"))
    assert len(reading.listings) == expected.get("products", 0) + expected.get("sponsored_extra", 0)
    if first := expected.get("first"):
        assert {field: getattr(reading.listings[0], field) for field in first} == first
        assert reading.listings[0].images
    for name in expected.keys() - {"labelled_by", "products", "first"}:
        assert FIELD_GETTERS[name](reading) == expected[name], name
