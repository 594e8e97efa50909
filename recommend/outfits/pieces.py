"""Pieces as the arrays that the models read, and outfits as lists of their row indexes."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from encode.shapes import EMBEDDING_SIZE, FORM_SIZE
from warehouse.arrays import encode_labels, to_matrix

type Outfit = Sequence[int]
"""Row indexes into `PieceArrays`."""

MAX_OUTFIT_SIZE = 30


@dataclass(frozen=True, slots=True)
class PieceInput:
    """One row of `PieceArrays`. The category defaults to the slot, and the family is unique."""

    slot: str
    embedding: np.ndarray
    category: str | None = None
    family_id: str | None = None
    sku: str = ""
    tags: str = ""


@dataclass(frozen=True)
class PieceArrays:
    """Columns of pieces. All but `embeddings` hold strings and have shape (piece_count,)."""

    embeddings: np.ndarray
    """Shape (piece_count, EMBEDDING_SIZE)."""
    categories: np.ndarray
    """As imported, such as "Jeans". A piece is swapped only within its category."""
    slots: np.ndarray
    """The node in the category graph, such as "trousers"."""
    families: np.ndarray
    """Shared by the colourways of one product."""
    skus: np.ndarray
    """Empty if unknown."""
    tags: np.ndarray
    """Other attributes, one per line."""

    @classmethod
    def from_table(cls, table: pa.Table) -> Self:
        """Convert a table with the columns of `data.pieces`."""
        names = ("category", "slot", "family_id", "sku", "tags")
        embeddings = to_matrix(table["embedding"], EMBEDDING_SIZE)
        return cls(embeddings, *(table[name].to_numpy() for name in names))

    @classmethod
    def from_rows(cls, rows: Sequence[PieceInput]) -> Self:
        """Convert rows, of which there may be none."""
        embeddings = np.array([row.embedding for row in rows], np.float32)
        columns = (
            [row.category or row.slot for row in rows],
            [row.slot for row in rows],
            [
                row.family_id or hashlib.sha256(embedding.tobytes()).hexdigest()
                for row, embedding in zip(rows, embeddings, strict=True)
            ],
            [row.sku for row in rows],
            [row.tags for row in rows],
        )
        arrays = (np.array(column, object) for column in columns)
        return cls(embeddings.reshape(-1, EMBEDDING_SIZE), *arrays)

    @property
    def colours(self) -> np.ndarray:
        """The colour part of each embedding."""
        return self.embeddings[:, FORM_SIZE:]

    def __len__(self) -> int:
        return len(self.embeddings)

    def __getitem__(self, rows: np.ndarray) -> PieceArrays:
        return PieceArrays(*(column[rows] for column in vars(self).values()))

    def __add__(self, other: PieceArrays) -> PieceArrays:
        columns = zip(vars(self).values(), vars(other).values(), strict=True)
        return PieceArrays(*map(np.concatenate, columns))


class NegativeSampler:
    """Samples pieces of a given piece's category, in proportion to their frequency in `pool`.

    If `pool` is the flattened outfits, neither category nor popularity reveals the positive.
    """

    def __init__(self, pieces: PieceArrays, pool: np.ndarray) -> None:
        self._categories = encode_labels(pieces.categories)
        self._pool = pool[np.argsort(self._categories[pool], kind="stable")]
        self._counts = np.bincount(self._categories[pool], minlength=self._categories.max() + 1)
        self._starts = self._counts.cumsum() - self._counts

    def sample_negatives(self, rows: np.ndarray, random: Generator) -> np.ndarray:
        """Return one piece for each of `rows`, whose categories must all occur in the pool."""
        categories = self._categories[rows]
        return self._pool[self._starts[categories] + random.integers(self._counts[categories])]


def flatten_outfits(outfits: Sequence[Outfit]) -> np.ndarray:
    """Return the concatenation of `outfits`."""
    return np.fromiter(chain.from_iterable(outfits), int)


def repeat_outfit_indexes(outfits: Sequence[Outfit]) -> np.ndarray:
    """Return the outfit index of each element of `flatten_outfits(outfits)`."""
    return np.repeat(np.arange(len(outfits)), np.fromiter(map(len, outfits), int))


def batch_by_size(
    outfits: Sequence[Outfit], max_batch_size: int = 512
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield indexes into `outfits`, and those outfits as an unpadded (outfit_count, size) array."""
    indexes_by_size = defaultdict(list)
    for index, outfit in enumerate(outfits):
        indexes_by_size[len(outfit)].append(index)
    for indexes in indexes_by_size.values():
        for batch in np.array_split(indexes, -(-len(indexes) // max_batch_size)):
            yield batch, np.array([outfits[index] for index in batch])
