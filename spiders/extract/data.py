"""Accessors for JSON of any shape. A missing or mistyped value gives None or an empty list.

Site readers call them as `data.text(record, "a.b")`, so each is named after what it returns.
"""

import html
import json
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from email.utils import parsedate_to_datetime
from typing import Any

from spiders.prices import parse_price
from spiders.values import parse_count, parse_rating

Record = dict[str, Any]

_DECODER = json.JSONDecoder(strict=False)
# Two plain spaces are a shop's own spelling of a name; any more are layout.
_LAYOUT_WHITESPACE = re.compile(r"(?! {1,2}[^\s\x00-\x1f])[\s\x00-\x1f]+")
_UNPRINTABLE = re.compile("[\ud800-\udfff\u200b\u200e\u200f\ufeff]")
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[\da-fA-F]{1,6}|\w{1,30});")
_DECIMAL = re.compile(r"\d{1,12}(?:\.\d+)?")
_MAX_NUMBER = 1e12
_MAX_COUNT = 2**31 - 1


def decode(source: str, start: int = 0) -> Any:
    """Decode the JSON value at index `start`, ignoring trailing text. None if it is invalid."""
    try:
        return _DECODER.raw_decode(source, start)[0]
    except ValueError, RecursionError:
        return None


def at(value: Any, path: str) -> Any:
    """Return the value at a dotted `path`, descending into the first item of any list."""
    if isinstance(value, dict) and path and "." not in path:
        return value.get(path)  # Fast path for most lookups.
    for key in path.split(".") if path else ():
        value = first(value) if isinstance(value, list) else value
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def each(value: Any) -> list[Any]:
    """Return a list as it is, None as an empty list, and any other value as a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def records(value: Any, path: str = "") -> list[Record]:
    """Return the JSON objects at `path`."""
    return [item for item in each(at(value, path)) if isinstance(item, dict)]


def values(value: Any, path: str = "") -> list[Record]:
    """Return the objects that are the values of the mapping at `path`."""
    return [item for mapping in records(value, path) for item in records(list(mapping.values()))]


def walk(value: Any, skip: Callable[[Record], bool] = lambda _: False) -> Iterator[Record]:
    """Yield every object in depth-first order, pruning the subtrees for which `skip` is true."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict) and not skip(item):
            yield item
            pending.extend(reversed(item.values()))
        elif isinstance(item, list):
            pending.extend(reversed(item))


def first[T](items: Iterable[T | None]) -> T | None:
    """Return the first item that is not None."""
    for item in items:
        if item is not None:
            return item
    return None


def distinct[T](items: Iterable[T | None]) -> tuple[T, ...]:
    """Return the truthy items in order, without duplicates."""
    return tuple(dict.fromkeys(filter(None, items)))


def text(value: Any, path: str = "") -> str | None:
    """Return the scalar at `path` as one line of unescaped text."""
    if (value := at(value, path)) is None:
        return None
    value = first(value) if isinstance(value, list) else value
    if isinstance(value, bool) or not isinstance(value, (str, int, float)):
        return None
    plain = str(value)
    if plain.isprintable() and "&" not in plain and "   " not in plain:
        return plain.strip() or None  # Fast path for most text.
    # Only whole entities, or "&region=" in a URL would become "®ion=".
    plain = _ENTITY.sub(lambda entity: html.unescape(entity[0]), plain)
    return _LAYOUT_WHITESPACE.sub(" ", _UNPRINTABLE.sub("", plain)).strip() or None


def texts(value: Any, path: str, inner_path: str = "") -> list[str]:
    """Return the text of each item at `path`, or at `inner_path` within each."""
    return [parsed for item in each(at(value, path)) if (parsed := text(item, inner_path))]


def number(value: Any, path: str = "", *, currency: str | None = None) -> float | None:
    """Parse a positive amount, plain ("1299.000") or formatted ("1.299,00 €") in `currency`."""
    raw_text = text(value, path)
    if raw_text is None:
        return None
    if _DECIMAL.fullmatch(raw_text):
        return float(raw_text) or None
    money = parse_price(raw_text, currency=currency)
    return money.amount if money and money.amount < _MAX_NUMBER else None


def count(value: Any, path: str = "") -> int | None:
    """Parse a count that fits a 32-bit integer."""
    parsed = parse_count(raw_text) if (raw_text := text(value, path)) else None
    return parsed.value if parsed and parsed.value <= _MAX_COUNT else None


def stars(value: Any, path: str = "") -> float | None:
    """Parse a rating on the scale of 1 to 5."""
    return parse_rating(text(value, path) or "")


def flag(value: Any, path: str = "") -> bool | None:
    """Return the boolean at `path`."""
    parsed = at(value, path)
    return parsed if isinstance(parsed, bool) else None


def day(value: Any, path: str = "") -> date | None:
    """Parse an ISO 8601 or RFC 822 date, in the publisher's time zone."""
    raw_text = text(value, path) or ""
    try:
        if re.match(r"\d{4}-", raw_text):
            return date.fromisoformat(raw_text[:10])
        return parsedate_to_datetime(raw_text).date()
    except ValueError, OverflowError:
        return None
