"""A fitted outfit model, and its serialisation as plain arrays."""

import io
import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from encode.shapes import FORM_SIZE
from recommend.outfits.features import build_features
from recommend.outfits.networks import Weights, apply_siamese, normalize
from recommend.outfits.pieces import PieceArrays

STARTER_PATH = Path(__file__).with_name("starter.npz")

VICS = "ViCs"
"""Visual complements: a Siamese network on the embedding alone."""
COMMITTEE = "Committee"
"""An ensemble of Siamese networks that also read tags. The graph networks read its vectors."""

_METADATA_KEYS = {
    "encoder_version": "encoder",
    "is_starter": "is_starter",
    "tags": "tags",
    "slots": "slots",
    "default": "default",
    "blend": "blend",
    "metrics": "trials",
    "training_hashes": "training_hashes",
    "rejected_accuracies": "rejected_accuracies",
}
"""The released key of each `OutfitModel` field in the file's `about` object."""


class Blend(NamedTuple):
    """Weights by signal name."""

    piece: dict[str, float]
    """For ranking the candidates for one position in an outfit."""
    whole: dict[str, float]
    """For ranking outfits that have no piece in common."""


@dataclass(frozen=True, slots=True)
class ModelMetrics:
    """Fill-in-the-blank results. The field names are stored keys, columns and CSV headers."""

    model: str
    is_baseline: bool
    questions: int
    accuracy: float
    cold_questions: int
    """Those whose answer is in no training outfit."""
    cold_accuracy: float | None
    auc: float


def create_single_blend(signal: str) -> Blend:
    """Return the blend that uses only one network or baseline."""
    return Blend({signal: 1.0}, {signal: 1.0})


def blend_signals(signals: dict[str, np.ndarray], weights: dict[str, float]) -> np.ndarray:
    """Return the weighted sum of `signals`."""
    return np.sum([weight * signals[name] for name, weight in weights.items()], 0)


@dataclass(frozen=True, kw_only=True)
class OutfitModel:
    """The networks and their blend. ViCs is always present; the others need training outfits."""

    encoder_version: str
    networks: dict[str, Weights]
    is_starter: bool = False
    """Whether ViCs has the shipped weights."""
    tags: list[str] = field(default_factory=list)
    slots: list[str] = field(default_factory=list)
    """The category graph's nodes, numbered from 1."""
    default: str = VICS
    blend: Blend = field(default_factory=lambda: create_single_blend(VICS))
    metrics: list[ModelMetrics] = field(default_factory=list)
    """On held-out outfits; empty if there were too few."""
    training_hashes: list[int] = field(default_factory=list)
    """Of the outfits that it was trained on; empty if unknown."""
    rejected_accuracies: list[float] | None = None
    """If the last retraining was rejected: its held-out accuracy, then this model's."""

    def get_metrics(self, name: str) -> ModelMetrics:
        """Return the held-out metrics of the network or blend `name`."""
        return next(metrics for metrics in self.metrics if metrics.model == name)

    def compute_complement_vectors(self, embeddings: np.ndarray) -> np.ndarray:
        """Return the unit vectors of ViCs."""
        return apply_siamese(self.networks[VICS], embeddings)[0]

    def compute_committee_vectors(self, pieces: PieceArrays) -> np.ndarray:
        """Return the members' concatenated vectors, reduced and normalised."""
        weights = self.networks[COMMITTEE]
        vectors, _ = apply_siamese(weights, build_features(pieces, self.tags))
        return normalize(np.hstack(list(vectors)) @ weights["axes"])

    def get_node_indexes(self, pieces: PieceArrays) -> np.ndarray:
        """Return each piece's graph node, which is 0 for a slot absent from training."""
        indexes = {slot: index for index, slot in enumerate(self.slots, 1)}
        return np.array([indexes.get(slot, 0) for slot in pieces.slots])


def serialise_model(model: OutfitModel) -> bytes:
    """Return the content of an .npz file."""
    arrays = {
        f"{name}/{part}": array
        for name, weights in model.networks.items()
        for part, array in weights.items()
    }
    metadata = {key: getattr(model, name) for name, key in _METADATA_KEYS.items()}
    about = json.dumps(metadata, default=asdict)
    np.savez(file := io.BytesIO(), allow_pickle=False, about=about, **arrays)
    return file.getvalue()


def deserialise_model(content: bytes) -> OutfitModel:
    """Invert `serialise_model`. Fields that an older file lacks get their defaults."""
    networks: dict[str, Weights] = defaultdict(dict)
    with np.load(io.BytesIO(content)) as arrays:
        for key in arrays.keys() - {"about"}:
            name, part = key.split("/")
            networks[name][part] = arrays[key].astype(np.float32)
        metadata = json.loads(arrays["about"].item())
    values = {name: metadata[key] for name, key in _METADATA_KEYS.items() if key in metadata}
    values["blend"] = Blend(*values["blend"])
    values["metrics"] = [ModelMetrics(**row) for row in values["metrics"]]
    return OutfitModel(networks=dict(networks), **values)


def load_starter_model(encoder_version: str) -> OutfitModel:
    """Load the shipped weights. Under another encoder they use only the colour dimensions."""
    model = deserialise_model(STARTER_PATH.read_bytes())
    if model.encoder_version != encoder_version:
        model.networks[VICS]["hidden"][:FORM_SIZE] = 0
    return replace(model, encoder_version=encoder_version)
