"""The published pieces and their model, cached for each publication."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recommend.outfits.model import OutfitModel, deserialise_model
from recommend.outfits.pieces import Outfit, PieceArrays, PieceInput
from recommend.outfits.scoring import OutfitScorer
from warehouse.arrays import to_matrix
from warehouse.database import Database, load_script
from warehouse.publication import Publication
from warehouse.scope import Scope
from warehouse.taxonomy import parse_garment_kind

_MODEL = load_script(__file__, "model")
_PIECES = load_script(__file__, "pieces")
_OUTFITS = load_script(__file__, "outfits")


@dataclass(frozen=True, slots=True)
class Piece:
    """A piece as it is displayed. The field names are CSV headers and JSON keys."""

    piece_id: str | None
    """None for a garment in an external photo."""
    product_id: str | None
    name: str
    source: str | None
    category: str
    slot: str
    family_id: str | None
    department: str | None
    url: str | None
    price: float | None
    currency: str | None
    photo_id: str | None
    box: list[float]


@dataclass(frozen=True, slots=True)
class ExternalPiece:
    """A garment that is not a candidate: one in a user's photo, or a product's secondary one."""

    name: str
    category: str
    box: Sequence[float]
    embedding: np.ndarray
    piece_id: str | None = None
    product_id: str | None = None
    department: str | None = None
    photo_id: str | None = None
    confidence: float = 0
    wearer: int | None = None


_PIECE_COLUMNS = [field.name for field in fields(Piece)]
_FILTER_COLUMNS = ["is_offered", "is_current", "kind", "price_band"]


@dataclass(frozen=True)
class Candidates:
    """Pieces in order of `piece_id`, followed by any external ones."""

    model: OutfitModel
    table: pa.Table
    """The columns in `_PIECE_COLUMNS` and `_FILTER_COLUMNS`."""
    pieces: PieceArrays
    vectors: np.ndarray
    """The complement vector of each piece."""
    outfits: Sequence[Outfit]

    @cached_property
    def scorer(self) -> OutfitScorer:
        return OutfitScorer(self.model, self.pieces, self.outfits)

    @cached_property
    def rows_by_slot(self) -> dict[str, np.ndarray]:
        slots = sorted(self.table["slot"].unique().to_pylist())
        return {slot: np.flatnonzero(self.match_column("slot", [slot])) for slot in slots}

    def match_column(self, column: str, values: Sequence[str | None]) -> np.ndarray:
        """Return a mask of the pieces whose `column` is one of `values`."""
        return pc.is_in(self.table[column], pa.array(values, pa.string())).to_numpy()

    def match_eligible(self, scope: Scope, context: Sequence[Piece]) -> np.ndarray:
        """Return a mask of what may be suggested. The department defaults to that of `context`."""
        mask = self.table["is_offered"].to_numpy()
        if scope.sources:
            mask = self.match_column("source", scope.sources) & self.table["is_current"].to_numpy()
        if scope.verticals:
            mask = mask & self._match_verticals([name.lower() for name in scope.verticals])
        if scope.prices:
            mask = mask & self.match_column("price_band", scope.prices)
        inferred = {piece.department for piece in context} - {None, "unisex"}
        if departments := {scope.department} if scope.department else inferred:
            mask = mask & self.match_column("department", [*departments, "unisex", None])
        return mask

    def _match_verticals(self, verticals: Sequence[str]) -> np.ndarray:
        """Match slots and kinds. The kind of an imported item is parsed from its category."""
        categories = [
            category
            for category in self.table["category"].unique().to_pylist()
            if (garment := parse_garment_kind(category)) and garment.kind in verticals
        ]
        is_match = self.match_column("slot", verticals) | self.match_column("kind", verticals)
        return is_match | self.match_column("category", categories)

    def build_pieces[R: Piece](
        self, row_type: type[R], rows: Outfit | np.ndarray, **scores: Iterable[float | None]
    ) -> list[R]:
        """Return `rows` as `row_type`, whose additional fields are given by `scores`."""
        pieces = self.table.select(_PIECE_COLUMNS).take(np.asarray(rows, int)).to_pylist()
        for name, values in scores.items():
            for piece, value in zip(pieces, values, strict=True):
                piece[name] = None if value is None else round(float(value), 4)
        return [row_type(**piece) for piece in pieces]

    def build_external_table(self, external: Sequence[ExternalPiece]) -> pa.Table:
        """Return rows in the schema of `table` that are never eligible."""
        flags = {"is_offered": False, "is_current": False}
        rows = [asdict(piece) | flags | {"slot": piece.category} for piece in external]
        return pa.Table.from_pylist(rows, self.table.schema)

    def append_external(self, external: Sequence[ExternalPiece]) -> Candidates:
        """Return a copy in which `external` can be scored."""
        pieces = PieceArrays.from_rows(
            [PieceInput(piece.category, piece.embedding) for piece in external]
        )
        vectors = self.model.compute_complement_vectors(pieces.embeddings)
        return replace(
            self,
            table=pa.concat_tables([self.table, self.build_external_table(external)]),
            pieces=self.pieces + pieces,
            vectors=np.vstack([self.vectors, vectors]),
        )


def fetch_outfits(database: Database, *, are_baskets: bool = False) -> dict[str, Outfit]:
    """Return the imported outfits by id, as row indexes into the pieces sorted by `piece_id`."""
    return database.fetch_mapping(_OUTFITS, is_basket=are_baskets)


def get_candidates(publication: Publication) -> Candidates:
    """Return the candidates, which are loaded once for each publication."""
    return publication.get_cached(_load_candidates)


def _load_candidates(publication: Publication) -> Candidates:
    table = publication.database.fetch_arrow(_PIECES)
    return Candidates(
        deserialise_model(publication.database.fetch_value(_MODEL)),
        table.select(_PIECE_COLUMNS + _FILTER_COLUMNS).combine_chunks(),
        PieceArrays.from_table(table),
        to_matrix(table["vector"], table["vector"].type.list_size),
        list(fetch_outfits(publication.database).values()),
    )
