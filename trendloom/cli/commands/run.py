"""`run`, `analyse`, `schedule`, `demo` and `dashboard`."""

import shlex
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Annotated, Any
lazy import asyncio

from cyclopts import Parameter

from trendloom.cli.commands.report import send_alerts
from trendloom.cli.output import print_line, print_message
from trendloom.cli.parameters import (
    PAST_DATE,
    PORT,
    DateOrder,
    Department,
    Encoding,
    InjectedWorkspace,
    resolve_workspace,
)
from warehouse.errors import NewerWorkspaceError, TrendloomError
from warehouse.workspace import Workspace
lazy from dashboard.server import serve_dashboard
lazy from flows.notifications import load_notification_block
lazy from flows.scheduled import create_runner, get_timezone_name
lazy from flows.server import open_persistent_server
lazy from flows.summary import RunReport
lazy from ingest.simulation import has_real_data, refuse_demo_with_real_data
lazy from ingest.source_report import SourceReport
lazy from ingest.sources import select_sources
lazy from rank.catalog.queries import get_totals
lazy from spiders.crawl.chromium import ensure_browser
lazy from trendloom.cli.flow_session import analyse_changes, open_flow_session, run_selections
lazy from trendloom.demo import flow as demo_flow
lazy from trendloom.demo.sources import serve_sample_market
lazy from warehouse.formatting import SIMULATED_CAVEAT, format_count
lazy from warehouse.ledger import lock_and_migrate
lazy from warehouse.publication import open_publication
lazy from warehouse.settings import load_settings, normalize_column_name

_MAX_PROBLEM_LINE_COUNT = 10
_DEMO_DIRECTORY = "trendloom-demo"

type _DashboardPort = Annotated[
    int | None, PORT, Parameter(help="Default: the first free port from 8501.")
]
type _NoBrowser = Annotated[bool, Parameter(help="Do not open a browser.")]


def _validate_column_overrides(_type: Any, overrides: Sequence[str]) -> None:
    for override in overrides:
        if "=" not in override:
            raise ValueError(f"{override!r} is not NAME=HEADER, such as price=Preis.")


def run_sources(
    *sources: str,
    name: str | None = None,
    file_date: Annotated[date | None, PAST_DATE, Parameter(name="--date")] = None,
    date_order: DateOrder = None,
    own: bool = False,
    department: Department = None,
    currency: str | None = None,
    column: Annotated[
        tuple[str, ...], Parameter(metavar="NAME=HEADER", validator=_validate_column_overrides)
    ] = (),
    encoding: Encoding = None,
    workspace: InjectedWorkspace,
) -> int:
    """Read sources, analyse them and publish the results.

    Example: trendloom run https://shop.example/new-in --name "Example Shop"

    Args:
        sources: URLs, saved pages, directories, tables, or sources' names. Default: all sources.
        name: Read all SOURCES as one source of this name.
        file_date: The day of files without dates, as YYYY-MM-DD.
        own: This is your own catalogue.
        department: For listings that state none.
        currency: For prices that state none, such as EUR.
        column: Read a table's column HEADER as NAME, such as price. May be repeated.
            NAME= means that there is no such column.
            NAME=auto infers it again.
    """
    options = {
        "name": name,
        "own": own or None,
        "department": department,
        "currency": currency and currency.upper(),
        "date_order": date_order,
        "encoding": encoding,
        "columns": _parse_column_overrides(column) or None,
    }
    given_options = {key: value for key, value in options.items() if value is not None}
    selections = select_sources(workspace, sources, given_options)
    status = _print_report(workspace, run_selections(workspace, selections, file_date))
    if load_settings(workspace.settings_path).recipients:
        status |= send_alerts(workspace)
    return status


def _parse_column_overrides(overrides: Sequence[str]) -> dict[str, str]:
    pairs = (override.split("=", 1) for override in overrides)
    try:
        return {normalize_column_name(name): header.strip() for name, header in pairs}
    except ValueError as error:
        raise TrendloomError(f"--column: {error}.") from error


def analyse_workspace(*, workspace: InjectedWorkspace) -> int:
    """Publish imports and corrections, without reading any source.

    Example: trendloom analyse
    """
    return _print_report(workspace, analyse_changes(workspace))


