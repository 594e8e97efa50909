"""Stores and lists the composed pieces, their mappings and the paths of their files."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

lazy import pyarrow as pa

from sonify.sequences import SequenceKind, SequenceSummary, Style
from warehouse.database import Database, load_query, load_script
from warehouse.user_data import open_user_data, read_user_data
from warehouse.workspace import Workspace
lazy from sonify.mapping import METHODS


@dataclass(frozen=True, slots=True)
class PieceRecord(SequenceSummary):
    """A row of `music_pieces`."""

    piece_id: str
    reference: str
    chords_left_out: int
    seconds: float
    is_simulated: bool
    folder: str
    """Relative to the workspace if it is inside it, so that the workspace can be moved."""
    composed_at: datetime


@dataclass(frozen=True, slots=True)
class MappingCosts:
    """A row of `music_mappings`."""

    piece_id: str
    mapping: str
    size: int
    cost: float
    cost_before: float
    cost_by_frequency: float
    is_optimal: bool


@dataclass(frozen=True, slots=True)
class LegendEntry(Style):
    """A style with its pitch under one mapping, as in `music_keys`."""

    pitch: int
    note: str
    holds_key: bool
    plays: int


@dataclass(frozen=True, slots=True)
class MappingFiles:
    """The exports of one mapping, which a user may have deleted. Field names are CSV headers."""

    midi: Path
    wav: Path
    piano_roll: Path
    matrices: Path
    legend: Path


@dataclass(frozen=True, slots=True)
class PieceMapping(MappingCosts):
    """A mapping with its files, and its legend by ascending pitch."""

    files: MappingFiles
    legend: list[LegendEntry]


@dataclass(frozen=True, slots=True)
class MusicPiece(PieceRecord):
    """A piece with its output directory and its mappings, in the order of `METHODS`."""

    directory: Path
    mappings: list[PieceMapping]


_PIECES = load_query(__file__, "pieces", PieceRecord)
_MAPPING_COSTS = load_query(__file__, "mapping_costs", MappingCosts)
_LEGEND = load_query(__file__, "legend", LegendEntry)
_STORE_PIECE = load_script(__file__, "store_piece")


def get_mapping_files(directory: Path, method: str) -> MappingFiles:
    """Return the paths of the files of the mapping `method` in a piece's directory."""
    return MappingFiles(
        midi=directory / f"{method}.mid",
        wav=directory / f"{method}.wav",
        piano_roll=directory / f"{method}-piano-roll.png",
        matrices=directory / f"{method}-matrices.png",
        legend=directory / f"{method}-legend.png",
    )


def store_piece(
    workspace: Workspace,
    piece: PieceRecord,
    costs: Sequence[MappingCosts],
    entries: Mapping[str, Sequence[tuple[LegendEntry, bool]]],
) -> None:
    """Store a piece in the user data, replacing any with the same id.

    Args:
        entries: By method, every style's entry and whether the legend shows it.
    """
    keys = [
        asdict(entry) | {"mapping": method, "is_in_legend": is_in_legend}
        for method, method_entries in entries.items()
        for entry, is_in_legend in method_entries
    ]
    with open_user_data(workspace) as user_data:
        user_data.execute(
            _STORE_PIECE,
            piece_id=piece.piece_id,
            new_piece=pa.Table.from_pylist([asdict(piece)]),
            new_mappings=pa.Table.from_pylist(list(map(asdict, costs))),
            new_keys=pa.Table.from_pylist(keys),
        )


def list_pieces(
    workspace: Workspace,
    limit: int = 12,
    *,
    kind: SequenceKind | None = None,
    name: str | None = None,
    piece_id: str | None = None,
) -> list[MusicPiece]:
    """Return the pieces that match the given filters, the most recently composed first."""
    with read_user_data(workspace) as user_data:
        records = user_data.fetch_all(_PIECES, kind=kind, name=name, piece_id=piece_id, limit=limit)
        return [
            _load_piece(user_data, record, workspace.root / record.folder) for record in records
        ]


def _load_piece(user_data: Database, record: PieceRecord, directory: Path) -> MusicPiece:
    mappings = [
        PieceMapping(
            **asdict(costs),
            files=get_mapping_files(directory, costs.mapping),
            legend=user_data.fetch_all(_LEGEND, piece_id=record.piece_id, mapping=costs.mapping),
        )
        for costs in user_data.fetch_all(_MAPPING_COSTS, piece_id=record.piece_id, methods=METHODS)
    ]
    return MusicPiece(**asdict(record), directory=directory, mappings=mappings)
