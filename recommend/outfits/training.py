"""Trains the networks. It is the package's only module that imports PyTorch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F  # noqa: N812
from numpy.random import Generator
from torch import Tensor
from torch.optim.adamw import adamw

from recommend.outfits.cooccurrence import build_incidence
from recommend.outfits.features import build_features, fit_whitening
from recommend.outfits.networks import GRAPH_NETWORKS, Weights, apply_siamese, normalize
from recommend.outfits.pieces import (
    NegativeSampler,
    Outfit,
    PieceArrays,
    batch_by_size,
    flatten_outfits,
    repeat_outfit_indexes,
)
from warehouse.arrays import encode_labels

_HIDDEN_SIZE = 512
_STATE_SIZE = 64
_GRAPH_BATCH_SIZE = 64
_GRAPH_EPOCHS = 5
_GRAPH_NOISE = 0.25
_NEGATIVES_PER_OUTFIT = 6
_MIN_STEPS, _MAX_STEPS = 60, 3000
_ADAMW_OPTIONS: dict[str, Any] = {
    "beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0.05,
    "amsgrad": False, "maximize": False, "fused": True,
}  # fmt: skip


@dataclass(frozen=True)
class SiameseConfig:
    """The hyperparameters of a Siamese network."""

    width: int = 64
    epochs: int = 16
    batch_size: int = 128
    """In outfits."""
    learning_rate: float = 4e-3
    noise: float = 0.4
    """Standard deviation of the Gaussian input noise, which prevents memorisation."""
    margin: float = 0.3
    """At the last step; it grows from 0."""
    temperature: float = 0.3
    category_weight: float = 0.1
    whitening: float = 0.5
    frequency_exponent: float = 0
    """A piece that occurs n times has the sample weight n ** -frequency_exponent."""


def fit_siamese(
    pieces: PieceArrays,
    outfits: Sequence[Outfit],
    tags: Sequence[str],
    config: SiameseConfig,
    seed: int = 0,
) -> Weights:
    """Minimise a triplet loss on squared distances, plus a cross-entropy on the category.

    Each piece is a positive, and the rest of its outfit the anchor. The negatives are the pieces
    of its category in the batch's other outfits, so popularity carries no signal.
    """
    random, noise = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
    rows, indexes = np.unique(flatten_outfits(outfits), return_inverse=True)
    members = np.split(indexes, np.cumsum([len(outfit) for outfit in outfits])[:-1])
    raw = build_features(pieces[rows], tags)
    mean, matrix = fit_whitening(pieces.embeddings[rows], raw.shape[1], config.whitening)
    inputs = torch.tensor((raw - mean) @ matrix)
    categories = torch.tensor(encode_labels(pieces.categories[rows]))
    sample_weights = torch.tensor(np.bincount(indexes)) ** -float(config.frequency_exponent)
    weights = {
        "hidden": _initialize_matrix(random, len(mean), _HIDDEN_SIZE) / 2,
        "bias": torch.zeros(_HIDDEN_SIZE),
        "out": _initialize_matrix(random, _HIDDEN_SIZE, config.width) / 2,
        "category": _initialize_matrix(random, _HIDDEN_SIZE, int(categories.max()) + 1) / 2,
    }

    def compute_loss(progress: float) -> Tensor:
        sampled = random.choice(len(members), min(config.batch_size, len(members)), replace=False)
        batch = [members[index] for index in sampled]
        piece, outfit = (
            torch.tensor(flatten_outfits(batch)),
            torch.tensor(repeat_outfit_indexes(batch)),
        )
        jitter = config.noise * torch.randn(len(piece), len(mean), generator=noise)
        vectors, hidden = apply_siamese(weights, inputs[piece] + jitter)
        totals = torch.zeros(len(batch), config.width).index_add(0, outfit, vectors)
        anchors = normalize(totals.index_select(0, outfit) - vectors)
        category = categories[piece]
        triplets = _compute_triplet_loss(
            anchors,
            vectors,
            (category, piece, outfit),
            config.margin * progress,
            config.temperature,
        )
        category_loss = F.cross_entropy(hidden @ weights["category"], category)
        return (
            triplets @ sample_weights[piece] / sample_weights[piece].sum()
            + config.category_weight * category_loss
        )

    _minimize_loss(
        weights,
        compute_loss,
        config.epochs * len(outfits) // config.batch_size,
        config.learning_rate,
    )
    hidden, bias, out = (weights[name].detach().numpy() for name in ("hidden", "bias", "out"))
    return {"hidden": matrix @ hidden, "bias": bias - mean @ matrix @ hidden, "out": out}


def _compute_triplet_loss(
    anchors: Tensor, vectors: Tensor, labels: Sequence[Tensor], margin: float, temperature: float
) -> Tensor:
    """Return each anchor's hardest-negative hinge loss, smoothed by `temperature`."""
    same_category, same_piece, same_outfit = (label[:, None] == label for label in labels)
    anchor, negative = (same_category & ~same_piece & ~same_outfit).nonzero().T
    distances = 2 - 2 * anchors @ vectors.T  # Squared, since all are of unit length.
    excess = distances.diag().index_select(0, anchor) - distances[anchor, negative] + margin
    exponent_sums = torch.zeros(len(anchors)).index_add(0, anchor, torch.exp(excess / temperature))
    return torch.log1p(exponent_sums)


