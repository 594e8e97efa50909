"""Applies a piece's mapping in reverse, from a MIDI file to a sequence of outfits."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sonify.composition import CompositionRequest, compose_pieces, create_card_builder
from sonify.mapping import METHODS
from sonify.midi import read_midi
from sonify.notes import Chord, group_chords
from sonify.pieces import LegendEntry, MusicPiece, list_pieces
from sonify.sequences import select_sequences
from warehouse.workspace import Workspace
lazy from sonify.plots import SHEET_COLUMNS, plot_lookbook, save_figure

_MAX_OUTFITS = 5_000
_BODY_REGIONS: dict[str | None, tuple[str, ...]] = {
    "top": ("torso",),
    "dress": ("torso", "legs"),
    "trousers": ("legs",),
    "shorts": ("legs",),
    "skirt": ("legs",),
}


class Outfit(NamedTuple):
    """The garments for one chord, as pitches. The last three field names are output values."""

    start: float
    worn: list[int]
    """The chord's garments that can be worn together."""
    kept: list[int]
    """Garments carried over from earlier outfits to cover the torso or the legs."""
    spare: list[int]
    """The chord's other garments."""


@dataclass(frozen=True, slots=True)
class DecodedGarment:
    """A garment of an outfit. The field names are CSV headers."""

    outfit: int
    """Numbered from 1."""
    second: float
    role: str
    """worn, kept or spare."""
    note: str
    pitch: int
    style_id: int | None
    name: str
    category: str | None
    product_id: str | None
    url: str | None
    photo_id: str | None
    box: list[float] | None


@dataclass(frozen=True)
class DecodedMusic:
    """The outfits of a MIDI file, with the piece and the mapping that decoded it."""

    piece: MusicPiece
    mapping: str
    garments: list[DecodedGarment]
    skipped_chord_count: int
    lookbook_path: Path


def decode_midi(
    workspace: Workspace, midi_path: Path, request: CompositionRequest, mapping: str | None = None
) -> DecodedMusic:
    """Decode a file and plot its first outfits. `mapping` defaults to the one that exported it."""
    chords = group_chords(read_midi(midi_path))
    piece = _select_piece(workspace, midi_path, request)
    mapping = mapping or (midi_path.stem if midi_path.stem in METHODS else "association")
    legend = piece.mappings[METHODS.index(mapping)].legend
    entries = {entry.pitch: entry for entry in legend if entry.holds_key}
    categories = {pitch: entry.category for pitch, entry in entries.items()}
    outfits = decode_chords(chords[:_MAX_OUTFITS], categories)

    distinct = list(dict.fromkeys(frozenset(outfit.worn + outfit.kept) for outfit in outfits))
    build_card = create_card_builder(workspace)
    cards = [
        [build_card(entries[pitch]) for pitch in sorted(pitches)]
        for pitches in distinct[:SHEET_COLUMNS]
    ]
    parent = request.output_directory
    path = (parent / piece.piece_id if parent else piece.directory) / f"{mapping}-outfits.png"
    save_figure(plot_lookbook(cards, f"The first outfits of {midi_path.name}, by {mapping}"), path)
    garments = _list_garments(outfits, entries)
    return DecodedMusic(piece, mapping, garments, len(chords) - len(outfits), path)


def decode_chords(chords: Sequence[Chord], categories: Mapping[int, str | None]) -> list[Outfit]:
    """Return a wearable outfit for each chord.

    An unmapped pitch counts as the nearest mapped pitch of its class, else as the nearest of any.
    Onsets take priority over sustained pitches, and higher over lower, to follow the melody.

    Args:
        categories: Garment category by mapped pitch.
    """

    @cache
    def find_mapped_pitch(pitch: int) -> int:
        return min(
            categories, key=lambda mapped: (mapped % 12 != pitch % 12, abs(mapped - pitch), mapped)
        )

    covered_regions: set[str] = set()

    def try_add_garment(pitch: int) -> bool:
        regions = _BODY_REGIONS.get(categories[pitch], (categories[pitch] or str(pitch),))
        if is_free := covered_regions.isdisjoint(regions):
            covered_regions.update(regions)
        return is_free

    outfits: list[Outfit] = []
    recent: list[int] = []
    for chord in chords:
        sustained = chord.sounding - chord.onsets
        by_priority = sorted(chord.onsets, reverse=True) + sorted(sustained, reverse=True)
        pitches = list(dict.fromkeys(map(find_mapped_pitch, by_priority)))
        covered_regions.clear()
        worn = list(filter(try_add_garment, pitches))
        kept = [
            pitch
            for pitch in recent
            if categories[pitch] in _BODY_REGIONS and try_add_garment(pitch)
        ]
        spare = [pitch for pitch in pitches if pitch not in worn]
        outfits.append(Outfit(chord.start, worn, kept, spare))
        recent = list(dict.fromkeys(worn + kept + recent))
    return outfits


def _list_garments(outfits: list[Outfit], entries: dict[int, LegendEntry]) -> list[DecodedGarment]:
    columns = {pitch: asdict(entry) for pitch, entry in entries.items()}
    for values in columns.values():
        del values["holds_key"], values["plays"]
    return [
        DecodedGarment(outfit=number, second=round(outfit.start, 3), role=role, **columns[pitch])
        for number, outfit in enumerate(outfits, 1)
        for role, pitches in (("worn", outfit.worn), ("kept", outfit.kept), ("spare", outfit.spare))
        for pitch in pitches
    ]


def _select_piece(workspace: Workspace, midi_path: Path, request: CompositionRequest) -> MusicPiece:
    """Return the file's own piece if it matches `request`, else the latest, else a new one."""
    kind, name = request.kind, request.name
    if not request.reference_path:
        for piece_id in (midi_path.resolve().parent.name, None):
            if pieces := list_pieces(workspace, 1, kind=kind, name=name, piece_id=piece_id):
                return pieces[0]
    sequence = select_sequences(workspace, kind, name)[0]
    return compose_pieces(workspace, replace(request, kind=sequence.kind, name=sequence.name))[0]
