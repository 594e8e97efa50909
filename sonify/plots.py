"""PNG plots of a piece: its piano roll, its statistics, and contact sheets of its garments."""

import math
import textwrap
from collections.abc import Sequence
from itertools import batched, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from PIL import Image, ImageOps

from sonify.arrangement import MAX_VELOCITY, TimedChord
from sonify.fonts import fit_text
from sonify.instruments import INSTRUMENTS
from sonify.mapping import PitchMapping
from sonify.notes import Note, format_pitch
from warehouse.files import atomic_write

SHEET_COLUMNS = 8

_DPI = 72
"""Makes a point equal to a pixel, the unit of every length in this module."""
_WIDTH, _MARGIN, _HEADER_HEIGHT = 1400, 56, 104
_CONTENT_WIDTH = _WIDTH - 2 * _MARGIN
_PHOTO_WIDTH, _PHOTO_HEIGHT, _CARD_WIDTH, _CARD_HEIGHT = 150, 146, 162, 226
_TEXT_COLOUR, _MUTED_COLOUR, _ACCENT_COLOUR = "#23201c", "#6b655c", "#8a3b2a"
_FILL_COLOUR, _GRID_COLOUR = "#f5f2ec", "#d9d3c7"
_BLACK_KEY_CLASSES = (1, 3, 6, 8, 10)
_MAX_PITCH_TICKS = 10
_MIN_DATE_TICK_SPACING = 110
_STATISTIC_CAPTIONS = {
    "histogram": "Each bar is a share of all the notes, or of all the garments.",
    "association": "The darker a cell, the more often its row and its column come together.",
    "transition": "The darker a cell, the likelier it is that its column follows its row.",
}


class Card(NamedTuple):
    """A style on a contact sheet."""

    photo: Image.Image | None
    pitch: int
    name: str
    category: str | None


def plot_piano_roll(notes: Sequence[Note], chords: Sequence[TimedChord], title: str) -> Figure:
    """Plot pitch against time, coloured by category and shaded by velocity."""
    pitches = range(min(note.pitch for note in notes) - 2, max(note.pitch for note in notes) + 3)
    height = min(20 * len(pitches), 560)
    caption = "Each bar is a style. The deeper its colour, the louder it is."
    figure = _create_figure(height + 96, title, caption)
    axes = _add_axes(figure, _MARGIN, _HEADER_HEIGHT, _CONTENT_WIDTH, height)
    duration = chords[-1].end
    black_keys = [Note(0, duration, pitch) for pitch in pitches if pitch % 12 in _BLACK_KEY_CLASSES]
    _draw_note_bars(axes, black_keys, facecolors=_FILL_COLOUR, zorder=0)
    colours = [(INSTRUMENTS[note.category].colour, note.velocity / MAX_VELOCITY) for note in notes]
    _draw_note_bars(axes, notes, facecolors=colours, edgecolors="white", linewidths=0.5, zorder=2)

    pitch_ticks = [pitch for pitch in pitches if pitch % 12 == 0 or len(pitches) <= 12]
    axes.set_yticks(pitch_ticks, map(format_pitch, pitch_ticks))
    time_ticks = [chords[0]]
    for chord in chords:
        if (
            chord.start - time_ticks[-1].start
        ) / duration * _CONTENT_WIDTH > _MIN_DATE_TICK_SPACING:
            time_ticks.append(chord)
    labels = [str(chord.day or f"{chord.start:.0f} s") for chord in time_ticks]
    axes.set_xticks([chord.start for chord in time_ticks], labels)
    axes.set(xlim=(0, duration), ylim=(pitches[0] - 0.5, pitches[-1] + 0.5))
    axes.grid(color=_GRID_COLOUR)
    categories = {note.category for note in notes}
    handles = [
        Patch(color=instrument.colour, label=category or "other")
        for category, instrument in INSTRUMENTS.items()
        if category in categories
    ]
    figure.legend(
        handles=handles,
        loc="lower center",
        ncols=len(handles),
        fontsize=14,
        handlelength=0.8,
        frameon=False,
    )
    return figure


def _draw_note_bars(axes: Axes, notes: Sequence[Note], **style: Any) -> None:
    rectangles = [
        [(start, pitch - 0.5), (end, pitch - 0.5), (end, pitch + 0.5), (start, pitch + 0.5)]
        for start, end, pitch, *_ in notes
    ]
    axes.add_collection(PolyCollection(rectangles, **style), autolim=False)


