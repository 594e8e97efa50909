"""Injects SIGKILL and full disks into runs. The next run must publish identical views.

    python -m benchmarks.faults --kills 50 --full-disks 10

The faults rotate through three runs: the first one, one that publishes every kind of user data, and
one that adds a week, a crawl and an edit to that. Each is forked, so that imports are not repeated.
Meanwhile this process reads the published database, which must always be consistent.
"""

import argparse
import importlib
import os
import random
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.process import BaseProcess
from pathlib import Path
from unittest.mock import patch

import psutil

from benchmarks.fault_data import add_source, enter_user_data, write_history
from benchmarks.fault_trial import FORK, Trial
from flows import pipeline
from rank.trackers.store import add_tracker
from tests.spiders.crawl.server import Server
from tests.support.shops import serve_catalog
from tests.support.workspaces import prepend_settings
from warehouse.memory import pause_garbage_collection
from warehouse.privacy import disable_telemetry
from warehouse.publication import get_file_signature
from warehouse.settings import SEMANTIC_MODEL_OFF, SEMANTIC_MODEL_VARIABLE
from warehouse.workspace import Workspace
lazy from flows.server import open_ephemeral_server

_PRELOADED_MODULES = (
    *("flows.local", "trendloom.cli.flow_session", "recommend.outfits.fitting"),
    *("pandas", "sklearn.cluster", "sklearn.linear_model", "torch._dynamo"),
)


def get_cpu_seconds(process: psutil.Process) -> float:
    """Return the CPU time, children included. Unlike wall time, it measures progress under load."""
    process_tree = (process, *process.children())
    return sum(sum(member.cpu_times()[:4]) for member in process_tree)


def watch_publications(trial: Trial, workspace: Workspace, process: BaseProcess) -> None:
    """Check every version of the published file until `process` exits."""
    checked_signatures = set()
    while process.is_alive():
        signature = get_file_signature(workspace.published_path)
        if signature not in checked_signatures:
            checked_signatures.add(signature)
            trial.assert_consistent(workspace)
        process.join(0.05)


def inject_kill(trial: Trial, root: Path, fraction: float) -> str:
    """Kill a run at `fraction` of its CPU time, verify recovery, and return the stage it was in."""

    def kill_at_fraction(run: psutil.Process) -> None:
        while run.is_running():
            with suppress(psutil.Error):
                if get_cpu_seconds(run) >= fraction * trial.cpu_seconds:
                    run.kill()  # Not its children, like the kernel's OOM killer.
                    return
            time.sleep(0.05)

    while True:
        workspace = trial.copy_workspace(root)
        process = trial.start_run(workspace)
        killer = threading.Thread(target=kill_at_fraction, args=(psutil.Process(process.pid),))
        killer.start()
        watch_publications(trial, workspace, process)
        killer.join()
        if process.exitcode == -signal.SIGKILL:
            break
        assert process.exitcode == 0, trial.log_path.read_text()
        fraction *= 0.9  # The run finished before the kill.
    stages = [line for line in trial.log_path.read_text().splitlines() if line.endswith("...")]
    trial.assert_recovers(workspace)
    return stages[-1].split()[0].removesuffix("...") if stages else "Starting"


