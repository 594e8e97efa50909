"""Crawling and inference on a Dask cluster, imported only if the setting `cluster` is set.

The flow stays on the workspace's machine and is the ledger's only writer. Workers receive every
input except the photo store as task arguments, so Dask can retry the tasks of a dead worker.
"""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from dataclasses import replace
from functools import cached_property, partial
from itertools import batched
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dask
import distributed
from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.settings import get_current_settings
from prefect_dask.task_runners import DaskTaskRunner

from encode.inference import InferencePipeline, InferenceResult
from encode.model_transfer import PackedPipeline, pack_pipeline
from spiders.crawl import CrawlJob, crawl
from warehouse.errors import TrendloomError
from warehouse.photo_store import PhotoStore
from warehouse.privacy import disable_telemetry
from warehouse.records import CollectionResult, Problem
from warehouse.settings import Settings
from warehouse.workspace import Workspace

_WORKER_TIMEOUT_SECONDS = 60
_MAX_BATCH_SIZE = 250
_PENDING_BATCHES_PER_THREAD = 3


class Cluster:
    """A Dask client that connects on first use, so a run without new work needs no cluster."""

    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        self._workspace, self._settings = workspace, settings
        self._address = str(settings.cluster)
        self._exit_stack = ExitStack()
        # Submitting from a stage's context would make Prefect serialise its open ledger.
        self._flow_context = copy_context()

    def close(self) -> None:
        """Disconnect, which cancels the remaining tasks."""
        self._exit_stack.close()

    def count_workers(self) -> int:
        """Return the number of connected workers."""
        return len(self._client.nthreads())

    def count_threads(self) -> int:
        """Return the number of threads of all workers. A crawl occupies one."""
        return sum(self._client.nthreads().values())

    def run_crawl(
        self,
        job: CrawlJob,
        on_progress: Callable[[int, int], None],
        should_continue: Callable[[], bool],
    ) -> CollectionResult:
        """Crawl on a worker, as a `CrawlExecutor`. Only the start is reported as progress."""
        on_progress(0, 0)
        _create_local_store(job.photos)
        with self._translate_errors():
            return self._wait_for_result(self._submit(crawl_on_worker, job=job), should_continue)

    def run_inference(
        self, pipeline: InferencePipeline, store: PhotoStore, photo_ids: Sequence[str]
    ) -> Iterator[InferenceResult | Problem]:
        """Yield each photo's result in order, as an `InferenceExecutor`."""
        if not photo_ids:
            return
        _create_local_store(store)
        with self._translate_errors():
            max_pending_count = _PENDING_BATCHES_PER_THREAD * self.count_threads()
            batch_size = min(_MAX_BATCH_SIZE, len(photo_ids) // max_pending_count + 1)
            # As a task's result, the weights are sent to each worker once and survive its death.
            packed = pack_pipeline(pipeline, self._workspace, self._settings)
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"}):
                models = self._client.submit(_identity, packed)
            pending: deque[distributed.Future[Any]] = deque()
            for batch in batched(photo_ids, batch_size, strict=False):
                pending.append(
                    self._submit(infer_on_worker, models=models, store=store, photo_ids=batch)
                )
                if len(pending) > max_pending_count:
                    yield from self._wait_for_result(pending.popleft())
            while pending:
                yield from self._wait_for_result(pending.popleft())

    @cached_property
    def _client(self) -> Any:
        for name in ("distributed", "distributed.client"):  # `_translate_errors` reports these.
            logging.getLogger(name).setLevel(logging.CRITICAL)
        with self._translate_errors():
            client = self._exit_stack.enter_context(DaskTaskRunner(address=self._address)).client
            client.wait_for_workers(1, timeout=_WORKER_TIMEOUT_SECONDS)
        return client

    def _submit(self, function: Callable[..., Any], **arguments: Any) -> distributed.Future[Any]:
        """Submit a Prefect task, or a plain one if remote workers cannot reach its server."""
        run_in_flow_context: Callable[..., Any] = self._flow_context.copy().run
        submit = partial(run_in_flow_context, self._client.submit, pure=False)
        if _is_loopback(get_current_settings().api.url) and not _is_loopback(self._address):
            return submit(function, **arguments)
        task = Task(function, cache_policy=NO_CACHE, persist_result=False)
        return submit(task, parameters=arguments)

    def _wait_for_result(
        self, future: distributed.Future[Any], should_continue: Callable[[], bool] = lambda: True
    ) -> Any:
        try:
            while not future.done():
                if not should_continue():
                    raise TrendloomError("The crawl was interrupted.")
                self._client.wait_for_workers(1, timeout=_WORKER_TIMEOUT_SECONDS)
                with suppress(TimeoutError):
                    future.exception(timeout=1)
            return future.result()
        finally:
            future.release()  # Otherwise Dask repeats the task if its worker dies later.

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except TrendloomError:
            raise
        except Exception as error:  # No scheduler, no worker, or a task that kills its workers.
            raise TrendloomError(f"The Dask cluster at {self._address} failed: {error}") from error


def crawl_on_worker(job: CrawlJob) -> CollectionResult:
    """Crawl until the task is cancelled, so that it cannot overlap the next run's crawl."""
    scratch_directory = _prepare_worker(job.photos)
    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    job = replace(job, cache=scratch_directory / "pages" / job.cache.name)
    return crawl(job, lambda *_: None, lambda: task.state != "cancelled")


def infer_on_worker(
    models: PackedPipeline, store: PhotoStore, photo_ids: Sequence[str]
) -> list[InferenceResult | Problem]:
    """Run inference on one batch. The models stay loaded between batches."""
    return list(models.unpack(_prepare_worker(store)).process_stored_photos(store, photo_ids))


def _create_local_store(store: PhotoStore) -> None:
    """Create a directory store, so that workers can verify that they share it."""
    if isinstance(store.root, Path):
        store.root.mkdir(parents=True, exist_ok=True)


def _prepare_worker(store: PhotoStore) -> Path:
    """Disable telemetry, verify access to `store`, and return the worker's scratch directory."""
    disable_telemetry()
    if isinstance(store.root, Path) and not store.root.is_dir():
        raise TrendloomError(
            f"The cluster's workers have no directory {store.root}. "
            "Set `photo_store` to a location that they share."
        )
    return Path(distributed.get_worker().local_directory, "trendloom")


def _identity(value: PackedPipeline) -> PackedPipeline:
    return value


def _is_loopback(address: str | None) -> bool:
    host = urlsplit(f"//{str(address).rpartition('://')[2]}").hostname
    return host in ("localhost", "127.0.0.1", "::1")
