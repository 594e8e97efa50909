"""Runs a Dask scheduler and three workers on loopback: python dask_cluster.py PORT DIRECTORY.

The workers are forked, so that they share their imports. The first to start inference is killed.
"""

import asyncio
import importlib
import multiprocessing
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

import dask
from distributed import Scheduler, Worker, WorkerPlugin

from warehouse.privacy import disable_telemetry

LOOPBACK_OPTIONS = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
# Monitoring takes CPU time for as long as the cluster is up.
IDLE_CONFIG = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "1h",
    "distributed.admin.system-monitor.gil.enabled": False,
}


class KillFirstInference(WorkerPlugin):
    def __init__(self, marker_path):
        self.marker_path = marker_path

    def transition(self, key, start, finish, **_):
        if finish == "executing" and str(key).startswith("infer_on_worker"):
            with suppress(FileExistsError):
                self.marker_path.touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)


async def serve(node_type, *arguments, **options):
    async with node_type(*arguments, **options, **LOOPBACK_OPTIONS) as node:
        await node.finished()


def serve_worker(port, directory):
    plugins = (KillFirstInference(Path(directory, "killed during inference")),)
    options = {"nthreads": 1, "memory_limit": 0, "local_directory": directory, "plugins": plugins}
    asyncio.run(serve(Worker, f"127.0.0.1:{port}", **options))


def main():
    port, directory = sys.argv[1:]
    disable_telemetry()
    dask.config.set(IDLE_CONFIG)
    for module in ("flows.cluster", "prefect.task_engine", "s3fs"):
        importlib.import_module(module)
    for _ in range(3):
        context = multiprocessing.get_context("fork")
        context.Process(target=serve_worker, args=(port, directory)).start()
    asyncio.run(serve(Scheduler, port=int(port)))


if __name__ == "__main__":
    main()
