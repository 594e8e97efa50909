"""Resolves the names and photos in a query to pieces."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from recommend.outfits.candidates import Candidates, ExternalPiece, get_candidates
from recommend.outfits.pieces import MAX_OUTFIT_SIZE
from warehouse.database import load_query, load_script
from warehouse.errors import TrendloomError
from warehouse.publication import Publication
from warehouse.workspace import Workspace
lazy from encode.inference import NoGarmentError
lazy from encode.semantic.categories import find_foreground
lazy from ingest.product_lookup import ProductIndex
lazy from rank.popularity.photo_scoring import get_inference_pipeline
lazy from recommend.outfits.embeddings import embed_item
lazy from warehouse.photos import decode_photo

_UNCOUNTED_GARMENT = load_query(__file__, "garment", ExternalPiece)
_COUNTED_PRODUCT_ID = load_script(__file__, "counted_product_id")

type PieceReference = str | ExternalPiece
"""The id, SKU, URL or name of a piece, garment or product; or a result of `detect_pieces`."""


def detect_pieces(
    workspace: Workspace, publication: Publication, photo: Path | bytes
) -> list[ExternalPiece]:
    """Return the garments by prominence; without a semantic model, else the whole photo.

    Raises:
        UnreadablePhotoError: If `photo` cannot be decoded.
        NoGarmentError: If it is blank, or the semantic model finds no garment in it.
    """
    pipeline, pixels = get_inference_pipeline(workspace, publication), decode_photo(photo).pixels
    if garments := pipeline.process_photo(pixels):
        return [
            ExternalPiece(
                f"{garment.appearance.palette[0].name} {garment.detection.category}",
                garment.detection.category,
                garment.detection.box,
                garment.appearance.embedding,
                confidence=garment.detection.confidence,
                wearer=garment.detection.wearer,
            )
            for garment in garments
        ]
    if pipeline.semantic_model or not find_foreground(pixels):
        raise NoGarmentError
    item = embed_item(pipeline, pixels, None)
    return [ExternalPiece("the whole photo", item.slot, item.box, item.embedding)]


def find_outfit(
    publication: Publication,
    pieces: Sequence[PieceReference],
    min_size: int,
    choices: Sequence[PieceReference] = (),
) -> tuple[Candidates, list[int]]:
    """Return candidates that include `pieces` and `choices`, and the rows of both."""
    if not min_size <= len(pieces) <= MAX_OUTFIT_SIZE:
        raise TrendloomError(
            f"Give from {min_size} to {MAX_OUTFIT_SIZE} pieces, not {len(pieces)}."
        )
    candidates = get_candidates(publication)
    rows, external = [], []
    for piece in (*pieces, *choices):
        row = find_piece(publication, piece)
        if isinstance(row, ExternalPiece):
            external.append(row)
            row = len(candidates.pieces) + len(external) - 1
        if row in rows:
            raise TrendloomError(f"{piece!r} is given twice.")
        rows.append(row)
    return candidates.append_external(external) if external else candidates, rows


def find_piece(publication: Publication, piece: PieceReference) -> int | ExternalPiece:
    """Return the piece's row in the candidates, or the garment itself if it is not one."""
    if isinstance(piece, ExternalPiece):
        return piece
    candidates, database = get_candidates(publication), publication.database
    if len(rows := np.flatnonzero(candidates.match_column("piece_id", [piece]))):
        return int(rows[0])
    if garment := database.fetch_optional(_UNCOUNTED_GARMENT, garment_id=piece):
        return garment
    product_ids = database.fetch_column(_COUNTED_PRODUCT_ID, garment_id=piece)
    product_id = product_ids[0] if product_ids else ProductIndex(database).find_product_id(piece)
    if not product_id:
        if len(rows := np.flatnonzero(candidates.match_column("name", [piece]))) == 1:
            return int(rows[0])
        raise TrendloomError(f"There is no garment, product, item or photo {piece!r}.")
    if not candidates.match_column("piece_id", [product_id]).any():
        raise TrendloomError(f"No garment was found in a photo of {piece!r}.")
    return find_piece(publication, product_id)
