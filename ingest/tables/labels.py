"""Parsers for cells with a closed vocabulary: flags, stock, departments and sizes."""
# ruff: noqa: RUF001

import ast
import json
import re
from collections.abc import Iterator

from spiders.values import department_of

type SizeStock = dict[str, bool | int | None]
"""The availability or the units of each size. None if the cell states neither."""

LETTER_SIZE = re.compile(r"(?:[2-6]?X{0,4}[SL]|M)(?:/(?:X{0,3}[SL]|M))?|one ?size", re.IGNORECASE)
IS_LISTED_BY_STATUS = {
    **dict.fromkeys(("active", "publish", "published", "unlisted", "live", "enabled"), True),
    **dict.fromkeys(("draft", "archived", "private", "pending", "trash", "disabled"), False),
}

_SIZE = re.compile(
    rf"{LETTER_SIZE.pattern}|(?:UK|US|EU|W)? ?\d\d?(?:[.,]5|[A-H]{{1,2}})?", re.IGNORECASE
)
_SIZE_WITH_STOCK = re.compile(r"(.+?)(?: ?[:=] ?(.+)| \((\D+)\)| - (\D+))")
_STOCK_COUNT = re.compile(
    r"(-?)(\d{1,3}(?:[,. ]\d{3})+|\d{1,9})(?:[.,]0+)?(?: ?(?:pcs|units?|stk\.?))?"
)
_TRUE = re.compile(r"y|yes|true|x|sponsored|ja?|oui|s[ií]|sì|sim|tak|ano|evet|да|wahr|vrai|[✓✔]")
_FALSE = re.compile(r"n|no|false|nein|non|nee|não|nie|ne[ji]?|hayır|нет|falsch|faux|[✗✘]")
_AVAILABLE = re.compile(
    r"stock|availab|(?:pre|back)(?:order|sale)|(?:online|instore)only|left$|lager|vorrätig"
    r"|verfügbar|lieferbar|disponib|disponív|existencia|estoque|voorraad|leverbaar|dostępn|skladem"
    r"|stokta|наличи|在庫|有货"
)
_NEGATION = re.compile(
    r"\b(?:no[nt]?|out|nicht|kein\w*|pas|hors|sin|sem|não|niet|nie|není|ej|ikke|yok|нет)\b|なし"
)
_SOLD_OUT = re.compile(
    r"soldout|outofstock|(?:un|not)availab|discontinued|ausverkauft|vergriffen|[ée]puis[ée]|rupture"
    r"|indispon|agotad|esaurit|esgotad|uitverkocht|niedostępn|wyprzedan|vyprodán|slutsåld|udsolgt"
    r"|tükendi|売り切れ|缺货"
)
_DEPARTMENT_LABELS = {
    label: department
    for department, labels in {
        "women": "f w frau frauen weiblich dam dame damer feminino mulher senhora damskie kobieta"
        " kobiety dámské ženy naiset női femei kadın kadin женский женская женщины женщинам"
        " レディース 女 女装 여성",
        "men": "m mann männer männlich herr herre herrer masculino homem męskie mężczyzna"
        " mężczyźni pánské muži miehet férfi bărbați erkek мужской мужская мужчины мужчинам"
        " メンズ 男 男装 남성",
        "kids": "newborn junior mädchen jungen bambini bambino bambina infantil criança kinderen"
        " barn børn dzieci dziecięce dětské lapset çocuk cocuk детский дети детям キッズ 童装",
        "unisex": "u mixte унисекс",
    }.items()
    for label in labels.split()
}


def parse_flag(text: str) -> bool:
    """Parse yes or no, or a quantity, which is true if positive."""
    word = text.lower()
    if quantity := re.fullmatch(r"[>≥]? ?(-?\d[\d.,]*) ?(?:\+|pcs|units?|stk\.?)?", word):
        return not quantity[1].startswith("-") and bool(quantity[1].strip("0.,"))
    if _TRUE.fullmatch(word) or _FALSE.fullmatch(word):
        return bool(_TRUE.fullmatch(word))
    raise ValueError(text)


