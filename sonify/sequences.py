"""Queries for the sequences that can be sonified: shipments, magazine looks and market weeks."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from typing import Literal

from warehouse.database import load_query, load_script
from warehouse.errors import TrendloomError
from warehouse.publication import open_publication
from warehouse.published import open_published
from warehouse.scope import Scope
from warehouse.taxonomy import CATEGORIES
from warehouse.user_data import read_user_data
from warehouse.workspace import Workspace
lazy from sonify.arrangement import StyleSet

type SequenceKind = Literal["client", "magazine", "market"]

_MAX_HISTORY_GARMENTS = 100_000
_STYLES_PER_WEEK = 5
_SUGGESTED_NAME_COUNT = 5
_TITLES = {
    "client": "Shipments to {}",
    "magazine": "Looks from {}",
    "market": "The market's leading styles, week by week",
}
_REQUIREMENTS = {
    "client": "two shipments to one client (`trendloom import shipments FILE`)",
    "magazine": "two looks from a magazine or a directory of photos (`trendloom run SOURCE`)",
    "market": "a shop read in full in two different weeks (`trendloom run SOURCE`)",
}


@dataclass(frozen=True, slots=True)
class SequenceSummary:
    """A sequence with its chord count and date range. The field names are CSV headers."""

    kind: SequenceKind
    name: str
    chords: int
    first_on: date | None
    last_on: date | None

    @property
    def title(self) -> str:
        """The heading that users see."""
        return _TITLES[self.kind].format(self.name)


@dataclass(frozen=True, slots=True)
class Style:
    """A style with its most typical garment. One that is only a label in a file has no id."""

    style_id: int | None
    name: str
    category: str | None
    product_id: str | None
    url: str | None
    photo_id: str | None
    box: list[float] | None


@dataclass(frozen=True, slots=True)
class EmbeddedStyle(Style):
    """A style with the embedding of its most typical garment."""

    embedding: tuple[float, ...] | None


@dataclass(frozen=True, slots=True)
class _ChordRow:
    sequence_name: str
    day: date | None
    style_indexes: list[int]
    popularities: list[float | None]


@dataclass(frozen=True)
class History:
    """The data that a sequence's mappings are fitted to."""

    styles: list[EmbeddedStyle]
    """A `StyleSet` refers to them by index."""
    sequences: dict[str, list[StyleSet]]
    """By name: the requested sequence and, for a client, those of other clients."""
    is_simulated: bool


_PUBLISHED_SEQUENCES = load_query(__file__, "published_sequences", SequenceSummary)
_CLIENT_SEQUENCES = load_query(__file__, "client_sequences", SequenceSummary)
_SHIPMENT_HISTORY = load_script(__file__, "shipment_history")
_CREATE_EVENTS = {kind: load_script(__file__, f"create_{kind}_events") for kind in _TITLES}
_EVENT_STYLES = load_query(__file__, "event_styles", EmbeddedStyle)
_EVENT_CHORDS = load_query(__file__, "event_chords", _ChordRow)


def list_sequences(workspace: Workspace, client_limit: int = 100) -> list[SequenceSummary]:
    """Return the sequences of at least two chords, by kind and then longest first."""
    sequences = _fetch_sequences(workspace, None, client_limit)
    return [sequence for sequence in sequences if sequence.chords > 1]


def select_sequences(
    workspace: Workspace, kind: SequenceKind | None, name: str | None
) -> list[SequenceSummary]:
    """Return the sequence `name`, else the longest of `kind`, else the longest of each kind."""
    if kind and name is not None:
        for sequence in _fetch_sequences(workspace, name, 1):
            if (sequence.kind, sequence.name) == (kind, name):
                return [sequence]
    sequences = [
        sequence
        for sequence in list_sequences(workspace, _SUGGESTED_NAME_COUNT)
        if kind in (None, sequence.kind)
    ]
    if not sequences:
        requirement = _REQUIREMENTS[kind] if kind else ";\n  or ".join(_REQUIREMENTS.values())
        raise TrendloomError(f"There is no sequence to set to music. It takes {requirement}.")
    if name is not None:
        names = ", ".join(sequence.name for sequence in sequences[:_SUGGESTED_NAME_COUNT])
        raise TrendloomError(f"There is no {kind} {name!r}. The longest are: {names}.")
    return [next(group) for _, group in groupby(sequences, lambda sequence: sequence.kind)]


def _fetch_sequences(
    workspace: Workspace, client: str | None, client_limit: int
) -> list[SequenceSummary]:
    with open_published(workspace) as published:
        sequences = published.fetch_all(_PUBLISHED_SEQUENCES)
    with read_user_data(workspace) as user_data:
        return user_data.fetch_all(_CLIENT_SEQUENCES, name=client, limit=client_limit) + sequences


def load_history(workspace: Workspace, kind: SequenceKind, name: str) -> History:
    """Load a sequence. Shipments are read from the user data, so an import needs no run."""
    shipments = None
    if kind == "client":
        with read_user_data(workspace) as user_data:
            shipments = user_data.fetch_arrow(
                _SHIPMENT_HISTORY, name=name, limit=_MAX_HISTORY_GARMENTS
            )
    with open_publication(workspace) as publication:
        publication.database.execute(
            _CREATE_EVENTS[kind],
            name=name,
            limit=_MAX_HISTORY_GARMENTS,
            styles_per_week=_STYLES_PER_WEEK,
            shipment_history=shipments,
            categories=list(CATEGORIES),
        )
        styles = publication.database.fetch_all(_EVENT_STYLES)
        chords = publication.database.fetch_all(_EVENT_CHORDS)
        is_simulated = publication.is_simulated(Scope([name] if kind == "magazine" else []))
    sequences = defaultdict(list)
    for chord in chords:
        popularity = dict(zip(chord.style_indexes, chord.popularities, strict=True))
        sequences[chord.sequence_name].append(StyleSet(chord.day, popularity))
    return History(styles, dict(sequences), is_simulated)
