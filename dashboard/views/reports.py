"""Report and alerts: the report's downloads, its recipients, and what was delivered."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dashboard.page import Page
from dashboard.renderer import Columns
from dashboard.sections.report_download import render_report_download
from report.delivery.announcements import enqueue_alerts
from report.delivery.outbox import Delivery, flush_outbox, list_deliveries
from report.delivery.transport import create_service
from report.weekly.content import get_default_since
from report.weekly.document import render_html, render_pdf
from warehouse.errors import TrendloomError
from warehouse.formatting import format_date
from warehouse.locks import require_writable
from warehouse.settings import MessageKind, Recipient, Settings, load_settings
from warehouse.settings_editor import save_recipient

_MESSAGE_TITLES: dict[MessageKind, str] = {
    "report": "The weekly report",
    "sale": "A rival starts a sale",
    "undercut": "A matched product undercuts yours",
    "verdict": "A tracker or shortlisted style changes verdict",
}
_DELIVERY_COLUMNS: Columns[Delivery] = {
    "Queued": lambda row: f"{format_date(row.queued_at)}, {row.queued_at:%H:%M}",
    "Recipient": lambda row: row.recipient,
    "Message": lambda row: row.title,
    "Status": lambda row: (
        "Failed, will be retried" if row.status == "pending" and row.error else row.status.title()
    ),
    "Attempts": lambda row: row.attempts,
    "Last error": lambda row: row.error,
}
_FORM_VERSION_KEY = "recipient_form_version"


def render_page(page: Page) -> None:
    """Render the downloads, the recipients with their editor, and the deliveries."""
    page.render_heading(
        "The report",
        "Rivals' new-in, cuts and sell-outs, verdicts that changed, your trackers and your price "
        "position, within the filters above.",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        default_since = get_default_since(page.publication, page.scope)
        since = st.date_input("Changes after", default_since, format="YYYY-MM-DD", width=200)
        render_report_download(page, "Download PDF", since, render_pdf, "pdf", "application/pdf")
        render_report_download(page, "Download HTML", since, render_html, "html", "text/html")
    settings = load_settings(page.workspace.settings_path)
    _render_recipients(page, settings)
    _render_recipient_form(page, settings)
    _render_deliveries(page, settings)


def _render_recipients(page: Page, settings: Settings) -> None:
    cron = settings.schedule.report
    timing = "on Mondays at 07:00" if cron == "0 7 * * 1" else f'at the cron time "{cron}"'
    page.render_heading(
        "Recipients",
        "Nothing is sent until you add one. Alerts go out after each run. The report goes out "
        f'{timing}, while "trendloom schedule" is running. '
        "Both cover every source, whatever the filters.",
    )
    if settings.recipients:
        columns: Columns[tuple[str, Recipient]] = {
            "Name": lambda row: row[0],
            "Gets": lambda row: "; ".join(map(_MESSAGE_TITLES.__getitem__, row[1].messages)),
        }
        rows = list(settings.recipients.items())
        page.render("table", rows=rows, columns=columns, row_count=len(rows))


def _render_recipient_form(page: Page, settings: Settings) -> None:
    # A new version empties the inputs, so that a saved URL does not stay in the browser.
    version = st.session_state.setdefault(_FORM_VERSION_KEY, 0)
    with st.container(horizontal=True):
        name = st.selectbox(
            "Recipient",
            list(settings.recipients),
            index=None,
            key=f"recipient {version}",
            placeholder="Choose one, or type a new name",
            accept_new_options=True,
            width=300,
        )
        saved = settings.recipients.get(name or "")
        url = st.text_input(
            "Address, as an Apprise URL",
            key=f"recipient url {version}",
            type="password",
            autocomplete="off",
            placeholder="Unchanged" if saved else "mailtos://user:password@host?to=you@example.com",
        ).strip()
    messages = [
        kind
        for kind, title in _MESSAGE_TITLES.items()
        if st.checkbox(
            title, not saved or kind in saved.messages, f"{kind} {version} {saved and name}"
        )
    ]

    def save_form() -> None:
        if not name or not (url or saved):
            raise TrendloomError("Give the recipient a name and an address.")
        if url:
            create_service(url)
        values = {"url": url} if url else {}
        save_recipient(page.workspace.settings_path, name, values | {"messages": messages})

    with st.container(horizontal=True):
        _render_button(page, "Save recipient", save_form)
        if name and saved:
            remove = partial(save_recipient, page.workspace.settings_path, name, None)
            _render_button(page, "Remove recipient", remove)


def _render_deliveries(page: Page, settings: Settings) -> None:
    page.render_heading("Deliveries", "A failed one is retried after every run, for two weeks.")
    if deliveries := list_deliveries(page.workspace):
        page.render_table("deliveries", deliveries, _DELIVERY_COLUMNS)
    else:
        page.render_notice("Nothing has been sent.")

    def send_now() -> None:
        enqueue_alerts(page.workspace)
        flush_outbox(page.workspace)

    if settings.recipients:
        _render_button(page, "Send new alerts and retry now", send_now)


def _render_button(page: Page, label: str, apply_change: Callable[[], object]) -> None:
    if st.button(label):
        try:
            require_writable(page.workspace, page.workspace.root)
            with st.spinner():
                apply_change()
        except TrendloomError as error:
            page.render_alert(str(error))
        else:
            st.session_state[_FORM_VERSION_KEY] += 1
            st.rerun()
