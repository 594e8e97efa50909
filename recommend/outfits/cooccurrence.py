"""Co-occurrence statistics of pieces and of families, in known outfits and in baskets."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
lazy from scipy import special

from recommend.outfits.pieces import Outfit, flatten_outfits, repeat_outfit_indexes
from warehouse.arrays import encode_labels

type Signals = dict[str, np.ndarray]
"""Each piece's compatibility with the rest of its outfit. The keys are stored in models."""

_PAIRS_PER_BATCH = 2048
_MAX_P_VALUE = 0.05
_MIN_LIFT = 1.5
_MAX_BASKET_PAIRS = 20_000


def build_incidence(outfits: Sequence[Outfit], width: int) -> sparse.csr_array:
    """Return the count of each index in each outfit, with shape (outfit_count, width)."""
    columns = flatten_outfits(outfits)
    ones = np.ones(len(columns), np.float32)
    return sparse.csr_array(
        (ones, (repeat_outfit_indexes(outfits), columns)), shape=(len(outfits), width)
    )


class CooccurrenceIndex:
    """Counts that need no fitting, so that an outfit has an effect as soon as it is stored."""

    def __init__(self, outfits: Sequence[Outfit], families: np.ndarray) -> None:
        self._families = encode_labels(families)
        self._piece_counts = _Counts(outfits, len(families))
        family_sets = [np.unique(self._families[outfit]).tolist() for outfit in outfits]
        self._family_counts = _Counts(family_sets, len(families))

    def compute_signals(self, outfits: np.ndarray) -> Signals:
        """Score `outfits`, of shape (outfit_count, size). Family signals cover new colourways."""
        family_sets = self._families[outfits]
        return {
            "popularity": np.log1p(self._piece_counts.outfit_counts[outfits]),
            "co-occurrence": self._piece_counts.score_pairs(outfits),
            "overlap": self._piece_counts.score_overlap(outfits),
            "family co-occurrence": self._family_counts.score_pairs(family_sets),
            "family overlap": self._family_counts.score_overlap(family_sets),
            "unworn design": (self._family_counts.outfit_counts[family_sets] == 0).astype(
                np.float32
            ),
        }

    def score_precedents(
        self, outfits: np.ndarray, context_vectors: np.ndarray, known_vectors: np.ndarray
    ) -> np.ndarray:
        """Return the best similarity of each piece's context to a known outfit of its family.

        `context_vectors` is by piece of `outfits`, and `known_vectors` by known outfit.
        """
        piece, known = self._family_counts.outfits_by_member[
            self._families[outfits].ravel()
        ].nonzero()
        context_vectors, best = (
            context_vectors.reshape(outfits.size, -1),
            np.zeros(outfits.size, np.float32),
        )
        for start in range(0, len(piece), _PAIRS_PER_BATCH):
            batch = slice(start, start + _PAIRS_PER_BATCH)
            np.maximum.at(
                best,
                piece[batch],
                np.vecdot(context_vectors[piece[batch]], known_vectors[known[batch]]),
            )
        return best.reshape(outfits.shape)

    def find_neighbours(self, rows: Outfit) -> np.ndarray:
        """Return the pieces that share a known outfit with any of `rows`."""
        return np.unique(self._piece_counts.pair_counts[rows].indices)


class _Counts:
    def __init__(self, outfits: Sequence[Outfit], width: int) -> None:
        self.outfits_by_member = build_incidence(outfits, width).T.tocsr()
        self.outfit_counts = self.outfits_by_member.sum(1)
        self.pair_counts = self.outfits_by_member @ self.outfits_by_member.T
        self.pair_counts.sort_indices()

    def score_pairs(self, outfits: np.ndarray) -> np.ndarray:
        """Return the mean square root of each piece's smoothed cosine with the others."""
        first, other = np.broadcast_arrays(outfits[:, :, None], outfits[:, None])
        shared = self.pair_counts[first.ravel(), other.ravel()].reshape(first.shape) * (
            first != other
        )
        shares = shared / np.sqrt((self.outfit_counts[first] + 1) * (self.outfit_counts[other] + 1))
        return np.sqrt(shares).sum(2) / (outfits.shape[1] - 1)

    def score_overlap(self, outfits: np.ndarray) -> np.ndarray:
        """Reward known outfits that hold a piece and several others, by inverse frequency."""
        weights = 1 / np.log(self.outfit_counts + 2)
        shared = (
            build_incidence(list(outfits), len(weights)) * weights
        ).tocsr() @ self.outfits_by_member
        shared.sort_indices()
        overlaps = []
        for rows in outfits.T:
            memberships = self.outfits_by_member[rows]
            others = memberships * shared - memberships * weights[rows, None]
            overlaps.append(others.power(3).sum(1))
        return np.log1p(np.stack(overlaps, 1))


def find_basket_pairs(baskets: Sequence[Outfit], slots: np.ndarray) -> list[Outfit]:
    """Return the pairs bought together more often than chance, by a one-sided Poisson test.

    The most significant come first. Pairs within one slot are substitutes, and are omitted.
    """
    incidence = build_incidence(baskets, len(slots))
    pairs = sparse.triu(incidence.T @ incidence, 1, "coo")
    sales = incidence.sum(0)
    expected = sales[pairs.row] * sales[pairs.col] / max(len(baskets), 1)
    p_values = special.pdtrc(pairs.data - 1, expected)
    is_significant = (p_values < _MAX_P_VALUE) & (pairs.data >= _MIN_LIFT * expected)
    indexes = np.flatnonzero(is_significant & (slots[pairs.row] != slots[pairs.col]))
    best = indexes[np.argsort(p_values[indexes], kind="stable")[:_MAX_BASKET_PAIRS]]
    return np.stack([pairs.row[best], pairs.col[best]], 1).tolist()
