"""The pipeline stage that computes every piece's complement vector, and refits when required."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa

from encode.inference import InferencePipeline
from encode.shapes import EMBEDDING_SIZE
from recommend.outfits.candidates import fetch_outfits
from recommend.outfits.cooccurrence import find_basket_pairs
from recommend.outfits.embeddings import ItemPhoto, Look, embed_items, embed_looks
from recommend.outfits.model import VICS, OutfitModel, deserialise_model, serialise_model
from recommend.outfits.networks import GRAPH_NETWORKS
from recommend.outfits.pieces import Outfit, PieceArrays, batch_by_size
from recommend.outfits.scoring import OutfitScorer
from recommend.outfits.starter import load_adapted_starter
from warehouse.arrays import to_matrix
from warehouse.database import Database, load_query, load_script
from warehouse.errors import TrendloomError
from warehouse.files import atomic_write
from warehouse.photo_store import PhotoStore
from warehouse.photos import UnreadablePhotoError
from warehouse.records import Pixels
from warehouse.workspace import Workspace
lazy from recommend.outfits.fitting import fit_model
lazy from recommend.outfits.selection import select_model, split_training_data


@dataclass(frozen=True, slots=True)
class _ItemRow:
    piece_id: str
    photo_id: str
    category: str | None


_CREATE_TABLES = load_query(__file__, "create_tables", _ItemRow)
_STORE_ITEM_EMBEDDINGS = load_script(__file__, "store_item_embeddings")
_PIECES = load_script(__file__, "pieces")
_EMBEDDING_PAIRS = load_script(__file__, "embedding_pairs")
_HAS_IMPORTS = load_script(__file__, "has_imports")
_LOOKS = load_script(__file__, "looks")
_STORE_MODEL = load_script(__file__, "store_model")
_STORE_METRICS = load_script(__file__, "store_metrics")
_STORE_SCORES = load_script(__file__, "store_scores")
_CREATE_VIEWS = load_script(Path(__file__).with_name("views.sql"))

_ALL_PARTS = {"complements", "outfits"}
_MAX_LOOKS = 10_000
_ROWS_PER_BATCH = 4096


def match_outfits(
    staging: Database,
    workspace: Workspace,
    pipeline: InferencePipeline,
    photos: PhotoStore,
    refit: Collection[str],
) -> None:
    """Write `data.pieces`, `data.complement_vectors` and `data.outfit_*`, and create their views.

    It trains the parts named in `refit`, or all if there are imports and no model for this encoder.
    """
    _embed_imported_items(staging, workspace, pipeline, photos)
    table = staging.fetch_arrow(_PIECES).sort_by("piece_id")
    pieces, outfits = PieceArrays.from_table(table), fetch_outfits(staging)
    model = _update_model(staging, workspace, pipeline, photos, pieces, refit)
    batches = np.array_split(pieces.embeddings, 1 + len(pieces) // _ROWS_PER_BATCH)
    vectors = np.vstack([model.compute_complement_vectors(batch) for batch in batches])
    column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    staging.execute(
        _STORE_MODEL,
        new_vectors=table.select(["piece_id"]).append_column("vector", column),
        is_starter=model.is_starter,
        default_model=model.default,
        arrays=serialise_model(model),
    )
    if rows := list(map(asdict, model.metrics)):
        staging.execute(_STORE_METRICS, new_metrics=pa.Table.from_pylist(rows))
    if outfits:
        scores = _score_outfits(model, pieces, outfits, table["piece_id"])
        staging.execute(_STORE_SCORES, new_scores=scores)
    staging.execute(_CREATE_VIEWS)


def _embed_imported_items(
    staging: Database, workspace: Workspace, pipeline: InferencePipeline, photos: PhotoStore
) -> None:
    if not (items := staging.fetch_all(_CREATE_TABLES)):
        return
    item_photos = [
        ItemPhoto(item.photo_id, item.category, partial(_load_pixels, photos, item.photo_id))
        for item in items
    ]
    results = zip(items, embed_items(workspace, pipeline, item_photos, "imported"), strict=True)
    if rows := [
        {"piece_id": item.piece_id, **asdict(result)} for item, result in results if result
    ]:
        staging.execute(_STORE_ITEM_EMBEDDINGS, new_embeddings=pa.Table.from_pylist(rows))


def _load_pixels(photos: PhotoStore, photo_id: str) -> Pixels | None:
    try:
        return photos.decode(photo_id).pixels
    except UnreadablePhotoError:
        return None


def _update_model(
    staging: Database,
    workspace: Workspace,
    pipeline: InferencePipeline,
    photos: PhotoStore,
    pieces: PieceArrays,
    refit: Collection[str],
) -> OutfitModel:
    path = workspace.model_directory / "outfits.npz"
    pairs = staging.fetch_arrow(_EMBEDDING_PAIRS)
    model = starter = load_adapted_starter(
        pipeline, *(to_matrix(column, EMBEDDING_SIZE) for column in pairs.columns)
    )
    parts = _ALL_PARTS.intersection(refit)
    saved = _load_saved_model(path, ignore_corruption=parts == _ALL_PARTS)
    if saved and saved.encoder_version == starter.encoder_version:
        model = saved
    elif saved or staging.fetch_value(_HAS_IMPORTS):
        parts = _ALL_PARTS
    if not parts:
        return model

    looks = _fetch_looks(staging, photos)
    look_pieces, look_outfits = embed_looks(pipeline, looks, first_row=len(pieces))
    baskets = list(fetch_outfits(staging, are_baskets=True).values())
    weak_outfits = [*find_basket_pairs(baskets, pieces.slots), *look_outfits]
    pieces += look_pieces
    data = split_training_data(pieces, list(fetch_outfits(staging).values()), weak_outfits)
    candidate = fit_model(starter if parts == _ALL_PARTS else model, starter, pieces, data, parts)
    model = select_model(model, candidate, pieces, data, is_vics_only="outfits" not in parts)
    with atomic_write(path) as temporary_path:
        temporary_path.write_bytes(serialise_model(model))
    return model


def _fetch_looks(staging: Database, photos: PhotoStore) -> list[Look]:
    table = staging.fetch_arrow(_LOOKS, limit=_MAX_LOOKS)
    # As Python floats, the embeddings would take eight times the memory.
    embeddings = [
        [vector.values.to_numpy() if vector.is_valid else None for vector in vectors.values]
        for vectors in table["semantic_embeddings"]
    ]
    rows = table.drop_columns("semantic_embeddings").to_pylist()
    return [
        Look(
            partial(_load_pixels, photos, row["photo_id"]), row["categories"], row["boxes"], cached
        )
        for row, cached in zip(rows, embeddings, strict=True)
    ]


def _load_saved_model(path: Path, *, ignore_corruption: bool) -> OutfitModel | None:
    try:
        return deserialise_model(path.read_bytes()) if path.exists() else None
    except (BadZipFile, EOFError, KeyError, ValueError) as error:
        if ignore_corruption:
            return None
        raise TrendloomError(f"{path} is damaged. Run `trendloom train outfits`.") from error


def _score_outfits(
    model: OutfitModel, pieces: PieceArrays, outfits: dict[str, Outfit], piece_ids: pa.ChunkedArray
) -> pa.Table:
    """Return the rows of `data.outfit_fits`: each network's score for each piece of each outfit."""
    scorer, outfit_ids, tables = OutfitScorer(model, pieces, []), np.array(list(outfits)), []
    networks = [name for name in (VICS, *GRAPH_NETWORKS) if name in model.networks]
    for indexes, batch in batch_by_size(list(outfits.values())):
        signals = scorer.compute_signals(batch)
        columns = {
            "outfit_id": np.repeat(outfit_ids[indexes], batch.shape[1]),
            "piece_id": piece_ids.take(batch.ravel()),
            **{name.lower(): signals[name].ravel() for name in networks},
        }
        tables.append(pa.table(columns))
    return pa.concat_tables(tables)
