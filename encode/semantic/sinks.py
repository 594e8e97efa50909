"""Find the patch positions that an image tower uses as attention sinks.

SigLIP 2 directs up to half of its attention to a few fixed positions near the border, whatever
they show. Dropping those patches as backdrop destroys the embedding, so they are always kept.
"""

import numpy as np
from scipy.special import softmax

from encode.semantic.weights import Checkpoint, Linear, rotate_axis


def find_attention_sinks(checkpoint: Checkpoint, sink_count: int) -> list[int]:
    """Return the positions that receive the most attention, in any layer, on a synthetic image."""
    config = checkpoint.read_config("vision")
    positions = checkpoint.read_tensor("vision_model.embeddings.position_embedding.weight")
    kernel, bias = checkpoint.read_linear("vision_model.embeddings.patch_embedding")
    # A nearly white image has no content that attracts attention.
    tokens = rotate_axis(positions + 0.9 * kernel.sum((1, 2, 3)) + bias)
    head_shape = len(tokens), config["num_attention_heads"], -1
    received = np.zeros(len(tokens))
    for layer in checkpoint.read_layers("vision"):
        normalized = _normalize_rms(tokens)
        queries, keys, values = (
            _apply_linear(normalized, linear).reshape(head_shape).swapaxes(0, 1)
            for linear in (layer.query, layer.key, layer.value)
        )
        attention = softmax(queries @ keys.mT / keys.shape[-1] ** 0.5, axis=-1)
        received = np.maximum(received, attention.mean((0, 1)))
        attended = (attention @ values).swapaxes(0, 1).reshape(tokens.shape)
        tokens += _apply_linear(attended, layer.attention_output)
        hidden = _apply_linear(_normalize_rms(tokens), layer.expansion)
        hidden *= 0.5 + 0.5 * np.tanh(0.79788456 * (hidden + 0.044715 * hidden * hidden * hidden))
        tokens += _apply_linear(hidden, layer.contraction)
    return sorted(np.argsort(-received, kind="stable")[:sink_count].tolist())


def _normalize_rms(tokens: np.ndarray) -> np.ndarray:
    return tokens / np.sqrt(np.square(tokens).mean(1, keepdims=True) + 1e-6)


def _apply_linear(inputs: np.ndarray, linear: Linear) -> np.ndarray:
    return inputs @ linear.weight.T + linear.bias
