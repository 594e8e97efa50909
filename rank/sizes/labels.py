"""Normalises the size labels of one shop, and puts them in order."""

import re
from collections.abc import Collection
from typing import NamedTuple

_ONE_SIZE = re.compile(
    r"one ?size.*|o/?s(?:fa|fm)?|default(?: title)?|free ?size|no ?size|tu|u(?:ni)?|std"
    r"|(?:taille|talla|taglia) [uú]ni(?:que|ca)|einheitsgr\w+|tek (?:beden|ebat)"
    r"|.*[$£€].*"  # The amounts of a gift card.
)
_NOISE = re.compile(
    r"\b(?:size|gr\.|größe|taille|talla|taglia|maat|regular|reg|tall|long|short|petite|curve|plus)"
    r"(?!\w):?"
)
_LETTER_WORDS = (
    (r"extra[ -]?", "x"),
    (r"small", "s"),
    (r"medium|\bmed\b", "m"),
    (r"large", "l"),
    (r"(?<=x)[ -](?=[xsl])", ""),
)
_LETTER = re.compile(r"(?:([1-9])[ -]?x|(x*))([sl])|([1-9])x|m")
_REGIONS = r"uk|us|eur?|fr|it|de|au"
_NUMBER = r"(\d{1,3}(?:\.5)?)"
_PATTERNS = {
    "age": re.compile(r"(\d\d?)(?: ?[-/] ?(\d\d?))? ?(y|m)(?:(?:ea)?rs?|onths?|ths?|os?)?"),
    "waist": re.compile(r"w ?(\d\d)(?:\W*l ?\d\d)?|(\d\d) ?(?:(?:w|\"|in)(?:\W*\d\d ?l)?|x ?\d\d)"),
    "bra": re.compile(r"(\d{2,3}) ?([a-h])(\2?)"),
    "number": re.compile(rf"(?:({_REGIONS})\W*)?{_NUMBER}(?:[-/]{_NUMBER})?(?: ?({_REGIONS}))?"),
}


class Size(NamedTuple):
    """A normalised size."""

    name: str
    system: str
    """letter, a region such as UK, number, waist, bra, age, one size or other."""
    order: float
    """Ascending within a system."""


def normalize_sizes(labels: Collection[str], *, is_shoe: bool = False) -> dict[str, Size]:
    """Return the size of each of a shop's `labels`.

    Numbers are never converted between regions. A bare number takes the region under which the
    shop also lists it, if there is exactly one. With `is_shoe`, names and systems get a prefix,
    because a shoe's 38 is not a dress's.
    """
    sizes = {label: parse_size(label) for label in labels}
    regional_sizes = {size for size in sizes.values() if size.system.isupper()}
    for label, size in sizes.items():
        matches = [other for other in regional_sizes if other.name[3:] == size.name]
        if size.system == "number" and len(matches) == 1:
            sizes[label] = matches[0]
    if not is_shoe:
        return sizes
    return {
        label: Size(f"Shoe {size.name}", f"shoe {size.system}", size.order)
        for label, size in sizes.items()
    }


def parse_size(label: str) -> Size:
    """Parse a label such as "x-small", "Navy / 2XL", "10 UK" or "W32 L34". Lengths are dropped."""
    text = " ".join(label.casefold().replace(",5", ".5").replace("½", ".5").split())
    parts = [text, *re.split(r" [/|-] |[(),]", text)]
    if any(_ONE_SIZE.fullmatch(part.strip()) for part in parts):
        return Size("One size", "one size", 0)
    candidates = [_NOISE.sub("", part).strip(" -/") for part in parts]
    sizes = (parse(part) for parse in (_parse_letters, _parse_numbers) for part in candidates)
    number = re.search(_NUMBER, text)
    return next(filter(None, sizes), Size(text.upper(), "other", float(number[0]) if number else 0))


def _parse_letters(text: str) -> Size | None:
    """Parse one letter size, or two adjacent ones such as "S/M"."""
    for pattern, replacement in _LETTER_WORDS:
        text = re.sub(pattern, replacement, text)
    steps = []
    for part in [text] if _LETTER.fullmatch(text) else re.split(r" ?[/-] ?", text):
        if not (match := _LETTER.fullmatch(part)):
            return None
        distance = 1 + int(match[1] or match[4] or len(match[2] or ""))
        steps.append(0 if part == "m" else -distance if match[3] == "s" else distance)
    return Size("/".join(map(_format_letter, steps)), "letter", sum(steps) / len(steps))


def _format_letter(step: int) -> str:
    """Return the size that is `step` sizes above M."""
    x_count = abs(step) - 1
    prefix = f"{x_count}X" if x_count > 2 else "X" * x_count
    return prefix + ("M" if step == 0 else "L" if step > 0 else "S")


def _parse_numbers(text: str) -> Size | None:
    if match := _PATTERNS["age"].fullmatch(text):
        name = "-".join(filter(None, match.group(1, 2))) + match[3].upper()
        return Size(name, "age", int(match[1]) * (12 if match[3] == "y" else 1))
    if match := _PATTERNS["waist"].fullmatch(text):
        return Size(f"W{match[1] or match[2]}", "waist", int(match[1] or match[2]))
    if match := _PATTERNS["bra"].fullmatch(text):
        cup = ord(match[2]) - ord("a") + len(match[3]) / 2
        return Size(text.replace(" ", "").upper(), "bra", int(match[1]) + cup / 10)
    if match := _PATTERNS["number"].fullmatch(text):
        numbers = list(filter(None, match.group(2, 3)))
        region = (match[1] or match[4] or "")[:2].upper()
        order = sum(map(float, numbers)) / len(numbers) - (numbers == ["00"])
        return Size(f"{region} {'/'.join(numbers)}".strip(), region or "number", order)
    return None
