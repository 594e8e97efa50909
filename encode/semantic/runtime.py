"""Run a converted tower from any thread."""

import threading
from pathlib import Path
from typing import Any

import numpy as np

from detect.networks.openvino_api import ops, ov
from encode.semantic.errors import SemanticModelError

type Node = Any

_FIRST_CALL_LOCK = threading.Lock()
_OPTIONS = {
    "PERFORMANCE_HINT": "THROUGHPUT",
    # Without bfloat16, processors with different instruction sets give comparable embeddings.
    "INFERENCE_PRECISION_HINT": "f32",
    "ENABLE_CPU_PINNING": False,
}


def create_scalar(value: float) -> Node:
    """Return a float32 constant. Node arithmetic would truncate a NumPy scalar to an integer."""
    return ops.constant(np.array(value, np.float32))


class Tower:
    """A graph that is compiled on first use, with one inference request for each thread."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._compiled: ov.CompiledModel | None = None
        self._local = threading.local()

    def compute_embedding(self, *inputs: np.ndarray) -> np.ndarray:
        """Return the unit-norm embedding of one token sequence, shape (dimension,)."""
        if self._compiled is None:
            # The lock covers the first inference: concurrent first calls deadlock the bindings.
            with _FIRST_CALL_LOCK:
                if self._compiled is None:
                    compiled = self._compile_graph()
                    embedding = self._run_inference(compiled, inputs)
                    self._compiled = compiled
                    return embedding
        return self._run_inference(self._compiled, inputs)

    def _compile_graph(self) -> ov.CompiledModel:
        try:
            return ov.Core().compile_model(self._path, "CPU", _OPTIONS)
        except RuntimeError as error:
            raise SemanticModelError(
                f"Cannot load {self._path}. Delete {self._path.parent} to convert the model again."
            ) from error

    def _run_inference(
        self, compiled: ov.CompiledModel, inputs: tuple[np.ndarray, ...]
    ) -> np.ndarray:
        if not hasattr(self._local, "request"):
            self._local.request = compiled.create_infer_request()
        embedding = self._local.request.infer(inputs)[0].ravel()
        return embedding / np.linalg.norm(embedding)
