"""Starts a command's run.

Crawls and training are Prefect flows. Reading files, analysing and composing take about as long as
starting a server, so they are flows only if a server or a cluster is configured.
"""

import importlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date

from trendloom.cli.output import print_message
from trendloom.cli.progress import show_progress
from warehouse.ledger import lock_and_migrate
from warehouse.memory import pause_garbage_collection
from warehouse.progress import report_progress
from warehouse.settings import load_settings
from warehouse.workspace import Workspace
lazy from flows.local import run_locally
lazy from flows.runs import run_analysis, run_pipeline, run_sonify
lazy from flows.server import open_ephemeral_server
lazy from flows.summary import RunReport
lazy from ingest.sources import SourceSelection, is_url
lazy from sonify.composition import CompositionRequest, compose_pieces
lazy from sonify.pieces import MusicPiece


@contextmanager
def open_flow_session(workspace: Workspace) -> Iterator[None]:
    """Lock the workspace, show progress and start a Prefect server.

    Prefect reads its settings on import, so import a flow lazily and use it only in the block.
    """
    with show_progress(), lock_and_migrate(workspace), ExitStack() as stack:
        report_progress("Starting")
        with pause_garbage_collection():
            stack.enter_context(open_ephemeral_server(workspace.cache_directory / "prefect"))
            importlib.import_module("flows.runs")
        report_progress("Starting", 1, 1, "done")
        yield


def run_selections(
    workspace: Workspace, selections: list[SourceSelection], file_date: date | None
) -> RunReport:
    """Collect `selections`, analyse and publish."""
    locations = [location for selection in selections for location in selection.locations]
    if _is_prefect_configured(workspace) or any(map(is_url, locations)):
        with open_flow_session(workspace):
            return run_pipeline(workspace, selections, file_date)
    with _open_local_session(workspace):
        return run_locally(workspace, selections, file_date)


def analyse_changes(workspace: Workspace) -> RunReport:
    """Analyse and publish, without reading any source."""
    if _is_prefect_configured(workspace):
        with open_flow_session(workspace):
            return run_analysis(workspace)
    with _open_local_session(workspace):
        return run_locally(workspace)


def publish_changes(workspace: Workspace) -> None:
    """Analyse and publish the workspace after an edit, and print the run's notes."""
    report = analyse_changes(workspace)
    print_message(*report.notices, *report.notes)


def compose_and_publish(
    workspace: Workspace, request: CompositionRequest
) -> tuple[list[MusicPiece], RunReport]:
    """Compose from the last publication, then publish the mappings and their costs."""
    if _is_prefect_configured(workspace):
        with open_flow_session(workspace):
            return run_sonify(workspace, request)
    with _open_local_session(workspace):
        return compose_pieces(workspace, request), run_locally(workspace)


def _is_prefect_configured(workspace: Workspace) -> bool:
    """Return whether a server would keep a record of the run, or a cluster would execute it."""
    return bool(os.environ.get("PREFECT_API_URL") or load_settings(workspace.settings_path).cluster)


@contextmanager
def _open_local_session(workspace: Workspace) -> Iterator[None]:
    with show_progress(), lock_and_migrate(workspace):
        with pause_garbage_collection():
            importlib.import_module("flows.local")
        yield
