import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detect.datasets.segmentation import segment_garments
from detect.datasets.splits import read_training_sets, split_holdout
from detect.evaluation import evaluate_detector
from tests.detect.datasets import write_yolo_dataset
from tests.support.fixtures import draw_garment
from warehouse.errors import TrendloomError


def test_photos_without_a_split_are_only_for_training(workspace, tmp_path):
    directory = write_yolo_dataset(tmp_path, "top", "hoodie")
    for parent in ("images", "labels"):
        (directory / parent / "train").rename(directory / parent / "all")
    assert evaluate_detector(workspace, directory, "valid")["photos"] == 3
    with pytest.raises(TrendloomError, match="no labelled photos in the split 'test'"):
        evaluate_detector(workspace, directory, "test")
    shutil.rmtree(directory / "images" / "val")
    training, validation = read_training_sets(directory, segment_garments)
    assert training and validation
    assert len({example.pixels.tobytes() for example in training + validation}) == 4


@given(st.lists(st.binary(max_size=2)).filter(lambda keys: len(set(keys)) > 1))
def test_holdout_is_a_partition_that_keeps_duplicates_together(keys):
    training, validation = split_holdout(keys, bytes)
    assert training and validation and set(training).isdisjoint(validation)
    assert sorted(training + validation) == sorted(keys)


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("teapot", "0 .5 .5 .2 .2", "'teapot' is none of top"),
        ("top", "0 120 80 40 40", "positions from 0 to 1"),
        ("top", "0 .5 .5", "class x y width height"),
    ],
)
def test_invalid_labels_raise_a_specific_error(tmp_path, name, line, cause):
    directory = write_yolo_dataset(tmp_path, name, "red tee")
    (directory / "labels" / "train" / "red tee 0.txt").write_text(line)
    with pytest.raises(TrendloomError, match=cause):
        read_training_sets(directory, segment_garments)


def test_linear_probe_segments_garments():
    photos = [draw_garment("red tee", seed).pixels[::2, ::2] for seed in range(5)]
    expected_masks = [photo[..., 1] < 130 for photo in photos]
    grids = np.array([expected[8::16, 6::12] for expected in expected_masks])
    features = grids[..., None] * 3.0 + np.random.default_rng(0).normal(size=(*grids.shape, 64))
    for mask, expected in zip(segment_garments(photos, features), expected_masks, strict=True):
        assert (mask & expected).sum() / (mask | expected).sum() > 0.85
