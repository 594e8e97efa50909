"""Selects the price and the list price among a table's columns of money."""

import re
from statistics import median

from ingest.tables.mapping import ColumnMapping
from ingest.tables.profiles import ColumnProfile
from spiders.currencies import parse_currency_sign
from spiders.taxes import MAX_TAX_RATIO

_FRACTION = re.compile(r"\d[.,]\d\d?(?:0{8,9})?$")
_OTHER_FIELDS = ("measure", "sku", "size", "in_stock", "rating", "images", "lifecycle")
_MIN_ORDERED_SHARE = 0.95
_MAX_MARKDOWN_RATIO = 5
"""A larger median ratio of two columns indicates a total or another currency."""
_MAX_OPTIONAL_RATIO = 1.8
"""A larger median ratio to a partly blank column indicates a cost, not a sale price."""


def infer_price_columns(mapping: ColumnMapping) -> None:
    """Assign `price` and `list_price`, or record a question where the evidence is ambiguous."""
    columns = mapping.columns
    money_columns = [c for c in mapping.profiles if _is_money(c) and not c.has_keyword("cost")]
    net_columns = [c for c in money_columns if any(_is_net_price(c, o) for o in money_columns)]
    for name in ("price", "list_price"):
        mapping.discard_column(name, net_columns.__contains__)
    candidates = mapping.find_candidates(lambda c: c in money_columns and c not in net_columns)
    candidates.sort(key=lambda column: (not _is_labelled(column), -column.filled_count))
    if mapping.is_open("price") and candidates:
        _infer_price(mapping, candidates)
    if price := columns.get("price"):
        mapping.has_optional_price |= price.has_keyword("sale")
        for other in sorted(candidates, key=lambda column: not column.has_keyword("list")):
            if other not in columns.values():
                _compare_with_price(mapping, columns["price"], other)
        if mapping.has_optional_price and "list_price" in columns and not mapping.overridden:
            # Affiliate feeds have a sale price, the shop's regular price and the maker's.
            mapping.assign_column("regular_price", lambda c: c.name == "price" and c in candidates)
    elif mapping.is_open("price") and "list_price" not in columns and not mapping.questions:
        for column in mapping.find_candidates(
            lambda c: (
                any(n and n > 5 for n in c.numbers) and (c.has_keyword("cost") or not c.keywords)
            )
        )[:1]:
            mapping.add_question(f"Is {column.title!r} the selling price?", "price", column)


def _is_labelled(column: ColumnProfile) -> bool:
    return column.has_keyword("price", "sale", "current", "list")


def _is_net_price(column: ColumnProfile, other: ColumnProfile) -> bool:
    """Return whether `other` holds the same prices as `column`, with tax added."""
    roles = {"sale", "current", "list"}
    ratios = _get_ratios(column, other)
    return (
        (column.has_keyword("tax_basis") or other.has_keyword("tax_basis"))
        and column.keywords & roles == other.keywords & roles
        and other.filled_count >= column.filled_count
        and 1 < max(ratios, default=1) <= MAX_TAX_RATIO
    )


def _get_currency(column: ColumnProfile) -> str | None:
    title = column.title.upper().replace("_", " ")
    return parse_currency_sign(title) or parse_currency_sign(next(iter(column.value_counts), ""))


def _is_money(column: ColumnProfile) -> bool:
    """Return whether the title, a currency sign or the fractions show a column of prices."""
    is_measure = column.has_keyword("measure") and not column.keywords >= {"price", "tax_basis"}
    if is_measure or re.fullmatch(r"discount(?:amount|value)?", column.name):
        return False
    has_signs = column.is_mostly(
        lambda text: len(text) < 40 and re.search(r"\d", text) and parse_currency_sign(text)
    )
    amounts = [amount for amount in column.numbers if amount]
    if not amounts:
        return has_signs and (column.has_keyword("price") or not column.keywords)
    if column.has_keyword("price") or _get_currency(column):
        return True
    has_fractions = column.get_share(_FRACTION.search) >= 0.3
    return (
        not column.has_keyword(*_OTHER_FIELDS)
        and median(amounts) > 5
        and (has_fractions or (_is_labelled(column) and len(column.title.split()) == 1))
    )


