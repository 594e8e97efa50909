import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spiders.numbers import AmbiguousNumberError, create_number_parser
from spiders.prices import create_price_parser, parse_price

seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("texts", "options", "expected"),
    [
        (["1.234,5", "2,125"], {}, [1234.5, 2.125]),
        (["1,234.5", "2,125", "(3)"], {}, [1234.5, 2125, -3]),
        (["0,125", "1e-3", "\u22122"], {}, [0.125, 0.001, -2]),
        (["1-", "19,99-", "49,-"], {}, [-1, -19.99, 49]),
        (["1.234", "12 %"], {}, [1.234, 0.12]),
        (["1.299", "80"], {"delimiter": ";"}, [1299, 80]),
        (["1.299", "80.5"], {"delimiter": ";"}, [1.299, 80.5]),
        (["1.299 €", "$29.90", "Rs. 1,08,990"], {}, [1299, 29.9, 108_990]),
        (["1.200", "3.0", "1,200"], {"kind": "count"}, [1200, 3, 1200]),
        (["3.000", "1200.000"], {"kind": "count"}, [3, 1200]),
        (["1.299"], {"kind": "money", "currency": "DKK"}, [1299]),
        (["34.500", "12"], {"kind": "money", "currency": "KWD"}, [34.5, 12]),
        (["24.995", "29.9"], {"kind": "money", "currency": "EUR"}, [24.995, 29.9]),
        (["24.995", "30"], {"kind": "money", "decimal_mark": "."}, [24.995, 30]),
    ],
)
def test_column_context_resolves_separators(texts, options, expected):
    assert list(map(create_number_parser(texts, **options), texts)) == expected


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("1,950", {}),
        ("34.500", {"kind": "money"}),
        ("29.900", {"kind": "money", "currency": "USD"}),
        ("1,299", {"kind": "money", "currency": "JOD"}),
    ],
)
def test_ambiguous_number_raises(text, options):
    with pytest.raises(AmbiguousNumberError, match=f"{text} may mark thousands or decimals"):
        create_number_parser([text], **options)(text)


@pytest.mark.parametrize("text", ["", "-", "nan", "1e999", "1.2.3", "14.03.2026", "1_000", "e5"])
def test_invalid_number_raises(text):
    with pytest.raises(ValueError, match=r"number|range|float"):
        create_number_parser([text])(text)


@pytest.mark.parametrize(
    ("text", "price", "list_price"),
    [
        ("1.299 €", (1299, "EUR"), None),
        ("1.299,- kr", (1299, None), None),
        ("CHF 1\u2019299.00", (1299, "CHF"), None),
        ("34.500 KWD", (34.5, "KWD"), None),
        ("KD 1,299.500", (1299.5, "KWD"), None),
        ("1.29E+03", (1290, None), None),
        ("2 for £30.00", (30, "GBP"), None),
        ("3 pairs from $14", (14, "USD"), None),
        ("£10 - £25", (10, "GBP"), None),
        ("£40 + £3.95 delivery", (40, "GBP"), None),
        ("£40 (€47)", (40, "GBP"), None),
        ("Was £150 Now £90", (90, "GBP"), (150, "GBP")),
        ("Now $90 (was $150, save $60)", (90, "USD"), (150, "USD")),
        ("89,95 € statt 1.299 €", (89.95, "EUR"), (1299, "EUR")),
        ("Ennen 150 € Nyt 90 €", (90, "EUR"), (150, "EUR")),
        ("was 150 € 90 €", (90, "EUR"), (150, "EUR")),
        ("150 € 90 €", (90, "EUR"), (150, "EUR")),
        ("£90 £150 -40%", (90, "GBP"), (150, "GBP")),
    ],
)
def test_price_cell(text, price, list_price):
    assert create_price_parser([text, "$29.90"])(text) == (price, list_price)


@pytest.mark.parametrize("text", ["on request", "-£5", "(5.00)", "£12 or 3 for £30", "20%"])
def test_cell_without_one_price_raises(text):
    with pytest.raises(ValueError, match="price"):
        create_price_parser([text])(text)


def test_row_currency_sets_minor_units_and_resolves_shared_signs():
    parse = create_price_parser(["34.500", "$20", "US$20", "0"], currency="CAD")
    assert parse("34.500", "KWD").price == (34.5, "KWD")
    assert parse("34.500", "CLP").price == (34_500, "CLP")
    assert [parse("$20").price, parse("US$20").price] == [(20, "CAD"), (20, "USD")]
    assert parse("€20").price == (20, "EUR")
    assert parse("0") is None


@seeded
@given(
    st.integers(1, 10**9),
    st.sampled_from([("JPY", 0), ("DKK", 0), ("EUR", 2), ("CHF", 2), ("TND", 3)]),
    st.sampled_from([",.", ".,", "\u202f,", "\u2019.", "'."]),
    st.sampled_from(["{amount} {code}", "{code} {amount}", "from {code}{amount}"]),
)
def test_formatted_price_round_trips(minor_amount, currency, separators, template):
    code, decimals = currency
    amount = minor_amount / 10**decimals
    digits = f"{amount:,.{decimals}f}".translate(str.maketrans(",.", separators))
    text = template.format(amount=digits, code=code)
    assert parse_price(text) == (amount, code)
    assert create_price_parser([text, "$29.90", "5,5"])(text).price == (amount, code)


@seeded
@given(st.lists(st.text("0123456789.,-+eE%() €$'\u0663"), min_size=1, max_size=3))
def test_parsers_raise_only_documented_errors(texts):
    for create_parser in (create_number_parser, create_price_parser):
        try:
            value = create_parser(texts)(texts[0])
        except ValueError, AmbiguousNumberError:
            continue
        assert value is None or any(map(str.isdecimal, texts[0]))
