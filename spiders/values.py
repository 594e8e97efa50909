"""Parses counts, ratings, departments, pack sizes and barcodes in shop text."""

import re
from functools import lru_cache
from typing import NamedTuple


class Count(NamedTuple):
    value: int
    is_rounded: bool


_MULTIPLIERS = {
    **dict.fromkeys(("k", "tsd", "mil", "тыс"), 1_000),
    "万": 10_000,
    **dict.fromkeys(("l", "lac", "lacs", "lakh", "lakhs"), 100_000),
    **dict.fromkeys(("m", "mn", "mio", "million"), 1_000_000),
    **dict.fromkeys(("cr", "crore", "crores"), 10_000_000),
}
_COUNT = re.compile(
    r"(?<![\d.,-])(?P<whole>\d{1,3}(?:(?:,\d\d){0,3}(?:[,.'\s]\d{3}){1,3})(?!\d)|\d{1,12})"
    r"(?:[.,](?P<fraction>\d{1,2}))?(?![.,]?\d)"
    rf"(?:\s?(?P<unit>{'|'.join(_MULTIPLIERS)})(?![a-z]))?(?P<more>\s?\+)?",
    re.IGNORECASE,
)
_RATING = re.compile(
    r"(?<![\d.,-])(\d{1,3}(?:\.\d+|,\d\d?)?)(?![.,]?\d)"
    r"(?:\s*(?:stars?\s*)?(?:/|out of|of|von|sur|su|de|van|av|af|из)\s*(5|10|20|100)\b|\s*(%))?",
    re.IGNORECASE,
)


def parse_count(text: str) -> Count | None:
    """Parse "1,05,595" as exact, and "1.2k", "1L" or "500+" as rounded. Ratings are skipped."""
    without_ratings = _RATING.sub(lambda stars: "" if stars[2] else stars[0], text)
    for match in _COUNT.finditer(without_ratings):
        multiplier = _MULTIPLIERS.get((match["unit"] or "").lower(), 1)
        digits = re.sub(r"\D", "", match["whole"])
        value = float(f"{digits}.{match['fraction'] or 0}")
        if multiplier > 1 or value.is_integer():
            return Count(round(value * multiplier), multiplier > 1 or bool(match["more"]))
    return None


def parse_rating(text: str) -> float | None:
    """Parse "4.3", "4,3 von 5" or "9/10" on the scale of 1 to 5. Zero gives None."""
    match = _RATING.search(text)
    if match is None:
        return None
    max_score = 100 if match[3] else int(match[2] or 5)
    return rescale_rating(float(match[1].replace(",", ".")), max_score)


def states_rating_scale(text: str) -> bool:
    """Return whether a rating includes its scale, as "4/10" and "80%" do."""
    match = _RATING.search(text)
    return bool(match and (match[2] or match[3]))


def rescale_rating(score: float, max_score: float) -> float | None:
    """Convert `score` out of `max_score` to the scale of 1 to 5, or None if out of range."""
    if not 0 < score <= max_score or (max_score == 5 and score < 1):
        return None
    return score if max_score == 5 else max(1.0, round(5 * score / max_score, 4))


_DEPARTMENT_WORDS = {
    "kids": r"kid|boy|girl|child(?:ren)?|baby(?![- ](?:blue|pink|doll|tee))|toddler|infant|kinder"
    r"|enfant|niñ[oa]",
    "women": r"wom[ae]n|lad(?:y|ies)|female|damen|dames|femme|mujer|donna(?! karan)",
    "men": r"m[ae]n(?![- ]made)|male|gents|herren|heren|homme|hombre|uomo",
    "unisex": r"unisex",
}
_DEPARTMENT = re.compile(
    r"(?<![^\W_])(?<!spider-)(?<!iron )(?:{})(?:s|swear)?(?![^\W_])".format(
        "|".join(f"(?P<{name}>{words})" for name, words in _DEPARTMENT_WORDS.items())
    ),
    re.IGNORECASE,
)


_ADULT_AND_CHILD = re.compile(
    r"m[ae]n\W?s?\W+(?:and )?(?:girl|boy)|(?:girl|boy)\W?s?\W+(?:and )?(?:wo)?m[ae]n", re.IGNORECASE
)
"""Sellers add "& girls" to the title of an adult garment as a search keyword."""


@lru_cache(maxsize=1024)
def department_of(text: str) -> str | None:
    """Return the department in a title, category or URL path. "For men & women" is unisex."""
    departments = {match.lastgroup for match in _DEPARTMENT.finditer(text)}
    if len(departments) > 1 and _ADULT_AND_CHILD.search(text):
        departments.discard("kids")
    if "kids" in departments:
        return "kids"
    return "unisex" if len(departments) > 1 else next(iter(departments), None)


_NUMBER_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_PACK_COUNT = rf"(\d{{1,2}}|{'|'.join(_NUMBER_WORDS)})"
_PACK = re.compile(
    rf"\b(?:(?:pack|set|combo|lot|multipack)[ -](?:of|de)[ -]?{_PACK_COUNT}"
    rf"|(?<![.,]){_PACK_COUNT}(?:er)?[ -]?(?:pack|pk|pairs?|pcs? (?:pack|combo)))\b",
    re.IGNORECASE,
)


def parse_pack_size(title: str) -> int | None:
    """Return the garment count of "Pack of 3" or "two-pack", or None if `title` has none."""
    match = _PACK.search(title)
    if match is None:
        return None
    size = (match[1] or match[2]).casefold()
    if size.isdecimal():
        return int(size) or None
    return _NUMBER_WORDS.index(size) + 2 if size in _NUMBER_WORDS else None


def parse_barcode(text: str | None) -> str | None:
    """Return a GTIN padded to 14 digits, or None if its length or check digit is wrong.

    11 digits are a UPC whose leading zero a spreadsheet has removed.
    """
    digits = re.sub(r"^'|\.0$|[ -]", "", text or "")
    if not re.fullmatch(r"[0-9]{8}|[0-9]{11,14}", digits) or not int(digits):
        return None
    gtin = digits.zfill(14)
    checksum = 3 * sum(map(int, gtin[::2])) + sum(map(int, gtin[1::2]))
    return None if checksum % 10 else gtin
