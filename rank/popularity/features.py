"""The training examples and features of the popularity models."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from encode.shapes import EMBEDDING_SIZE, FORM_SIZE
from rank.popularity.predictor import ANY_SOURCE, Examples
from rank.popularity.validation import find_hidden_colourways
from warehouse.arrays import to_matrix
from warehouse.database import Database, load_script
from warehouse.taxonomy import CATEGORIES

_ITEMS = load_script(__file__, "items")
_ITEM_FEATURES = load_script(__file__, "item_features")
_OUTCOMES = load_script(__file__, "outcomes")
_EXAMPLES = load_script(__file__, "examples")

type Outcome = Literal["rating", "demand"]
"""What shoppers rate highly need not be what sells, so each has its own models."""

type EvidenceType = Literal["listing", "photo"]
EVIDENCE_TYPES: tuple[EvidenceType, ...] = ("listing", "photo")
"""A magazine photo or a sketch has no title or price, so it needs its own model and validation."""

_EMBEDDING_COLUMNS = ("embedding", "semantic_embedding")
_TOKEN_COLUMNS = ("attributes", "title_words", "shop_labels")
_MAX_EXAMPLES = 20_000
_MAX_VALUES = 512
_MIN_EXAMPLES_PER_VALUE = 5
"""A rarer source, category or token is not modelled."""


def build_photo_features(
    embeddings: np.ndarray, semantic_embeddings: np.ndarray, categories: np.ndarray
) -> list[np.ndarray]:
    """Return the form, colour, semantic and category blocks, each with one row per garment."""
    return [
        embeddings[:, :FORM_SIZE],
        embeddings[:, FORM_SIZE:],
        semantic_embeddings,
        categories[:, None] == np.array(CATEGORIES),
    ]


def restore_scale(outcome: str, estimates: np.ndarray) -> np.ndarray:
    """Invert the script `outcomes`, which maps a demand d to d / (1 + d)."""
    return estimates / (1 - estimates).clip(0.01) if outcome == "demand" else estimates


@dataclass(frozen=True)
class TrainingSet:
    """The rows of the script `examples` that one model learns from."""

    table: pa.Table
    evidence: EvidenceType

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def categories(self) -> list[str]:
        """The categories that have enough examples."""
        categories: list[str] = _find_frequent_values(self.table["category"]).to_pylist()
        return categories

    def encode_sources(self, items: pa.Table) -> np.ndarray:
        """Return each item's source label, or `ANY_SOURCE` if that source is not modelled."""
        sources = _find_frequent_values(self.table["source"])
        return pc.index_in(items["source"], sources).fill_null(ANY_SOURCE).to_numpy()

    def build_features(self, items: pa.Table) -> list[np.ndarray]:
        """Return the feature blocks of rows from `join_feature_columns`."""
        embeddings, semantic_embeddings = (
            _fill_embeddings(items[name], mean) for name, mean in self._mean_embeddings.items()
        )
        categories = items["category"].to_numpy().astype(str)
        blocks = build_photo_features(embeddings, semantic_embeddings, categories)
        if self.evidence == "listing":
            blocks += [_encode_tokens(items[name], tokens) for name, tokens in self._tokens.items()]
            blocks.append(items["relative_price"].to_numpy()[:, None])
        return [block for block in blocks if block.shape[1]]

    def build_examples(self) -> Examples:
        """Return the training arrays."""
        blocks = self.build_features(self.table)
        return Examples(
            features=np.hstack(blocks, dtype=np.float32),
            blocks=np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks]),
            popularity=self.table["popularity"].to_numpy(),
            sources=self.encode_sources(self.table),
            brands=_encode_texts(self.table["brand"]),
            families=_encode_texts(self.table["family_id"]),
        )

    @cached_property
    def _mean_embeddings(self) -> dict[str, np.ndarray]:
        """By column. The mean is empty if no example has that embedding."""
        columns = {name: self.table[name].drop_null() for name in _EMBEDDING_COLUMNS}
        return {
            name: to_matrix(column, len(column[0])).mean(0) if len(column) else np.zeros(0, "f4")
            for name, column in columns.items()
        }

    @cached_property
    def _tokens(self) -> dict[str, pa.Array]:
        return {
            name: _find_frequent_values(pc.list_flatten(self.table[name]))
            for name in _TOKEN_COLUMNS
        }


