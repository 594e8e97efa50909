"""The networks, each written once: `xp` is PyTorch for training and NumPy for inference.

The keys of `weights` are stored in the model files.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any

type Array = Any
type Weights = dict[str, Array]

_PROPAGATION_STEPS = 2


def apply_siamese(weights: Weights, features: Array) -> tuple[Array, Array]:
    """Return unit vectors, which are close for compatible pieces, and the hidden activations."""
    hidden = (features @ weights["hidden"] + weights["bias"]).clip(0)
    return normalize(hidden @ weights["out"]), hidden


def normalize(vectors: Array) -> Array:
    """Scale to unit length along the last axis."""
    return vectors / ((vectors * vectors).sum(-1)[..., None] + 1e-12) ** 0.5


def apply_ngnn(weights: Weights, vectors: Array, slots: Array, xp: ModuleType) -> Array:
    """Score outfits by a node-wise graph neural network, which has weights for each slot.

    `vectors` is (outfits, size, versions, width) and `slots` (outfits, size); the versions of an
    outfit differ within its categories. The result has shape (outfits, versions).
    """
    others = 1 - xp.eye(slots.shape[1], dtype=xp.float32)
    edges = weights["edges"][slots[:, :, None], slots[:, None]] * others
    edges = edges / edges.sum(2)[..., None]
    sending, receiving = weights["sending"][slots], weights["receiving"][slots]

    def compute_messages(states: Array) -> Array:
        outgoing = (states @ sending).reshape(*slots.shape, -1)
        return (edges @ outgoing).reshape(states.shape) @ receiving

    states = xp.tanh(_apply_linear(vectors, weights["entry"]) @ weights["mapping"][slots])
    return _read_out(weights, _propagate_states(weights, states, compute_messages, xp), xp)


def apply_hgnn(weights: Weights, vectors: Array, slots: Array, xp: ModuleType) -> Array:
    """Score outfits by a hypergraph network, with each outfit a hyperedge. See `apply_ngnn`."""

    def compute_messages(states: Array) -> Array:
        hyperedge = (states.sum(1)[:, None] - states) / (slots.shape[1] - 1)
        gathered = xp.tanh(_apply_linear(hyperedge, weights["gathering"]))
        return hyperedge + _apply_linear(gathered, weights["spreading"])

    states = xp.tanh(_apply_linear(vectors, weights["entry"]))
    return _read_out(weights, _propagate_states(weights, states, compute_messages, xp), xp)


GRAPH_NETWORKS = {"NGNN": apply_ngnn, "HGNN": apply_hgnn}


def _propagate_states(
    weights: Weights, states: Array, compute_messages: Callable[[Array], Array], xp: ModuleType
) -> Array:
    """Apply a gated recurrent unit, whose input includes the product of message and state."""
    width = states.shape[-1]
    for _ in range(_PROPAGATION_STEPS):
        message = compute_messages(states)
        inputs = [message, 3 * message * states]
        gates = _sigmoid(_apply_linear(xp.concat([*inputs, states], axis=-1), weights["gates"]), xp)
        update, reset = gates[..., :width], gates[..., width:]
        proposal = _apply_linear(xp.concat([*inputs, reset * states], axis=-1), weights["proposal"])
        states = states + update * (xp.tanh(proposal) - states)
    return states


def _read_out(weights: Weights, states: Array, xp: ModuleType) -> Array:
    """Return the attention-weighted mean of the pieces' scores."""
    outputs = states @ weights["read_out"]
    return 20 * (_sigmoid(outputs[..., 0], xp) * outputs[..., 1]).mean(1)


def _apply_linear(values: Array, matrix: Array) -> Array:
    """Multiply as one matrix, since NumPy would loop over a stack of small ones."""
    return (values.reshape(-1, len(matrix)) @ matrix).reshape(*values.shape[:-1], -1)


def _sigmoid(values: Array, xp: ModuleType) -> Array:
    return 0.5 + 0.5 * xp.tanh(0.5 * values)