def inject_full_disk(trial: Trial, disk: Path, fraction: float) -> str:
    """Run with `fraction` of the required space, verify recovery, and return the outcome."""
    workspace, filler_path = trial.copy_workspace(disk / "workspace"), disk / "ballast"
    free_bytes = int(2**14 + fraction * trial.required_bytes)
    if disk.is_mount():
        filler_path.write_bytes(bytes(shutil.disk_usage(disk).free - free_bytes))
    (process := trial.start_run(workspace, None if disk.is_mount() else free_bytes // 3)).join()
    log = trial.log_path.read_text()
    assert process.exitcode == 0 or "The disk is full" in log, log
    assert "Traceback" not in log, log
    filler_path.unlink(missing_ok=True)
    trial.assert_recovers(workspace)
    return "reported the full disk" if process.exitcode else "had enough space"


@contextmanager
def mount_small_disk(directory: Path) -> Iterator[Path]:
    """Yield a tmpfs, or without the privilege to mount a directory that gets RLIMIT_FSIZE."""
    directory.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=128m", "tmpfs", str(directory)]
    subprocess.run(mount, capture_output=True, check=False)
    try:
        yield directory
    finally:
        if directory.is_mount():
            subprocess.run(["umount", "--lazy", str(directory)], check=True)


@contextmanager
def start_servers(directory: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Serve a shop and Prefect in a child process. Yield the shop's URL and Prefect's variables."""
    parent_end, child_end = FORK.Pipe()

    def serve() -> None:
        parent_end.close()
        with Server() as site, open_ephemeral_server(directory / "prefect"), suppress(EOFError):
            url = serve_catalog(site, "/new", range(100, 109), per_page=3)
            child_end.send((url, dict(os.environ)))
            child_end.recv()

    (process := FORK.Process(target=serve)).start()
    child_end.close()
    try:
        yield parent_end.recv()
    finally:
        process.kill()


def preload_modules() -> None:
    """Import what a run imports lazily, so that the forked runs share it."""
    with pause_garbage_collection():
        for module in _PRELOADED_MODULES:
            importlib.import_module(module)
        for name in dir(pipeline):
            getattr(pipeline, name)


def create_file_trials(directory: Path) -> list[Trial]:
    """Return the trials of a run that publishes user data, and of the first run before it."""
    workspace = Workspace(directory / "first run")
    prepend_settings(workspace, 'currency = "EUR"\ncrawl.delay = 0')
    own_path = write_history(directory / "own", ["red tee", "jeans"], range(6))
    add_source(workspace, "Own", own_path, own=True)
    add_source(workspace, "Rival", write_history(directory / "rival", ["breton"], range(14)))
    add_tracker(workspace, "Jeans", "jeans")
    first_trial = Trial(workspace)
    workspace = Workspace(first_trial.result.root.rename(directory / "user data"))
    enter_user_data(workspace, directory)
    return [Trial(workspace), first_trial]


def create_crawl_trial(previous: Trial, url: str, environment: dict[str, str]) -> Trial:
    """Return the trial of a Prefect flow that adds to the result of `previous`."""
    directory = previous.result.root.parent
    workspace = Workspace(previous.result.root.rename(directory / "crawl"))
    later_path = write_history(directory / "later", ["breton"], range(16), week_count=7)
    settings = workspace.settings_path.read_text()
    workspace.settings_path.write_text(
        settings.replace('/rival/history.csv"', f'/rival/history.csv", "{later_path}"')
    )
    add_source(workspace, "Shop", url)
    add_tracker(workspace, "Stripes", "striped top")
    return Trial(workspace, environment)


def inject_faults(
    trials: list[Trial], directory: Path, kill_count: int, full_disk_count: int, seed: int
) -> None:
    """Inject the faults, and print their outcomes and their cost."""
    generator, start_seconds = random.Random(seed), sum(os.times()[:4])

    def sample_faults(count: int) -> Iterator[tuple[Trial, float]]:
        """Sample a fraction from each of `count` strata of [0, 1), to cover every stage."""
        for stratum in range(count):
            yield trials[stratum % len(trials)], (stratum + generator.random()) / count

    stages = Counter(
        inject_kill(trial, directory / "killed", fraction)
        for trial, fraction in sample_faults(kill_count)
    )
    print(f"{stages.total()} kills, all recovered. By stage: {dict(stages)}", flush=True)
    with mount_small_disk(directory / "disk") as disk:
        outcomes = Counter(
            inject_full_disk(trial, disk, fraction)
            for trial, fraction in sample_faults(full_disk_count)
        )
        limit_kind = "tmpfs" if disk.is_mount() else "a limit on file size"
    print(f"{outcomes.total()} full disks ({limit_kind}), all recovered. The run {dict(outcomes)}")
    fault_seconds = (sum(os.times()[:4]) - start_seconds) / (kill_count + full_disk_count)
    run_seconds = {trial.name: round(trial.cpu_seconds, 1) for trial in trials}
    print(f"CPU seconds: {fault_seconds:.1f} for each fault; without one: {run_seconds}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--full-disks", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-crawl", action="store_true", help="start no Prefect and no shop")
    arguments = parser.parse_args()
    disable_telemetry()
    os.environ.setdefault(SEMANTIC_MODEL_VARIABLE, SEMANTIC_MODEL_OFF)
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        preload_modules()
        trials = create_file_trials(directory := Path(name))
        if not arguments.no_crawl:
            url, environment = stack.enter_context(start_servers(directory))
            with patch.dict(os.environ, environment):  # Prefect reads its settings on import.
                importlib.import_module("flows.runs")
            trials.insert(0, create_crawl_trial(trials[0], url, environment))
        inject_faults(trials, directory, arguments.kills, arguments.full_disks, arguments.seed)


if __name__ == "__main__":
    main()
