from dataclasses import fields

from dashboard.cards import Card, to_card
from dashboard.filters import Filters
from dashboard.renderer import Renderer
from rank.popularity.queries import RankedProduct
from rank.styles.look_alikes import LookAlike
from rank.styles.queries import StyleExample


def list_field_names(row_type):
    return [field.name for field in fields(row_type)]


def test_every_card_field_is_a_field_of_a_row_type():
    """`to_card` copies by name, so a renamed row field would silently disappear from cards."""
    row_fields = {*list_field_names(RankedProduct), *list_field_names(LookAlike)}
    assert set(list_field_names(Card)) - row_fields == {"is_unrated"}


def test_only_a_row_type_with_a_popularity_can_be_unrated():
    for row_type, is_unrated in ((LookAlike, True), (StyleExample, False)):
        row = row_type(**dict.fromkeys(list_field_names(row_type)) | {"name": "Tee"})
        assert to_card(row) == Card(name="Tee", is_unrated=is_unrated)


def render_card(**fields):
    page = Renderer(None, Filters(), key_prefix="test")
    return page.call_macro("card", Card(garment_id="g1", name="Tees", **fields))


def test_card_of_a_pack_states_the_price_of_one_garment():
    assert "Pack of 5, 10.00 each" in render_card(price=50, pack_size=5)
    assert "each" not in render_card(price=50, pack_size=1)


def test_title_and_missing_photo_link_to_the_product_page():
    html = render_card(url="https://shop.example/tees")
    assert html.count('href="/garment?id=g1"') == 2 and "shop.example" not in html
    assert "No photo" in html and "<img" not in html
