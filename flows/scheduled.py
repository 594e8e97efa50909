"""The unattended flows, and their deployment with cron schedules.

Prefect stores the import paths of the flows, so their names must not change.
"""

import os
import re
import socket
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from prefect import Flow, flow, get_run_logger, runtime
from prefect.client.schemas.objects import FlowRun, State
from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.states import Completed, Failed
from tzlocal import get_localzone_name

from flows.alert_history import AlertHistory
from flows.delivery import deliver_with_retries
from flows.notifications import load_notification_block, load_notify_target, validate_recipients
from flows.redaction import redact_exceptions
from flows.runs import analyse_workspace, collect_and_analyse
from flows.summary import RunReport
from ingest.sources import select_sources
from report.delivery.announcements import enqueue_alerts, enqueue_scheduled_report
from report.delivery.outbox import list_subscribers
from warehouse.errors import TrendloomError
from warehouse.files import atomic_write
from warehouse.ledger import lock_and_migrate, require_ledger
from warehouse.privacy import disable_telemetry
from warehouse.redaction import redact_secrets
from warehouse.settings import Settings, load_settings
from warehouse.workspace import Workspace

_SOURCE_RETRY_COUNT = 2
_INCOMPLETE_STATE_NAME = "Incomplete"
_RECOMMENDER_MODELS = {"twins", "complements", "outfits"}
_FALLBACK_TARGET_VARIABLE = "TRENDLOOM_NOTIFY"
"""Holds `schedule.notify` as it was when the schedule started."""


def _resolve_workspace(path: str | None) -> Workspace:
    return Workspace(Path(path or os.environ["TRENDLOOM_WORKSPACE"]).expanduser().resolve())


def _get_alert_history(workspace: Workspace, flow_name: str | None) -> AlertHistory:
    return AlertHistory(workspace.cache_directory / f"{flow_name}-alerts")


def _send_notification(failed_flow: Flow[..., Any], flow_run: FlowRun, state: State) -> None:
    workspace = _resolve_workspace(flow_run.parameters.get("workspace"))
    history = _get_alert_history(workspace, failed_flow.name)
    message, is_published = state.message or "", state.name == _INCOMPLETE_STATE_NAME
    if is_published and not history.is_due(message):
        return
    try:
        target = load_notify_target(workspace)
    except TrendloomError:  # Invalid settings fail every run, so they must be notified too.
        target = os.environ.get(_FALLBACK_TARGET_VARIABLE)
    if block := load_notification_block(target):
        with block.raise_on_failure():  # Prefect then logs the failure with the flow run.
            body = redact_secrets(f"{workspace.root}\n{message}")
            block.notify(body, subject="Trendloom needs attention")
        if is_published:
            history.record_sent(message)


_FLOW_OPTIONS: dict[str, Any] = {
    "persist_result": False,
    "on_failure": [_send_notification],
    "on_crashed": [_send_notification],
}


@flow(name="trendloom-daily", **_FLOW_OPTIONS)
def daily(workspace: str | None = None) -> State:
    """Collect every source in the settings, analyse, publish, and send any alerts."""
    return _run_coalesced("daily", _resolve_workspace(workspace), _collect_all_sources)


@flow(name="trendloom-weekly", **_FLOW_OPTIONS)
def weekly(workspace: str | None = None) -> State:
    """Refit the recommenders, and publish."""
    return _run_coalesced("weekly", _resolve_workspace(workspace), _refit_recommenders)


@flow(name="trendloom-report", **_FLOW_OPTIONS)
def report(workspace: str | None = None) -> State:
    """Send the report to its recipients, unless it is the one that they already have."""
    disable_telemetry()
    resolved_workspace = _resolve_workspace(workspace)
    with redact_exceptions():
        if not list_subscribers(load_settings(resolved_workspace.settings_path), "report"):
            return Completed(name="Skipped", message="No recipient gets the report.")
        with lock_and_migrate(resolved_workspace, wait=True):
            is_new = enqueue_scheduled_report(resolved_workspace)
        failures = deliver_with_retries(resolved_workspace)
    skipped: State = Completed(name="Skipped", message="This report was already sent.")
    success = Completed(message="Sent.") if is_new else skipped
    return _get_final_state(resolved_workspace, "The report is written, but:", failures, success)


