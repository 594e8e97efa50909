"""Times the commands, runs, views and pages, at several sizes, with peak memory.

    python -m benchmarks.scale [GARMENTS...] [--keep DIRECTORY]

Each size has 50 weekly observations a garment.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.large import build_large_workspace, write_current_tables
from benchmarks.pages import time_pages
from tests.support.commands import TRENDLOOM_EXECUTABLE, get_user_environment
from tests.support.workspaces import query_published
from warehouse.published import open_published
from warehouse.workspace import Workspace

type Timing = tuple[str, str]
"""A row label and its formatted measurement."""

# Run by a small process, because a child inherits its parent's peak RSS.
MEASUREMENT_SCRIPT = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
PLAIN_COMMANDS = (
    "top", "trends", "prices", "discounts", "sizes", "gaps", "rates", "match", "rivals", "launches",
    "cluster", "plan", "report", "sonify --market", "doctor",
)  # fmt: skip
PUBLIC_VIEWS = "SELECT view_name FROM duckdb_views() WHERE NOT internal AND schema_name = 'main'"
QUERIES = {
    "`styles_in` two sources": "FROM styles_in(from_sources := ['Shop 0', 'Shop 1'])",
    "`traits_in` one source": "FROM traits_in(from_sources := ['Shop 0'])",
}


def measure_command(workspace: Workspace, *arguments: object) -> str:
    """Return the wall time and peak RSS of the installed command, including its startup."""
    command = [TRENDLOOM_EXECUTABLE, "--workspace", workspace.root, *map(str, arguments)]
    result = subprocess.run(
        [sys.executable, "-S", "-c", MEASUREMENT_SCRIPT, *command],
        env=get_user_environment(),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    seconds, kilobytes = result.stdout.split()[-2:]
    return f"{float(seconds):.1f} s, {int(kilobytes) // 1024:,} MB"


def time_commands(workspace: Workspace) -> Iterator[Timing]:
    photo = next((workspace.root / "sample-market" / "photos").iterdir())
    product_query = "SELECT min(product_id) FROM prices WHERE category = '{}'"
    [(top,)], [(trousers,)] = (
        query_published(workspace, product_query.format(category))
        for category in ("top", "trousers")
    )
    arguments_by_label = {label: label.split() for label in PLAIN_COMMANDS} | {
        "trends --source": ["trends", "--source", "Shop 0"],
        "sql": ["sql", "FROM styles"],
        "search": ["search", "striped top"],
        "track add": ["track", "add", "Stripes", "--text", "striped top"],
        "track show": ["track", "show", "Stripes"],
        "score": ["score", photo],
        "recommend twins": ["recommend", "twins", "ada.marsh"],
        "recommend items": ["recommend", "items", "ada.marsh"],
        "recommend complements": ["recommend", "complements", top],
        "recommend outfit": ["recommend", "outfit", top, trousers],
    }
    for label, arguments in arguments_by_label.items():
        yield f"`{label}`", measure_command(workspace, *arguments)


def time_flow(workspace: Workspace) -> Iterator[Timing]:
    yield "`analyse`, in full", measure_command(workspace, "analyse")
    yield "`analyse`, with nothing new", measure_command(workspace, "analyse")
    sources = write_current_tables(workspace, new_product_count=0)
    yield "`run`, a day's tables", measure_command(workspace, "run", *sources)
    yield "`run`, with nothing new", measure_command(workspace, "run", *sources)


def time_sql(workspace: Workspace) -> Iterator[Timing]:
    views = query_published(workspace, PUBLIC_VIEWS)
    with open_published(workspace) as database:

        def time_query(query: str) -> float:
            start = time.perf_counter()
            database.connection.sql(query).to_arrow_table()
            return time.perf_counter() - start

        seconds_by_view = {view: time_query(f"FROM {view}") for (view,) in views}
        yield (
            f"All of a view, median of {len(seconds_by_view)}",
            f"{statistics.median(seconds_by_view.values()):.3f} s",
        )
        slowest = max(seconds_by_view, key=seconds_by_view.__getitem__)
        yield "All of the slowest view", f"{seconds_by_view[slowest]:.2f} s (`{slowest}`)"
        for label, query in QUERIES.items():
            yield label, f"{time_query(query):.2f} s"


def main(sizes: list[int], directory: Path) -> None:
    demo, table = Workspace(directory / "demo"), defaultdict(list)
    if not demo.published_path.exists():
        print("`demo --no-dashboard`:", measure_command(demo, "demo", "--no-dashboard"), flush=True)
    for size in sizes:
        workspace = build_large_workspace(
            demo.root, directory / str(size), size, crawl_count=64, interval_days=7, lifetime=53
        )
        for time_group in (time_flow, time_commands, time_sql, time_pages):
            for label, measurement in time_group(workspace):
                table[label].append(measurement)
                print(size, label, measurement, file=sys.stderr, flush=True)
    print("| Garments |", " | ".join(f"{size:,}" for size in sizes), "|")
    print("|---" * (1 + len(sizes)) + "|")
    for label, measurements in table.items():
        print(f"| {label} |", " | ".join(measurements), "|")


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("sizes", nargs="*", type=int, default=[1000, 10_000, 100_000])
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        main(arguments.sizes, arguments.keep or Path(temporary_directory))
