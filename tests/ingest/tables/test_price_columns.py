"""The price in a table is what a visitor pays: with tax, and reduced only during the sale."""

from datetime import date

import pytest


def get_prices(result):
    return [(listing.price, listing.list_price) for listing in result.listings]


@pytest.mark.parametrize(
    "titles",
    [
        "Preis netto;Preis brutto",
        "Price (tax excl.);Price (tax incl.)",
        "Prix HT;Prix TTC",
        "Price;Price incl. VAT",
        "Cena bez DPH;Cena",
    ],
)
def test_price_includes_tax(read, titles):
    result = read(f"name;{titles}\nLinen shirt;41,18;49,00\nWool coat;140,19;150,00\n")
    assert get_prices(result) == [(49, None), (150, None)]


@pytest.mark.parametrize(
    ("titles", "period"),
    [
        ("sale_price_effective_date", "2025-03-01T00:00+01:00/2025-03-31T23:59+02:00"),
        ("Date sale price starts,Date sale price ends", "2025-03-01 0:00:00,2025-03-31 23:59:59"),
        ("Angebot von,Angebot bis", "01.03.2025,31.03.2025"),
    ],
)
def test_sale_price_applies_within_its_period(read, titles, period):
    content = f"name,price,sale_price,{titles}\nWool coat,150,90,{period}\nRib top,20,15\n"
    for day, expected in [
        (date(2025, 2, 28), (150, None)),
        (date(2025, 3, 31), (90, 150)),
        (date(2025, 4, 1), (150, None)),
    ]:
        assert get_prices(read(content, day=day)) == [expected, (15, 20)]


def test_sale_period_is_compared_with_the_date_of_each_row(read):
    result = read(
        "date,name,price,special_price,special_from_date,special_to_date\n"
        "2025-03-01,Wool coat,150,90,,2025-03-05\n2025-03-08,Wool coat,150,90,,2025-03-05\n"
    )
    assert get_prices(result) == [(90, 150), (150, None)]


def test_blank_sale_price_falls_back_to_the_regular_price(read):
    result = read("NAME|SALEPRICE|PRICE|RETAILPRICE\nLinen shirt|39|45|49\nWool coat||150|180\n")
    assert get_prices(result) == [(39, 49), (150, 180)]


def test_euro_sign_may_be_the_decimal_mark(read):
    result = read("name;price\nLinen shirt;49€90\nWool coat;150€ 90€\n")
    assert get_prices(result) == [(49.9, None), (90, 150)]