def serve_schedule(*, port: Annotated[int, PORT] = 4200, workspace: InjectedWorkspace) -> None:
    """Run daily, and retrain and send the report weekly, until stopped.

    Example: trendloom schedule --port 4300

    Args:
        port: The port of Prefect's UI.
    """
    settings = load_settings(workspace.settings_path)
    if not settings.sources:
        raise TrendloomError("There is no source to schedule. Start with `trendloom run SOURCE`.")
    _reject_newer_format(workspace)
    with open_persistent_server(workspace.prefect_directory, port) as password_path:
        runner = create_runner(workspace, is_shared_server=not password_path)
        if password_path:
            print_message(f"Prefect is at http://127.0.0.1:{port}, its password in {password_path}")
        try:
            load_notification_block(settings.schedule.notify)
        except TrendloomError as error:  # Not fatal: the block is created in the running UI.
            print_message(str(error))
        print_message(
            f"Running at '{settings.schedule.run}', retraining at '{settings.schedule.retrain}' "
            f"and reporting at '{settings.schedule.report}', {get_timezone_name(settings)}. "
            "Ctrl-C stops it."
        )
        asyncio.run(runner.start())


def _reject_newer_format(workspace: Workspace) -> None:
    """Leave any other error to the scheduled runs, which send a notification about it."""
    try:
        with lock_and_migrate(workspace):
            pass
    except TrendloomError as error:
        if isinstance(error, NewerWorkspaceError):
            raise


def run_demo(
    *,
    no_dashboard: bool = False,
    port: _DashboardPort = None,
    no_browser: _NoBrowser = False,
    workspace_option: Annotated[str | None, Parameter(parse=False)],
) -> int:
    """Run everything on a simulated market, and open the dashboard.

    Example: trendloom demo --no-browser

    Args:
        no_dashboard: Exit after publishing.
    """
    workspace = resolve_workspace(workspace_option, default=_DEMO_DIRECTORY)
    if not workspace_option and has_real_data(workspace):
        workspace = Workspace(Path(_DEMO_DIRECTORY).resolve())
    refuse_demo_with_real_data(workspace)
    print_message(f"{SIMULATED_CAVEAT} Drawing it in {workspace.root}")
    try:
        ensure_browser(workspace)
    except TrendloomError as error:
        print_message(f"{error} The shop that needs JavaScript will fail without it.")
    with serve_sample_market(workspace) as selections:
        with open_flow_session(workspace):
            report = demo_flow.run_demo(workspace, selections)
        status = _print_report(workspace, report)
        print_message(f"Try: trendloom --workspace {shlex.quote(str(workspace.root))} trends")
        if not no_dashboard:
            serve_dashboard(workspace, port, open_browser=not no_browser)
    return status


def start_dashboard(
    *,
    host: str = "127.0.0.1",
    port: _DashboardPort = None,
    no_browser: _NoBrowser = False,
    workspace: InjectedWorkspace,
) -> None:
    """Serve the dashboard, until stopped.

    Example: trendloom dashboard --port 8600

    Args:
        host: The address to listen on. Any but the default needs $TRENDLOOM_PASSWORD.
    """
    serve_dashboard(workspace, port, open_browser=not no_browser, host=host)


def _print_report(workspace: Workspace, report: RunReport) -> int:
    """Print each source's outcome and the published totals, and return the exit status."""
    for source in report.sources:
        _print_source_report(source)
    with open_publication(workspace) as publication:
        totals = get_totals(publication)
    print_line(
        f"Published {format_count(totals.products, 'product')} and "
        f"{format_count(totals.garments, 'garment')} in {format_count(totals.styles, 'style')}; "
        f"no garment in {totals.photos_without_garments:,} of "
        f"{format_count(totals.photos, 'photo')}."
    )
    print_message(*report.notices, *report.notes)
    return int(any(source.has_failed for source in report.sources))


def _print_source_report(report: SourceReport) -> None:
    problem_suffix = f", {format_count(len(report.problems), 'problem')}" if report.problems else ""
    print_line(
        f"{report.source}: {report.outcome}, {format_count(report.product_count, 'product')}, "
        f"{format_count(report.photo_count, 'photo')} ({report.new_photo_count:,} new)"
        f"{problem_suffix}"
    )
    lines = [*report.messages, *(f"{item.subject}: {item.cause}" for item in report.problems)]
    if (omitted_count := len(lines) - _MAX_PROBLEM_LINE_COUNT) > 0:
        lines[-omitted_count:] = [f'and {omitted_count:,} more: trendloom sql "FROM problems"']
    for line in (*report.notes, *lines):
        print_line(f"  {line}")
