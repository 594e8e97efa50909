"""ONNX model files, which run without PyTorch and also load back into it."""

import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch.export import Dim

from warehouse.files import atomic_write

_FLOAT16_SUFFIX = ":half"


def export_network(
    network: torch.nn.Module,
    example_inputs: dict[str, torch.Tensor],
    path: Path,
    *,
    has_dynamic_size: bool = False,
) -> None:
    """Export a module's graph and weights.

    Args:
        example_inputs: One tensor per input name.
        has_dynamic_size: Whether the inputs' height and width may vary.
    """
    spatial_axes = {2: Dim.DYNAMIC, 3: Dim.DYNAMIC}
    # The exporter warns of YOLO's cached anchors, which are derived from the input and not weights.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        # Without optimisation, every weight keeps its PyTorch name.
        program = torch.onnx.export(
            network.eval(),
            tuple(example_inputs.values()),
            input_names=list(example_inputs),
            dynamic_shapes=[spatial_axes] * len(example_inputs) if has_dynamic_size else None,
            opset_version=18,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    ClearMetadataAndDocStringPass()(program.model)  # Stack traces hold local paths.
    model = program.model_proto
    _convert_weights_to_float16(model.graph)
    with atomic_write(path) as temporary_path:
        onnx.save(model, temporary_path)


def _convert_weights_to_float16(graph: onnx.GraphProto) -> None:
    for weight in graph.initializer:
        if len(weight.dims) > 1 and weight.name.endswith("weight"):
            name = weight.name
            values = numpy_helper.to_array(weight).astype(np.float16)
            weight.CopyFrom(numpy_helper.from_array(values, name + _FLOAT16_SUFFIX))
            cast = helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, cast)


def save_weights(network: torch.nn.Module, template_path: Path, path: Path) -> None:
    """Write the graph of `template_path` with the weights of `network`.

    Fine-tuning leaves the graph unchanged, so it needs no export, which takes many seconds.
    """
    model, state = onnx.load(template_path), network.state_dict()
    for weight in model.graph.initializer:
        if (tensor := state.get(weight.name.removesuffix(_FLOAT16_SUFFIX))) is not None:
            dtype = torch.float16 if weight.name.endswith(_FLOAT16_SUFFIX) else tensor.dtype
            weight.CopyFrom(numpy_helper.from_array(tensor.to(dtype).numpy(), weight.name))
    with atomic_write(path) as temporary_path:
        onnx.save(model, temporary_path)


def load_weights(network: torch.nn.Module, path: Path) -> None:
    """Load the weights at `path` into a module of the same architecture."""
    stored = {
        weight.name.removesuffix(_FLOAT16_SUFFIX): torch.tensor(numpy_helper.to_array(weight))
        for weight in onnx.load(path).graph.initializer
    }
    # The file also holds the graph's constants, and lacks BatchNorm's scalar batch counters.
    state = network.state_dict()
    network.load_state_dict(state | {name: stored[name] for name in state if state[name].ndim})