def prepare_examples(database: Database) -> dict[Outcome, int]:
    """Create the temporary `prediction_items` and `outcomes`, and count each outcome's products."""
    database.execute(_ITEMS)
    return database.fetch_mapping(_OUTCOMES)


def join_feature_columns(database: Database, items: pa.Table) -> pa.Table:
    """Return rows of `prediction_items` in the same order, with their embeddings and tokens."""
    numbered = items.append_column("row_index", [np.arange(len(items))])
    return database.fetch_arrow(_ITEM_FEATURES, items=numbered).sort_by("row_index")


def load_training_sets(database: Database, outcome: Outcome) -> list[TrainingSet]:
    """Return a set per evidence type, without hidden colourways or sources that have too few.

    `prepare_examples` must have been called on `database`.
    """
    examples = database.fetch_arrow(_EXAMPLES, outcome=outcome, limit=_MAX_EXAMPLES)
    table = join_feature_columns(database, examples)
    has_photo = table["embedding"].is_valid()
    with_photos, without_photos = table.filter(has_photo), table.filter(pc.invert(has_photo))
    if outcome == "rating" and len(with_photos):
        forms = to_matrix(with_photos["embedding"], EMBEDDING_SIZE)[:, :FORM_SIZE]
        stars, counts = with_photos["rating"].to_numpy(), with_photos["ratings"].to_numpy()
        with_photos = with_photos.filter(~find_hidden_colourways(forms, stars, counts))
    tables = pa.concat_tables([with_photos, without_photos]), with_photos
    return [
        TrainingSet(
            rows.filter(pc.is_in(rows["source"], _find_frequent_values(rows["source"]))), evidence
        )
        for rows, evidence in zip(tables, EVIDENCE_TYPES, strict=True)
    ]


def _find_frequent_values(column: pa.ChunkedArray) -> pa.Array:
    """Return the commonest values that have enough examples, in a reproducible order."""
    counts = pa.Table.from_struct_array(column.drop_null().value_counts())
    frequent = counts.filter(pc.field("counts") >= _MIN_EXAMPLES_PER_VALUE)
    ordered = frequent.sort_by([("counts", "descending"), ("values", "ascending")])
    return ordered["values"][:_MAX_VALUES].combine_chunks()


def _encode_texts(column: pa.ChunkedArray) -> np.ndarray:
    """Return labels from 0, in sorted order."""
    return pc.rank(column, tiebreaker="dense").to_numpy().astype(int) - 1


def _fill_embeddings(column: pa.ChunkedArray, mean: np.ndarray) -> np.ndarray:
    """Return a matrix with the width of `mean`, which replaces each missing embedding."""
    if not column.null_count and len(mean):
        return to_matrix(column, len(mean))
    embeddings = np.tile(mean, (len(column), 1))
    if len(mean):
        embeddings[column.is_valid().to_numpy()] = to_matrix(column.drop_null(), len(mean))
    return embeddings


def _encode_tokens(column: pa.ChunkedArray, tokens: pa.Array) -> np.ndarray:
    """Return whether each row's list has each of `tokens`, shape (row_count, token_count)."""
    lists = column.combine_chunks()
    indices = pc.index_in(lists.flatten(), tokens).fill_null(len(tokens)).to_numpy()
    has_token = np.zeros((len(lists), len(tokens) + 1), bool)
    has_token[pc.list_parent_indices(lists).to_numpy(), indices] = True
    return has_token[:, :-1]
