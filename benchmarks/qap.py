"""The mappings' solver beside SciPy's restarted FAQ, with the same time on each QAPLIB instance.

python -m benchmarks.qap DIRECTORY [--seconds S]

DIRECTORY has `instances/<name>.dat`, and `best_known.csv` with the columns name and best_known.
"""

import csv
import time
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
from scipy.optimize import quadratic_assignment

from sonify.qap import solve_qap
from sonify.qaplib import read_instance


def run_scipy_with_restarts(a: np.ndarray, b: np.ndarray, seconds: float) -> float:
    deadline = time.perf_counter() + seconds
    best = quadratic_assignment(a, b).fun
    options = {"P0": "randomized", "rng": np.random.default_rng(0)}
    while time.perf_counter() < deadline:
        best = min(best, quadratic_assignment(a, b, options=options).fun)
    return best


def compare_solvers(directory: Path, seconds: float) -> None:
    print(f"{'Gap to the best known':<22}{f'Trendloom, {seconds:g} s':>18}", end="")
    print(f"{f'SciPy, {seconds:g} s':>18}{'Fixed work':>18}{'Duration':>12}")
    gaps = []
    for row in csv.DictReader((directory / "best_known.csv").read_text().splitlines()):
        a, b = read_instance(directory / "instances" / f"{row['name']}.dat")
        costs = [solve_qap(a, b, seconds).cost, run_scipy_with_restarts(a, b, seconds)]
        started = time.perf_counter()
        costs.append(solve_qap(a, b).cost)
        duration = time.perf_counter() - started
        gaps.append(np.array(costs) / float(row["best_known"]) - 1)
        print(f"{row['name']:<21}", *(f"{gap:17.3%}" for gap in gaps[-1]), f"{duration:10.2f} s")
    print(f"{'Mean':<21}", *(f"{gap:17.3%}" for gap in np.mean(gaps, axis=0)))
    optimum_counts = (np.array(gaps) <= 0).sum(axis=0)
    print(f"{f'Reached, of {len(gaps)}':<21}", *(f"{count:17}" for count in optimum_counts))


def time_fixed_size() -> None:
    """The size for which Stitch Fix's article reports "a few minutes"."""
    a, b = np.random.default_rng(0).random((2, 40, 40))
    started = time.perf_counter()
    solve_qap(a, b)
    print(f"40 x 40, fixed work: {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--seconds", type=float, default=1)
    arguments = parser.parse_args()
    compare_solvers(arguments.directory, arguments.seconds)
    time_fixed_size()
