"""Reads Standard MIDI Files, plain or in an RMID container, and writes plain ones."""

import io
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import mido

from sonify.instruments import INSTRUMENTS
from sonify.notes import Note
from warehouse.errors import TrendloomError

MAX_FILE_BYTES = 1_000_000

_MIDI_CHUNK_HEADER = struct.Struct(">4sI")
_RIFF_CHUNK_HEADER = struct.Struct("<4sI")
_PERCUSSION_CHANNEL = 9
_PITCHED_CHANNELS = [channel for channel in range(16) if channel != _PERCUSSION_CHANNEL]
_PAN_CONTROLLER = 10
_DEFAULT_TEMPO = 500_000
"""Microseconds per beat, until the first set_tempo message."""
_TICKS_PER_BEAT = 500
_TICKS_PER_SECOND = 1000
_UNTERMINATED_NOTE_SECONDS = 2


def read_midi(path: Path) -> list[Note]:
    """Return the pitched notes of a type 0 or 1 file, with its tempo changes applied."""
    notes = sorted(_extract_pitched_notes(_parse_midi(path)))
    if not notes:
        raise TrendloomError(f"{path} has no pitched notes. Drums (channel 10) are left out.")
    return notes


def _parse_midi(path: Path) -> mido.MidiFile:
    with path.open("rb") as file:
        content = _read_midi_bytes(file, MAX_FILE_BYTES + 1)
    if not content.startswith(b"MThd"):
        raise TrendloomError(f"{path} is not a MIDI file.")
    if len(content) > MAX_FILE_BYTES:
        raise TrendloomError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB for MIDI.")
    try:
        midi = mido.MidiFile(file=io.BytesIO(_remove_unknown_chunks(content)), clip=True)
    except (EOFError, OSError, ValueError, LookupError, mido.KeySignatureError) as error:
        cause = str(error) or "it is truncated"
        raise TrendloomError(f"{path} is a damaged MIDI file: {cause}.") from error
    if midi.type not in (0, 1):
        raise TrendloomError(f"{path} is MIDI of type {midi.type}. Save it as type 0 or 1.")
    if midi.ticks_per_beat < 0:
        _convert_smpte_timing(midi)
    if not midi.ticks_per_beat:
        raise TrendloomError(f"{path} is a damaged MIDI file: its time division is 0.")
    return midi


def _read_midi_bytes(file: BinaryIO, max_size: int) -> bytes:
    """Read up to `max_size` bytes of `file`, or of its `data` chunk if it is an RMID container."""
    signature = file.read(12)
    if (signature[:4], signature[8:]) != (b"RIFF", b"RMID"):
        return signature + file.read(max_size - len(signature))
    while len(header := file.read(_RIFF_CHUNK_HEADER.size)) == _RIFF_CHUNK_HEADER.size:
        chunk_type, size = _RIFF_CHUNK_HEADER.unpack(header)
        if chunk_type == b"data":
            return file.read(min(size, max_size))
        file.seek(size + size % 2, io.SEEK_CUR)
    return b""


def _remove_unknown_chunks(content: bytes) -> bytes:
    """Keep header and track chunks. The standard says to skip others, but mido rejects them."""
    chunks, offset = [], 0
    while offset + _MIDI_CHUNK_HEADER.size <= len(content):
        chunk_type, size = _MIDI_CHUNK_HEADER.unpack_from(content, offset)
        end = offset + _MIDI_CHUNK_HEADER.size + size
        if offset == 0 or chunk_type == b"MTrk":
            chunks.append(content[offset:end])
        offset = end
    return b"".join(chunks)


def _convert_smpte_timing(midi: mido.MidiFile) -> None:
    """Express an SMPTE time division in beats. SMPTE timing ignores the file's tempo."""
    negative_frame_rate, ticks_per_frame = divmod(midi.ticks_per_beat, 256)
    midi.ticks_per_beat = -negative_frame_rate * ticks_per_frame / 2
    for track in midi.tracks:
        for message in track:
            if message.type == "set_tempo":
                message.tempo = _DEFAULT_TEMPO


def _extract_pitched_notes(midi: mido.MidiFile) -> Iterator[Note]:
    """Yield the notes outside the percussion channel. Retriggering a pitch ends its note."""
    active_notes: dict[tuple[int, int], Note] = {}
    retrigger_times: dict[tuple[int, int], float] = {}
    now = 0.0
    for message in midi:
        now += message.time
        if message.type in ("note_on", "note_off") and message.channel != _PERCUSSION_CHANNEL:
            key = (message.channel, message.note)
            is_onset = message.type == "note_on" and message.velocity > 0
            if not is_onset and retrigger_times.pop(key, None) == now:
                continue  # The previous note's note_off, written after the next note_on.
            if key in active_notes:
                if is_onset and active_notes[key].start < now:
                    retrigger_times[key] = now
                yield active_notes.pop(key)._replace(end=now)
            if is_onset:
                active_notes[key] = Note(
                    now, now + _UNTERMINATED_NOTE_SECONDS, key[1], message.velocity
                )
    yield from active_notes.values()


def write_midi(notes: Sequence[Note], path: Path) -> None:
    """Write a type 1 file with a track, a channel and an instrument for each category."""
    midi = mido.MidiFile(type=1, ticks_per_beat=_TICKS_PER_BEAT)
    midi.add_track("Trendloom").append(mido.MetaMessage("set_tempo", tempo=_DEFAULT_TEMPO))
    for channel, (category, instrument) in zip(
        _PITCHED_CHANNELS, INSTRUMENTS.items(), strict=False
    ):
        if track_notes := [note for note in notes if note.category == category]:
            pan = round(64 + 63 * instrument.pan)
            track = midi.add_track(category or "other")
            track.append(
                mido.Message("program_change", channel=channel, program=instrument.program)
            )
            track.append(
                mido.Message("control_change", channel=channel, control=_PAN_CONTROLLER, value=pan)
            )
            track.extend(_build_messages(track_notes, channel))
    midi.save(path)


def _build_messages(notes: Sequence[Note], channel: int) -> Iterator[mido.Message]:
    events = sorted(
        (round(seconds * _TICKS_PER_SECOND), message_type, note.pitch, note.velocity)
        for note in notes
        for seconds, message_type in ((note.start, "note_on"), (note.end, "note_off"))
    )
    previous_tick = 0
    for tick, message_type, pitch, velocity in events:
        yield mido.Message(
            message_type, channel=channel, note=pitch, velocity=velocity, time=tick - previous_tick
        )
        previous_tick = tick
