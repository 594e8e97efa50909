import json

import pytest

from recommend.twins.evaluation import evaluate_ratings
from tests.support.commands import call_main
from tests.support.fixtures import REAL_DATA_DIRECTORY, needs_real_data, save_table
from warehouse.errors import TrendloomError


def save_ratings(path, rows):
    return save_table(path, [dict(zip(("user", "item", "rating"), r, strict=False)) for r in rows])


def build_checkerboard(low, high):
    """Even-numbered users rate even-numbered items highly. Each user has one item withheld."""
    rows = [(u, i, low if (u + i) % 2 else high) for u in range(24) for i in range(24)]
    return [row for row in rows if row[0] != row[1] // 2], [r for r in rows if r[0] == r[1] // 2]


@pytest.mark.slow
def test_command_predicts_a_test_file_without_ratings(workspace, tmp_path):
    train, test = build_checkerboard(1, 5)
    pairs = [row[:2] for row in test] + [("new_user", "new_item")]
    files = save_ratings(tmp_path / "train.csv", train), save_ratings(tmp_path / "test.csv", pairs)
    result = call_main(workspace, "evaluate", "ratings", *files, "--predictions", tmp_path / "out")
    *known, new_user = (tmp_path / "out").read_text().split()
    assert known == [str(row[2]) for row in test] and new_user in "12345"
    assert json.loads(result.stdout)["mae"] is None
    assert not workspace.root.exists()


def test_predictions_use_the_scale_of_the_training_set(tmp_path):
    train, test = build_checkerboard(0.5, 10)
    metrics = evaluate_ratings(
        save_ratings(tmp_path / "a.csv", train), save_ratings(tmp_path / "b.csv", test)
    ).metrics
    assert (metrics.scale, metrics.mae, metrics.beats_median) == ([0.5, 10], 0, True)


def test_test_ratings_do_not_affect_predictions_and_repeats_are_counted(tmp_path):
    train, test = build_checkerboard(1, 5)
    inverted = [(user, item, 6 - rating) for user, item, rating in test] + train[:24]
    files = save_ratings(tmp_path / "a.csv", train), save_ratings(tmp_path / "b.csv", inverted)
    result = evaluate_ratings(*files)
    metrics = result.metrics
    assert result.predictions == [row[2] for row in test + train[:24]]
    assert (metrics.mae, metrics.mae_of_new_pairs, metrics.repeated_pairs) == (2, 4, 24)


@pytest.mark.parametrize("invalid_index", [0, 1])
def test_out_of_range_rating_names_its_row(tmp_path, invalid_index):
    files = [
        save_ratings(tmp_path / f"{k}.csv", [(1, 1, 3), (1, 2, 44 if k == invalid_index else 4)])
        for k in (0, 1)
    ]
    with pytest.raises(TrendloomError, match=f"{invalid_index}.csv, row 3: 44 is off the scale"):
        evaluate_ratings(*files)


@pytest.mark.slow
@needs_real_data
def test_error_on_the_coat_test_split():
    names = ("train", "test", "user_features", "item_features")
    metrics = evaluate_ratings(
        *(REAL_DATA_DIRECTORY / "ratings" / "coat" / f"{name}.csv" for name in names)
    ).metrics
    assert metrics.repeated_pairs == 366
    assert metrics.mae <= metrics.mae_of_model_alone <= 0.70
