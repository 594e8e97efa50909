"""A run without Prefect, whose server takes longer to start than a small run takes in all."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import partial

from flows.context import open_run
from flows.pipeline import StageRunner, analyse_and_publish, call_stage
from flows.redaction import redact_exceptions
from flows.summary import RunReport
from ingest.collect import collect_source
from ingest.sources import SourceSelection
from warehouse.workspace import Workspace


def run_locally(
    workspace: Workspace,
    selections: Sequence[SourceSelection] = (),
    file_date: date | None = None,
    *,
    refit: Collection[str] = (),
    call: StageRunner = call_stage,
) -> RunReport:
    """Collect `selections` concurrently, then analyse and publish, as `flows/runs.py` does."""
    with (
        redact_exceptions(),
        open_run(workspace, refit) as run,
        ThreadPoolExecutor(run.get_source_concurrency()) as pool,
    ):
        try:
            sources = list(pool.map(partial(collect_source, run, file_date=file_date), selections))
            return RunReport(sources, *analyse_and_publish(run, call))
        finally:
            run.cancelled.set()
