"""Composes a sequence under all three mappings. It needs neither Prefect nor the workspace lock."""

import hashlib
import io
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from encode.shapes import EMBEDDING_SIZE
from sonify.arrangement import TimedChord, arrange_notes, schedule_chords
from sonify.instruments import INSTRUMENTS
from sonify.mapping import PitchMapping, map_styles
from sonify.midi import read_midi, write_midi
from sonify.notes import DEFAULT_TUNE_TITLE, Chord, build_default_tune, format_pitch, group_chords
from sonify.pieces import (
    LegendEntry,
    MappingCosts,
    MusicPiece,
    PieceRecord,
    get_mapping_files,
    list_pieces,
    store_piece,
)
from sonify.sequences import (
    EmbeddedStyle,
    SequenceKind,
    SequenceSummary,
    load_history,
    select_sequences,
)
from sonify.synthesis import write_wav
from warehouse import progress
from warehouse.files import atomic_write
from warehouse.thumbnails import render_thumbnail
from warehouse.workspace import Workspace
lazy from sonify import plots

_MAX_LEGEND_ENTRIES = 120


@dataclass(frozen=True)
class CompositionRequest:
    """What to compose. The default is the longest sequence of each kind, to the default tune."""

    kind: SequenceKind | None = None
    name: str | None = None
    reference_path: Path | None = None
    """A MIDI file of reference music."""
    output_directory: Path | None = None
    """The parent of the pieces' directories, if not the workspace's exports."""


def validate_request(
    workspace: Workspace, request: CompositionRequest
) -> tuple[list[SequenceSummary], list[Chord]]:
    """Return the sequences and the reference chords, or raise the error that composing would."""
    notes = read_midi(request.reference_path) if request.reference_path else build_default_tune()
    return select_sequences(workspace, request.kind, request.name), group_chords(notes)


def compose_pieces(workspace: Workspace, request: CompositionRequest) -> list[MusicPiece]:
    """Compose each requested sequence, export its files and store its mappings."""
    sequences, reference = validate_request(workspace, request)
    composed_at = datetime.now(UTC).replace(tzinfo=None)
    return [
        _compose_piece(workspace, request, sequence, reference, composed_at)
        for sequence in progress.track_progress("Composing", sequences, len(sequences))
    ]


def _compose_piece(
    workspace: Workspace,
    request: CompositionRequest,
    sequence: SequenceSummary,
    reference: list[Chord],
    composed_at: datetime,
) -> MusicPiece:
    reference_name = request.reference_path.name if request.reference_path else DEFAULT_TUNE_TITLE
    piece_id = _compute_piece_id(sequence, reference_name)
    directory = (
        request.output_directory or workspace.export_directory / "music"
    ).absolute() / piece_id
    history = load_history(workspace, sequence.kind, sequence.name)
    chords = schedule_chords(history.sequences[sequence.name])
    style_sets = [[styles.keys() for _, styles in sets] for sets in history.sequences.values()]
    mappings = map_styles(style_sets, _embed_styles(history.styles), reference)

    build_card, entries = create_card_builder(workspace), {}
    for mapping in mappings:
        entries[mapping.method] = _build_entries(history.styles, chords, mapping)
        cards = [build_card(entry) for entry, is_shown in entries[mapping.method] if is_shown]
        title = f"{sequence.title}: by {mapping.method}, after {reference_name}"
        _export_mapping(directory, title, mapping, chords, history.styles, cards)

    root, days = workspace.root.absolute(), [chord.day for chord in chords if chord.day]
    record = PieceRecord(
        piece_id=piece_id,
        kind=sequence.kind,
        name=sequence.name,
        reference=reference_name,
        chords=len(chords),
        chords_left_out=sequence.chords - len(chords),
        seconds=chords[-1].end,
        first_on=min(days, default=None),
        last_on=max(days, default=None),
        is_simulated=history.is_simulated,
        folder=str(directory.relative_to(root) if directory.is_relative_to(root) else directory),
        composed_at=composed_at,
    )
    costs = [_compute_costs(piece_id, mapping) for mapping in mappings]
    store_piece(workspace, record, costs, entries)
    return list_pieces(workspace, piece_id=piece_id)[0]


