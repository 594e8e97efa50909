import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spiders.prices import parse_price
from spiders.values import department_of, parse_count, parse_pack_size, parse_rating

seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("1.2k", (1_200, True)),
        ("(29,4 K)", (29_400, True)),
        ("1L", (100_000, True)),
        ("500+", (500, True)),
        ("1,05,595", (105_595, False)),
        ("1.299 Bewertungen", (1_299, False)),
        ("12 likes", (12, False)),
        ("168.0", (168, False)),
        ("0", (0, False)),
        ("4.5 out of 5 (20 reviews)", (20, False)),
        ("4.5", None),
        ("-3", None),
        ("no reviews", None),
    ],
)
def test_parse_count(text, count):
    assert parse_count(text) == count


@pytest.mark.parametrize(
    ("text", "money"),
    [
        ("1.299,00 €", (1299, "EUR")),
        ("₹1,08,990", (108_990, "INR")),
        ("Rs. 499", (499, "INR")),
        ("$20 CAD", (20, "CAD")),
        ("R$ 89,90", (89.9, "BRL")),
        ("£10 - £25", (10, "GBP")),
        ("249 kr", (249, None)),
        ("try it for 19.99", (19.99, None)),
        ("0.00", None),
        ("-5", None),
        ("on request", None),
    ],
)
def test_parse_price(text, money):
    assert parse_price(text) == money


def test_country_resolves_a_shared_currency_sign():
    assert parse_price("$20", "au") == (20, "AUD")
    assert parse_price("US$20", "au") == (20, "USD")


@pytest.mark.parametrize(
    ("text", "stars"),
    [
        ("4.3 out of 5 stars", 4.3),
        ("4,3 von 5", 4.3),
        ("9/10", 4.5),
        ("80%", 4),
        ("1/10", 1),
        ("0", None),
        ("7", None),
        ("1,204 ratings", None),
        ("unrated", None),
    ],
)
def test_parse_rating(text, stars):
    assert parse_rating(text) == stars


@pytest.mark.parametrize(
    ("text", "department"),
    [
        ("Women's tee", "women"),
        ("/menswear/coats", "men"),
        ("Watch for Men & Women", "unisex"),
        ("Unisex Kids hoodie", "kids"),
        ("Baby blue boyfriend garment", None),
    ],
)
def test_department_of(text, department):
    assert department_of(text) == department


@pytest.mark.parametrize(
    ("title", "size"),
    [
        ("Tee (Pack of 3)", 3),
        ("Two-pack vests", 2),
        ("3er-Pack Socken", 3),
        ("20L backpack", None),
        ("2 piece suit", None),
    ],
)
def test_parse_pack_size(title, size):
    assert parse_pack_size(title) == size


@seeded
@given(st.integers(1, 10**9), st.sampled_from([",.", ".,", "\xa0,"]))
def test_numbers_round_trip_with_any_separators(cents, marks):
    translation = str.maketrans(",.", marks)
    assert parse_count(f"{cents:,}".translate(translation)) == (cents, False)
    assert parse_price(f"{cents / 100:,.2f} €".translate(translation)) == (cents / 100, "EUR")


@seeded
@given(st.text("0123456789.,/%kL€- ²٣") | st.text())
def test_arbitrary_text_gives_a_value_in_range_or_none(text):
    assert 1 <= (parse_rating(text) or 1) <= 5
    assert (parse_count(text) or (0,))[0] >= 0
    assert (parse_price(text) or (1,))[0] > 0


def test_adult_title_with_a_child_keyword_is_not_kids():
    assert department_of("Cotton Tee for Women's & Girls") == "women"
