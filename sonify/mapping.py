"""Maps styles to pitches, so that the styles' statistics match those of some reference music.

Styles and pitches are both symbols in sequences of sets, described by the same three statistics.
Equally many of the most frequent styles and pitches are matched. Further styles take the
reference's pitch classes in other octaves, and then share the pitch of the most similar style.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from sonify.notes import PIANO_PITCHES, Chord
from sonify.qap import solve_qap

METHODS = ("histogram", "association", "transition")

_CENTRAL_PITCH = 66

type SetSequence = Sequence[Collection[int]]
"""Ordered sets, such as one client's shipments. No transition links two sequences."""


@dataclass(frozen=True)
class PitchMapping:
    """The result of one method. The axes of every statistic follow `matched_pitches`."""

    method: str
    pitches: np.ndarray
    """MIDI numbers, shape (style_count,)."""
    holds_key: np.ndarray
    """False for a style that shares the pitch of a more frequent one, shape (style_count,)."""
    matched_pitches: np.ndarray
    """In ascending order."""
    reference: np.ndarray
    """The statistic of the reference music."""
    initial: np.ndarray
    """The statistic of the styles, in order of their indexes."""
    permuted: np.ndarray
    """The same, in the order of this mapping."""
    by_frequency: np.ndarray
    """The same, in the order of the histogram mapping: the baseline of the search."""
    is_optimal: bool
    """True only if optimality is proved."""

    def compute_distance(self, statistic: np.ndarray) -> float:
        """Return the Frobenius distance between `statistic` and `reference`."""
        return float(np.linalg.norm(self.reference - statistic))


def map_styles(
    sequences: Sequence[SetSequence], embeddings: np.ndarray, reference: Sequence[Chord]
) -> list[PitchMapping]:
    """Return one mapping for each of `METHODS`.

    Args:
        sequences: Sets of style indexes, in which every style occurs.
        embeddings: Shape (style_count, width). The dot product of two rows is their similarity.
    """
    onsets = [[chord.onsets for chord in reference]]
    sounding = [[chord.sounding for chord in reference]]
    reference_pitches = _rank_by_frequency(onsets)
    pitches = np.array(reference_pitches + _list_octave_pitches(reference_pitches))
    holders = _assign_holders(_rank_by_frequency(sequences), embeddings, len(pitches))
    sequences = [
        [{holders[style] for style in styles} for styles in sequence] for sequence in sequences
    ]
    ranked_styles = np.array(_rank_by_frequency(sequences))
    size = min(len(ranked_styles), len(reference_pitches))
    ascending = np.argsort(pitches[:size])

    mappings = []
    for method in METHODS:
        pitch_sets = sounding if method == "association" else onsets
        pitch_statistic = compute_statistic(method, pitch_sets, pitches[:size])
        style_statistic = compute_statistic(method, sequences, ranked_styles[:size])
        order, is_optimal = _match_statistics(pitch_statistic, style_statistic)
        holder_pitches = np.zeros(len(holders), int)
        styles = np.r_[ranked_styles[order], ranked_styles[size:]]
        holder_pitches[styles] = pitches[: len(styles)]
        mappings.append(
            PitchMapping(
                method=method,
                pitches=holder_pitches[holders],
                holds_key=np.equal(holders, np.arange(len(holders))),
                matched_pitches=pitches[ascending],
                reference=_permute_axes(pitch_statistic, ascending),
                initial=_permute_axes(style_statistic, np.argsort(ranked_styles[:size])),
                permuted=_permute_axes(style_statistic, order[ascending]),
                by_frequency=_permute_axes(style_statistic, ascending),
                is_optimal=is_optimal,
            )
        )
    return mappings


def compute_statistic(
    method: str, sequences: Sequence[SetSequence], symbols: np.ndarray
) -> np.ndarray:
    """Return the statistic `method` of `sequences`, with every axis in the order of `symbols`.

    A histogram is a vector of relative frequencies. An association matrix counts co-occurrences
    within a set, scaled to norm 1. Row i of a transition matrix is the distribution of the symbols
    that follow symbol i.
    """
    columns = {symbol: column for column, symbol in enumerate(symbols.tolist())}
    # An empty set after each sequence prevents a transition into the next one.
    sets = [members for sequence in sequences for members in (*sequence, ())]
    incidence = np.zeros((len(sets), len(symbols)))
    for row, members in enumerate(sets):
        incidence[row, [columns[symbol] for symbol in members if symbol in columns]] = 1
    if method == "histogram":
        return incidence.sum(axis=0) / incidence.sum()
    if method == "association":
        cooccurrences = incidence.T @ incidence
        return cooccurrences / np.linalg.norm(cooccurrences)
    transitions = incidence[:-1].T @ incidence[1:]
    return transitions / np.maximum(transitions.sum(axis=1, keepdims=True), 1)


def _match_statistics(
    pitch_statistic: np.ndarray, style_statistic: np.ndarray
) -> tuple[np.ndarray, bool]:
    """Return the style rank for each pitch rank, and whether that is proved optimal."""
    if pitch_statistic.ndim == 1:
        return np.arange(len(pitch_statistic)), True  # By the rearrangement inequality.
    # A permutation preserves both norms, so the minimum distance is the maximum inner product.
    assignment = solve_qap(-pitch_statistic, style_statistic)
    permuted = _permute_axes(style_statistic, assignment.permutation)
    is_exact = np.allclose(pitch_statistic, permuted, rtol=0, atol=1e-12)
    return assignment.permutation, assignment.is_optimal or is_exact


def _permute_axes(statistic: np.ndarray, order: np.ndarray) -> np.ndarray:
    return statistic[np.ix_(*[order] * statistic.ndim)]


def _rank_by_frequency(sequences: Sequence[SetSequence]) -> list[int]:
    counts = Counter(symbol for sequence in sequences for members in sequence for symbol in members)
    return sorted(counts, key=lambda symbol: (-counts[symbol], symbol))


def _list_octave_pitches(pitches: list[int]) -> list[int]:
    """Return the unused pitches of the same classes, which stay in key, the most central first."""
    pitch_classes = {pitch % 12 for pitch in pitches}
    unused = [
        pitch for pitch in PIANO_PITCHES if pitch % 12 in pitch_classes and pitch not in pitches
    ]
    return sorted(unused, key=lambda pitch: abs(pitch - _CENTRAL_PITCH))


def _assign_holders(
    ranked_styles: list[int], embeddings: np.ndarray, pitch_count: int
) -> list[int]:
    """Return, for each style, the most similar of the `pitch_count` most frequent styles."""
    holders = np.array(ranked_styles[:pitch_count][::-1])  # A tie goes to the least frequent.
    nearest = holders[(embeddings @ embeddings[holders].T).argmax(axis=1)]
    nearest[holders] = holders
    return nearest.tolist()
