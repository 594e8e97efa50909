import pytest

from detect.evaluation import evaluate_detector
from detect.training.command import train_detector
from encode.inspection import detect_garments
from tests.detect.datasets import write_yolo_dataset
from tests.support.fixtures import save_photo


@pytest.mark.slow
def test_fine_tuned_detector_learns_custom_labels(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr("detect.training.fit.get_batch_size", lambda: 4)
    monkeypatch.setattr("detect.training.fit.FINE_TUNING_RATE_SCALE", 0.3)
    directory = write_yolo_dataset(tmp_path, "jacket", "hoodie")
    new_photo = save_photo(tmp_path / "new", "hoodie", 9)
    assert next(detect_garments(workspace, [str(new_photo)]))[1][0]["category"] == "top"
    result = train_detector(workspace, [directory], steps=14, from_scratch=False)
    # With one labelled category, mAP ignores its low confidence: the shipped model also scores 1.
    assert result.validation_count == 3 and result.is_installed, result
    assert next(detect_garments(workspace, [str(new_photo)]))[1][0]["category"] == "outerwear"
    score = evaluate_detector(workspace, directory, "valid")
    assert score["photos"] == 3 and score["map50"] > 0.9