def plot_statistics(mapping: PitchMapping, title: str) -> Figure:
    """Plot the reference music's statistic beside the styles', before and after permutation."""
    side, top = 380, _HEADER_HEIGHT + 36
    figure = _create_figure(side + 92, title, _STATISTIC_CAPTIONS[mapping.method])
    panels = {"Pitches in the reference music": mapping.reference} | {
        f"Styles {stage}: distance {mapping.compute_distance(statistic):.3f}": statistic
        for stage, statistic in (("before", mapping.initial), ("after", mapping.permuted))
    }
    maximum = 1.05 * max(statistic.max() for statistic in panels.values()) or 1
    size = len(mapping.matched_pitches)
    ticks = range(0, size, math.ceil(size / _MAX_PITCH_TICKS))
    labels = [format_pitch(mapping.matched_pitches[tick]) for tick in ticks]
    colour_map = LinearSegmentedColormap.from_list("accent", ["white", _ACCENT_COLOUR])
    for index, (heading, statistic) in enumerate(panels.items()):
        left = _MARGIN + index * (_CONTENT_WIDTH - side) // 2
        _draw_text(figure, left, top - 14, heading, 17)
        axes = _add_axes(figure, left, top, side, side)
        axes.set_xticks(ticks, labels)
        edges = np.arange(size + 1) - 0.5
        if statistic.ndim == 1:
            axes.stairs(statistic, edges, fill=True, color=_ACCENT_COLOUR)
            axes.set(xlim=edges[[0, -1]], ylim=(0, maximum))
            axes.locator_params("y", nbins=4)
        else:
            # A square-root scale keeps small values visible beside a few large ones.
            norm = PowerNorm(0.5, 0, maximum)
            axes.pcolormesh(edges, edges, statistic, cmap=colour_map, norm=norm)
            axes.set_yticks(ticks, labels)
            axes.invert_yaxis()
    return figure


def plot_legend(cards: Sequence[Card], title: str) -> Figure:
    """Plot each style's photo with its note."""
    caption = "The note that each style plays, from the lowest to the highest."
    return _plot_contact_sheet(list(batched(cards, SHEET_COLUMNS, strict=False)), title, caption)


def plot_lookbook(outfits: Sequence[Sequence[Card]], title: str) -> Figure:
    """Plot up to `SHEET_COLUMNS` outfits as columns, with clothes above accessories."""
    order = list(INSTRUMENTS)
    columns = [sorted(cards, key=lambda card: order.index(card.category)) for cards in outfits]
    caption = "Each column is what one chord would wear."
    return _plot_contact_sheet(list(zip_longest(*columns)), title, caption)


def _plot_contact_sheet(rows: Sequence[Sequence[Card | None]], title: str, caption: str) -> Figure:
    figure = _create_figure(_CARD_HEIGHT * len(rows) + 12, title, caption)
    for row, cards in enumerate(rows):
        for column, card in enumerate(cards):
            if card:
                left, top = _MARGIN + column * _CARD_WIDTH, _HEADER_HEIGHT + row * _CARD_HEIGHT
                _draw_card(figure, card, left, top)
    return figure


def _draw_card(figure: Figure, card: Card, left: int, top: int) -> None:
    tile = Image.new("RGBA", (_PHOTO_WIDTH, _PHOTO_HEIGHT + 4), INSTRUMENTS[card.category].colour)
    photo = card.photo or Image.new("RGB", (1, 1), _FILL_COLOUR)
    tile.paste(ImageOps.pad(photo, (_PHOTO_WIDTH, _PHOTO_HEIGHT), color=_FILL_COLOUR))
    bottom = top + tile.height
    figure.figimage(np.asarray(tile), left, int(figure.bbox.height) - bottom, origin="upper")
    if not card.photo:
        _draw_text(figure, left + 44, top + 78, "no photo", 14, _MUTED_COLOUR)
    _draw_text(figure, left, bottom + 22, format_pitch(card.pitch), 18)
    lines = textwrap.wrap(card.name, 22, max_lines=2, placeholder="\N{HORIZONTAL ELLIPSIS}")
    for index, line in enumerate(lines):
        _draw_text(figure, left, bottom + 41 + 16 * index, line, 12, _MUTED_COLOUR, _CARD_WIDTH - 6)


def save_figure(figure: Figure, path: Path) -> None:
    """Write a PNG atomically. Stronger compression would take longer than composing."""
    with atomic_write(path) as temporary_path:
        FigureCanvasAgg(figure).print_png(
            temporary_path, metadata={"Software": None}, pil_kwargs={"compress_level": 1}
        )


def _create_figure(content_height: int, title: str, caption: str) -> Figure:
    size = _WIDTH / _DPI, (_HEADER_HEIGHT + content_height) / _DPI
    figure = Figure(size, _DPI, facecolor="white")
    _draw_text(figure, _MARGIN, 45, title, 24)
    _draw_text(figure, _MARGIN, 74, caption, 16, _MUTED_COLOUR)
    return figure


def _add_axes(figure: Figure, left: int, top: int, width: int, height: int) -> Axes:
    total_height = figure.bbox.height
    bottom = 1 - (top + height) / total_height
    axes = figure.add_axes((left / _WIDTH, bottom, width / _WIDTH, height / total_height))
    axes.spines[:].set_color(_GRID_COLOUR)
    axes.tick_params(color=_GRID_COLOUR, labelcolor=_MUTED_COLOUR, labelsize=12)
    axes.set_axisbelow(True)
    return axes


def _draw_text(
    figure: Figure,
    left: int,
    baseline: int,
    text: str,
    size: int,
    colour: str = _TEXT_COLOUR,
    max_width: int = _CONTENT_WIDTH,
) -> None:
    """Draw one line literally, never as mathtext or TeX. `baseline` is measured from the top."""
    text, font = fit_text(text, size, max_width)
    x, y = left / _WIDTH, 1 - baseline / figure.bbox.height
    figure.text(x, y, text, color=colour, fontproperties=font, parse_math=False, usetex=False)
