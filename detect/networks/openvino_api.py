"""OpenVINO, imported without its telemetry. Import it only from here."""

import sys

# OpenVINO imports its converter when it can, and the converter reports the import to Intel.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino as ov  # noqa: E402
import openvino.opset14 as ops  # noqa: E402

__all__ = ["ops", "ov"]
