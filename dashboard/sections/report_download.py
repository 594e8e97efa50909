"""The buttons that download the report."""

from collections.abc import Callable
from datetime import date

from dashboard.page import Page
from report.delivery.outbox import list_failures
from report.weekly.content import Report, build_report
from report.weekly.document import render_pdf
from warehouse.publication import Publication, open_publication
from warehouse.workspace import Workspace

type _Render = Callable[[Workspace, Publication, Report], bytes]


def render_report_button(page: Page) -> None:
    """Add the download of the latest week's report, and a notice of any failed delivery."""
    render_report_download(
        page, "Download the weekly report", None, render_pdf, "pdf", "application/pdf"
    )
    if failures := list_failures(page.workspace):
        page.render("delivery_failures", failures=failures)


def render_report_download(
    page: Page, label: str, since: date | None, render: _Render, suffix: str, mime_type: str
) -> None:
    """Add a download of the report on the days after `since`, by default the latest week."""

    def load_content() -> bytes:
        with open_publication(page.workspace) as publication:
            report = build_report(page.workspace, publication, page.scope, since)
            return render(page.workspace, publication, report)

    filename = f"report-{page.extent.last_day or date.today()}.{suffix}"
    page.render_download(label, load_content, filename, mime_type)
