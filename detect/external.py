"""Inference with external Ultralytics weights, whose classes are mapped to our categories."""

import hashlib
import threading
from functools import cached_property
from pathlib import Path
from typing import Any

lazy from huggingface_hub import hf_hub_download
lazy from ultralytics import YOLO

from detect.networks.runtime import get_gpu_device, hash_model_file
from warehouse.errors import TrendloomError
from warehouse.records import Detection, Pixels
from warehouse.settings import DetectorSettings
from warehouse.taxonomy import parse_class_category


class ExternalDetector:
    """A `Detector` that ignores the classes which map to no category."""

    def __init__(self, settings: DetectorSettings, base_directory: Path) -> None:
        self._settings = settings
        self._weights_path = _resolve_weights(settings.weights, base_directory)
        self._lock = threading.Lock()
        mapping_hash = hashlib.sha256(str(sorted(settings.classes.items())).encode()).hexdigest()
        self.version = f"{hash_model_file(self._weights_path)}-{mapping_hash[:6]}"

    @cached_property
    def _model(self) -> tuple[Any, dict[int, str]]:

        try:
            model = YOLO(self._weights_path)
            names = model.names
        except Exception as error:  # Ultralytics raises many types for an invalid file.
            raise TrendloomError(
                f"{self._weights_path} is not an Ultralytics model: {error}"
            ) from error
        overrides = self._settings.classes
        categories = {
            class_id: category
            for class_id, name in names.items()
            if (category := overrides.get(name) or parse_class_category(name))
        }
        if not categories or overrides.keys() - set(names.values()):
            raise TrendloomError(
                f"Map the classes of {self._weights_path} to categories under [detector.classes]. "
                f"It has: {', '.join(names.values())}."
            )
        return model, categories

    def detect_garments(self, pixels: Pixels, min_confidence: float) -> list[Detection]:
        """Return the detections of at least `min_confidence`, with boxes in [0, 1]."""
        with self._lock:
            model, categories = self._model
            [result] = model.predict(
                pixels[..., ::-1],  # Ultralytics expects BGR.
                conf=min_confidence,
                classes=list(categories),
                device=get_gpu_device() or "cpu",
                verbose=False,
            )
        boxes = result.boxes
        return [
            Detection(categories[int(class_id)], confidence, tuple(box))
            for class_id, confidence, box in zip(
                boxes.cls.tolist(), boxes.conf.tolist(), boxes.xyxyn.tolist(), strict=True
            )
        ]


def _resolve_weights(weights: str, base_directory: Path) -> Path:
    if not weights.startswith("hf://"):
        return base_directory / Path(weights).expanduser()

    try:
        owner, repository, filename = weights.removeprefix("hf://").split("/", 2)
        return Path(hf_hub_download(f"{owner}/{repository}", filename))
    except (OSError, ValueError) as error:
        raise TrendloomError(
            f"{weights} could not be fetched as hf://owner/repository/file: {error}"
        ) from error
