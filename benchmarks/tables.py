"""Measures the collection of a CSV table of listings, beside pandas reading and writing it.

Usage: python -m benchmarks.tables TABLE WORKSPACE, where WORKSPACE does not exist yet.
"""

import resource
import sys
import time
from pathlib import Path

import pandas as pd

from flows.context import open_run
from ingest.collect import collect_source
from ingest.sources import select_sources
from warehouse.ledger import lock_and_migrate
from warehouse.workspace import Workspace


def time_collection(path: Path, workspace: Workspace) -> float:
    """Return the CPU seconds of selecting and collecting `path`, without opening the run."""
    with lock_and_migrate(workspace):
        start = time.process_time()
        [selection] = select_sources(workspace, [str(path)], {"name": path.stem})
        selection_seconds = time.process_time() - start
    with open_run(workspace) as run:
        start = time.process_time()
        report = collect_source(run, selection, None)
        seconds = selection_seconds + time.process_time() - start
    print(f"{report.outcome}: {report.product_count:,} products", *report.messages)
    return seconds


def time_pandas(path: Path, output_path: Path) -> float:
    """Return the CPU seconds of reading `path` with pandas and writing it as CSV."""
    start = time.process_time()
    pd.read_csv(path).to_csv(output_path, index=False)
    seconds = time.process_time() - start
    output_path.unlink()
    return seconds


def main() -> None:
    """Print both times, and the peak memory of the process before pandas runs."""
    path, root = (Path(argument).resolve() for argument in sys.argv[1:])
    root.mkdir()
    seconds = time_collection(path, Workspace(root))
    peak_gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    pandas_seconds = time_pandas(path, root / "pandas.csv")
    print(f"Trendloom: {seconds:.1f} CPU seconds, peak memory {peak_gigabytes:.2f} GB")
    print(f"pandas: {pandas_seconds:.1f} CPU seconds; ratio {seconds / pandas_seconds:.1f}")


if __name__ == "__main__":
    main()
