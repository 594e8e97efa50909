"""The detector's architecture, as an Ultralytics PyTorch module."""

from pathlib import Path

import torch
import yaml
from ultralytics.cfg import get_cfg
from ultralytics.nn.tasks import DetectionModel

from detect.networks.storage import export_network
from detect.networks.training import restore_norm_epsilon


def build_yolo() -> DetectionModel:
    """Return a YOLO with random weights, for RGB in [0, 1] with sides divisible by 32.

    In evaluation mode it returns shape (1, 4 + category_count, anchor_count): each box's centre
    and size, then its category probabilities.
    """
    config = yaml.safe_load(Path(__file__).with_name("yolo.yaml").read_text())
    model = DetectionModel(config, verbose=False)
    # The category matters more than the box edges, so raise the classification loss weight.
    model.args = get_cfg(overrides={"cls": 1.0})
    restore_norm_epsilon(model.model[1].m)
    head = model.model[-1]
    head.export, head.dynamic, head.format = True, True, "onnx"
    return model


def export_yolo(model: DetectionModel, path: Path) -> None:
    """Export the ONNX file that `detect.yolo` runs."""
    export_network(model, {"photo": torch.zeros(1, 3, 64, 64)}, path, has_dynamic_size=True)
