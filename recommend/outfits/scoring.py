"""Scores outfits by every network and baseline, and ranks the candidates to complete one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recommend.outfits.cooccurrence import CooccurrenceIndex, Signals, build_incidence
from recommend.outfits.model import COMMITTEE, VICS, OutfitModel, blend_signals
from recommend.outfits.networks import GRAPH_NETWORKS, normalize
from recommend.outfits.pieces import Outfit, PieceArrays, batch_by_size, flatten_outfits

_PERCENTILE_SAMPLE_SIZE = 50


@dataclass(frozen=True)
class OutfitScorer:
    """A model, the pieces that it scores, and the outfits whose co-occurrences it may use."""

    model: OutfitModel
    pieces: PieceArrays
    known_outfits: Sequence[Outfit]

    @cached_property
    def cooccurrences(self) -> CooccurrenceIndex:
        return CooccurrenceIndex(self.known_outfits, self.pieces.families)

    @cached_property
    def _known_vectors(self) -> np.ndarray:
        """The normalised sum of the committee vectors in each known outfit."""
        rows = np.unique(flatten_outfits(self.known_outfits))
        incidence = build_incidence(self.known_outfits, len(self.pieces))[:, rows]
        return normalize(incidence @ self.model.compute_committee_vectors(self.pieces[rows]))

    def score_outfit(self, outfit: Outfit) -> float:
        """Return the default blend's score, which has no unit but is comparable across outfits."""
        signals = self.compute_signals(np.array([outfit]))
        return float(blend_signals(signals, self.model.blend.whole).mean())

    def score_choices(self, given: Outfit, choices: np.ndarray) -> np.ndarray:
        """Return each choice's compatibility with `given`, comparable only within a category."""
        outfits = np.column_stack([np.tile(given, (len(choices), 1)), choices])
        return blend_signals(self.compute_signals(outfits), self.model.blend.piece)[:, -1]

    def rank_choices(self, given: Outfit, choices: np.ndarray) -> np.ndarray:
        """Return `choices` by descending compatibility with `given`."""
        return choices[np.argsort(-self.score_choices(given, choices), kind="stable")]

    def compute_percentiles(self, given: Outfit, rows: np.ndarray, pool: np.ndarray) -> np.ndarray:
        """Return the fraction of a sample of `pool` that each of `rows` outscores with `given`."""
        size = min(_PERCENTILE_SAMPLE_SIZE, len(pool))
        sample = np.random.default_rng(0).choice(pool, size, replace=False)
        scores = self.score_choices(given, np.r_[rows, sample])
        differences = scores[: len(rows), None] - scores[len(rows) :]
        return (1 + np.sign(differences.round(5)).mean(1)) / 2

    def score_outfits(self, outfits: Sequence[Outfit]) -> tuple[Signals, Signals]:
        """Return every signal, shape (outfit_count,), of the last piece and of the whole outfit."""
        last: Signals = {}
        whole: Signals = {}
        for indexes, batch in batch_by_size(outfits):
            for name, scores in self.compute_signals(batch).items():
                last.setdefault(name, np.zeros(len(outfits)))[indexes] = scores[:, -1]
                whole.setdefault(name, np.zeros(len(outfits)))[indexes] = scores.mean(1)
        return last, whole

    def compute_signals(self, outfits: np.ndarray) -> Signals:
        """Score `outfits`, shape (outfit_count, size). A graph network scores all pieces alike."""
        model = self.model
        rows, indexes = np.unique(outfits, return_inverse=True)
        pieces = self.pieces[rows]
        complement_vectors = model.compute_complement_vectors(pieces.embeddings)
        signals = {
            VICS: _compute_mean_similarity(complement_vectors[indexes]),
            "likeness": _compute_mean_similarity(pieces.embeddings[indexes]),
            "colour echo": _compute_max_similarity(normalize(pieces.colours)[indexes]),
            **self.cooccurrences.compute_signals(outfits),
        }
        if COMMITTEE in model.networks:
            vectors = model.compute_committee_vectors(pieces)[indexes]
            nodes = model.get_node_indexes(pieces)[indexes]
            signals[COMMITTEE] = _compute_mean_similarity(vectors)
            signals["closest pair"] = _compute_max_similarity(vectors)
            contexts = normalize(vectors.sum(1, keepdims=True) - vectors)
            signals["precedent"] = self.cooccurrences.score_precedents(
                outfits, contexts, self._known_vectors
            )
            for name, apply_network in GRAPH_NETWORKS.items():
                scores = apply_network(model.networks[name], vectors[:, :, None], nodes, np)
                signals[name] = np.broadcast_to(scores, outfits.shape)
        return signals


def _compute_mean_similarity(vectors: np.ndarray) -> np.ndarray:
    """Reduce (outfit_count, size, width) to each piece's mean dot product with the others."""
    others = vectors.sum(1, keepdims=True) - vectors
    return (vectors * others).sum(2) / (vectors.shape[1] - 1)


def _compute_max_similarity(vectors: np.ndarray) -> np.ndarray:
    return (vectors @ vectors.mT - 2 * np.eye(vectors.shape[1])).max(2)