def _collect_all_sources(workspace: Workspace) -> RunReport:
    selections = select_sources(workspace, [], {})
    return collect_and_analyse(workspace, selections, retries=_SOURCE_RETRY_COUNT)


def _refit_recommenders(workspace: Workspace) -> RunReport:
    return analyse_workspace(workspace, _RECOMMENDER_MODELS)


def _run_coalesced(
    job_name: str, workspace: Workspace, job: Callable[[Workspace], RunReport]
) -> State:
    """Run `job` unless it ran since this flow run was due, so that missed runs become one."""
    disable_telemetry()
    if not workspace.settings_path.exists():
        require_ledger(workspace)
    marker_path = workspace.cache_directory / f"last-{job_name}-run"
    with redact_exceptions(), lock_and_migrate(workspace, wait=True):
        due_at = runtime.flow_run.scheduled_start_time.timestamp()
        if marker_path.exists() and due_at < marker_path.stat().st_mtime <= time.time():
            return Completed(name="Skipped", message="Another run started after this one was due.")
        # The marker gets the start time, and is replaced only if the job publishes.
        with atomic_write(marker_path) as temporary_path:
            temporary_path.touch()
            run_report = job(workspace)
    for source in run_report.sources:
        get_run_logger().info(
            "%s: %s, %d products", source.source, source.outcome, source.product_count
        )
    with redact_exceptions():
        enqueue_alerts(workspace)
        faults = run_report.list_alerts() + deliver_with_retries(workspace)
    return _get_final_state(workspace, "Published, but:", faults, Completed(message="Published."))


def _get_final_state(
    workspace: Workspace, heading: str, faults: list[str], success: State
) -> State:
    """Return `success` if there are no `faults`, and otherwise the state "Incomplete"."""
    message = "\n".join([heading, *faults])
    _get_alert_history(workspace, runtime.flow_run.flow_name).forget_resolved(message)
    return Failed(name=_INCOMPLETE_STATE_NAME, message=message) if faults else success


def get_timezone_name(settings: Settings) -> str:
    """Return the IANA name of the configured time zone, else of the system's."""
    return str(settings.timezone or get_localzone_name())


def create_runner(workspace: Workspace, *, is_shared_server: bool) -> Runner:
    """Deploy the flows, and return the runner that executes each flow run in a subprocess.

    Args:
        is_shared_server: Name the deployments after the host and the workspace's path.
    """
    settings = load_settings(workspace.settings_path)
    validate_recipients(workspace)
    # As a flow parameter, the path would be stale in runs scheduled before the workspace moved.
    os.environ["TRENDLOOM_WORKSPACE"] = str(workspace.root)
    os.environ[_FALLBACK_TARGET_VARIABLE] = load_notify_target(workspace) or ""
    unique_name = re.sub(r"\W+", "-", f"{socket.gethostname()}{workspace.root}")
    name = unique_name if is_shared_server else "workspace"
    # Schedules stay active on shutdown, so that a missed run is executed on the next start.
    runner = Runner(name, limit=1, prefetch_seconds=0, pause_on_shutdown=False)
    for scheduled_flow, key in ((daily, "run"), (weekly, "retrain"), (report, "report")):
        try:
            schedule = Cron(getattr(settings.schedule, key), timezone=get_timezone_name(settings))
        except ValueError as error:
            raise TrendloomError(f"{workspace.settings_path}: schedule.{key}: {error}") from error
        runner.add_flow(scheduled_flow, schedule=schedule)
    return runner
