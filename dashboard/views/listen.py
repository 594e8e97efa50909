"""Listen: a sequence as music under three mappings, with a piano roll and a legend."""

import re
from dataclasses import astuple

import streamlit as st

from dashboard.page import Page
from sonify.pieces import MusicPiece, list_pieces
from sonify.sequences import list_sequences
lazy from sonify.composition import CompositionRequest, compose_pieces

_MAPPING_DESCRIPTIONS = {
    "histogram": "Common styles get common notes.",
    "association": "Styles seen together get notes heard together.",
    "transition": "Styles that follow each other get notes that do.",
}


def render_page(page: Page) -> None:
    """Render the latest piece of the selected sequence, and a button that composes a new one."""
    sequences = {sequence.title: sequence for sequence in list_sequences(page.workspace)}
    if not sequences:
        page.render_notice(
            "There is nothing to play. It takes a shop read over some weeks, a magazine's looks, "
            "or your shipments (trendloom import shipments FILE)."
        )
        return
    title = st.selectbox("What to hear", sequences, key="hear", bind="query-params", width=460)
    sequence = sequences[title]
    pieces = list_pieces(page.workspace, 1, kind=sequence.kind, name=sequence.name)
    if piece := next(filter(_has_all_files, pieces), None):
        _render_piece(page, piece, title)
    else:
        page.render_heading(
            "", "Each style gets a note, and each week, look or shipment becomes a chord."
        )
    if st.button("Compose it again" if piece else "Compose it"):
        with st.spinner("Composing"):
            compose_pieces(
                page.workspace, CompositionRequest(kind=sequence.kind, name=sequence.name)
            )
        st.rerun()


def _has_all_files(piece: MusicPiece) -> bool:
    return all(path.exists() for mapping in piece.mappings for path in astuple(mapping.files))


def _render_piece(page: Page, piece: MusicPiece, sequence_title: str) -> None:
    mappings = {mapping.mapping: mapping for mapping in piece.mappings}
    titles = {name: f"By {name}" for name in _MAPPING_DESCRIPTIONS}
    for column, (name, title) in zip(st.columns(len(titles)), titles.items(), strict=True):
        with column:
            page.render_heading(title, _MAPPING_DESCRIPTIONS[name])
            st.audio(mappings[name].files.wav, alt=f"The piece, mapped by {name}")
    name = page.render_tabs("listen", "mapping", titles, hear=sequence_title)
    files = mappings[name].files
    st.image(files.piano_roll, width="stretch", alt="Each note against time")
    page.render("note_legend", entries=mappings[name].legend)
    file_stem = "-".join([*re.findall(r"\w+", sequence_title.lower()), "by", name])
    page.render_download("Download MIDI", files.midi.read_bytes, f"{file_stem}.mid", "audio/midi")
    page.render_download("Download WAV", files.wav.read_bytes, f"{file_stem}.wav", "audio/wav")
