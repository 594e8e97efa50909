"""The number parser for pages, markup and tables.

Only one form is ambiguous: one separator before exactly three digits, as in "1.299" or "1,299".
It is resolved by the currency's minor units, then by the column, then by the file's delimiter.
"""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from spiders.currencies import (
    CURRENCY_PATTERN,
    DECIMAL_POINT_CURRENCIES,
    get_minor_units,
    parse_currency_sign,
)
from warehouse.errors import TrendloomError

type NumberKind = Literal["number", "count", "money"]

GROUP_SPACES = r"\s'\u2018\u2019\u02bc\u00b4\u066c"
"""Character class contents: thousands separators that are never a decimal mark."""

_ASCII_MARKS = str.maketrans("\u2212\u066b\uff0c\uff0e", "-.,.")
_GROUP_SPACE = re.compile(f"[{GROUP_SPACES}]")
_CURRENCY = re.compile(rf"(?:{CURRENCY_PATTERN.pattern})(?:(?<=[^\W\d])\.)?", re.IGNORECASE)
_EMPTY_FRACTION = re.compile(r"[.,:][-\u2013\u2014]{1,2}$")
_AMBIGUOUS = re.compile(r"[-+]?(?!0)\d{1,3}([.,])\d{3}")
_FORMATS = {
    decimal: re.compile(
        rf"[-+]?(?:(?!0)\d{{1,3}}(?:\{group}\d\d\d?)*\{group}\d{{3}}|\d*)"
        rf"(?:\{decimal}\d*)?(?:[eE][-+]?\d+)?"
    )
    for decimal, group in (".,", ",.")
}
_OTHER_MARK = {".": ",", ",": "."}


class AmbiguousNumberError(TrendloomError):
    """The separator in a number may be a thousands separator or a decimal mark."""


@dataclass(frozen=True, slots=True)
class NumberFormat:
    """Context that resolves an ambiguous number. Build it with `infer_number_format`."""

    kind: NumberKind = "number"
    decimal_mark: str | None = None
    """The decimal mark of the unambiguous cells, if they agree."""
    delimiter: str | None = None
    has_integers: bool = False
    """Whether a cell has no fraction, which rules out a fixed format of three decimals."""
    has_long_fractions: bool = False
    """Whether an unambiguous cell has three or more decimals."""


def infer_number_format(
    texts: Iterable[str],
    kind: NumberKind = "number",
    *,
    delimiter: str | None = None,
    decimal_mark: str | None = None,
) -> NumberFormat:
    """Infer a column's format from its cells. Cells that are not numbers are ignored.

    Args:
        delimiter: Field delimiter of the CSV file. ";" suggests a decimal comma.
        decimal_mark: Decimal mark to assume if no cell shows one, such as "." for the numeric
            cells of a workbook, Parquet or JSON file.
    """
    marks: set[str] = set()
    has_integers = has_long_fractions = False
    for digits in map(_normalize_number, texts):
        if digits.lstrip("+-").isdecimal():
            has_integers |= digits != "0"
        elif len(valid_marks := _get_valid_marks(digits)) == 1:
            marks.update(valid_marks)
            has_long_fractions |= digits.partition(valid_marks[0])[2][2:].isdecimal()
    if marks:
        decimal_mark = marks.pop() if len(marks) == 1 else None
    return NumberFormat(kind, decimal_mark, delimiter, has_integers, has_long_fractions)


