import csv
import struct

import mido
import numpy as np
import pytest
from mido import Message, MetaMessage

from sonify.instruments import INSTRUMENTS
from sonify.midi import MAX_FILE_BYTES, read_midi, write_midi
from sonify.notes import Note, build_default_tune, group_chords
from tests.support.fixtures import REAL_DATA_DIRECTORY, needs_real_data
from warehouse.errors import TrendloomError
from warehouse.taxonomy import CATEGORIES

TEMPI = [MetaMessage("set_tempo", tempo=10**6), MetaMessage("set_tempo", tempo=250_000, time=100)]
MELODY = [
    Message("note_on", note=60),
    Message("note_off", note=60, time=100),
    Message("note_on", note=64),
    Message("note_on", note=64, velocity=0, time=100),
]
DRUMS = [Message("note_on", channel=9, note=36), Message("note_off", channel=9, note=36, time=50)]


def save_midi(tmp_path, tracks, kind=1, ticks=100):
    tracks = [mido.merge_tracks(tracks)] if kind == 0 else list(map(mido.MidiTrack, tracks))
    mido.MidiFile(type=kind, ticks_per_beat=ticks, tracks=tracks).save(tmp_path / "song.mid")
    return tmp_path / "song.mid"


@pytest.mark.parametrize("kind", [0, 1])
def test_tempo_changes_are_applied_and_percussion_is_skipped(tmp_path, kind):
    notes = read_midi(save_midi(tmp_path, [TEMPI, MELODY, DRUMS], kind))
    assert notes == [Note(0, 1, 60, 64), Note(1, 1.25, 64, 64)]


def build_riff_chunk(chunk_type, payload):
    return struct.pack("<4sI", chunk_type, len(payload)) + payload + bytes(len(payload) % 2)


@pytest.mark.parametrize("is_rmid", [False, True])
def test_unknown_chunks_are_skipped_in_plain_and_rmid_files(tmp_path, is_rmid):
    path = save_midi(tmp_path, [TEMPI, MELODY])
    expected = read_midi(path)
    unknown_chunk = struct.pack(">4sI", b"XFIH", 5) + b"MTrk!"
    content = path.read_bytes().replace(b"MTrk", unknown_chunk + b"MTrk") + unknown_chunk
    if is_rmid:
        chunks = {b"DISP": b"data!", b"data": content, b"DLS ": bytes(MAX_FILE_BYTES)}
        payload = b"".join(build_riff_chunk(*chunk) for chunk in chunks.items())
        content = build_riff_chunk(b"RIFF", b"RMID" + payload)
    path.write_bytes(content)
    assert read_midi(path) == expected


def test_smpte_timing_ignores_the_tempo(tmp_path):
    notes = read_midi(save_midi(tmp_path, [TEMPI, MELODY], ticks=-25 * 256 + 8))
    assert notes == [Note(0, 0.5, 60, 64), Note(0.5, 1, 64, 64)]


def test_retriggered_note_survives_the_previous_note_off(tmp_path):
    on, off = Message("note_on", note=60), Message("note_off", note=60)
    track = [on, on.copy(time=100), off, off.copy(time=200), on.copy(note=64)]
    notes = read_midi(save_midi(tmp_path, [track]))
    assert [note[:3] for note in notes] == [(0, 0.5, 60), (0.5, 1.5, 60), (1.5, 3.5, 64)]


@pytest.mark.parametrize(
    ("tracks", "options", "message"),
    [
        ([TEMPI, DRUMS], {}, "no pitched notes"),
        ([MELODY], {"kind": 2}, "type 2"),
        ([MELODY], {"ticks": 0}, "time division is 0"),
    ],
)
def test_unsupported_midi_names_the_cause(tmp_path, tracks, options, message):
    with pytest.raises(TrendloomError, match=message):
        read_midi(save_midi(tmp_path, tracks, **options))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a MIDI file"),
        (b"RIFF....WAVE", "not a MIDI file"),
        (b"RIFF....RMIDdata", "not a MIDI file"),
        (b"MThd\0\0", "truncated"),
        (b"MThd" + bytes(MAX_FILE_BYTES), "over the limit"),
    ],
    ids=range(5),
)
def test_invalid_file_names_the_cause(tmp_path, content, message):
    (tmp_path / "song.mid").write_bytes(content)
    with pytest.raises(TrendloomError, match=message):
        read_midi(tmp_path / "song.mid")


def test_corrupt_file_gives_notes_or_a_clear_error(tmp_path):
    path = save_midi(tmp_path, [[MetaMessage("key_signature", key="G"), *TEMPI], MELODY, DRUMS])
    content, random = np.frombuffer(path.read_bytes(), np.uint8), np.random.default_rng(0)
    outcomes = set()
    for _ in range(300):
        damaged = content.copy()
        damaged[random.integers(len(content), size=2)] = random.integers(256, size=2)
        path.write_bytes(damaged.tobytes())
        try:
            outcomes.add(bool(group_chords(read_midi(path))))
        except TrendloomError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_chords_include_sustained_pitches_and_tolerate_late_onsets():
    notes = [Note(0, 2, 48), Note(0.02, 1.01, 64), Note(1, 2, 67), Note(2, 3, 120)]
    assert [(set(c.onsets), set(c.sounding)) for c in group_chords(notes)] == [
        ({48, 64}, {48, 64}),
        ({67}, {48, 67}),
        ({108}, {108}),
    ]


def test_each_category_has_its_own_pitched_track(tmp_path):
    assert list(INSTRUMENTS) == [*CATEGORIES, None]
    notes = [
        Note(index, index + 0.5, 50 + index, 60 + index, name)
        for index, name in enumerate(INSTRUMENTS)
    ]
    write_midi(notes, tmp_path / "out.mid")
    tracks = mido.MidiFile(tmp_path / "out.mid").tracks[1:]
    assert [track.name for track in tracks] == [*CATEGORIES, "other"]
    read = [note[:4] for note in read_midi(tmp_path / "out.mid")]
    assert np.array(read) == pytest.approx(np.array([note[:4] for note in notes]))


def test_default_tune_has_complete_bars_in_g_major():
    chords = group_chords(build_default_tune())
    assert len(chords) == 16 * 6 - 1
    assert {pitch % 12 for chord in chords for pitch in chord.onsets} == {7, 9, 11, 0, 2, 4, 6}


@needs_real_data
def test_real_files_give_their_known_pitches():
    for row in csv.DictReader((REAL_DATA_DIRECTORY / "midi/index.csv").read_text().splitlines()):
        notes = read_midi(REAL_DATA_DIRECTORY / "midi" / row["file"])
        assert len({note.pitch for note in notes}) == int(row["melodic_pitches"])
        assert notes[-1].start < float(row["seconds"])