def _get_ratios(lower: ColumnProfile, higher: ColumnProfile) -> list[float]:
    """Return `higher / lower` for each row, or nothing unless `higher` can be the list price."""
    pairs = zip(lower.numbers, higher.numbers, strict=False)
    ratios = [high / low for low, high in pairs if low and high]
    is_ordered = sum(ratio >= 1 for ratio in ratios) >= _MIN_ORDERED_SHARE * len(ratios)
    is_comparable = len({_get_currency(lower), _get_currency(higher)} - {None}) < 2
    is_plausible = ratios and median(ratios) <= _MAX_MARKDOWN_RATIO
    return ratios if is_ordered and is_comparable and is_plausible else []


def _is_markdown(lower: ColumnProfile, higher: ColumnProfile) -> bool:
    """Return whether two columns are a price and a list price, not a cost and a price."""
    if not (ratios := _get_ratios(lower, higher)):
        return False
    if lower.has_keyword("sale", "current"):
        return True
    lower_count, higher_count = (sum(map(bool, column.numbers)) for column in (lower, higher))
    return (
        (higher.has_keyword("list") and lower.has_keyword("price"))
        or (1 in ratios and max(ratios) > 1)
        or higher_count < 0.8 * lower_count
        or (lower_count < 0.8 * higher_count and median(ratios) < _MAX_OPTIONAL_RATIO)
    )


def _infer_price(mapping: ColumnMapping, candidates: list[ColumnProfile]) -> None:
    """Assign `price` where no header names it exactly."""
    list_price = mapping.columns.get("list_price")
    for lower in candidates:
        for higher in [list_price] if list_price else candidates:
            if higher is not lower and _is_markdown(lower, higher):
                _assign_pair(mapping, lower, higher)
                return
    first, *others = candidates
    if list_price:
        if _get_ratios(first, list_price):
            mapping.add_question(
                f"Is {first.title!r} the selling price, not a cost?", "price", first
            )
        return
    peers = [other for other in others if _is_labelled(other) == _is_labelled(first)]
    for other in peers:
        for lower, higher in ((first, other), (other, first)):
            if max(_get_ratios(lower, higher), default=1) > 1:
                mapping.add_question(f"Is {lower.title!r} the selling price?", "price", lower)
                mapping.add_question(
                    f"Or is it a cost, and {higher.title!r} the price?", "price", higher
                )
                return
    mapping.columns["price"] = first


def _assign_pair(mapping: ColumnMapping, price: ColumnProfile, list_price: ColumnProfile) -> None:
    mapping.columns["price"] = price
    if mapping.is_open("list_price"):
        mapping.columns["list_price"] = list_price
    is_sparse = price.filled_count < 0.6 * list_price.filled_count
    mapping.has_optional_price = is_sparse or not _is_labelled(price)


def _compare_with_price(mapping: ColumnMapping, price: ColumnProfile, other: ColumnProfile) -> None:
    """Use a second column of money as the list price or the sale price, or ask about it."""
    if not mapping.is_open("list_price"):
        return
    ratios = _get_ratios(price, other)
    if ratios and other.has_keyword("list"):
        mapping.columns["list_price"] = other
    elif max(ratios, default=1) > 1:
        # A constant ratio indicates a tax or an exchange rate.
        is_constant = len(ratios) > 2 and max(ratios) - min(ratios) < 0.01
        if is_constant and not _is_markdown(price, other):
            mapping.add_question(
                f"Is {other.title!r} the price before a markdown?", "list_price", other
            )
        else:
            mapping.columns["list_price"] = other
    elif "price" not in mapping.overridden and max(_get_ratios(other, price), default=1) > 1:
        if _is_labelled(other) and _is_markdown(other, price):
            _assign_pair(mapping, other, price)
            mapping.has_optional_price = True
        else:
            mapping.add_question(
                f"Is {other.title!r} the selling price, not a cost?", "price", other
            )
