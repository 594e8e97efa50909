"""Serialisation of a workspace's inference pipeline, for workers on other machines."""

import threading
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from encode.inference import InferencePipeline, load_inference_pipeline
from warehouse.errors import TrendloomError
from warehouse.files import atomic_write
from warehouse.settings import DetectorSettings, Settings
from warehouse.workspace import Workspace
lazy from encode.semantic.model import SemanticModel

_UNPACK_LOCK = threading.Lock()
_SEMANTIC_FILES = ("manifest.json", "image.xml", "image.bin", "prompts.npz")
"""A worker embeds no text, since `prompts.npz` has every prompt of the pipeline."""


@dataclass(frozen=True)
class PackedPipeline:
    """A pipeline's local model files. A worker finds shipped and hub detector weights itself."""

    version: str
    detector: DetectorSettings | None = field(compare=False)
    semantic_revision: str | None
    """The directory in `files` that has the semantic model."""
    files: dict[str, bytes] = field(compare=False, repr=False)
    """Contents by path relative to the workspace."""

    def unpack(self, scratch_directory: Path) -> InferencePipeline:
        """Load the pipeline, and raise `TrendloomError` if its version differs on this machine."""
        with _UNPACK_LOCK:
            pipeline = _load_packed_pipeline(self, scratch_directory)
        if pipeline.version != self.version:
            raise TrendloomError(
                f"A worker has the models {pipeline.version}, and this machine {self.version}. "
                "Their embeddings must not be mixed: "
                "use the same Trendloom and processor type on both."
            )
        return pipeline


def pack_pipeline(
    pipeline: InferencePipeline, workspace: Workspace, settings: Settings
) -> PackedPipeline:
    """Pack `pipeline`, which must have been loaded from `workspace` and `settings`."""
    paths = {f"models/{path.name}": path for path in workspace.model_directory.glob("[!.]*.onnx")}
    detector = settings.detector
    if detector and "://" not in detector.weights:
        weights_path = workspace.root / Path(detector.weights).expanduser()
        paths[weights_path.name] = weights_path
        detector = detector.model_copy(update={"weights": weights_path.name})
    version, model = pipeline.version, pipeline.semantic_model
    if model:
        paths |= {f"{model.revision}/{name}": model.directory / name for name in _SEMANTIC_FILES}
    files = {name: path.read_bytes() for name, path in paths.items()}
    return PackedPipeline(version, detector, model.revision if model else None, files)


@lru_cache(maxsize=1)
def _load_packed_pipeline(packed: PackedPipeline, scratch_directory: Path) -> InferencePipeline:
    workspace = Workspace(scratch_directory / packed.version.replace("/", "-"))
    for name, content in packed.files.items():
        with atomic_write(workspace.root / name) as temporary_path:
            temporary_path.write_bytes(content)
    revision = packed.semantic_revision
    model = SemanticModel(revision, workspace.root / revision) if revision else None
    return load_inference_pipeline(workspace, Settings(detector=packed.detector), model)
