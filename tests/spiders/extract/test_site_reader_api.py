"""The documented site reader API, imported from its released module paths."""

from dataclasses import replace

from spiders.extract import data
from spiders.extract.document import Document, pick, select
from spiders.extract.listings import list_page, merged, product_page, votes
from spiders.extract.paging import next_pages
from spiders.extract.pictures import photos
from spiders.page import Page
from spiders.values import department_of
from warehouse.records import Listing

HTML = """<h1>Women's tops</h1><a rel="next" href="?page=2">2</a><script>window.ACME = {"search":
{"hits": [{"path": "/p/7", "id": 7, "label": "Top", "cost": {"now": 25},
"shots": [{"src": "/7.jpg"}]
}], "total": 40}}</script>"""


def test_documented_helpers_build_a_reading():
    document = Document(Page("https://acme.example/tops", HTML))
    state = document.state("window.ACME")
    (hit,) = data.records(state, "search.hits")
    listing = Listing(
        url=document.link(data.text(hit, "path")),
        sku=data.text(hit, "id"),
        name=data.text(hit, "label"),
        price=data.number(hit, "cost.now"),
        department=department_of(pick(document.html, "h1")),
        images=photos(document, data.texts(hit, "shots", "src")),
    )
    reading = replace(
        list_page([merged(listing, votes("12"))], next_pages(document)),
        stated_total=data.count(state, "search.total"),
    )

    (product,) = reading.listings
    assert (product.url, product.sku, product.price) == ("https://acme.example/p/7", "7", 25)
    assert (product.position, product.department, product.rating_count) == (1, "women", 12)
    assert product.images == ("https://acme.example/7.jpg",)
    assert (reading.more_urls, reading.stated_total) == (("https://acme.example/tops?page=2",), 40)
    assert product_page(listing).is_detail
    assert len(select(document.html, "a")) == 1
