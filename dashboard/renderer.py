"""The building blocks of a page: templates, links, tabs, tables and CSV downloads."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup, escape

from dashboard.actions import enqueue_actions
from dashboard.filters import Filters
from dashboard.templating import render_template
from rank.listing.product_filter import ProductFilter
from rank.listing.totals import CountUnit
from warehouse.csv_export import write_csv
from warehouse.workspace import Workspace

type Columns[R] = Mapping[str, Callable[[R], object]]
"""Maps each column title to the function that formats a row's cell."""

type RecordConverter[R] = Callable[[R], Mapping[str, object]]
"""Returns a row's CSV values by header."""

MAX_TABLE_ROWS = 60
COMPLETE_LIST_PARAMETER = "list"
"""Distinguishes the list of an empty `ProductFilter` from the ranking of designs."""
_LAST_ACTION_TIME_KEY = "last_action_time"
_FIELDS_OMITTED_FROM_CSV = {"box", "photo_id", "shares"}


@dataclass
class Renderer:
    """Adds elements to the page. It needs no publication, so it works before the first run."""

    workspace: Workspace
    filters: Filters
    key_prefix: str = field(kw_only=True)
    """Makes its element keys distinct from those of other renderers on the page."""
    _key_counter: Iterator[int] = field(default_factory=count, kw_only=True)

    def render(self, template_name: str, /, **variables: Any) -> None:
        """Add a template to the page. The template receives this object as `page`."""
        key = f"{self.key_prefix}-{template_name}-{next(self._key_counter)}"
        _get_fragment_component()(
            key=key,
            data=str(render_template(template_name, page=self, **variables)),
            on_messages_change=lambda: _receive_messages(st.session_state[key].messages or ()),
        )

    def render_notice(self, text: str) -> None:
        """Add a highlighted message."""
        self.render("notice", text=text)

    def render_alert(self, text: str) -> None:
        """Add an error message that stays in the viewport, wherever the page is scrolled to."""
        self.render("alert", text=text)

    def render_heading(self, title: str, description: str = "") -> None:
        """Add a section heading. Either argument may be empty."""
        self.render("heading", title=title, description=description)

    def render_tabs(
        self, path: str, parameter: str, titles: Mapping[str, str], **query: Any
    ) -> str:
        """Add links that set the URL's `parameter` to a key of `titles`; return the current key."""
        selected = st.query_params.get(parameter, "")
        selected = selected if selected in titles else next(iter(titles))
        hrefs = {
            title: self.format_href(path, **query, **{parameter: key})
            for key, title in titles.items()
        }
        self.render("tabs", hrefs=hrefs, selected_title=titles[selected])
        return selected

    def render_table[R](
        self,
        file_stem: str,
        rows: Sequence[R],
        columns: Columns[R],
        to_record: RecordConverter[Any] = asdict,
    ) -> None:
        """Add a table of the first `MAX_TABLE_ROWS` rows, and a CSV download of all rows."""
        self.render("table", rows=rows[:MAX_TABLE_ROWS], columns=columns, row_count=len(rows))
        self.render_csv_download(file_stem, lambda: rows, to_record)

    def render_csv_download(
        self,
        file_stem: str,
        load_rows: Callable[[], Sequence[object]],
        to_record: RecordConverter[Any] = asdict,
    ) -> None:
        """Add a download button. `load_rows` is called on another thread when it is clicked."""

        def encode_csv() -> bytes:
            records, file = list(map(to_record, load_rows())), io.StringIO()
            header = [
                name for name in next(iter(records), ()) if name not in _FIELDS_OMITTED_FROM_CSV
            ]
            write_csv(file, header, records)
            return file.getvalue().encode("utf-8-sig")  # Excel needs the byte order mark.

        self.render_download("Download CSV", encode_csv, f"{file_stem}.csv", "text/csv")

    def render_download(
        self, label: str, load_content: Callable[[], bytes], filename: str, mime_type: str
    ) -> None:
        """Add a download button that does not rerun the page."""
        st.download_button(
            label, load_content, filename, mime_type, f"download-{next(self._key_counter)}",
            on_click="ignore", type="tertiary", icon=":material/download:",
        )  # fmt: skip

    def build_url(self, path: str, /, **query: Any) -> str:
        """Return a page's URL with the current filters, overridden by non-None `query` values."""
        parameters = {name: value for name, value in query.items() if value is not None}
        return f"/{path}?{urlencode(self.filters.url_parameters | parameters, doseq=True)}"

    def format_href(self, path: str, /, **query: Any) -> Markup:
        """Return the `href` attribute for `build_url`."""
        return Markup('href="{}"').format(self.build_url(path, **query))

    def format_link(self, text: str, path: str, /, **query: Any) -> Markup:
        """Return the `<a>` element for `build_url`."""
        return Markup("<a {}>{}</a>").format(self.format_href(path, **query), text)

    def format_count_href(
        self,
        count: int,
        product_filter: ProductFilter,
        *,
        unit: CountUnit = "products",
        order: str | None = None,
    ) -> Markup:
        """Return the attributes of a link to the products whose total in `unit` is `count`."""
        parameters = product_filter.to_url_parameters() or {COMPLETE_LIST_PARAMETER: "all"}
        href = self.format_href("products", **parameters, order=order)
        return Markup('{} data-count="{}" data-unit="{}"').format(href, count, unit)

    def format_count_link(
        self,
        count: int,
        product_filter: ProductFilter,
        text: str | None = None,
        *,
        unit: CountUnit = "products",
        order: str | None = None,
    ) -> Markup:
        """Return `text`, by default `count`, as a link to its products. Zero is not a link."""
        text = f"{count:,}" if text is None else text
        attributes = self.format_count_href(count, product_filter, unit=unit, order=order)
        return Markup("<a {}>{}</a>").format(attributes, text) if count else escape(text)

    def call_macro(self, macro_name: str, /, *arguments: Any) -> Markup:
        """Return the HTML of a macro in `templates/macros.html`, for a table cell."""
        return render_template("macro_call", page=self, macro_name=macro_name, arguments=arguments)


def get_integer_parameter(name: str) -> int | None:
    """Return the URL parameter `name` if it is one to nine ASCII digits, and otherwise None."""
    text = st.query_params.get(name, "")
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 10 else None


def get_last_action_time() -> int:
    """Return the browser's timestamp of the latest action received, on which a download waits."""
    return st.session_state.get(_LAST_ACTION_TIME_KEY, 0)


def _receive_messages(messages: Sequence[Mapping[str, Any]]) -> None:
    enqueue_actions(messages)
    times = [get_last_action_time(), *(int(message["sentAt"]) for message in messages)]
    st.session_state[_LAST_ACTION_TIME_KEY] = max(times)


@cache
def _get_fragment_component() -> Callable[..., Any]:
    return st.components.v2.component(
        "trendloom_fragment",
        html='<div class="tl-fragment"></div>',
        js=Path(__file__).with_name("fragment.js").read_text("utf-8"),
        isolate_styles=False,
    )
