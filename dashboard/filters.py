"""The filter widgets. They are bound to the URL, so they persist across pages and can be shared."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

import streamlit as st

from rank.catalog.queries import list_sources, list_verticals
from warehouse.publication import Publication
from warehouse.scope import Scope
from warehouse.taxonomy import DEPARTMENTS, PRICE_BANDS

FILTER_PARAMETERS = ("source", "vertical", "department", "price", "period")
_WEEKS_BY_PERIOD = {
    "1 week": 1,
    **{f"{weeks} weeks": weeks for weeks in (2, 4, 13, 26)},
    "1 year": 52,
    "3 years": 156,
}
_DEFAULT_PERIOD = "26 weeks"


@dataclass(frozen=True)
class Filters:
    """The selected scope and period."""

    scope: Scope = field(default_factory=Scope)
    period: timedelta = timedelta(weeks=_WEEKS_BY_PERIOD[_DEFAULT_PERIOD])
    url_parameters: dict[str, object] = field(default_factory=dict)
    """The selections that differ from their defaults."""
    unknown_values: Sequence[str] = ()
    """Sources and verticals in the URL that the publication does not have."""


def render_filters(publication: Publication) -> Filters:
    """Render the widgets in one row, and return their values."""
    options = {
        "source": [source.source for source in list_sources(publication)],
        "vertical": list_verticals(publication),
    }
    unknown_values = [
        value
        for parameter, known_values in options.items()
        for value in st.query_params.get_all(parameter)
        if value not in known_values
    ]
    default_verticals = ", ".join(publication.default_verticals) or "All"
    with st.container(horizontal=True, key="filters"):
        sources = _render_multiselect("Source", options["source"], "All")
        verticals = _render_multiselect("Vertical", options["vertical"], default_verticals)
        department = st.selectbox(
            "Department",
            DEPARTMENTS,
            None,
            key="department",
            placeholder="All",
            bind="query-params",
        )
        prices = _render_multiselect("Price", list(PRICE_BANDS), "All")
        default_index = list(_WEEKS_BY_PERIOD).index(_DEFAULT_PERIOD)
        period = st.selectbox(
            "Period", _WEEKS_BY_PERIOD, default_index, key="period", bind="query-params"
        )
    selections = (sources, verticals, department, prices, period != _DEFAULT_PERIOD and period)
    url_parameters = dict(zip(FILTER_PARAMETERS, selections, strict=True))
    return Filters(
        Scope(sources, verticals, department, prices),
        timedelta(weeks=_WEEKS_BY_PERIOD[period]),
        {parameter: value for parameter, value in url_parameters.items() if value},
        unknown_values,
    )


def _render_multiselect(label: str, options: list[str], placeholder: str) -> list[str]:
    return st.multiselect(
        label, options, key=label.lower(), placeholder=placeholder, bind="query-params"
    )
