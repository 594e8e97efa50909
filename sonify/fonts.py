"""Makes text in any script legible in a matplotlib figure, by font fallback or transliteration."""

import unicodedata
from functools import lru_cache
from pathlib import Path

from anyascii import anyascii
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.textpath import text_to_path

_DEFAULT_FAMILY = "DejaVu Sans"
"""Bundled with matplotlib. It covers Latin, Greek, Cyrillic, Hebrew and Arabic."""
_PLACEHOLDER_FAMILY = "Last Resort"
"""Bundled with matplotlib. It draws every character as a box."""
_REGULAR_WEIGHT = 400
_MAX_CHARACTERS = 200


@lru_cache(maxsize=1024)
def fit_text(text: str, size: float, max_width: float) -> tuple[str, FontProperties]:
    """Return `text` as one drawable line, and a font with the fallback families that it needs.

    Args:
        size: Font size in points.
        max_width: Width in points beyond which the line is truncated with an ellipsis.
    """
    words = unicodedata.normalize("NFC", text[:_MAX_CHARACTERS]).split()
    text = " ".join(map(_transliterate_if_undrawable, words))
    families = dict.fromkeys([_DEFAULT_FAMILY, *filter(None, map(_find_font_family, text))])
    font = FontProperties(family=list(families), size=size)
    while (width := text_to_path.get_text_width_height_descent(text, font, False)[0]) > max_width:
        text = text[: max(int(len(text) * max_width / width) - 2, 0)] + "\N{HORIZONTAL ELLIPSIS}"
    return text, font


def _transliterate_if_undrawable(word: str) -> str:
    if all(map(_find_font_family, word)):
        return word
    return "".join(filter(str.isprintable, anyascii(word)))


@lru_cache(maxsize=8192)
def _find_font_family(character: str) -> str | None:
    """Return an installed family with a glyph for `character`, preferring regular sans-serif."""
    entries = sorted(
        fontManager.ttflist,
        key=lambda entry: (
            entry.name != _DEFAULT_FAMILY,
            abs(int(entry.weight) - _REGULAR_WEIGHT),
            "Sans" not in entry.name,
            entry.name,
        ),
    )
    for entry in entries:
        is_usable = entry.style == "normal" and not entry.name.startswith(_PLACEHOLDER_FAMILY)
        # matplotlib's font list is cached on disk, and may name files that were since removed.
        if is_usable and Path(entry.fname).exists():
            font = FT2Font(entry.fname, face_index=entry.index)
            if font.get_char_index(ord(character)):
                return entry.name
    return None
