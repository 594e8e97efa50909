"""Int8 layers for OpenVINO graphs, with per-channel weight scales and no calibration data."""

import numpy as np

from detect.networks.openvino_api import ops
from encode.semantic.runtime import Node, create_scalar
from encode.semantic.weights import Linear

_NORMALIZED_RANGE = (-128 / 32, 127 / 32)
"""The quantization range of RMS-normalized activations, in standard deviations."""
_GELU_ZERO_POINT = 24
"""Most outputs of GELU in late layers are zero, so zero must be represented exactly."""
_MIN_GELU_PEAK = 0.17 * (255 - _GELU_ZERO_POINT) / _GELU_ZERO_POINT
"""From this peak upwards, the levels below the zero point cover GELU's minimum of -0.17."""


def quantize_normalized(inputs: Node) -> Node:
    """Quantize RMS-normalized, rotated tokens for `apply_int8_linear`."""
    return _quantize(inputs, *_NORMALIZED_RANGE)


def apply_signed_linear(inputs: Node, linear: Linear) -> Node:
    """Apply `linear` to tokens of any range, quantizing each with its own scale."""
    peak = ops.reduce_max(ops.abs(inputs), [1], True) + create_scalar(1e-6)
    return _apply_scaled_linear(inputs, peak, 128, linear)


def apply_post_gelu_linear(inputs: Node, linear: Linear) -> Node:
    """Apply `linear` to outputs of GELU, quantizing each token with its own scale."""
    peak = ops.maximum(ops.reduce_max(inputs, [1], True), create_scalar(_MIN_GELU_PEAK))
    return _apply_scaled_linear(inputs, peak, _GELU_ZERO_POINT, linear)


def _quantize(inputs: Node, low: float, high: float) -> Node:
    """Round (tokens, channels) to 256 levels that include zero, as (1, channels, 1, tokens)."""
    channel_count = inputs.get_output_partial_shape(0)[1].get_length()
    image = ops.transpose(ops.reshape(inputs, [1, 1, -1, channel_count], False), [0, 3, 1, 2])
    limits = [create_scalar(low), create_scalar(high)]
    return ops.fake_quantize(image, *limits, *limits, 256)


def _quantize_weights(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return int8 weights and the scale of each output channel, shape (outputs, 1)."""
    scales = np.maximum(np.abs(weight).max(1, keepdims=True), 1e-12) / 127
    return np.rint(weight / scales).astype(np.int8), scales


def _convolve_int8(quantized: Node, weight: np.ndarray) -> Node:
    # On AVX2, OpenVINO's int8 1 x 1 convolution is twice as fast as its int8 MatMul.
    integers, scales = (array[..., None, None] for array in _quantize_weights(weight))
    kernel = ops.convert(ops.constant(integers), "f32") * scales
    return ops.convolution(quantized, kernel, [1, 1], [0, 0], [0, 0], [1, 1])


def _flatten_tokens(image: Node, channel_count: int) -> Node:
    return ops.reshape(ops.transpose(image, [0, 2, 3, 1]), [-1, channel_count], False)


def apply_int8_linear(quantized: Node, linear: Linear, *, has_gelu: bool = False) -> Node:
    """Apply `linear`, and optionally GELU, to quantized tokens; return (tokens, outputs)."""
    outputs = _convolve_int8(quantized, linear.weight) + linear.bias[None, :, None, None]
    return _flatten_tokens(ops.gelu(outputs, "tanh") if has_gelu else outputs, len(linear.bias))


def _apply_scaled_linear(inputs: Node, peak: Node, zero_point: int, linear: Linear) -> Node:
    """Quantize each token so that 0 maps to `zero_point` and `peak` to 255; apply `linear`."""
    step = peak * create_scalar(1 / (255 - zero_point))
    levels = inputs * ops.power(step, create_scalar(-1)) + create_scalar(zero_point)
    row_sums = np.multiply(*_quantize_weights(linear.weight)).sum(1)
    shifted = Linear(linear.weight, -zero_point * row_sums)
    return apply_int8_linear(_quantize(levels, 0, 255), shifted) * step + linear.bias
