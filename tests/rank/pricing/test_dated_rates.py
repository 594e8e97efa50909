"""Importing and editing exchange rates."""

from datetime import date

import pytest

from rank.pricing.dated_rates import import_rates, list_rate_imports, undo_rate_import
from tests.support.workspaces import prepend_settings
from warehouse.errors import TrendloomError
from warehouse.settings import load_settings
from warehouse.settings_editor import save_exchange_rates
from warehouse.user_data import read_user_data


@pytest.fixture
def import_text(workspace, tmp_path):
    prepend_settings(workspace, 'currency = "GBP"\nexchange_rates = { EUR = 0.85 }')

    def import_text(text, base_currency=None):
        (path := tmp_path / "rates.csv").write_text(text)
        return import_rates(workspace, path, base_currency)

    return import_text


def list_stored_rates(workspace):
    with read_user_data(workspace) as user_data:
        query = "SELECT valid_from, currency, round(rate, 6) FROM exchange_rates ORDER BY ALL"
        return user_data.connection.sql(query).fetchall()


@pytest.mark.parametrize(
    ("text", "base_currency"),
    [
        ("date,currency,rate,Note\n2026-06-01,eur,0.8,a\n2026-06-01,USD,0.64,b\n", None),
        ("Date;EUR;USD;Note\n01.06.2026;0,8;0,64;a\n02.06.2026;;;b\n", None),
        ("Date,USD,GBP,Note,\n2026-06-01,1.25,0.8,a,\n2026-05-29,1.2,N/A,b,\n", "eur"),
        ("date,currency,rate,Note\n2026-06-01,EUR,1.25,a\n2026-06-01,USD,1.5625,b\n", "GBP"),
    ],
)
def test_every_layout_gives_the_same_rates(workspace, import_text, text, base_currency):
    _, notes = import_text(text, base_currency)
    day = date(2026, 6, 1)
    assert list_stored_rates(workspace) == [(day, "EUR", 0.8), (day, "USD", 0.64)]
    assert notes == ["Unused columns in rates.csv: Note."]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,EUR\n2026-06-01,1.17\n", "--base GBP"),
        ("date,USD,GBP\n2026-06-01,1.25,0.8\n", "quoted against"),
        ("date,EUR\n2026-06-01,0\n", "row 2: the rate of EUR is not above 0"),
        ("date,EUR\n2026-06-01,0.8\n2026-06-01,0.9\n", "row 3: EUR has two rates"),
        ("date,currency,rate\n2026-06-01,euros,0.8\n", "row 2: 'euros' makes no sense"),
        ("date,price\n2026-06-01,0.8\n", "needs the columns"),
    ],
)
def test_invalid_table_is_rejected_whole(workspace, import_text, text, message):
    with pytest.raises(TrendloomError, match=message):
        import_text(text)
    assert list_rate_imports(workspace) == []


def test_undo_restores_the_overridden_rates(workspace, import_text):
    import_text("date,EUR\n2026-06-01,0.8\n")
    expected = list_stored_rates(workspace)
    summary, _ = import_text("date,EUR\n2026-06-01,0.82\n2026-07-01,0.9\n")
    assert undo_rate_import(workspace) == summary
    assert str(summary) == "2 rates from EUR to GBP, 1 Jun to 1 Jul 2026"
    assert list_stored_rates(workspace) == expected


def test_saving_rates_keeps_the_other_settings(tmp_path):
    text = '# Mine\n[[sources]]\nname = "a"\nlocations = []\n'
    (path := tmp_path / "trendloom.toml").write_text(text)
    save_exchange_rates(path, "gbp", {"EUR": 0.85, "USD": 0.75})
    save_exchange_rates(path, "GBP", {"EUR": 0.9})
    for home_currency, rates, message in (
        ("GBP", {"EUR": 0}, "exchange_rates.EUR: Input should be greater than 0"),
        ("pounds", {}, "no three-letter currency code"),
        (None, {"EUR": 0.9}, "requires a home currency"),
    ):
        with pytest.raises(TrendloomError, match=message):
            save_exchange_rates(path, home_currency, rates)
    settings = load_settings(path)
    assert (settings.currency, settings.exchange_rates) == ("GBP", {"EUR": 0.9})
    assert [source.currency for source in settings.sources] == [None]
    assert "# Mine" in path.read_text()