def parse_availability(text: str) -> bool | None:
    """Parse a phrase such as "out_of_stock" or "auf Lager". Return None for any other text."""
    words = re.sub(r"https?://.*/|[_-]", " ", text.lower())
    letters = words.replace(" ", "")
    if _SOLD_OUT.search(letters):
        return False
    return not _NEGATION.search(words) if _AVAILABLE.search(letters) else None


def parse_stock(text: str) -> bool:
    """Parse an availability phrase, a flag or a quantity."""
    is_available = parse_availability(text)
    return parse_flag(text) if is_available is None else is_available


def parse_stock_count(text: str) -> int | None:
    """Parse an exact quantity; a negative one is 0. Return None for "10+", a flag or a phrase."""
    match = _STOCK_COUNT.fullmatch(text.lower())
    if match is None:
        return None
    return 0 if match[1] else int(re.sub(r"\D", "", match[2]))


def parse_size_stock(text: str) -> bool | int:
    """Parse the stock of one size: its units if they are exact, else its availability."""
    count = parse_stock_count(text)
    return parse_stock(text) if count is None else count


def parse_department(text: str) -> str | None:
    """Return the one of `DEPARTMENTS` that a cell names, if any."""
    label = re.sub(r"(?:wear|mode|bekleidung|kleding)\b", "", text.lower())
    return _DEPARTMENT_LABELS.get(label) or department_of(label)


def parse_sizes(text: str) -> SizeStock:
    """Parse one size or several, each with its stock if stated, as text or as JSON.

    Variants of one size, such as "M / Tall" and "M / Short", are combined.
    """
    if re.fullmatch(r"\d+\.\d*0", text):  # A workbook's numeric cell.
        return {f"{float(text):g}": None}
    sizes: SizeStock = {}
    for title, stock in (_split_json if re.match(r"\[?\s*\{", text) else _split_list)(text):
        parts = title.split(" / ")
        size = next(filter(_SIZE.fullmatch, parts), parts[-1])
        state = None if stock is None else parse_size_stock(str(stock))
        other = sizes.get(size)
        are_counts = type(state) is int and type(other) is int
        sizes[size] = (state or 0) + (other or 0) if are_counts else other or state
    return sizes


def _split_json(text: str) -> list[tuple[str, object]]:
    """Return (title, stock) pairs of an object by size, or of a list of objects, one per size."""
    try:  # Parquet's nested values and pandas' exports are Python literals.
        value = ast.literal_eval(text) if "'" in text[:3] else json.loads(text)
    except (SyntaxError, TypeError, RecursionError) as error:
        raise ValueError(text) from error
    if isinstance(value, dict):
        return [(str(title), stock) for title, stock in value.items()]
    if not all(isinstance(entry, dict) for entry in value):
        raise ValueError(text)
    return [
        (str(title), _find_value(entry, "quantity|qty|inventory|units", "stock", "availab"))
        for entry in value
        if (title := _find_value(entry, "^size$", "label|name|title"))
    ]


def _find_value(entry: dict[object, object], *patterns: str) -> object:
    """Return the value of the key that matches the earliest of `patterns`."""
    values = (
        value
        for pattern in patterns
        for key, value in entry.items()
        if re.search(pattern, str(key).lower()) and not re.search("policy|manage", str(key))
    )
    return next(values, None)


def _split_list(text: str) -> Iterator[tuple[str, object]]:
    """Yield (title, stock) pairs of a list such as "S:3, M:0" or "S | M (sold out)"."""
    for item in re.split(r"[;|]|,(?!5\b)", text.strip("[]")):
        title = re.sub(r"""^(["'])(.*)\1$""", r"\2", item.strip())
        match = _SIZE_WITH_STOCK.fullmatch(title)
        stock = match[match.lastindex or 0] if match else ""
        # In "UK: 10" the number is the size.
        is_quantity = match and match[2] and re.fullmatch(r"\d+|true|false", stock.lower())
        if match and (
            parse_availability(stock) is not None
            or (is_quantity and any(map(_SIZE.fullmatch, match[1].split(" / "))))
        ):
            yield match[1], stock
        elif title:
            yield title, None
