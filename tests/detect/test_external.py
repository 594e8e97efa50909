import json
import pickle

import pytest
import torch
from ultralytics.nn.tasks import DetectionModel

from detect.external import ExternalDetector
from tests.support.commands import run_command
from tests.support.fixtures import draw_garment, save_photo
from warehouse.errors import TrendloomError
from warehouse.settings import DetectorSettings


@pytest.mark.slow
def test_external_classes_map_to_categories(workspace, tmp_path):
    model = DetectionModel("yolo11n.yaml", nc=4, verbose=False)
    model.names = dict(enumerate(["Mütze", "sling_dress", "person", "skirt"]))
    # Planted: each level of the head always predicts one of the first three classes.
    for box_head in model.model[-1].cv2:
        box_head[-1].weight.data.zero_()
        box_head[-1].bias.data = torch.eye(16)[1].repeat(4) * 20
    for level, head in enumerate(model.model[-1].cv3):
        head[-1].weight.data.zero_()
        head[-1].bias.data = torch.eye(4)[level] * (22 + level) - 20
    workspace.root.mkdir()
    torch.save({"model": model, "train_args": {"imgsz": 64}}, workspace.root / "external.pt")
    workspace.settings_path.write_text(
        '[detector]\nweights = "external.pt"\nclasses = {"Mütze" = "hat"}'
    )
    result = run_command(workspace, "detect", save_photo(tmp_path, "jeans"))
    assert (result.returncode, result.stderr) == (0, "")
    assert {json.loads(line)["category"] for line in result.stdout.splitlines()} == {"hat", "dress"}


def test_weights_file_cannot_execute_code(tmp_path):
    class Payload:
        def __reduce__(self):
            return open, (str(tmp_path / "executed"), "w")

    (tmp_path / "payload.pt").write_bytes(pickle.dumps(Payload(), protocol=2))
    with pytest.raises(TrendloomError, match="not an Ultralytics model"):
        ExternalDetector(DetectorSettings(weights="payload.pt"), tmp_path).detect_garments(
            draw_garment("dress").pixels, 0.3
        )
    assert not (tmp_path / "executed").exists()


def test_missing_weights_are_not_downloaded_by_name(tmp_path):
    with pytest.raises(TrendloomError, match=r"yolo11n\.pt cannot be read"):
        ExternalDetector(DetectorSettings(weights="yolo11n.pt"), tmp_path)