def create_card_builder(workspace: Workspace) -> Callable[[LegendEntry], plots.Card]:
    """Return a function from a legend entry to its card, which decodes each photo once."""

    @cache
    def load_photo(photo_id: str, box: tuple[float, ...]) -> Image.Image | None:
        jpeg = render_thumbnail(workspace, photo_id, box)
        return Image.open(io.BytesIO(jpeg)) if jpeg else None

    def build_card(entry: LegendEntry) -> plots.Card:
        photo = load_photo(entry.photo_id, tuple(entry.box or ())) if entry.photo_id else None
        return plots.Card(photo, entry.pitch, entry.name, entry.category)

    return build_card


def _embed_styles(styles: list[EmbeddedStyle]) -> np.ndarray:
    """Append a one-hot category, weighted to outweigh any similarity of two unit embeddings."""
    embeddings = [style.embedding or (0,) * EMBEDDING_SIZE for style in styles]
    one_hot = [[style.category == category for category in INSTRUMENTS] for style in styles]
    return np.hstack([np.array(embeddings), 2 * np.array(one_hot)])


def _compute_piece_id(sequence: SequenceSummary, reference_name: str) -> str:
    """Return a slug that is safe as a directory name, with a hash that keeps it unique."""
    words = re.findall("[a-z0-9]+", f"{sequence.kind} {sequence.name}".lower())
    key = repr((sequence.kind, sequence.name, reference_name))
    return f"{'-'.join(dict.fromkeys(words))[:48]}-{hashlib.sha256(key.encode()).hexdigest()[:8]}"


def _build_entries(
    styles: list[EmbeddedStyle], chords: list[TimedChord], mapping: PitchMapping
) -> list[tuple[LegendEntry, bool]]:
    """Return each style's entry by ascending pitch, and whether the legend shows it.

    The legend shows the holder of every pitch, then the most played of the other styles.
    """
    play_counts = Counter(index for chord in chords for index in chord.velocities)
    holders = np.flatnonzero(mapping.holds_key).tolist()
    by_priority = dict.fromkeys([*holders, *(index for index, _ in play_counts.most_common())])
    shown_indexes = set(list(by_priority)[:_MAX_LEGEND_ENTRIES])
    entries = [
        LegendEntry(
            style_id=style.style_id,
            name=style.name,
            category=style.category,
            product_id=style.product_id,
            url=style.url,
            photo_id=style.photo_id,
            box=style.box,
            pitch=int(mapping.pitches[index]),
            note=format_pitch(mapping.pitches[index]),
            holds_key=bool(mapping.holds_key[index]),
            plays=play_counts[index],
        )
        for index, style in enumerate(styles)
    ]
    order = np.lexsort((~mapping.holds_key, mapping.pitches)).tolist()
    return [(entries[index], index in shown_indexes) for index in order]


def _compute_costs(piece_id: str, mapping: PitchMapping) -> MappingCosts:
    return MappingCosts(
        piece_id=piece_id,
        mapping=mapping.method,
        size=len(mapping.reference),
        cost=mapping.compute_distance(mapping.permuted),
        cost_before=mapping.compute_distance(mapping.initial),
        cost_by_frequency=mapping.compute_distance(mapping.by_frequency),
        is_optimal=mapping.is_optimal,
    )


def _export_mapping(
    directory: Path,
    title: str,
    mapping: PitchMapping,
    chords: list[TimedChord],
    styles: list[EmbeddedStyle],
    cards: list[plots.Card],
) -> None:
    files = get_mapping_files(directory, mapping.method)
    notes = arrange_notes(chords, mapping.pitches, [style.category for style in styles])
    for path, write_notes in ((files.midi, write_midi), (files.wav, write_wav)):
        with atomic_write(path) as temporary_path:
            write_notes(notes, temporary_path)
    plots.save_figure(plots.plot_piano_roll(notes, chords, title), files.piano_roll)
    plots.save_figure(plots.plot_statistics(mapping, title), files.matrices)
    plots.save_figure(plots.plot_legend(cards, title), files.legend)
