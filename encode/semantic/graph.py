"""Build the OpenVINO graphs of both towers directly from a checkpoint's tensors."""

import numpy as np

from detect.networks.openvino_api import ops, ov
from encode.semantic.quantization import (
    apply_int8_linear,
    apply_post_gelu_linear,
    apply_signed_linear,
    quantize_normalized,
)
from encode.semantic.runtime import Node, create_scalar
from encode.semantic.weights import (
    Checkpoint,
    EncoderLayer,
    Linear,
    TowerName,
    fold_norm,
    rotate_axis,
    rotate_outputs,
)


def build_image_graph(checkpoint: Checkpoint, token_count: int) -> ov.Model:
    """Return a graph from the fields of `PatchTokens` to an image embedding."""
    kernel, bias = checkpoint.read_linear("vision_model.embeddings.patch_embedding")
    preprocessing = checkpoint.read_json("preprocessor_config.json")
    mean, deviation = (np.float32(preprocessing[key]) for key in ("image_mean", "image_std"))
    kernel = kernel.transpose(0, 2, 3, 1) / deviation
    bias = bias - (kernel * mean).sum((1, 2, 3), dtype=np.float64)
    projection = rotate_outputs(Linear(kernel.reshape(len(kernel), -1) / 255, bias))
    patches = ops.parameter([token_count, projection.weight.shape[1]], np.float32)
    positions = checkpoint.read_tensor("vision_model.embeddings.position_embedding.weight")
    indices = ops.parameter([token_count], np.int64)
    tokens = _apply_linear(patches, projection)
    tokens += ops.gather(rotate_axis(positions), indices, 0)
    embedding = _pool_by_attention(checkpoint, _apply_encoder(checkpoint, "vision", tokens))
    return ov.Model([embedding], [patches, indices], "image")


def build_text_graph(checkpoint: Checkpoint) -> ov.Model:
    """Return a graph from the token embeddings of one padded text to its embedding."""
    positions = checkpoint.read_tensor("text_model.embeddings.position_embedding.weight")
    inputs = ops.parameter(list(positions.shape), np.float32)
    tokens = ops.matmul(inputs, rotate_axis(np.eye(positions.shape[1])), False, False)
    tokens = _apply_encoder(checkpoint, "text", tokens + rotate_axis(positions))
    norm = checkpoint.read_linear("text_model.final_layer_norm")
    head = fold_norm(norm, checkpoint.read_linear("text_model.head"))
    return ov.Model([_apply_linear(ops.gather(tokens, [-1], 0), head)], [inputs], "text")


def _apply_encoder(checkpoint: Checkpoint, tower: TowerName, tokens: Node) -> Node:
    """Return the RMS-normalized output tokens."""
    config = checkpoint.read_config(tower)
    head_count, epsilon = config["num_attention_heads"], config["layer_norm_eps"]
    for index, layer in enumerate(checkpoint.read_layers(tower)):
        # Quantizing the first image layer adds ten times the error of all the others together.
        is_int8 = (tower, index) != ("vision", 0)
        tokens += _apply_attention(
            _normalize_rms(tokens, epsilon), layer, head_count, is_int8=is_int8
        )
        tokens += _apply_mlp(_normalize_rms(tokens, epsilon), layer, is_int8=is_int8)
    return _normalize_rms(tokens, epsilon)


def _apply_attention(inputs: Node, layer: EncoderLayer, head_count: int, *, is_int8: bool) -> Node:
    """Return the update of the residual stream."""
    width = len(layer.query.bias)
    scale = (width // head_count) ** -0.5
    query = Linear(layer.query.weight * scale, layer.query.bias * scale)
    project = apply_int8_linear if is_int8 else _apply_linear
    inputs = quantize_normalized(inputs) if is_int8 else inputs
    queries, keys, values = (
        _split_heads(project(inputs, linear), head_count, width)
        for linear in (query, layer.key, layer.value)
    )
    attention = ops.softmax(ops.matmul(queries, keys, False, True), -1)
    attended = ops.transpose(ops.matmul(attention, values, False, False), [0, 2, 1, 3])
    project_output = apply_signed_linear if is_int8 else _apply_linear
    return project_output(ops.reshape(attended, [-1, width], False), layer.attention_output)


def _apply_mlp(inputs: Node, layer: EncoderLayer, *, is_int8: bool) -> Node:
    if is_int8:
        hidden = apply_int8_linear(quantize_normalized(inputs), layer.expansion, has_gelu=True)
        return apply_post_gelu_linear(hidden, layer.contraction)
    hidden = ops.gelu(_apply_linear(inputs, layer.expansion), "tanh")
    return _apply_linear(hidden, layer.contraction)


def _pool_by_attention(checkpoint: Checkpoint, tokens: Node) -> Node:
    """Apply SigLIP's pooling head. Its query is constant, so it is folded into the keys."""
    config = checkpoint.read_config("vision")
    head_count = config["num_attention_heads"]
    norm = checkpoint.read_linear("vision_model.post_layernorm")
    weights, biases = (
        np.split(checkpoint.read_tensor(f"vision_model.head.attention.in_proj_{name}"), 3)
        for name in ("weight", "bias")
    )
    query, key, value = map(Linear, weights, biases, strict=False)
    key, value = fold_norm(norm, key), fold_norm(norm, value)
    width = len(query.bias)
    probe = (query.weight * checkpoint.read_tensor("vision_model.head.probe")[0]).sum(1)
    probe = (probe + query.bias) * (width // head_count) ** -0.5
    probes = (probe[:, None] * key.weight).reshape(head_count, -1, width).sum(1)
    attention = ops.softmax(ops.matmul(probes, tokens, False, True), -1)
    pooled = ops.unsqueeze(ops.matmul(attention, tokens, False, False), 1)
    values = ops.matmul(pooled, value.weight.reshape(head_count, -1, width), False, True)
    output, head_norm, expansion, contraction = (
        checkpoint.read_linear(f"vision_model.head.{name}")
        for name in ("attention.out_proj", "layernorm", "mlp.fc1", "mlp.fc2")
    )
    residual = _apply_linear(ops.reshape(values, [1, width], False) + value.bias, output)
    normalized = ops.mvn(residual, [1], True, config["layer_norm_eps"], "inside_sqrt")
    hidden = _apply_linear(normalized * head_norm.weight + head_norm.bias, expansion)
    return residual + _apply_linear(ops.gelu(hidden, "tanh"), contraction)


def _split_heads(node: Node, head_count: int, width: int) -> Node:
    shape = [1, -1, head_count, width // head_count]
    return ops.transpose(ops.reshape(node, shape, False), [0, 2, 1, 3])


def _normalize_rms(tokens: Node, epsilon: float) -> Node:
    mean_square = ops.reduce_mean(tokens * tokens, [1], True)
    return tokens * ops.power(mean_square + create_scalar(epsilon), create_scalar(-0.5))


def _apply_linear(inputs: Node, linear: Linear) -> Node:
    return ops.matmul(inputs, linear.weight, False, True) + linear.bias
