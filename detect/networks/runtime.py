"""Inference on an ONNX file: with OpenVINO on a CPU, or PyTorch on a GPU."""

import hashlib
import platform
import sys
import threading
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
lazy import torch

from warehouse.errors import TrendloomError
lazy from detect.networks.openvino_api import ov
lazy from detect.networks.storage import load_weights

type Shape = tuple[int, ...]

_WARM_UP_LOCK = threading.Lock()


class Network(Protocol):
    """A thread-safe function from a batch of one to the network's outputs.

    An input with four axes is an image: uint8, shape (1, height, width, 3).
    """

    def __call__(self, *inputs: np.ndarray) -> Sequence[np.ndarray]: ...


def hash_model_file(path: Path) -> str:
    """Return a model file's version: a prefix of its SHA-256."""
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()[:12]
    except OSError as error:
        raise TrendloomError(f"The model {path} cannot be read: {error.strerror}.") from error


def load_network(
    path: Path, input_shapes: Sequence[Shape], build_module: Callable[[], torch.nn.Module]
) -> Network:
    """Load a network on the fastest device.

    Args:
        input_shapes: One per input; images are NCHW.
        build_module: Creates the PyTorch module. It is called only if there is a GPU.
    """
    if device := get_gpu_device():
        return load_torch_network(path, build_module(), device)
    return _compile_openvino_network(path, hash_model_file(path), tuple(input_shapes))


@cache
def get_gpu_device() -> str | None:
    """Return PyTorch's device type for the GPU, or None without one."""
    # Importing PyTorch takes seconds, so skip it on machines that cannot have a GPU.
    has_nvidia = Path("/dev/nvidiactl").exists() or Path("/dev/dxg").exists()
    if not has_nvidia and (sys.platform, platform.machine()) != ("darwin", "arm64"):
        return None

    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return accelerator.type if accelerator else None


def load_torch_network(path: Path, module: torch.nn.Module, device: str) -> Network:
    """Load the weights at `path` into `module`, and run it on `device`."""

    load_weights(module, path)
    module.eval().to(device)
    lock = threading.Lock()

    def infer(*inputs: np.ndarray) -> list[np.ndarray]:
        with lock, torch.inference_mode():
            tensors = [torch.tensor(values, device=device) for values in inputs]
            result = module(
                *(
                    tensor.permute(0, 3, 1, 2) / 255 if tensor.ndim == 4 else tensor
                    for tensor in tensors
                )
            )
            return [
                tensor.cpu().numpy()
                for tensor in (result if isinstance(result, tuple) else [result])
            ]

    return infer


@cache
def get_precision() -> str:
    """Return this machine's numeric precision, which slightly affects boxes and embeddings."""
    if device := get_gpu_device():
        return f"f32 on {device}"
    has_bf16 = "BF16" in ov.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    return "bf16" if has_bf16 else "f32"


@lru_cache(maxsize=6)
def _compile_openvino_network(path: Path, _version: str, input_shapes: Sequence[Shape]) -> Network:
    """Compile a network. `_version` is part of the cache key, so a new file is recompiled."""
    core = ov.Core()
    try:
        model = core.read_model(path)
    except RuntimeError as error:
        raise TrendloomError(
            f"The model {path} is damaged. Train it again, or reinstall if it was shipped."
        ) from error
    model.reshape({index: list(shape) for index, shape in enumerate(input_shapes)})
    preprocessor = ov.preprocess.PrePostProcessor(model)
    if len(input_shapes[0]) == 4:
        preprocessor.input(0).tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
        preprocessor.input(0).model().set_layout(ov.Layout("NCHW"))
        preprocessor.input(0).preprocess().convert_element_type(ov.Type.f32).scale(255)
    options = {"PERFORMANCE_HINT": "THROUGHPUT", "INFERENCE_PRECISION_HINT": get_precision()}
    compiled = core.compile_model(
        preprocessor.build(), "CPU", options | {"ENABLE_CPU_PINNING": False}
    )
    thread_state = threading.local()

    def infer(*inputs: np.ndarray) -> tuple[Any, ...]:
        if not hasattr(thread_state, "request"):
            thread_state.request = compiled.create_infer_request()
        return thread_state.request.infer(inputs, share_inputs=True).to_tuple()

    # OpenVINO's bindings initialise on the first call, and deadlock if it is concurrent.
    with _WARM_UP_LOCK:
        infer(*(np.zeros(port.shape, port.element_type.to_dtype()) for port in compiled.inputs))
    return infer
