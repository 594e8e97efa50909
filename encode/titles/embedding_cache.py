"""Embed each distinct text once, through the inference cache."""

from collections.abc import Collection
from itertools import batched

import numpy as np
import pyarrow as pa

from encode.semantic.model import SemanticModel
from warehouse.arrays import build_text_table
from warehouse.database import Database, load_script
from warehouse.progress import track_progress
from warehouse.threads import map_in_threads

_UNCACHED_TEXTS = load_script(__file__, "uncached_texts")
_INSERT_EMBEDDINGS = load_script(__file__, "insert_embeddings")
_EMBEDDINGS = load_script(__file__, "embeddings")

_TEXTS_PER_TRANSACTION = 200


def embed_texts(
    ledger: Database, model: SemanticModel, texts: Collection[str]
) -> dict[str, np.ndarray]:
    """Return the float16 embedding of each text. An interrupted call keeps its finished batches."""
    table = build_text_table(["text"], [[text] for text in set(texts)])
    missing = ledger.fetch_column(_UNCACHED_TEXTS, texts=table, version=model.version)
    vectors = map_in_threads(model.embed_text, missing)
    outputs = zip(missing, track_progress("Reading titles", vectors, len(missing)), strict=True)
    for batch in batched(outputs, _TEXTS_PER_TRANSACTION, strict=False):
        rows = [
            {"text": t, "embedding": vector.astype(np.float16).tobytes()} for t, vector in batch
        ]
        with ledger.transaction() as transaction:
            transaction.execute(
                _INSERT_EMBEDDINGS, new_embeddings=pa.Table.from_pylist(rows), version=model.version
            )
    blobs = ledger.fetch_mapping(_EMBEDDINGS, texts=table, version=model.version)
    return {text: np.frombuffer(blob, np.float16) for text, blob in blobs.items()}
