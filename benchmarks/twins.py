"""Fits the ratings model beside Surprise's SVD++, then times queries among all of its users.

python -m benchmarks.twins RATINGS

The peer needs `pip install scikit-surprise`. RATINGS has 1 to 5 stars; a tenth is held out.
"""

import csv
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
lazy from surprise import SVD, Dataset, Reader, SVDpp

from benchmarks.timing import time_stages
from recommend.twins import queries
from recommend.twins.catalog import get_catalog
from recommend.twins.evaluation import evaluate_ratings
from recommend.twins.ratings_import import import_ratings
from recommend.twins.tables import read_ratings
from warehouse.published import open_published
from warehouse.workspace import Workspace

_HEADER = ("user", "item", "rating")


def time_call(function: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return function(), time.perf_counter() - start


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def compare_models(rows: list[tuple[str, str, float]], directory: Path) -> None:
    """Each reads the training file, fits and predicts. Only Trendloom also tunes itself."""
    is_held_out = np.random.default_rng(0).random(len(rows)) < 0.1
    train_rows = [row for row, is_test in zip(rows, is_held_out, strict=True) if not is_test]
    test_rows = [row for row, is_test in zip(rows, is_held_out, strict=True) if is_test]
    train = write_csv(directory / "train.csv", _HEADER, train_rows)
    test = write_csv(directory / "test.csv", _HEADER, test_rows)
    result, seconds = time_call(lambda: evaluate_ratings(train, test))
    print(f"{'Always the median':<26}{'':>10}  MAE {result.metrics.mae_of_median:.3f}")
    mae, rmse = result.metrics.mae, result.metrics.rmse
    print(f"{'Trendloom':<26}{seconds:8.1f} s  MAE {mae:.3f}  RMSE {rmse:.3f}")

    def fit_and_predict(peer: Any) -> np.ndarray:
        peer.fit(Dataset.load_from_file(train, Reader(sep=",", skip_lines=1)).build_full_trainset())
        return np.array([peer.predict(user, item).est for user, item, _ in test_rows])

    actual = np.array([rating for _, _, rating in test_rows])
    for name, peer in (("SVD++", SVDpp(random_state=0)), ("SVD", SVD(random_state=0))):
        predictions, seconds = time_call(lambda peer=peer: fit_and_predict(peer))
        mae, rmse = (
            np.abs(predictions.round() - actual).mean(),
            np.mean((predictions - actual) ** 2) ** 0.5,
        )
        print(f"{'Surprise ' + name:<26}{seconds:8.1f} s  MAE {mae:.3f}  RMSE {rmse:.3f}")


def time_stage(workspace: Workspace, label: str) -> None:
    seconds = time_stages(workspace)
    print(f"{label:<26}{seconds['match_twins']:8.1f} s")


def time_queries(workspace: Workspace, users: list[str]) -> None:
    user_count = len(get_catalog(workspace).recommender.users.ids)
    with open_published(workspace) as published:
        query = published.connection.execute
        functions: dict[str, Callable[[str], Any]] = {
            "twins, with evidence": lambda user: queries.list_twins(workspace, user),
            "recommendations": lambda user: queries.list_recommendations(workspace, user),
            "twins_of in SQL": lambda user: query("FROM twins_of(?)", [user]).fetchall(),
        }
        print(f"Among {user_count:,} users, the median of {len(users)}:")
        for label, function in functions.items():
            seconds = [time_call(lambda u=user, q=function: q(u))[1] for user in users]
            print(f"{label:<26}{1000 * statistics.median(seconds):8.1f} ms")


def main(ratings: Path, directory: Path) -> None:
    columns = read_ratings(ratings).columns
    compare_models(list(zip(*(columns[name] for name in _HEADER), strict=True)), directory)
    workspace = Workspace(directory / "workspace")
    items = write_csv(directory / "items.csv", ["item"], zip(set(columns["item"])))
    _, seconds = time_call(lambda: import_ratings(workspace, ratings, items=items))
    print(f"{'Storing all ratings':<26}{seconds:8.1f} s")
    time_stage(workspace, "Fitting, in a run")
    time_stage(workspace, "The stage in a later run")
    time_queries(workspace, columns["user"][:: len(columns["user"]) // 20][:20])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        main(Path(sys.argv[1]), Path(temporary_directory))
