from types import SimpleNamespace

import numpy as np
import pyarrow as pa

from encode import duplicate_groups
from encode.shapes import EMBEDDING_SIZE
from warehouse import nearest_neighbours
from warehouse.ledger import open_ledger

INSERT_GARMENTS = """
INSERT INTO seen.garments
SELECT photo_id, 1, 'top', 1, [0, 0, 1, 1], 1, true, embedding, [], 'red', [] FROM new_garments
"""


def test_stored_index_finds_duplicates_of_earlier_runs(workspace, monkeypatch):
    monkeypatch.setattr(duplicate_groups, "_MAX_EXACT_COMPARISONS", 0)
    monkeypatch.setattr(nearest_neighbours, "_NEAR_DUPLICATE_PROBE_COUNT", 4)
    monkeypatch.setattr(duplicate_groups, "is_duplicate", lambda *_: True)
    store = SimpleNamespace(decode=lambda *_: SimpleNamespace(pixels=None))
    embeddings = np.random.default_rng(0).normal(size=(2100, EMBEDDING_SIZE))
    embeddings[2000:] = embeddings[:100] + 0.05 * embeddings[2000:]
    embeddings[-1] = embeddings[99]
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    garments = pa.table({"photo_id": list(map(str, range(2100))), "embedding": list(embeddings)})
    centroids = []
    with open_ledger(workspace) as ledger:
        for rows in (garments[:2000], garments[2000:2050], garments[2050:]):
            connection = ledger.connection.register("new_garments", rows)
            connection.execute(INSERT_GARMENTS)
            duplicate_groups.group_duplicates(ledger, store)
            centroids.append(connection.sql("FROM seen.index_centroids").fetchall())
        groups = connection.sql("FROM seen.designs WHERE photo_id != design_id").fetchall()
        [(cell_count,)] = connection.sql("SELECT count(*) FROM seen.index_cells").fetchall()
    assert sorted(groups) == [(str(2000 + index), str(index)) for index in range(100)]
    assert len(centroids[0]) > 4 and centroids[0] == centroids[2]
    assert cell_count == 2099
