"""Parsers for the cells of a table of listings. Each raises ValueError for an invalid cell."""

import re
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any

from ingest.tables import labels
from spiders.currencies import parse_currency_sign
from spiders.extract.urls import remove_tracking
from spiders.values import Count, parse_barcode, parse_count, parse_rating
from warehouse.errors import TrendloomError
from warehouse.settings import normalize_currency_code

type CellParser = Callable[[str], Any]

BLANKS = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "n/a", "#n/a", "na", "nan", "none", "null"}
IMAGE_SUFFIX = r"\.(?:jpe?g|png|webp|avif|heic|gif|bmp|tiff?)"

_SCIENTIFIC_NOTATION = re.compile(r"\d[.,]\d+E\+\d\d")
_FORMATTED_ID = re.compile(r"^(\d+)\.0$|^'(\d+)$")
_RATING_SCALE = re.compile(r"(?:out of|/|[01]-)\s*(10|20|100)\b", re.IGNORECASE)
_IMAGE_SEPARATOR = re.compile(
    rf"""\s*\|\s*|["']?[,;\s]+["']?(?=https?://)|({IMAGE_SUFFIX})["']?\s*[,;\n]\s*["']?""",
    re.IGNORECASE,
)
_URL_SCHEME = re.compile(r"[a-z]+://", re.IGNORECASE)


def get_cell_parser(name: str, directory: Path) -> CellParser:
    """Return the parser for a field whose format does not depend on the rest of its column."""
    parsers: dict[str, CellParser] = {
        **dict.fromkeys(("sku", "variant_sku", "parent", "row_id"), parse_id),
        "in_stock": labels.parse_stock,
        "stock": labels.parse_size_stock,
        "stock_count": labels.parse_stock_count,
        "barcode": parse_barcode,
        **dict.fromkeys(("size", "sizes_sold_out"), labels.parse_sizes),
        **dict.fromkeys(("sponsored", "published", "sold_out"), labels.parse_flag),
        **dict.fromkeys(("department", "age_group"), labels.parse_department),
        **dict.fromkeys(("review_count", "position", "pack_size"), lambda t: _parse_count(t).value),
        "rating_count": _parse_count,
        "url": parse_url,
        "currency": _parse_currency,
        "images": partial(_parse_images, directory=directory),
        "status": lambda text: labels.IS_LISTED_BY_STATUS.get(text.lower()),
        "backorder": lambda text: text.lower() in ("continue", "true"),
    }
    return parsers.get(name, _collapse_whitespace)


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


def parse_id(text: str) -> str:
    """Return an id without a spreadsheet's formatting: a trailing ".0" or a leading apostrophe."""
    if _SCIENTIFIC_NOTATION.fullmatch(text):
        raise TrendloomError(
            f"A spreadsheet has shortened the id {text}, so products would be mixed up. "
            "Format that column as text and save it again."
        )
    return _FORMATTED_ID.sub(r"\1\2", _collapse_whitespace(text))


def parse_url(text: str) -> str | None:
    """Return a URL or slug without tracking parameters, or None for a label such as "View"."""
    is_label = "/" not in text and (" " in text or not re.search(r"[._\d-]", text))
    return None if is_label else remove_tracking(text)


def _parse_currency(text: str) -> str:
    return normalize_currency_code(parse_currency_sign(text.upper()) or text)


def create_rating_parser(title: str, texts: Collection[str]) -> CellParser:
    """Return the parser for the rating column `texts`, whose `title` may state its scale."""
    scale = _RATING_SCALE.search(title)
    values = [float(t.replace(",", ".")) for t in texts if re.fullmatch(r"\d+(?:[.,]\d+)?", t)]
    too_high = [value for value in values if value > 5]
    if not scale and len(too_high) > len(values) / 2:
        raise TrendloomError(
            f"The column {title!r} holds {max(too_high):g}, which is more than five stars. "
            f"Name its scale in the header, as in '{title} (out of 10)'."
        )

    def parse_cell(text: str) -> float | None:
        stars = parse_rating(f"{text}/{scale[1]}" if scale else text)
        if stars is None and re.search("[1-9]", text):  # "0" and "No ratings yet" mean unrated.
            raise ValueError(text)
        return stars

    return parse_cell


def _parse_count(text: str) -> Count:
    count = parse_count(text)
    if count is None:
        raise ValueError(text)
    return count


def _parse_images(text: str, directory: Path) -> tuple[str, ...]:
    """Return the URLs and the absolute paths in a list of images."""
    references = _IMAGE_SEPARATOR.sub(r"\1|", re.sub(r"""^\[["']|["']\]$|^\[\]$""", "", text))
    return tuple(
        reference
        if _URL_SCHEME.match(reference)
        else f"https:{reference}"
        if reference.startswith("//")
        else str(directory / reference.replace("\\", "/"))
        for reference in references.split("|")
        if reference
    )
