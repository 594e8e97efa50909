"""Runs the pipeline's stages without Prefect, for tests whose subject is not the flow."""

from flows.context import open_run
from flows.local import run_locally
from flows.pipeline import call_stage
from ingest.collect import collect_source
from ingest.sources import select_sources
from rank.catalog.core_tables import build_core_tables
from warehouse.published import publish_database
from warehouse.workspace import Workspace


def run_stages(workspace, *sources, date=None, call=call_stage, **options):
    """Collect `sources`, analyse and publish, as `trendloom run` does with files."""
    selections = select_sources(workspace, list(map(str, sources)), options)
    return run_locally(workspace, selections, date, call=call)


def collect_sources(workspace, *sources, date=None, **options):
    """Store `sources` in the ledger without an analysis, and return their reports."""
    selections = select_sources(workspace, list(map(str, sources)), options)
    with open_run(workspace) as run:
        return [collect_source(run, selection, date) for selection in selections]


def analyse_tables(root, paths):
    """Return the workspace at `root`, with each of `paths` read as a source named after it."""
    workspace = Workspace(root)
    selections = [select_sources(workspace, [str(path)], {"name": path.stem})[0] for path in paths]
    run_locally(workspace, selections)
    return workspace


def run_core_stages(workspace, *sources, **options):
    """Like `run_stages`, but publish only the core views, which takes half as long."""
    has_core_tables = False

    def call_core_stage(stage, *args, **kwargs):
        nonlocal has_core_tables
        if has_core_tables and stage is not publish_database:
            return []
        has_core_tables |= stage is build_core_tables
        return call_stage(stage, *args, **kwargs)

    return run_stages(workspace, *sources, call=call_core_stage, **options)
