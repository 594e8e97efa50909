"""The networks' input features: a piece's embedding and its multi-hot tags."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from recommend.outfits.pieces import PieceArrays

_MIN_TAG_COUNT = 5
_MAX_TAGS = 512
_TAG_WEIGHT = 3
_SKU_PREFIX_LENGTHS = (2, 4)
_MAX_SKU_POSITIONS = 12


def select_common_tags(pieces: PieceArrays) -> list[str]:
    """Return the tags that are frequent enough to learn from, the most frequent first."""
    counts = Counter(tag for tags in _list_tags(pieces) for tag in tags)
    return [tag for tag, count in counts.most_common(_MAX_TAGS) if count >= _MIN_TAG_COUNT]


def build_features(pieces: PieceArrays, tags: Sequence[str]) -> np.ndarray:
    """Return features of shape (piece_count, EMBEDDING_SIZE + len(tags))."""
    columns = {tag: position for position, tag in enumerate(tags)}
    multi_hot = np.zeros((len(pieces), len(tags)), np.float32)
    for row, piece_tags in enumerate(_list_tags(pieces)):
        multi_hot[row, [columns[tag] for tag in piece_tags if tag in columns]] = _TAG_WEIGHT
    return np.hstack([pieces.embeddings, multi_hot])


def _list_tags(pieces: PieceArrays) -> list[list[str]]:
    return [
        [category, *tags.splitlines(), *_list_sku_tags(sku)]
        for category, tags, sku in zip(pieces.categories, pieces.tags, pieces.skus, strict=True)
    ]


def _list_sku_tags(sku: str) -> list[str]:
    """Return prefixes and characters, which encode season, line and colour in many shops."""
    prefixes = [f"sku: {sku[:length]}" for length in _SKU_PREFIX_LENGTHS if len(sku) > length]
    return prefixes + [
        f"sku {position}: {character}"
        for position, character in enumerate(sku[:_MAX_SKU_POSITIONS], 1)
    ]


def fit_whitening(
    embeddings: np.ndarray, width: int, strength: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return a mean and a matrix for `width` features, which partly whiten the embedding only.

    High-variance directions separate categories; compatibility lies in the low-variance ones.
    """
    size = embeddings.shape[1]
    mean, matrix = np.zeros(width, np.float32), np.eye(width, dtype=np.float32)
    mean[:size] = embeddings.mean(0)
    variances, directions = np.linalg.eigh(np.cov(embeddings.T))
    # Shrinkage: with few pieces, most variances are near 0 and must not be amplified.
    variances = variances + variances.mean() * size / len(embeddings) + 1e-9
    scales = variances ** (-strength / 2)
    matrix[:size, :size] = directions * scales / np.sqrt(np.mean(variances * scales**2))
    return mean, matrix
