"""Times a daily run that adds 1% new products, with 36 and with 365 days of history.

python -m benchmarks.daily DEMO_WORKSPACE [--products 100000]
"""

import logging
import resource
import tempfile
import time
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from trendloom.cli.main import main as run_command
from warehouse import progress
from warehouse.workspace import Workspace
lazy from benchmarks.large import build_large_workspace, write_current_tables

DAY_COUNTS = (36, 365)


class InferenceTimer(logging.Handler):
    """Records when each photo's inference ends."""

    def __init__(self) -> None:
        super().__init__()
        self.times: list[float] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.progress.label == "Finding garments":
            self.times.append(record.created)


def measure_run(workspace: Workspace, sources: list[str]) -> str:
    """Return the wall time of `trendloom run`, its share of inference, and the peak RSS."""
    progress.logger.addHandler(timer := InferenceTimer())
    start = time.perf_counter()
    assert run_command(["--workspace", str(workspace.root), "run", *sources]) == 0
    seconds, inference_seconds = time.perf_counter() - start, timer.times[-1] - timer.times[0]
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return (
        f"{seconds - inference_seconds:.1f} s, and {inference_seconds:.0f} s of inference; "
        f"{gigabytes:.1f} GB"
    )


def time_daily_run(workspace: Workspace, new_product_count: int) -> str:
    """Add today's tables to an analysed workspace, in a process that has imported no stage."""
    sources = write_current_tables(workspace, new_product_count)
    with ProcessPoolExecutor(1) as executor:
        return executor.submit(measure_run, workspace, sources).result()


def main(demo_root: Path, product_count: int) -> None:
    for day_count in DAY_COUNTS:
        with tempfile.TemporaryDirectory() as directory:
            workspace = build_large_workspace(
                demo_root,
                Path(directory, "workspace"),
                product_count,
                crawl_count=day_count,
                interval_days=1,
                lifetime=day_count,
            )
            assert run_command(["--workspace", str(workspace.root), "analyse"]) == 0
            print(f"{day_count} days:", time_daily_run(workspace, product_count // 100), flush=True)


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("demo_workspace", type=Path)
    parser.add_argument("--products", type=int, default=100_000)
    arguments = parser.parse_args()
    main(arguments.demo_workspace.resolve(), arguments.products)
