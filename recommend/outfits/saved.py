"""The outfits that the user has saved."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from recommend.outfits.candidates import Piece, get_candidates
from warehouse.database import load_query, load_script
from warehouse.publication import Publication
from warehouse.user_data import open_user_data, read_user_data
from warehouse.workspace import Workspace


@dataclass(frozen=True, slots=True)
class SavedOutfit:
    """The pieces of one outfit, in the order in which they were added."""

    outfit_id: str
    saved_on: date
    piece_ids: list[str]


_SAVED_OUTFITS = load_query(__file__, "saved_outfits", SavedOutfit)
_SET_SAVED = load_script(__file__, "set_saved")


def compute_outfit_id(piece_ids: Sequence[str]) -> str:
    """Return an id that does not depend on the order of `piece_ids`."""
    return hashlib.sha256("\n".join(sorted(piece_ids)).encode()).hexdigest()[:16]


def set_outfit_saved(workspace: Workspace, piece_ids: Sequence[str], is_saved: bool) -> None:
    """Add or remove the outfit that consists of `piece_ids`."""
    with open_user_data(workspace) as user_data:
        user_data.execute(
            _SET_SAVED,
            outfit_id=compute_outfit_id(piece_ids),
            piece_ids=list(piece_ids),
            is_saved=is_saved,
            today=date.today(),
        )


def list_saved_outfits(workspace: Workspace) -> list[SavedOutfit]:
    """Return the saved outfits, the latest first."""
    with read_user_data(workspace) as user_data:
        return user_data.fetch_all(_SAVED_OUTFITS)


def load_saved_pieces(publication: Publication, outfits: Sequence[SavedOutfit]) -> dict[str, Piece]:
    """Return the pieces of `outfits` by id, except those that are no longer published."""
    candidates = get_candidates(publication)
    piece_ids = [piece_id for outfit in outfits for piece_id in outfit.piece_ids]
    rows = np.flatnonzero(candidates.match_column("piece_id", piece_ids))
    return {str(piece.piece_id): piece for piece in candidates.build_pieces(Piece, rows)}
