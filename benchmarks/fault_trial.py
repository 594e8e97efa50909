"""A repeatable `trendloom run` in a forked process, and the checks of what it leaves behind."""

import multiprocessing
import os
import resource
import shutil
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from benchmarks.fault_data import dump_user_data
from tests.support.workspaces import dump_views, list_differing_views
from trendloom.cli.main import main as run_cli
from warehouse.files import hash_file
from warehouse.workspace import Workspace

FORK = multiprocessing.get_context("fork")


class Trial:
    """A run from a fixed initial workspace, with the views before and after a fault-free run."""

    def __init__(self, initial: Workspace, environment: Mapping[str, str] = frozendict()) -> None:
        """Run once in `self.result`. The run has the additional variables `environment`."""
        self.name, self._initial, self._environment = initial.root.name, initial, environment
        self.log_path = initial.root.with_name("log")
        self._user_data = dump_user_data(initial)
        self.result = self.copy_workspace(initial.root.with_name(f"after {self.name}"))
        cpu_seconds_before = sum(os.times()[2:4])
        self._complete_run(self.result)
        self.cpu_seconds = sum(os.times()[2:4]) - cpu_seconds_before
        # The old published file exists until the new one is complete.
        self.required_bytes = _sum_sizes(self.result.root.rglob("*")) - _sum_sizes(
            path for path in initial.root.rglob("*") if path != initial.published_path
        )
        self._expected_views = dump_views(self.result)
        self._verified_hashes = {_hash_publication(initial)}
        assert self._expected_views["garments"]
        assert not initial.published_path.exists() or dump_views(initial) != self._expected_views

    def copy_workspace(self, root: Path) -> Workspace:
        """Return a copy of the initial workspace at `root`, which is replaced."""
        shutil.rmtree(root, ignore_errors=True)
        return Workspace(shutil.copytree(self._initial.root, root))

    def start_run(
        self, workspace: Workspace, max_file_bytes: int | None = None
    ) -> multiprocessing.Process:
        """Fork a run of all sources, whose output goes to `log_path`."""

        def run() -> None:
            os.setsid()
            os.environ.update(self._environment)
            sys.stdout = sys.stderr = self.log_path.open("w", buffering=1)
            if max_file_bytes:
                resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))
            sys.exit(run_cli(["--workspace", str(workspace.root), "run"]))

        self.log_path.write_text("")
        process = FORK.Process(target=run)
        process.start()
        return process

    def assert_consistent(self, workspace: Workspace) -> None:
        """Assert that the published file is the initial one, or has the fault-free views."""
        if (digest := _hash_publication(workspace)) not in self._verified_hashes:
            self._assert_expected_views(workspace)
            self._verified_hashes.add(digest)

    def assert_recovers(self, workspace: Workspace) -> None:
        """Assert that nothing is lost after a fault, and that the next run completes the work."""
        self.assert_consistent(workspace)
        self._complete_run(workspace)
        self._assert_expected_views(workspace)
        assert not workspace.kept_directory.exists()

    def _complete_run(self, workspace: Workspace) -> None:
        (process := self.start_run(workspace)).join()
        assert process.exitcode == 0, self.log_path.read_text()
        assert dump_user_data(workspace) == self._user_data, "User data was lost or changed."

    def _assert_expected_views(self, workspace: Workspace) -> None:
        views = list_differing_views(dump_views(workspace), self._expected_views)
        assert not views, f"Views that differ from the fault-free run of {self.name!r}: {views}"


def _sum_sizes(paths: Iterable[Path]) -> int:
    return sum(path.stat().st_size for path in paths)


def _hash_publication(workspace: Workspace) -> str | None:
    return hash_file(workspace.published_path) if workspace.published_path.exists() else None
