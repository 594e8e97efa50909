"""Read a SigLIP checkpoint, and rewrite its weights for calibration-free int8 inference.

The residual stream is centred and rotated by a fixed orthogonal transform, as in QuaRot (Ashkboos
et al., 2024). The function computed is unchanged, but outlier channels are spread over all
channels, so normalized activations fit one fixed int8 range and no calibration data is needed.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import scipy.fft
from safetensors import SafetensorError, safe_open

from encode.semantic.errors import SemanticModelError

type TowerName = Literal["vision", "text"]

# The defaults of transformers, which omits them from config.json.
_DEFAULT_CONFIG = {
    "num_attention_heads": 12,
    "num_hidden_layers": 12,
    "hidden_act": "gelu_pytorch_tanh",
    "layer_norm_eps": 1e-6,
}


class Linear(NamedTuple):
    """An affine layer: `weight` has shape (outputs, inputs), and `bias` (outputs,)."""

    weight: np.ndarray
    bias: np.ndarray


class EncoderLayer(NamedTuple):
    """A transformer layer in the rotated basis, with its layer norms folded in."""

    query: Linear
    key: Linear
    value: Linear
    attention_output: Linear
    expansion: Linear
    contraction: Linear


def rotate_axis(array: np.ndarray, axis: int = -1) -> np.ndarray:
    """Centre `axis`, then apply fixed sign flips and an orthonormal cosine transform to it."""
    vectors = np.moveaxis(array, axis, -1).astype(np.float64)
    # Unlike Generator methods, a bit generator's raw stream is stable across NumPy releases.
    signs = np.where(np.random.PCG64(0).random_raw(vectors.shape[-1]) % 2, 1.0, -1.0)
    vectors -= vectors.mean(-1, keepdims=True)
    vectors *= signs
    rotated = scipy.fft.dct(vectors, norm="ortho", overwrite_x=True)
    return np.moveaxis(rotated, -1, axis).astype(np.float32, order="C")


def rotate_outputs(linear: Linear) -> Linear:
    """Return the layer that writes to the rotated residual stream."""
    return Linear(rotate_axis(linear.weight, 0), rotate_axis(linear.bias))


def fold_norm(norm: Linear, linear: Linear) -> Linear:
    """Return `linear` after layer norm `norm`, as a layer on RMS-normalized rotated inputs."""
    offset = (linear.weight * norm.bias).sum(1, dtype=np.float64)
    bias = (linear.bias + offset).astype(np.float32)
    return Linear(rotate_axis(linear.weight * norm.weight), bias)


@dataclass(frozen=True)
class Checkpoint:
    """A directory in the Hugging Face format, of which tensors are read one at a time."""

    directory: Path

    def read_json(self, file_name: str) -> dict[str, Any]:
        """Parse one of the checkpoint's JSON files."""
        try:
            return json.loads((self.directory / file_name).read_bytes())
        except (OSError, ValueError) as error:
            message = f"Cannot read {file_name} of the model in {self.directory}: {error}"
            raise SemanticModelError(message) from error

    def read_config(self, tower: TowerName) -> dict[str, Any]:
        """Return the configuration of one tower, or raise if its architecture is unsupported."""
        config = self.read_json("config.json")
        tower_config = _DEFAULT_CONFIG | config.get(f"{tower}_config", {})
        architecture = config.get("model_type"), tower_config["hidden_act"]
        if architecture != ("siglip", _DEFAULT_CONFIG["hidden_act"]):
            raise SemanticModelError(
                f"The model in {self.directory} has model_type={architecture[0]!r} and "
                f"hidden_act={architecture[1]!r}. Only SigLIP and fixed-resolution SigLIP 2 "
                "are supported (model_type='siglip', hidden_act='gelu_pytorch_tanh')."
            )
        return tower_config

    def read_tensor(self, name: str) -> np.ndarray:
        """Return one tensor as float32."""
        try:
            for path in sorted(self.directory.glob("*.safetensors")):
                with safe_open(path, "numpy") as tensors:
                    if name in tensors.keys():  # noqa: SIM118
                        return tensors.get_tensor(name).astype(np.float32, copy=False)
        except (SafetensorError, TypeError) as error:
            raise SemanticModelError(f"Cannot read tensor {name} of {path}: {error}") from error
        raise SemanticModelError(f"No .safetensors file in {self.directory} has tensor {name}.")

    def read_linear(self, prefix: str) -> Linear:
        """Return the weight and bias of a linear layer or layer norm."""
        return Linear(self.read_tensor(f"{prefix}.weight"), self.read_tensor(f"{prefix}.bias"))

    def read_layers(self, tower: TowerName) -> Iterator[EncoderLayer]:
        """Yield the tower's transformer layers in the rotated basis."""
        for index in range(self.read_config(tower)["num_hidden_layers"]):
            prefix = f"{tower}_model.encoder.layers.{index}"
            norms = [self.read_linear(f"{prefix}.layer_norm{number}") for number in (1, 2)]
            query, key, value, output = (
                self.read_linear(f"{prefix}.self_attn.{name}_proj")
                for name in ("q", "k", "v", "out")
            )
            yield EncoderLayer(
                query=fold_norm(norms[0], query),
                key=fold_norm(norms[0], key),
                value=fold_norm(norms[0], value),
                attention_output=rotate_outputs(output),
                expansion=fold_norm(norms[1], self.read_linear(f"{prefix}.mlp.fc1")),
                contraction=rotate_outputs(self.read_linear(f"{prefix}.mlp.fc2")),
            )
