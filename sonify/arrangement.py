"""Arranges dated sets of styles as notes: dates set the timing, and popularity the velocity."""

from collections.abc import Mapping, Sequence
from datetime import date
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sonify.notes import Note

MAX_CHORDS = 200
MAX_SECONDS = 180
MAX_VELOCITY = 112

_MIN_VELOCITY, _DEFAULT_VELOCITY = 56, 84
_MIN_INTERVAL_SECONDS, _MEDIAN_INTERVAL_SECONDS, _MAX_INTERVAL_SECONDS = 0.4, 1.0, 4.0
_MAX_NOTE_SECONDS = 2.4


class StyleSet(NamedTuple):
    """The styles of a shipment or a look, or the leading styles of a week."""

    day: date | None
    popularity: Mapping[int, float | None]
    """By style index; None if unknown."""


class TimedChord(NamedTuple):
    """A style set with its start and end in seconds."""

    day: date | None
    start: float
    end: float
    velocities: Mapping[int, int]
    """By style index."""


def schedule_chords(style_sets: Sequence[StyleSet]) -> list[TimedChord]:
    """Time the latest style sets that fit within `MAX_CHORDS` and `MAX_SECONDS`."""
    style_sets = style_sets[-MAX_CHORDS:]
    days = [style_set.day for style_set in style_sets]
    intervals = np.array([*_compute_intervals(days), _MAX_NOTE_SECONDS])
    chord_count = int((intervals[::-1].cumsum() <= MAX_SECONDS).sum())
    style_sets, intervals = style_sets[-chord_count:], intervals[-chord_count:]
    velocities = _compute_velocities(style_sets)
    starts = (intervals.cumsum() - intervals).round(3)
    return [
        TimedChord(
            day,
            start,
            round(start + min(0.95 * interval, _MAX_NOTE_SECONDS), 3),
            {style: velocities[value] for style, value in popularity.items()},
        )
        for (day, popularity), start, interval in zip(
            style_sets, starts.tolist(), intervals.tolist(), strict=True
        )
    ]


def _compute_intervals(days: list[date | None]) -> np.ndarray:
    """Return seconds between onsets, proportional to days and clipped to a perceptible rhythm."""
    day_gaps = np.array(
        [
            (later - earlier).days if earlier and later else np.nan
            for earlier, later in pairwise(days)
        ]
    )
    median_gap = np.median(day_gaps[day_gaps > 0]) if (day_gaps > 0).any() else np.nan
    intervals = np.nan_to_num(day_gaps / median_gap, nan=1) * _MEDIAN_INTERVAL_SECONDS
    return intervals.clip(_MIN_INTERVAL_SECONDS, _MAX_INTERVAL_SECONDS)


def _compute_velocities(style_sets: Sequence[StyleSet]) -> dict[float | None, int]:
    """Map each popularity to a velocity by rank, since ratings cluster near the maximum."""
    values = sorted(
        {
            value
            for _, popularity in style_sets
            for value in popularity.values()
            if value is not None
        }
    )
    velocities = np.linspace(_MIN_VELOCITY, MAX_VELOCITY, len(values))
    if len(values) == 1:
        velocities[0] = _DEFAULT_VELOCITY
    return {None: _DEFAULT_VELOCITY, **dict(zip(values, map(round, velocities), strict=True))}


def arrange_notes(
    chords: Sequence[TimedChord], pitches: np.ndarray, categories: Sequence[str | None]
) -> list[Note]:
    """Return one note for each pitch of each chord. Of styles on one pitch, the loudest is used.

    Args:
        pitches: MIDI number of each style, shape (style_count,).
        categories: Garment category of each style.
    """
    notes = []
    for chord in chords:
        by_velocity = sorted((velocity, style) for style, velocity in chord.velocities.items())
        loudest = {
            int(pitches[style]): (velocity, categories[style]) for velocity, style in by_velocity
        }
        notes += [Note(chord.start, chord.end, pitch, *loudest[pitch]) for pitch in sorted(loudest)]
    return notes
