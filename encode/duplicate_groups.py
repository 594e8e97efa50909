"""Assign each new photo to the duplicate group of an earlier photo, or to a new group."""

import numpy as np
import pyarrow as pa

from encode.duplicates import BoxedPhoto, find_duplicate_candidates, is_duplicate
from encode.shapes import EMBEDDING_SIZE
from warehouse.arrays import build_text_table, to_matrix
from warehouse.database import Database, load_script
from warehouse.nearest_neighbours import Partition, update_partition
from warehouse.photo_store import PhotoStore
from warehouse.photos import UnreadablePhotoError
from warehouse.progress import track_progress
from warehouse.threads import map_in_threads

_UNGROUPED_GARMENT_COUNT = load_script(__file__, "ungrouped_garment_count")
_PROMINENT_GARMENTS = load_script(__file__, "prominent_garments")
_CENTROIDS = load_script(__file__, "centroids")
_REPLACE_CENTROIDS = load_script(__file__, "replace_centroids")
_INSERT_CELLS = load_script(__file__, "insert_cells")
_INSERT_GROUPS = load_script(__file__, "insert_groups")

_MAX_EXACT_COMPARISONS = 20_000_000


def group_duplicates(ledger: Database, store: PhotoStore) -> None:
    """Add the photos that it lacks to `seen.designs`."""
    if not ledger.fetch_value(_UNGROUPED_GARMENT_COUNT):
        return
    # Grouped photos come first, so that only new photos are assigned.
    sort_keys = [(name, "ascending") for name in ("is_new", "photo_id", "turn")]
    garments = ledger.fetch_arrow(_PROMINENT_GARMENTS).sort_by(sort_keys)
    photo_ids, boxes = garments["photo_id"].to_pylist(), to_matrix(garments["box"], 4)
    first_new_index = len(garments) - garments["group_id"].null_count
    group_ids = dict(zip(photo_ids, garments["group_id"].to_pylist(), strict=True))

    def load_photo(index: int) -> BoxedPhoto:
        return BoxedPhoto(store.decode(photo_ids[index], 256).pixels, boxes[index])

    def verify_pair(pair: tuple[int, int]) -> tuple[str, str] | None:
        later_id, earlier_id = (photo_ids[index] for index in pair)
        try:
            is_match = later_id != earlier_id and is_duplicate(*map(load_photo, pair))
        except UnreadablePhotoError:
            return None
        return (later_id, earlier_id) if is_match else None

    embeddings, partition = to_matrix(garments["embedding"], EMBEDDING_SIZE), None
    if (len(garments) - first_new_index) * len(garments) > _MAX_EXACT_COMPARISONS:
        partition = _update_stored_partition(ledger, garments, embeddings)
    pairs = find_duplicate_candidates(embeddings, first_new_index, partition)
    matches = track_progress("Matching duplicates", map_in_threads(verify_pair, pairs), len(pairs))
    for later_id, earlier_id in filter(None, matches):
        group_ids[later_id] = group_ids[later_id] or group_ids[earlier_id] or earlier_id
    new_ids = dict.fromkeys(photo_ids[first_new_index:])
    rows = [(photo_id, group_ids[photo_id] or photo_id) for photo_id in new_ids]
    ledger.execute(_INSERT_GROUPS, new_groups=build_text_table(("photo_id", "group_id"), rows))


def _update_stored_partition(
    ledger: Database, garments: pa.Table, embeddings: np.ndarray
) -> Partition:
    """Cells are keyed by the embedding's hash, so no removal or change of model outdates them."""
    centroids = to_matrix(ledger.fetch_arrow(_CENTROIDS)["centroid"], EMBEDDING_SIZE)
    stored = Partition(centroids, garments["cell"].to_numpy())
    partition = update_partition(embeddings, stored)
    cells = pa.table({"embedding_hash": garments["embedding_hash"], "cell": partition.cells})
    with ledger.transaction() as transaction:
        if partition.centroids is stored.centroids:
            cells = cells.filter(stored.cells < 0)
        else:
            column = pa.FixedSizeListArray.from_arrays(partition.centroids.ravel(), EMBEDDING_SIZE)
            new_centroids = pa.table({"cell": range(len(column)), "centroid": column})
            transaction.execute(_REPLACE_CENTROIDS, new_centroids=new_centroids)
        transaction.execute(_INSERT_CELLS, new_cells=cells)
    return partition
