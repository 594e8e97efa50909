"""The detector interface, and the choice of a workspace's detector."""

from typing import Protocol

from detect.external import ExternalDetector
from detect.yolo import load_yolo
from warehouse.records import Detection, Pixels
from warehouse.settings import Settings
from warehouse.workspace import Workspace


class Detector(Protocol):
    """A thread-safe garment detector."""

    @property
    def version(self) -> str:
        """An identifier that changes whenever the detections may."""

    def detect_garments(self, pixels: Pixels, min_confidence: float) -> list[Detection]:
        """Return detections in any order. One garment may appear under two categories."""


def load_detector(workspace: Workspace, settings: Settings) -> Detector:
    """Return the external detector if `settings` name one, else the workspace's YOLO."""
    if settings.detector:
        return ExternalDetector(settings.detector, workspace.root)
    return load_yolo(workspace)
