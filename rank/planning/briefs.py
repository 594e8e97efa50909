"""Describes a line in a designer's terms."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from warehouse.taxonomy import GarmentKind

_MAX_DETAIL_COUNT = 3
_PHRASES = {
    ("sleeve", "sleeveless"): "sleeveless",
    ("neckline", "v"): "V-neck",
    ("neckline", "collar"): "collar",
    ("neckline", "hood"): "hood",
    ("fit", "oversized"): "oversized",
}
_TEMPLATES = {"sleeve": "{} sleeves", "neckline": "{} neckline", "fit": "{}-fit"}


class Brief(NamedTuple):
    """A design brief. A field is empty if it is unknown, and so left to the designer."""

    shape: str
    print: str
    shade: str

    def format_sentence(self) -> str:
        """Return text such as "Midi wrap dress, V-neck; floral; forest green"."""
        return "; ".join(filter(None, self))


def write_brief(garment: GarmentKind, colour: str, attributes: Iterable[Sequence[str]]) -> Brief:
    """Return the brief for pairs of attribute and value, which are most frequent first."""
    phrases: dict[str, list[str]] = {}
    for name, value in attributes:
        phrase = _PHRASES.get((name, value)) or _TEMPLATES.get(name, "{}").format(value)
        phrases.setdefault(name, []).append(phrase)

    def get_phrases(*names: str) -> list[str]:
        return [phrases[name][0] for name in names if name in phrases]

    noun = garment.kind or garment.category
    modifiers = " ".join(get_phrases("fit", "length", "fabric", "silhouette")).split()
    title = " ".join([*dict.fromkeys(word for word in modifiers if word not in noun.split()), noun])
    details = phrases.get("details", [])[:_MAX_DETAIL_COUNT]
    # A "hoodie" needs no "hood", and a "long-sleeve top" no "long sleeves".
    features = [text for text in get_phrases("sleeve", "neckline") if text.split()[0] not in noun]
    shape = ", ".join([title, *features, *details])
    return Brief(
        shape=shape[0].upper() + shape[1:],
        print=next(iter(get_phrases("print", "pattern")), ""),
        shade=next(iter(get_phrases("wash", "shade")), "" if colour == "open" else colour),
    )
