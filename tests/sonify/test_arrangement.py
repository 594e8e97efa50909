"""Arrangement and synthesis of dated style sets, and decoding of chords into outfits."""

import wave
from datetime import date, timedelta

import numpy as np
import pytest

from sonify.arrangement import MAX_CHORDS, MAX_SECONDS, StyleSet, arrange_notes, schedule_chords
from sonify.decoding import Outfit, decode_chords
from sonify.instruments import INSTRUMENTS
from sonify.notes import PIANO_PITCHES, Chord, Note
from sonify.synthesis import write_wav

DAY = date(2026, 1, 1)


def build_style_sets(days):
    return [StyleSet(DAY + timedelta(day), {0: None}) for day in days]


def render_wav(notes, tmp_path):
    write_wav(notes, tmp_path / "out.wav")
    with wave.open(str(tmp_path / "out.wav")) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16).reshape(-1, 2)
        return samples / 32768, file.getframerate()


def test_timing_follows_the_dates_within_bounds():
    timed_chords = schedule_chords(build_style_sets([0, 7, 14, 28, 28, 35, 1000]))
    assert np.diff([timed_chord.start for timed_chord in timed_chords]) == pytest.approx(
        [1, 1, 2, 0.4, 1, 4]
    )


def test_undated_looks_are_evenly_spaced():
    assert [
        timed_chord.start for timed_chord in schedule_chords([StyleSet(None, {0: None})] * 3)
    ] == [0, 1, 2]


@pytest.mark.parametrize("days", [[0], [0] * 5000, range(5000), [n**2 for n in range(900)]])
def test_long_history_is_truncated_to_its_latest_part(days):
    timed_chords = schedule_chords(build_style_sets(days))
    assert len(timed_chords) <= MAX_CHORDS and timed_chords[-1].end <= MAX_SECONDS
    assert (timed_chords[0].start, timed_chords[-1].day) == (0, DAY + timedelta(days[-1]))


def test_velocity_follows_popularity_and_the_loudest_takes_a_shared_pitch():
    timed_chords = schedule_chords([StyleSet(DAY, {0: 0.9, 1: 0.2, 2: None, 3: 0.3})])
    notes = arrange_notes(timed_chords, np.array([60, 62, 64, 60]), ["top", "skirt", None, "dress"])
    assert [note[2:] for note in notes] == [(60, 112, "top"), (62, 56, "skirt"), (64, 84, None)]


def test_pitches_are_recovered_from_the_wav(tmp_path):
    """All 88 keys, in chords of four, on every instrument and at every velocity."""
    random = np.random.default_rng(0)
    pitches = np.array(PIANO_PITCHES).reshape(4, 22)
    chords = random.permuted(pitches - PIANO_PITCHES.start, axis=1).T.tolist()
    style_sets = [StyleSet(None, {style: random.random() for style in c}) for c in chords]
    timed_chords = schedule_chords(style_sets)
    sound, rate = render_wav(
        arrange_notes(timed_chords, pitches.ravel(), list(INSTRUMENTS) * 8), tmp_path
    )
    sound = sound.mean(axis=1)
    frequencies = 440 * 2 ** ((np.array(PIANO_PITCHES) - 69) / 12)
    for timed_chord, chord in zip(timed_chords, chords, strict=True):
        # Start after the previous chord has decayed.
        part = sound[
            round((timed_chord.start + 0.3) * rate) : round((timed_chord.start + 0.95) * rate)
        ]
        spectrum = np.abs(np.fft.rfft(part * np.hanning(len(part)), 10 * rate))
        strength = spectrum[(10 * frequencies).round().astype(int)]
        detected = []
        for _ in chord:  # Pick the peak, then suppress its harmonics and spectral leakage.
            detected.append(key := int(strength.argmax()))
            overtones = [key + step for step in (12, 19, 24, 28) if key + step < 88]
            strength[overtones] -= 0.2 * strength[key]
            strength[np.abs(frequencies - frequencies[key]) < 4] = 0
        assert sorted(detected) == chord


def test_dense_piece_neither_clips_nor_clicks(tmp_path):
    names = list(INSTRUMENTS)
    notes = [
        Note(0.4 * index, 0.4 * index + 0.38, pitch, 127, names[pitch % 11])
        for index in range(6)
        for pitch in range(30 + index % 2, 60, 2)
    ]
    sound, rate = render_wav(notes, tmp_path)
    assert 0.5 < np.abs(sound).max() < 0.9
    assert not sound[[0, -1]].any()
    # These notes have no harmonic over 1,300 Hz, whereas a click has every frequency.
    spectrum = np.fft.rfft(sound[:, 0])
    spectrum[np.fft.rfftfreq(len(sound), 1 / rate) < 3000] = 0
    assert np.abs(np.fft.irfft(spectrum)).max() < 0.001


def test_chords_are_decoded_to_wearable_outfits():
    categories = {48: "trousers", 55: "outerwear", 60: "top", 64: "top", 67: "dress"}
    sets = [{48, 55, 60, 64}, {84}, {48, 67}, {54}, {64}]
    chords = [
        Chord(index, frozenset(pitches), frozenset(pitches)) for index, pitches in enumerate(sets)
    ]
    assert decode_chords(chords, categories) == [
        Outfit(0, worn=[64, 55, 48], kept=[], spare=[60]),
        Outfit(1, worn=[60], kept=[48], spare=[]),
        Outfit(2, worn=[67], kept=[], spare=[48]),
        Outfit(3, worn=[55], kept=[67], spare=[]),
        Outfit(4, worn=[64], kept=[48], spare=[]),
    ]
