"""Renders notes to WAV by additive synthesis of decaying harmonics, with no sound font."""

import wave
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sonify.instruments import INSTRUMENTS, Instrument
from sonify.notes import Note

_SAMPLE_RATE = 22_050
_RELEASE_SAMPLES = round(0.35 * _SAMPLE_RATE)
_MAX_HARMONIC_HERTZ = 6_000
"""Higher harmonics are shrill, and those above the Nyquist frequency would alias."""
_PEAK_AMPLITUDE = 0.85


def write_wav(notes: Sequence[Note], path: Path) -> None:
    """Write a 16-bit stereo file."""
    frames = (_mix_notes(notes) * 32767).round().astype(np.int16)
    with wave.open(str(path), "wb") as file:
        file.setnchannels(2)
        file.setsampwidth(2)
        file.setframerate(_SAMPLE_RATE)
        file.writeframes(frames.tobytes())


def _mix_notes(notes: Sequence[Note]) -> np.ndarray:
    """Return normalised audio of shape (sample_count, 2). Every envelope starts and ends at 0."""
    events_by_tone: dict[tuple[int, str | None], list[tuple[int, int, int]]] = defaultdict(list)
    for note in notes:
        length = _count_samples(note.end - note.start) + _RELEASE_SAMPLES
        event = _count_samples(note.start), length, note.velocity
        events_by_tone[note.pitch, note.category].append(event)
    sample_count = max(
        start + length for events in events_by_tone.values() for start, length, _ in events
    )
    mix = np.zeros((2, sample_count), np.float32)
    release = _build_ramp(_RELEASE_SAMPLES)[::-1]
    for (pitch, category), events in events_by_tone.items():
        instrument = INSTRUMENTS[category]
        tone = _synthesize_tone(pitch, instrument, max(length for _, length, _ in events))
        gains = np.sqrt(np.array([[1 - instrument.pan], [1 + instrument.pan]], np.float32))
        for start, length, velocity in events:
            samples = tone[:length] * (velocity / 127) ** 1.5
            samples[-_RELEASE_SAMPLES:] *= release
            mix[:, start : start + length] += gains * samples
    return (mix * (_PEAK_AMPLITUDE / np.abs(mix).max())).T


def _synthesize_tone(pitch: int, instrument: Instrument, length: int) -> np.ndarray:
    """Return `length` samples, in which higher harmonics decay faster, as on a string."""
    frequency = 440 * 2 ** ((pitch - 69) / 12)
    seconds = np.arange(length) / _SAMPLE_RATE
    cycles = frequency * seconds
    phase = (2 * np.pi * (cycles - np.floor(cycles))).astype(np.float32)
    decay = (seconds / instrument.decay_seconds).astype(np.float32)
    tone = np.zeros(length, np.float32)
    for harmonic, amplitude in enumerate((1, *instrument.overtones), 1):
        if amplitude and harmonic * frequency < _MAX_HARMONIC_HERTZ:
            tone += amplitude * np.sin(harmonic * phase) * np.exp(-(harmonic**0.5) * decay)
    attack_samples = _count_samples(instrument.attack_seconds)
    tone[:attack_samples] *= _build_ramp(attack_samples)
    # Attenuate high pitches, which are perceived as louder.
    return tone * 0.5 ** (max(pitch - 60, 0) / 36)


def _build_ramp(length: int) -> np.ndarray:
    return np.sin(np.linspace(0, np.pi / 2, length, dtype=np.float32)) ** 2


def _count_samples(seconds: float) -> int:
    return round(seconds * _SAMPLE_RATE)
