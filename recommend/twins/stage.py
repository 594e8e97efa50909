"""The pipeline stage that updates the ratings model and publishes its vectors."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from recommend.twins.catalog import fetch_items
from recommend.twins.features import Entities, find_indexes
from recommend.twins.model import STARS
from recommend.twins.model_store import SavedModel, get_model_path, load_model, save_model
from recommend.twins.recommender import Recommender
from warehouse.database import Database, load_script
from warehouse.progress import report_progress
from warehouse.workspace import Workspace

_CREATE_TABLES = load_script(__file__, "create_tables")
_HAS_RATINGS = load_script(__file__, "has_ratings")
_USER_CHECKSUMS = load_script(__file__, "user_checksums")
_USER_ATTRIBUTES = load_script(__file__, "user_attributes")
_RATING_LEVELS = load_script(__file__, "rating_levels")
_STORE_MODEL = load_script(__file__, "store_model")
_CREATE_VIEWS = load_script(Path(__file__).with_name("views.sql"))


def match_twins(
    staging: Database, workspace: Workspace, encoder_version: str, *, refit: bool
) -> None:
    """Write `data.raters`, `data.rated_items` and `data.ratings_model`, and create their views.

    The model is fitted if `refit` is set or none is saved for `encoder_version`. Otherwise new and
    changed users are folded in.
    """
    path = get_model_path(workspace)
    staging.execute(_CREATE_TABLES)
    if staging.fetch_column(_HAS_RATINGS):
        report_progress("Matching twins")
        _, items = fetch_items(staging)
        _store_vectors(staging, _update_model(staging, path, encoder_version, items, refit), items)
        report_progress("Matching twins", 1, 1, "done")
    else:
        path.unlink(missing_ok=True)
    staging.execute(_CREATE_VIEWS)


def _update_model(
    staging: Database, path: Path, encoder_version: str, items: Entities, refit: bool
) -> Recommender:
    table = staging.fetch_arrow(_USER_CHECKSUMS)
    users = Entities(table["user_id"].combine_chunks(), staging.fetch_arrow(_USER_ATTRIBUTES))
    checksums = np.asarray(table["checksum"])
    saved = load_model(path) if path.exists() and not refit else None
    if saved is None or saved.encoder_version != encoder_version:
        recommender = Recommender.fit(staging.fetch_arrow(_RATING_LEVELS), users, items, len(STARS))
    elif np.array_equal(checksums, saved.user_checksums):
        return saved.recommender
    else:
        rows = find_indexes(users.ids, saved.recommender.users.ids)
        is_changed = (rows < 0) | (saved.user_checksums[rows] != checksums)
        updated = saved.recommender.fold_in(
            staging.fetch_arrow(_RATING_LEVELS),
            Entities(users.ids.filter(is_changed), users.attributes),
            items.ids,
            saved.recommender.compute_item_vectors(items),
        )
        recommender = saved.recommender.replace_users(users.ids, updated)
    save_model(SavedModel(recommender, encoder_version, checksums), path)
    return recommender


def _store_vectors(staging: Database, recommender: Recommender, items: Entities) -> None:
    users, vectors = recommender.users, recommender.compute_item_vectors(items)
    held_out_count, error, baseline_error = recommender.validation or (0, None, None)
    staging.execute(
        _STORE_MODEL,
        new_users=_build_list_table(
            users.ids,
            vector=users.vectors,
            thresholds=users.thresholds,
            taste=users.taste_embeddings,
        ),
        new_items=_build_list_table(
            items.ids, vector=vectors, direction=recommender.embed_items(vectors)
        ),
        dimensions=recommender.model.dimensions,
        known_features=sum(recommender.model.interactions.shape) - 2,  # Less the two constants.
        held_out=held_out_count,
        mae=error,
        mae_of_median=baseline_error,
    )


def _build_list_table(ids: pa.Array, **matrices: np.ndarray) -> pa.Table:
    columns = {
        name: pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])
        for name, matrix in matrices.items()
    }
    return pa.table({"id": ids, **columns})