def parse_number(text: str, number_format: NumberFormat, currency: str | None = None) -> float:
    """Parse one number, with an optional currency sign, "%" or accounting parentheses.

    Args:
        currency: ISO 4217 code that applies unless `text` has a currency sign.

    Raises:
        ValueError: `text` is not a number, or not an integer when the kind is "count".
        AmbiguousNumberError: Neither `currency` nor `number_format` resolves the separator.
    """
    digits = _normalize_number(text)
    if ambiguous := _AMBIGUOUS.fullmatch(digits):
        mark = ambiguous[1]
        decimal_mark = (
            mark if _is_decimal(text, mark, number_format, currency) else _OTHER_MARK[mark]
        )
    elif valid_marks := _get_valid_marks(digits):
        decimal_mark = valid_marks[0]
    else:
        raise ValueError(f"{text!r} is not a number")
    value = float(digits.replace(_OTHER_MARK[decimal_mark], "").replace(",", "."))
    value /= 100 if "%" in text else 1
    if not math.isfinite(value):
        raise ValueError(f"{text!r} is out of range")
    if number_format.kind != "count":
        return value
    if not value.is_integer():
        raise ValueError(f"{text!r} is not an integer")
    return int(value)


def create_number_parser(
    texts: Iterable[str],
    kind: NumberKind = "number",
    *,
    currency: str | None = None,
    delimiter: str | None = None,
    decimal_mark: str | None = None,
) -> Callable[[str], float]:
    """Return `parse_number` bound to the format inferred from the column `texts`."""
    number_format = infer_number_format(texts, kind, delimiter=delimiter, decimal_mark=decimal_mark)
    return lambda text: parse_number(text, number_format, currency)


def _normalize_number(text: str) -> str:
    """Remove all but the sign, digits, points, commas and exponent from a valid number."""
    if text.isdecimal() or not text.strip("0123456789.,"):
        return text
    text = _GROUP_SPACE.sub("", _CURRENCY.sub("", text)).replace("%", "").translate(_ASCII_MARKS)
    text = _EMPTY_FRACTION.sub("", text)
    if text.endswith("-"):  # Accounting exports write a trailing minus.
        return f"-{text[:-1]}"
    return f"-{text[1:-1]}" if text.startswith("(") and text.endswith(")") else text


def _get_valid_marks(digits: str) -> list[str]:
    """Return the decimal marks under which `digits` is a well-formed number."""
    if not any(map(str.isdecimal, digits)):
        return []
    return [mark for mark, pattern in _FORMATS.items() if pattern.fullmatch(digits)]


def _is_decimal(text: str, mark: str, number_format: NumberFormat, currency: str | None) -> bool:
    """Return whether `mark` is the decimal mark of the ambiguous number `text`."""
    if CURRENCY_PATTERN.search(text):
        currency = parse_currency_sign(text) if "$" not in text or not currency else currency
        if get_minor_units(currency) < 3 and not number_format.has_long_fractions:
            return False  # Formatted money has no more decimals than its currency.
        number_format = replace(number_format, kind="money")
    if number_format.kind == "count":
        return mark == number_format.decimal_mark and number_format.has_long_fractions
    if number_format.decimal_mark:
        return mark == number_format.decimal_mark
    if number_format.kind == "money":
        is_decimal = _is_decimal_in_money(mark, number_format, currency)
    elif number_format.delimiter == ";":
        is_decimal = mark == ","
    else:
        is_decimal = True if mark == "." else None
    if is_decimal is None:
        raise AmbiguousNumberError(
            f"The {'comma' if mark == ',' else 'point'} in {text} may mark thousands or decimals. "
            + (
                "Add the currency, or save the amounts without thousands separators."
                if number_format.kind == "money" and currency is None
                else "Save the numbers without thousands separators and with a decimal point."
            )
        )
    return is_decimal


def _is_decimal_in_money(
    mark: str, number_format: NumberFormat, currency: str | None
) -> bool | None:
    """Resolve `mark` in a column of money that shows no decimal mark. None if ambiguous."""
    if get_minor_units(currency) == 3:
        return True if mark == "." or currency == "TND" or number_format.delimiter == ";" else None
    if mark == "," or number_format.has_integers or number_format.delimiter == ";":
        return False
    # Every cell has three digits after a point: thousands, or a database's DECIMAL(n, 3).
    return None if currency is None or currency in DECIMAL_POINT_CURRENCIES else False
