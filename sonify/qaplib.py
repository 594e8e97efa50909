"""Reads and solves quadratic assignment problems in the QAPLIB format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sonify.qap import solve_qap
from warehouse.errors import TrendloomError

_MAX_SIZE = 500
_MAX_FILE_BYTES = 20_000_000
_MAX_EXACT_COST = 2**53
"""Larger integers are rounded in float64, so enumeration would not prove optimality."""


@dataclass(frozen=True, slots=True)
class QaplibResult:
    """The solution of one file. The field names are the keys of the JSON output."""

    file: str
    cost: float
    permutation: list[int]
    is_optimal: bool


def solve_files(paths: Sequence[str], seconds: float | None) -> Iterator[QaplibResult]:
    """Solve each file. All are read first, so that an invalid one fails immediately."""
    instances = [read_instance(Path(path)) for path in paths]
    for path, (a, b) in zip(paths, instances, strict=True):
        assignment = solve_qap(a, b, seconds)
        cost = int(assignment.cost) if assignment.cost.is_integer() else assignment.cost
        yield QaplibResult(path, cost, assignment.permutation.tolist(), assignment.is_optimal)


def read_instance(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return the matrices of a file that holds n, a and b, separated by whitespace."""
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise TrendloomError(f"{path} is over the limit of {_MAX_FILE_BYTES // 10**6} MB.")
    try:
        size_text, *value_texts = path.read_text("utf-8-sig").split()
        size, values = int(size_text), np.array(value_texts, np.float64)
    except ValueError as error:
        raise TrendloomError(
            f"{path} is not a QAPLIB file, which holds only n and two n x n matrices of numbers."
        ) from error
    if not 1 <= size <= _MAX_SIZE:
        raise TrendloomError(f"{path} has size {size}. The supported sizes are 1 to {_MAX_SIZE}.")
    if len(values) != 2 * size**2:
        raise TrendloomError(
            f"{path} has {len(values):,} numbers after its size, "
            f"but two {size} x {size} matrices have {2 * size**2:,}."
        )
    a, b = values.reshape(2, size, size)
    # The negated comparison also rejects NaN.
    if not float(np.abs(a).sum()) * float(np.abs(b).max()) < _MAX_EXACT_COST:
        raise TrendloomError(f"{path} has numbers too large for exact costs, which end at 2^53.")
    return a, b
