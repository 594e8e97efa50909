"""`report` and `deliveries`."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, validators

from trendloom.cli.output import (
    Columns,
    list_csv_fields,
    print_csv,
    print_line,
    print_message,
    print_rows,
    warn_if_simulated,
)
from trendloom.cli.parameters import (
    NO_SCOPE,
    PAST_DATE,
    CsvFlag,
    InjectedWorkspace,
    ScopeOptions,
    define_exclusive_group,
)
from warehouse.errors import TrendloomError
from warehouse.workspace import Workspace
lazy from report.delivery.announcements import compose_report_message, enqueue_alerts
lazy from report.delivery.outbox import (
    enqueue_message,
    flush_outbox,
    list_deliveries,
    list_subscribers,
)
lazy from report.weekly.changes import ProductChange, list_product_changes
lazy from report.weekly.content import build_report, get_default_since
lazy from report.weekly.document import render_html, render_pdf
lazy from report.weekly.summary import summarize_report
lazy from warehouse.files import atomic_write, find_unused_path
lazy from warehouse.publication import open_publication
lazy from warehouse.scope import Scope
lazy from warehouse.settings import load_settings
lazy from warehouse.user_data import open_user_data

_DESTINATION = define_exclusive_group("Destination")
_DELIVERY_FIELDS = ("queued_at", "recipient", "title", "status", "attempts", "error")
_DELIVERY_COLUMNS: Columns[Any] = {
    "Queued": lambda row: str(row.queued_at),
    "Recipient": lambda row: row.recipient,
    "Message": lambda row: row.title,
    "Status": lambda row: row.status,
    "Attempts": lambda row: str(row.attempts),
    "Error": lambda row: row.error or "",
}


def write_report(
    *,
    since: Annotated[date | None, PAST_DATE] = None,
    output: Annotated[
        Path | None,
        _DESTINATION,
        Parameter(alias="-o", validator=validators.Path(ext=("pdf", "html"), dir_okay=False)),
    ] = None,
    send: Annotated[bool, _DESTINATION] = False,
    csv: Annotated[bool, _DESTINATION] = False,
    scope: ScopeOptions = NO_SCOPE,
    workspace: InjectedWorkspace,
) -> int:
    """Write the weekly report, and print its summary and its path.

    Example: trendloom report --department women --output monday.pdf

    Args:
        since: Report what changed after this day, as YYYY-MM-DD. Default: a week before the
            latest crawl.
        output: A .pdf file, or a self-contained .html file. Default: a new PDF under exports/.
        send: Send it now to the report's recipients in the settings.
        csv: Write no file, and print every new-in, price cut and sell-out as CSV.
    """
    if csv:
        _print_changes(workspace, scope.to_scope(), since)
        return 0
    settings = load_settings(workspace.settings_path)
    if send and not list_subscribers(settings, "report"):
        raise TrendloomError(
            "No recipient gets the report. Add one on the dashboard's page Report and alerts, "
            f"or under [recipients.NAME] in {workspace.settings_path}."
        )
    with open_publication(workspace) as publication:
        warn_if_simulated(publication, scope.to_scope())
        report = build_report(workspace, publication, scope.to_scope(), since)
        print_message(*summarize_report(report))
        if send:
            message = compose_report_message(workspace, publication, report)
            with open_user_data(workspace) as user_data:
                enqueue_message(user_data, settings, message)
            print_line(str(workspace.root / str(message.attachment)))
            return _flush_and_print(workspace)
        path = output or find_unused_path(workspace.export_directory / f"{report.file_stem}.pdf")
        render = render_html if path.suffix.lower() == ".html" else render_pdf
        with atomic_write(path) as temporary_path:
            temporary_path.write_bytes(render(workspace, publication, report))
    print_line(str(path))
    return 0


def _print_changes(workspace: Workspace, scope: Scope, since: date | None) -> None:
    with open_publication(workspace) as publication:
        warn_if_simulated(publication, scope)
        rows = list_product_changes(
            publication, scope, since or get_default_since(publication, scope)
        )
    print_csv(list_csv_fields(ProductChange), rows)


def show_deliveries(
    *, send: bool = False, csv: CsvFlag = False, workspace: InjectedWorkspace
) -> int:
    """List the reports and alerts that were sent, or that failed and will be retried.

    Example: trendloom deliveries --send

    Args:
        send: First send any new alerts, and retry the pending deliveries.
    """
    status = send_alerts(workspace) if send else 0
    rows, message = list_deliveries(workspace), "Nothing has been sent."
    print_rows(_DELIVERY_FIELDS, rows, _DELIVERY_COLUMNS, csv=csv, empty_message=message)
    return status


def send_alerts(workspace: Workspace) -> int:
    """Queue the new alerts, send all that is pending, and return 1 if a delivery failed."""
    enqueue_alerts(workspace)
    return _flush_and_print(workspace)


def _flush_and_print(workspace: Workspace) -> int:
    print_message(*(failures := flush_outbox(workspace)))
    return int(bool(failures))
