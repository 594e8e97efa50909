"""Exchange rates: the editor of the home currency and its rates."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import streamlit as st

from dashboard.page import Page
from dashboard.renderer import Columns
from dashboard.runs import is_busy, require_idle, start_run
from rank.listing.product_filter import ProductFilter
from rank.pricing.rates import ExchangeRate, format_rate, list_rates_in_use
from warehouse.errors import TrendloomError
from warehouse.formatting import format_date
from warehouse.scope import Scope
from warehouse.settings import DateOrder, load_settings
from warehouse.settings_editor import save_exchange_rates
lazy from rank.pricing.dated_rates import import_rates, list_rate_imports, undo_rate_import

_DATE_ORDER_TITLES: dict[DateOrder, str] = {"dmy": "Day first", "mdy": "Month first"}
_NOTES_KEY = "rate_import_notes"


def render_page(page: Page) -> None:
    """Render the rates in use, and the inputs for fixed and dated rates."""
    rates = list_rates_in_use(page.publication, page.scope)

    def format_products_link(rate: ExchangeRate) -> str:
        product_filter = ProductFilter(
            has_price=True,
            original_currency=rate.currency or "unknown",
            exchange_rate=rate.rate,
        )
        return page.format_count_link(rate.products, product_filter)

    columns: Columns[ExchangeRate] = {
        "Currency": lambda rate: rate.currency or "Not stated: give its source a currency",
        "Products": format_products_link,
        "One unit is": format_rate,
        "Rate of": lambda rate: rate.valid_from and format_date(rate.valid_from),
    }
    page.render_heading(
        "In use", "Shops are compared in your home currency. Their own prices stay."
    )
    page.render_table("exchange-rates", rates, columns)
    _render_fixed_rates(page)
    _render_dated_rates(page)


def _render_fixed_rates(page: Page) -> None:
    settings = load_settings(page.workspace.settings_path)
    in_use = (rate.currency for rate in list_rates_in_use(page.publication, Scope()))
    currencies = sorted(filter(None, {*in_use, *settings.exchange_rates, settings.currency}))
    page.render_heading("Your currency and rates", "Prices without a rate are kept apart.")
    with st.container(horizontal=True):
        home = st.selectbox(
            "Home currency",
            currencies,
            index=None,
            key=_preset_input("home currency", settings.currency),
            accept_new_options=True,
            width=200,
        )
        # A rate to the previous home currency is no default for the new one.
        saved_rates = settings.exchange_rates if home == settings.currency else {}
        values = {
            currency: st.number_input(
                f"{home} for 1 {currency}",
                value=None,
                key=_preset_input(f"rate {home} {currency}", saved_rates.get(currency)),
                format="%g",
                width=200,
            )
            for currency in currencies
            if home and home.isalpha() and currency != home.upper()
        }
    rates = {currency: value for currency, value in values.items() if value is not None}
    _render_button(
        page,
        "Save and apply",
        lambda: save_exchange_rates(page.workspace.settings_path, home, rates),
    )


def _preset_input(name: str, value: object) -> str:
    """Return the key of an input that starts at `value`. One with a default cannot be cleared."""
    st.session_state.setdefault(key := f"{name} {value}", value)
    return key


def _render_dated_rates(page: Page) -> None:
    page.render_heading(
        "Dated rates",
        "A table of date, currency and rate, or of dates and a column for each currency. A price "
        "is converted at the latest rate on or before the day on which it was seen.",
    )
    file = st.file_uploader("Table of rates")
    with st.container(horizontal=True):
        base = st.text_input(
            "Quoted against",
            placeholder="Such as EUR",
            help="Fill this in if each value is the units of its currency for one unit of another, "
            "as in a central bank's table. Leave it empty if they are in your home currency.",
            width=200,
        )
        date_order = st.selectbox(
            "Dates",
            list(_DATE_ORDER_TITLES),
            None,
            _DATE_ORDER_TITLES.__getitem__,
            placeholder="Automatic",
            width=200,
        )

    def import_upload() -> None:
        if not file:
            raise TrendloomError("Choose a table of rates.")
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, Path(file.name).name)
            path.write_bytes(file.getvalue())
            _, notes = import_rates(page.workspace, path, base.strip() or None, date_order)
        st.session_state[_NOTES_KEY] = notes

    _render_button(page, "Import and apply", import_upload)
    if imports := list_rate_imports(page.workspace):
        for text in (*st.session_state.get(_NOTES_KEY, ()), *(f"Imported {i}." for i in imports)):
            page.render_heading("", text)
        _render_button(page, "Undo the last import", lambda: undo_rate_import(page.workspace))


def _render_button(page: Page, label: str, apply_change: Callable[[], object]) -> None:
    """Add a button that calls `apply_change` and then starts an analysis."""
    if st.button(label, disabled=is_busy(page.workspace)):
        st.session_state.pop(_NOTES_KEY, None)
        try:
            require_idle(page.workspace)
            apply_change()
            start_run(page.workspace, "analyse")
        except TrendloomError as error:
            page.render_notice(str(error))
        else:
            st.rerun()
