"""Checks of the external Prefect server, the notification target and the Dask cluster."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress

from flows.notifications import load_notify_target, validate_recipients
from flows.server import check_external_server
from report.delivery.outbox import list_failures
from trendloom.doctor.findings import Finding, run_check
from warehouse.errors import TrendloomError, import_extra
from warehouse.formatting import format_count
from warehouse.settings import Settings, load_settings
from warehouse.workspace import Workspace
lazy from flows.cluster import Cluster


def check_servers(workspace: Workspace) -> Iterator[Finding]:
    """Yield a finding for each server that is configured."""
    if os.environ.get("PREFECT_API_URL"):
        yield run_check("Prefect", lambda: str(check_external_server()))
    with suppress(TrendloomError):  # `check_installation` reports invalid settings.
        settings = load_settings(workspace.settings_path)
        if settings.schedule.notify:
            yield run_check("Notify", lambda: _check_notify_target(workspace))
        if settings.recipients:
            yield run_check("Recipients", lambda: _check_recipients(workspace))
        if settings.cluster:
            yield run_check("Cluster", lambda: _check_cluster(workspace, settings))


def _check_notify_target(workspace: Workspace) -> str:
    target = str(load_notify_target(workspace))
    return "Apprise accepts the URL" if "://" in target else f"the Prefect block {target}"


def _check_recipients(workspace: Workspace) -> str:
    validate_recipients(workspace)
    if failures := list_failures(workspace):
        raise TrendloomError(failures[0])
    return "Apprise accepts every URL, and no delivery is failing"


def _check_cluster(workspace: Workspace, settings: Settings) -> str:
    import_extra("prefect_dask", "cluster")
    with closing(Cluster(workspace, settings)) as cluster:
        return f"{format_count(cluster.count_workers(), 'worker')} at {settings.cluster}"
