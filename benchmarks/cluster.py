"""Runs photos through the semantic model on a loopback Dask cluster, and compares with a local run.

Usage: python -m benchmarks.cluster PHOTO_DIRECTORY [PHOTO_COUNT]

The photos are added in two runs. Each worker must load its models only once.
"""

import importlib
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from distributed import Client

from flows.local import run_locally
from flows.server import open_ephemeral_server
from ingest.sources import select_sources
from tests.support.commands import TRENDLOOM_EXECUTABLE, get_user_environment
from tests.support.processes import find_free_port, start_process
from tests.support.workspaces import dump_views, list_differing_views, prepend_settings
from warehouse.privacy import disable_telemetry
from warehouse.workspace import Workspace
lazy from flows.runs import run_pipeline

_WORKER_COUNT = 2
_LOOPBACK_OPTIONS = ("--no-dashboard", "--dashboard-address=127.0.0.1:0", "--host=127.0.0.1")


@contextmanager
def start_cluster(directory: Path) -> Iterator[Client]:
    """Start a scheduler and workers with the commands of the manual."""
    address = f"127.0.0.1:{(port := find_free_port())}"
    worker_arguments = ["worker", address, "--nthreads=4", f"--local-directory={directory}"]
    with ExitStack() as stack:
        for arguments in [["scheduler", f"--port={port}"], *[worker_arguments] * _WORKER_COUNT]:
            command = [TRENDLOOM_EXECUTABLE.with_name("dask"), *arguments, *_LOOPBACK_OPTIONS]
            stack.enter_context(start_process(command, get_user_environment(), directory / "log"))
        with Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(_WORKER_COUNT)
            yield client


def get_worker_usage() -> tuple[int, float]:
    """Return how often this worker has loaded its models, and its CPU seconds."""
    load_pipeline = importlib.import_module("encode.model_transfer")._load_packed_pipeline
    return load_pipeline.cache_info().misses, round(time.process_time(), 1)


def main() -> None:
    """Print the workers' usage after each run, and the views that differ from the local run's."""
    disable_telemetry()
    photo_count = int(sys.argv[2]) if sys.argv[2:] else 48
    paths = sorted(Path(sys.argv[1]).iterdir())[:photo_count]
    with (
        tempfile.TemporaryDirectory() as name,
        open_ephemeral_server((directory := Path(name)) / "prefect"),
        start_cluster(directory) as client,
    ):
        local, distributed = Workspace(directory / "local"), Workspace(directory / "distributed")
        prepend_settings(distributed, f'cluster = "{client.scheduler.address}"')
        (photo_directory := directory / "photos").mkdir()
        for batch in (paths[::2], paths[1::2]):
            for path in batch:
                shutil.copy(path, photo_directory)
            run_locally(local, select_sources(local, [str(photo_directory)], {}))
            run_pipeline(distributed, select_sources(distributed, [str(photo_directory)], {}))
            usages = client.run(get_worker_usage).values()
            print(f"{len(batch)} new photos. Model loads and CPU seconds by worker:", *usages)
        views = dump_views(distributed)
        differing_views = list_differing_views(views, dump_views(local))
        print(f"{len(views['garments'])} garments. Differing views: {differing_views}")


if __name__ == "__main__":
    main()