def fit_graph(
    name: str,
    pieces: PieceArrays,
    vectors: np.ndarray,
    slots: np.ndarray,
    outfits: Sequence[Outfit],
) -> Weights:
    """Train a graph network to score each outfit above copies with some pieces swapped.

    `vectors` and `slots` are each piece's input, in order of variance, and its node.
    """
    random, jitter = np.random.default_rng(0), torch.Generator().manual_seed(0)
    sampler = NegativeSampler(pieces, flatten_outfits(outfits))
    # An identity initialisation preserves the geometry of the input vectors.
    axes = np.eye(vectors.shape[1], _STATE_SIZE, dtype=np.float32) * _STATE_SIZE**0.5 / 2
    inputs, nodes = torch.tensor(vectors @ axes), torch.tensor(slots)
    weights = _initialize_graph_weights(name, int(slots.max()) + 1, random)
    fixed = {"edges": torch.tensor(_compute_edge_weights(slots, outfits))} if name == "NGNN" else {}
    batches = _generate_batches(outfits, random)

    def compute_loss(_: float) -> Tensor:
        positives = next(batches)
        versions = inputs[_corrupt_outfits(positives, sampler, random)]
        versions += _GRAPH_NOISE * torch.randn(versions.shape, generator=jitter)
        scores = GRAPH_NETWORKS[name](weights | fixed, versions, nodes[positives], torch)
        return F.softplus(scores[:, 1:] - scores[:, :1]).mean(1).sum() / _GRAPH_BATCH_SIZE

    _minimize_loss(weights, compute_loss, _GRAPH_EPOCHS * len(outfits) // _GRAPH_BATCH_SIZE, 5e-3)
    fitted = {key: value.detach().numpy() for key, value in (weights | fixed).items()}
    return fitted | {"entry": axes @ fitted["entry"]}


def _initialize_graph_weights(name: str, nodes: int, random: Generator) -> Weights:
    weights = {
        "entry": torch.eye(_STATE_SIZE),
        "gates": _initialize_matrix(random, 3 * _STATE_SIZE, 2 * _STATE_SIZE) / 2,
        "proposal": _initialize_matrix(random, 3 * _STATE_SIZE, _STATE_SIZE) / 2,
        "read_out": _initialize_matrix(random, _STATE_SIZE, 2) / 3,
    }
    if name == "NGNN":
        node_parts = ("mapping", "sending", "receiving")
        return weights | {part: torch.eye(_STATE_SIZE).repeat(nodes, 1, 1) for part in node_parts}
    parts = ("gathering", "spreading")
    return weights | {
        part: _initialize_matrix(random, _STATE_SIZE, _STATE_SIZE) / 2 for part in parts
    }


def _compute_edge_weights(slots: np.ndarray, outfits: Sequence[Outfit]) -> np.ndarray:
    """Return the smoothed P(receiver slot | sender slot), with shape (receivers, senders)."""
    occurrences = build_incidence(
        [slots[outfit].tolist() for outfit in outfits], slots.max() + 1
    ).toarray()
    counts = occurrences.sum(0)
    return (occurrences.T @ occurrences - np.diag(counts) + 1) / (counts + len(counts))


def _generate_batches(outfits: Sequence[Outfit], random: Generator) -> Iterator[np.ndarray]:
    while True:
        shuffled = [outfits[index] for index in random.permutation(len(outfits))]
        batches = [batch for _, batch in batch_by_size(shuffled, _GRAPH_BATCH_SIZE)]
        yield from (batches[index] for index in random.permutation(len(batches)))


def _corrupt_outfits(
    outfits: np.ndarray, sampler: NegativeSampler, random: Generator
) -> np.ndarray:
    """Return (outfits, size, versions): the original, then copies with at least one swap."""
    versions = np.repeat(outfits[..., None], 1 + _NEGATIVES_PER_OUTFIT, 2)
    draws = random.random(versions.shape)
    is_swapped = (draws == draws.min(1, keepdims=True)) | (draws < 0.25)
    is_swapped[..., 0] = False
    return np.where(is_swapped, sampler.sample_negatives(versions, random), versions)


def _initialize_matrix(random: Generator, rows: int, columns: int) -> Tensor:
    return torch.tensor(random.standard_normal((rows, columns), np.float32) / rows**0.5)


def _minimize_loss(
    weights: Weights, loss: Callable[[float], Tensor], step_count: int, learning_rate: float
) -> None:
    """Run AdamW with warm-up and linear decay. `loss` takes the progress, from 0 to 1."""
    step_count = min(max(step_count, _MIN_STEPS), _MAX_STEPS)
    parameters = [weight.requires_grad_() for weight in weights.values()]
    means, squares = ([torch.zeros_like(weight) for weight in parameters] for _ in range(2))
    steps = [torch.zeros(()) for _ in parameters]
    for progress in np.arange(1, step_count + 1) / step_count:
        gradients = [each.contiguous() for each in torch.autograd.grad(loss(progress), parameters)]
        rate = learning_rate * min(10 * progress, 1.02 - progress)
        with torch.no_grad():
            # The class `AdamW` imports PyTorch's compiler, which takes longer than a small fit.
            adamw(parameters, gradients, means, squares, [], steps, lr=rate, **_ADAMW_OPTIONS)
