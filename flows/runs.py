"""The commands' flows, which execute the pipeline's stages as Prefect tasks."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from prefect import Task, flow, runtime, task
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture
from prefect.task_runners import ThreadPoolTaskRunner
from prefect.utilities.annotations import opaque

from flows.context import RunContext, open_run
from flows.pipeline import analyse_and_publish, call_stage
from flows.redacting_flow import define_redacting_flow
from flows.redaction import redact_exceptions
from flows.summary import RunReport, attach_summary
from ingest.collect import collect_source
from ingest.source_report import SourceReport
from ingest.sources import SourceSelection
from sonify.composition import CompositionRequest, compose_pieces
from sonify.decoding import DecodedMusic, decode_midi
from sonify.pieces import MusicPiece
from warehouse.errors import TrendloomError, import_extra
from warehouse.records import Outcome
from warehouse.redaction import redact_secrets
from warehouse.workspace import Workspace
lazy from flows.cluster import Cluster

# The ledger records finished work, so Prefect's cache would only spend time hashing arguments.
as_task = task(cache_policy=NO_CACHE, persist_result=False)


class _SourceFailedError(TrendloomError):
    """Marks a source's task as failed, so that Prefect retries it. A blocked source is not."""

    def __init__(self, report: SourceReport) -> None:
        super().__init__(redact_secrets(" ".join(report.messages)))
        self.report = report


@define_redacting_flow("trendloom-run")
def run_pipeline(
    workspace: Workspace, selections: list[SourceSelection], file_date: date | None = None
) -> RunReport:
    """Collect the selected sources concurrently, then analyse and publish the workspace."""
    return collect_and_analyse(workspace, selections, file_date)


@flow(name="trendloom-analyse", persist_result=False)
def run_analysis(workspace: Workspace) -> RunReport:
    """Publish the imports and corrections made since the last run."""
    return analyse_workspace(workspace)


@flow(name="trendloom-twins", persist_result=False)
def refit_twins(workspace: Workspace) -> RunReport:
    """Refit the ratings model to all ratings, and publish."""
    return analyse_workspace(workspace, refit={"twins"})


@flow(name="trendloom-complements", persist_result=False)
def refit_complements(workspace: Workspace) -> RunReport:
    """Refit ViCs to the outfits, baskets and magazine looks, and publish."""
    return analyse_workspace(workspace, refit={"complements"})


@flow(name="trendloom-outfits", persist_result=False)
def refit_outfits(workspace: Workspace) -> RunReport:
    """Refit ViCs and the outfit scorer, and publish."""
    return analyse_workspace(workspace, refit={"complements", "outfits"})


@flow(name="trendloom-sonify", persist_result=False)
def run_sonify(
    workspace: Workspace, request: CompositionRequest | None = None
) -> tuple[list[MusicPiece], RunReport]:
    """Compose from the last publication, then publish the mappings and their costs."""
    pieces = as_task(compose_pieces)(workspace, request or CompositionRequest())
    return pieces, analyse_workspace(workspace)


@flow(name="trendloom-dress", persist_result=False)
def run_dress(workspace: Workspace, midi: Path, mapping: str | None = None) -> DecodedMusic:
    """Decode a MIDI file into outfits by inverting a mapping."""
    return decode_midi(workspace, midi, CompositionRequest(), mapping)


def collect_and_analyse(
    workspace: Workspace,
    selections: Sequence[SourceSelection],
    file_date: date | None = None,
    retries: int = 0,
) -> RunReport:
    """Collect, analyse and publish within a flow. A failed source is retried `retries` times."""
    collect_task: Task[Any, Any] = as_task(_collect_source).with_options(
        name="collect_source", task_run_name="{selection.source.name}", retries=retries
    )
    runner: ThreadPoolTaskRunner[SourceReport]
    with (
        _open_run_with_executors(workspace) as run,
        ThreadPoolTaskRunner(run.get_source_concurrency()) as runner,
    ):
        try:
            parameters = {"run": opaque(run), "file_date": file_date}
            futures: list[PrefectFuture[SourceReport]] = [
                runner.submit(collect_task, {**parameters, "selection": selection})
                for selection in selections
            ]
            return _run_stages(run, list(map(_wait_for_report, futures)))
        finally:
            run.cancelled.set()


def analyse_workspace(workspace: Workspace, refit: Collection[str] = ()) -> RunReport:
    """Analyse and publish within a flow, and refit the models named in `refit`."""
    with _open_run_with_executors(workspace, refit) as run:
        return _run_stages(run, [])


@contextmanager
def _open_run_with_executors(
    workspace: Workspace, refit: Collection[str] = ()
) -> Iterator[RunContext]:
    with redact_exceptions(), open_run(workspace, refit) as run:
        if not run.settings.cluster:
            yield run
            return
        import_extra("prefect_dask", "cluster")
        with closing(Cluster(workspace, run.settings)) as cluster:
            yield replace(
                run,
                crawl=cluster.run_crawl,
                inference_executor=cluster.run_inference,
                get_source_concurrency=cluster.count_threads,
            )


def _collect_source(
    run: RunContext, selection: SourceSelection, file_date: date | None
) -> SourceReport:
    if runtime.task_run.run_count > 1:  # Ctrl-C cannot interrupt Prefect's own retry delay.
        run.cancelled.wait(60 * run.settings.schedule.retry_minutes)
    with redact_exceptions():
        report = collect_source(run, selection, file_date)
    if report.outcome == Outcome.FAILED:
        raise _SourceFailedError(report)
    return report


def _wait_for_report(future: PrefectFuture[SourceReport]) -> SourceReport:
    try:
        return future.result()
    except _SourceFailedError as error:
        return error.report


def _run_stages(run: RunContext, sources: list[SourceReport]) -> RunReport:
    report = RunReport(sources, *analyse_and_publish(run, _call_as_task))
    attach_summary(report)
    return report


def _call_as_task[**P, R](stage: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Run a stage as a task. The closure keeps Prefect from traversing its tables."""
    results: list[R] = []

    def run_stage() -> None:
        results.append(call_stage(stage, *args, **kwargs))

    as_task(run_stage).with_options(name=stage.__name__)()
    return results[0]
