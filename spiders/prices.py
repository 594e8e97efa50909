"""Parses price text: one amount, or several as in "Was £150 Now £90"."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from spiders.currencies import CURRENCY_SIGN, Money, parse_currency_sign
from spiders.numbers import (
    GROUP_SPACES,
    AmbiguousNumberError,
    NumberFormat,
    infer_number_format,
    parse_number,
)

AMOUNT = (
    rf"\d{{1,3}}(?:,\d\d)*(?:[.,{GROUP_SPACES}]\d{{3}})+(?:[.,\u066b]\d\d?)?(?!\d)"
    r"|\d{1,9}(?:[.,\u066b]\d{1,4})?(?!\d)"
)
_SIGN = rf"(?:{CURRENCY_SIGN}|(?<![^\W\d])(?-i:R|р\.))"  # noqa: RUF001
# French shops write the sign as the decimal mark: "49€90".
_INFIX_EURO = re.compile(r"(?<![\w.,])\d{1,4}€\d\d(?![.,]?\d|\s?[€%])")
MONEY_PATTERN = re.compile(
    rf"{_INFIX_EURO.pattern}"
    rf"|{_SIGN}\.?\s?(?:{AMOUNT})(?:\s?(?-i:[A-Z]{{2}}D)\b)?"
    rf"|(?<![\d.,])(?:{AMOUNT})\s?(?:[,.:][-\u2013]\s?)?{_SIGN}(?!\s?\d)"
    # In "size 10 €20" the sign belongs to the next amount, but not after an amount with cents.
    rf"|(?<![\d.,])(?:{AMOUNT})(?<=,\d\d)\s?{_SIGN}|(?<![\d.,])(?:{AMOUNT})[,:.][-\u2013](?!\d)",
    re.IGNORECASE,
)
_TRAILING_SIGN = re.compile(rf"\s?{_SIGN}", re.IGNORECASE)
_SUFFIXED = re.compile(rf"(?:{AMOUNT})\s?{_SIGN}", re.IGNORECASE)
_BARE_AMOUNT = re.compile(rf"(?<![\d.,])(?:{AMOUNT})(?![.,]?\d|\s?%)")
_DIGITS = re.compile(rf"\d(?:[\d.,\u066b{GROUP_SPACES}]*\d)?")
_PLAIN_NUMBER = re.compile(r"\d*[.,]?\d+(?:[eE][-+]?\d+)?")
_NEGATIVE = re.compile(r"\D{0,4}[-\u2212]\D{0,3}\d|\(.*\)$")
_SHARED_SIGN = re.compile(r"[\s.]*(?:[$¥]|Rs|kr)[\s.,:-]*", re.IGNORECASE)
_RANGE = re.compile(r"\s*(?:[-\u2013\u2014~]|to|bis|à|a|al|tot|till?|do)\s*", re.IGNORECASE)
FORMER_LABEL = re.compile(
    r"\b(?:was|rrp|msrp|m\.?r\.?p|uvp|statt|vorher|antes|avant|au lieu de|prima|før|tidigare"
    r"|(?:list|retail|original|old) price|compare at|reg|orig(?:in\w+)?"
    r"|urspr[uü]ngli\w+|oorspronkelijk|opp?rin[nd]elig)\W*$",
    re.IGNORECASE,
)
CURRENT_LABEL = re.compile(
    r"\b(?:now|sale|jetzt|nur|maintenant|ahora|agora|ora|nu|nå|teraz)(?: price| only)?\W*$",
    re.IGNORECASE,
)
ADJUSTMENT_BEFORE = re.compile(
    r"\b(?:sav(?:e|ings?)|sparen|économisez|ahorra|shipping|delivery|versand\w*|livraison|over"
    r"|above|spend|under|(?:payments|instal+ments) of|\d+ ?x(?: de)?)\W*$|^\W?[-+]\s?$|\+\s?$",
    re.IGNORECASE,
)
ADJUSTMENT_AFTER = re.compile(
    r"\s*(?:off\b|shipping|delivery|versand|(?:/|per |a )\s?(?:mo|month|week|wk)\b)", re.IGNORECASE
)
CONDITION = re.compile(
    r"\b(?:members?|membres?|mitglied\w*|soci[oe]?s?|leden|medlem\w*|club|vip|loyalty"
    r"|(?<!product )(?<!item )(?<!style )codes?|\w*(?:rabatt|kortings|promo)(?:code|kod\w*)"
    r"|c[oó]digo|codice|kod\w*|coupon|cup[oó][nm]|gutschein\w*|voucher)\b",
    re.IGNORECASE,
)
"""Words that restrict a price to members or to holders of a discount code."""
_MAX_TEXT_LENGTH = 200
_PAGE_FORMAT = NumberFormat("money", has_integers=True)


class ParsedPrice(NamedTuple):
    price: Money
    list_price: Money | None = None


@lru_cache(maxsize=4096)
def find_money(text: str) -> tuple[re.Match[str], ...]:
    """Return the amounts in `text` that have a currency sign."""
    matches = tuple(MONEY_PATTERN.finditer(text))
    # In "150 € 90 €" the first sign looks like a prefix, but reading suffixes finds more amounts.
    is_followed_by_sign = matches and _TRAILING_SIGN.match(text, matches[-1].end())
    suffixed = tuple(_SUFFIXED.finditer(text)) if is_followed_by_sign else ()
    return suffixed if len(suffixed) > len(matches) else matches


@lru_cache(maxsize=4096)
def parse_price(text: str, country: str | None = None, currency: str | None = None) -> Money | None:
    """Parse the first price in page text, or return None if it has no positive price.

    Args:
        country: Country code ("ca") that resolves a shared sign such as $.
        currency: ISO 4217 code whose minor units apply if `text` has no sign.
    """
    text = text[:_MAX_TEXT_LENGTH]
    matches = _find_amounts(text)
    if not matches or re.match(r"\s*-\d", text):
        return None
    stated_currency = parse_currency_sign(text, country)
    digits = _get_digits(matches[0][0])
    try:
        amount = parse_number(digits, _PAGE_FORMAT, stated_currency or currency)
    except AmbiguousNumberError:  # "34,500 KWD": a garment does not cost thousands of dinars.
        amount = float(digits.replace(",", "."))
    except ValueError:
        return None
    return Money(amount, stated_currency) if amount else None


def create_price_parser(
    texts: Iterable[str],
    *,
    currency: str | None = None,
    delimiter: str | None = None,
    decimal_mark: str | None = None,
) -> Callable[..., ParsedPrice | None]:
    """Return `parse(text, row_currency=None)` for the cells `texts` of a price column.

    `parse` returns None for zero. It raises ValueError for a cell with no price, a negative one or
    several of unknown roles, and AmbiguousNumberError as `parse_number` does.

    Args:
        currency: ISO 4217 code for cells with no sign or a shared one. `row_currency` overrides it.
        delimiter, decimal_mark: See `infer_number_format`.
    """
    # Amounts in different currencies follow different conventions.
    digits_by_currency = defaultdict(list)
    for text in texts:
        for match in _find_amounts(text):
            digits_by_currency[parse_currency_sign(match[0])].append(_get_digits(match[0]))
    formats = {
        code: infer_number_format(digits, "money", delimiter=delimiter, decimal_mark=decimal_mark)
        for code, digits in digits_by_currency.items()
    }

    def parse_amount(match: re.Match[str], default_currency: str | None) -> Money:
        digits, stated = _get_digits(match[0]), parse_currency_sign(match[0])
        sign = match[0].replace(digits, "")
        code = stated or parse_currency_sign(match.string)
        if default_currency and (code is None or (stated and _SHARED_SIGN.fullmatch(sign))):
            code = default_currency
        number_format = formats.get(stated, NumberFormat("money"))
        # Any sign marks the amount as formatted for people; `code` identifies the currency.
        return Money(parse_number(f"${digits}" if sign else digits, number_format, code), code)

    def parse(text: str, row_currency: str | None = None) -> ParsedPrice | None:
        matches = _find_amounts(text)
        if not matches or _NEGATIVE.match(text):
            raise ValueError(f"{text!r} is not a price")
        amounts = [parse_amount(match, row_currency or currency) for match in matches]
        parsed = _assign_roles(text, matches, amounts)
        return parsed if parsed.price.amount else None

    return parse


def _find_amounts(text: str) -> tuple[re.Match[str], ...]:
    """Return the amounts with a currency sign, or else every number that is not a percentage."""
    if plain := _PLAIN_NUMBER.fullmatch(text):
        return (plain,)
    return find_money(text) or tuple(_BARE_AMOUNT.finditer(text))


def _get_digits(amount_text: str) -> str:
    """Return a matched amount without its currency sign."""
    if _INFIX_EURO.fullmatch(amount_text):
        return amount_text.replace("€", ",")
    return amount_text if _PLAIN_NUMBER.fullmatch(amount_text) else _DIGITS.findall(amount_text)[0]


def _assign_roles(
    text: str, matches: tuple[re.Match[str], ...], amounts: list[Money]
) -> ParsedPrice:
    """Select the price and the list price among the `amounts` of one cell."""
    if len(amounts) == 1:
        return ParsedPrice(amounts[0])
    starts = [0, *(match.end() for match in matches)]
    ends = [*(match.start() for match in matches), len(text)]
    gaps = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    if len(amounts) == 2 and _RANGE.fullmatch(gaps[1]):
        return ParsedPrice(min(amounts, key=lambda money: money.amount))
    candidates = [
        (money, gaps[index])
        for index, money in enumerate(amounts)
        if not (ADJUSTMENT_BEFORE.search(gaps[index]) or ADJUSTMENT_AFTER.match(gaps[index + 1]))
        and (money.currency == amounts[0].currency)
    ]
    if len({money for money, _ in candidates}) == 1:
        return ParsedPrice(candidates[0][0])
    if len(candidates) == 2:
        (low, low_label), (high, high_label) = sorted(candidates, key=lambda pair: pair[0].amount)
        is_labelled = FORMER_LABEL.search(high_label) or CURRENT_LABEL.search(low_label)
        # Without a known label, a markdown is two adjacent amounts or a descending pair that
        # has one word before each, as in "Ennen 150 € Nyt 90 €".
        is_adjacent = not re.search(r"\w", gaps[0] + gaps[1] + re.sub(r"\d+\s?%.*", "", gaps[2]))
        is_parallel = candidates[0][0] == high and all(
            re.fullmatch(r"\W*[^\W\d]+\W*", label) for label in (low_label, high_label)
        )
        if is_labelled or is_adjacent or (is_parallel and not CONDITION.search(text)):
            return ParsedPrice(low, high)
    raise ValueError(f"{text!r} has {len(amounts)} amounts and none is marked as the price")
