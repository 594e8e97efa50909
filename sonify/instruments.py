"""The instrument and the plot colour of each garment category."""

from typing import NamedTuple


class Instrument(NamedTuple):
    """A General MIDI program, and the parameters that approximate it in `synthesis`."""

    program: int
    """Zero-based."""
    overtones: tuple[float, ...]
    """Amplitudes of the second and higher harmonics, relative to the fundamental."""
    attack_seconds: float
    """Time to full amplitude."""
    decay_seconds: float
    """Time in which the fundamental's amplitude falls to 1/e."""
    pan: float
    """From -1 (left) to 1 (right)."""
    colour: str


INSTRUMENTS: dict[str | None, Instrument] = {
    "top": Instrument(0, (0.30, 0.12, 0.05), 0.008, 0.9, -0.15, "#b5452e"),  # Piano
    "outerwear": Instrument(42, (0.28, 0.18, 0.08), 0.060, 1.6, 0.45, "#2f6690"),  # Cello
    "dress": Instrument(46, (0.20, 0.06), 0.008, 1.0, -0.45, "#3d8361"),  # Harp
    "trousers": Instrument(24, (0.30, 0.16, 0.06), 0.008, 0.7, 0.2, "#c9921a"),  # Guitar
    "shorts": Instrument(12, (0, 0, 0.18), 0.006, 0.45, 0.6, "#2aa1a8"),  # Marimba
    "skirt": Instrument(73, (0.14, 0.05), 0.050, 1.5, -0.6, "#8d5a9e"),  # Flute
    "shoes": Instrument(45, (0.30, 0.10), 0.006, 0.4, 0.0, "#6b4a33"),  # Pizzicato
    "bag": Instrument(71, (0, 0.22, 0, 0.06), 0.040, 1.4, 0.35, "#d9739b"),  # Clarinet
    "hat": Instrument(11, (0, 0, 0.12), 0.006, 1.3, -0.35, "#8a9a2b"),  # Vibraphone
    "sunglasses": Instrument(8, (0.10, 0, 0.08), 0.006, 0.6, 0.7, "#27304d"),  # Celesta
    None: Instrument(4, (0.22, 0.04), 0.010, 1.1, 0.0, "#7d776d"),  # Electric piano
}
"""By category. None is for a style whose category is unknown."""
