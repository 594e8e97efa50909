"""Notes, their grouping into chords, and the built-in reference tune."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

PIANO_PITCHES = range(21, 109)
"""MIDI numbers of the 88 keys."""
DEFAULT_TUNE_TITLE = "Selvedge"

_PITCH_CLASS_NAMES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
_ONSET_TOLERANCE_SECONDS = 0.04
"""In a recorded performance, the notes of one chord do not start or end simultaneously."""
_QUAVER_SECONDS = 0.3
# Sixteen bars in G major, written for Trendloom: six quavers for the right hand, then six for the
# left. A dash extends the previous note.
_DEFAULT_TUNE = """
    B4  -   D5  G5  -   A5  | G2  D3  B3  D4  G4  D4
    A5  -   F#5 D5  -   -   | F#3 A3  D4  F#4 A4  F#4
    E5  -   G5  B5  -   A5  | E3  B3  E4  G4  B4  G4
    F#5 -   -   D5  -   B4  | B2  F#3 B3  D4  F#4 D4
    C5  E5  G5  C6  -   B5  | C3  G3  C4  E4  G4  E4
    B5  -   G5  D5  -   G5  | B2  G3  D4  G4  B4  G4
    A5  -   E5  C5  -   E5  | A2  E3  C4  E4  A4  E4
    D5  -   -   A4  B4  C5  | D3  A3  D4  F#4 D4  A3
    B5  -   E6  D6  -   B5  | E3  B3  E4  G4  B4  G4
    C6  -   E6  G6  -   E6  | C3  G3  E4  G4  C5  G4
    D6  -   B5  G5  -   B5  | G3  D4  G4  B4  D5  B4
    A5  -   D6  F#6 -   D6  | D3  A3  F#4 A4  D5  A4
    E6  -   C6  G5  -   E5  | C3  G3  E4  G4  C5  G4
    D5  G5  B5  D6  -   B5  | D3  B3  D4  G4  B4  G4
    C6  -   A5  F#5 -   A5  | D3  A3  D4  A4  C5  A4
    G5  -   -   -   -   -   | G2  D3  B3  D4  G4  -
"""


class Note(NamedTuple):
    """A note, with times in seconds and a MIDI velocity from 1 to 127."""

    start: float
    end: float
    pitch: int
    velocity: int = 80
    category: str | None = None
    """Garment category, which selects the instrument."""


class Chord(NamedTuple):
    """The pitches at a time when at least one note starts."""

    start: float
    onsets: frozenset[int]
    """Pitches that start at this time."""
    sounding: frozenset[int]
    """`onsets` and the pitches sustained from earlier chords."""


def format_pitch(pitch: int) -> str:
    """Return the scientific pitch name of a MIDI number: 60 is C4."""
    return f"{_PITCH_CLASS_NAMES[pitch % 12]}{pitch // 12 - 1}"


def group_chords(notes: Iterable[Note]) -> list[Chord]:
    """Return the chords in time order, transposed by octaves into the piano's range."""
    chords = []
    end_times: dict[int, float] = {}
    for group in _group_by_onset(notes):
        start = group[0].start
        end_times = {
            pitch: end for pitch, end in end_times.items() if end > start + _ONSET_TOLERANCE_SECONDS
        }
        pitches = [_transpose_into_range(note.pitch) for note in group]
        for pitch, note in zip(pitches, group, strict=True):
            end_times[pitch] = max(note.end, end_times.get(pitch, 0))
        chords.append(Chord(start, frozenset(pitches), frozenset(end_times)))
    return chords


def _group_by_onset(notes: Iterable[Note]) -> Iterator[list[Note]]:
    group: list[Note] = []
    for note in sorted(notes, key=lambda note: note.start):
        if group and note.start > group[0].start + _ONSET_TOLERANCE_SECONDS:
            yield group
            group = []
        group.append(note)
    if group:
        yield group


def _transpose_into_range(pitch: int) -> int:
    while pitch not in PIANO_PITCHES:
        pitch += 12 if pitch < PIANO_PITCHES.start else -12
    return pitch


def build_default_tune() -> list[Note]:
    """Return the default reference music. Left-hand notes are sustained to the end of the bar."""
    pitches = {format_pitch(pitch): pitch for pitch in PIANO_PITCHES}
    notes: list[Note] = []
    for bar, line in enumerate(_DEFAULT_TUNE.strip().splitlines()):
        right_hand, left_hand = (hand.split() for hand in line.split("|"))
        times = [(6 * bar + quaver) * _QUAVER_SECONDS for quaver in range(7)]
        for quaver, name in enumerate(right_hand):
            if name == "-":
                notes[-1] = notes[-1]._replace(end=times[quaver + 1])
            else:
                notes.append(Note(times[quaver], times[quaver + 1], pitches[name]))
        notes += [
            Note(times[quaver], times[-1], pitches[name])
            for quaver, name in enumerate(left_hand)
            if name != "-"
        ]
    return sorted(notes)
