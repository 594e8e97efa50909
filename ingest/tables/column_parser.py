"""Parses the mapped columns of a sheet. Each distinct value of a column is parsed once."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from itertools import chain
from operator import eq, itemgetter
from pathlib import Path
from typing import Any

from ingest.encoded_columns import EncodedColumn, RowMask, map_columns, merge_masks, repeat_value
from ingest.tables.cells import BLANKS, create_rating_parser, get_cell_parser
from ingest.tables.dates import create_date_parser
from ingest.tables.encoded_grid import Grid
from ingest.tables.parsed_rows import ParsedRows, RowProblems
from ingest.tables.sale_periods import create_period_parser
from ingest.tables.sheets import Sheet
from spiders.currencies import parse_currency_sign
from spiders.prices import ParsedPrice, create_price_parser
from warehouse.errors import TrendloomError
from warehouse.settings import DateOrder

_INVALID = object()
_PRICE_KEYS = ("price", "regular_price", "list_price")
_PERIOD_KEYS = ("sale_period", "sale_start", "sale_end")


class SheetParser:
    """Parses the rows of one sheet, once."""

    def __init__(
        self,
        sheet: Sheet,
        directory: Path,
        date_order: DateOrder | None,
        currency: str | None,
        day: date,
    ) -> None:
        """`day` is the day of observation of rows without a date."""
        self.notes: list[str] = []
        self._day = day
        self.label, self.mapping, self._header = sheet.label, sheet.mapping, sheet.header
        self._grid, self._directory = sheet.rows, directory
        self._date_order, self._currency = date_order, currency
        self._columns = sheet.mapping.columns
        self._parsers = {key: self._create_parser(key) for key in self._columns}

    def parse_rows(self, problems: RowProblems) -> ParsedRows:
        """Return the usable rows. Invalid cells and unusable rows are added to `problems`."""
        is_too_wide = self._grid.match_rows(bool, first_column=len(self._header))
        problems.skip_rows(self._grid.row_numbers[is_too_wide], "it has more cells than the header")
        self._grid = self._grid.select_rows(~is_too_wide & ~self._find_footnotes())
        rows = self._parse_cells(self._grid, problems)
        del self._grid  # Dropping a row copies the columns, and the originals must be freed.
        rows = _drop_blank_rows(rows)
        if "date" in self._columns:
            rows = _drop_undated_rows(rows, problems)
        self._resolve_prices(rows)
        _combine_columns(rows)
        return _drop_blank_rows(rows)

    def _find_footnotes(self) -> RowMask:
        """Return whether each row is only a rule or a sentence in the first column."""
        grid, name = self._grid, self._columns.get("name")
        is_footnote = grid.get_column(0).match_rows(lambda text: not any(map(str.isalnum, text)))
        if len(self._columns) > 2:
            is_sentence = grid.get_column(0).match_rows(lambda text: " " in text)
            is_name_first = name is not None and name.index == 0
            is_footnote |= is_sentence & (grid.widths == 1) if is_name_first else is_sentence
        return is_footnote & ~grid.match_rows(bool, first_column=1)

    def _parse_cells(self, grid: Grid, problems: RowProblems) -> ParsedRows:
        texts = {k: grid.get_column(c.index).deduplicate_values() for k, c in self._columns.items()}
        columns = {
            key: texts[key].map_values(partial(_parse_cell, parser))
            for key, parser in self._parsers.items()
            if key not in _PRICE_KEYS
        }
        currencies = columns.get("currency", repeat_value(None, len(grid))).map_values(_get_valid)
        for key in filter(texts.__contains__, _PRICE_KEYS):
            parse_price = partial(_parse_cell, self._parsers[key])
            columns[key] = map_columns(parse_price, texts[key], currencies)
        for key, profile in self._columns.items():
            if (is_invalid := columns[key].match_rows(lambda value: value is _INVALID)).any():
                title = self._header[profile.index]
                invalid_texts = texts[key].select_rows(is_invalid)
                causes = (f"{text[:60]!r} makes no sense as {title}" for text in invalid_texts)
                problems.add_problems(grid.row_numbers[is_invalid], causes)
        if "price" in columns:  # A list price must not stand in for an invalid price.
            for key in columns.keys() & {"regular_price", "list_price"}:
                columns[key] = map_columns(
                    lambda price, other: None if price is _INVALID else other,
                    columns["price"],
                    columns[key],
                )
        return ParsedRows(
            grid.row_numbers, {key: columns[key].map_values(_get_valid) for key in self._columns}
        )

    def _create_parser(self, key: str) -> Callable[..., Any]:
        title = self._columns[key].title
        texts = set(self._grid.get_column(self._columns[key].index).values)
        if key in _PRICE_KEYS:
            currency = parse_currency_sign(title.upper().replace("_", " ")) or self._currency
            delimiter = self._grid.delimiter
            return create_price_parser(texts, currency=currency, delimiter=delimiter)
        if key == "date":
            return create_date_parser(texts, self._date_order)
        if key == "launched_on":
            try:
                return create_date_parser(texts, self._date_order)
            except TrendloomError as error:  # The listings are usable without their launch dates.
                self.notes.append(f"{title} is not read. {error}")
                return lambda _: None
        if key in _PERIOD_KEYS:
            return create_period_parser(key, texts, self._date_order)
        if key == "rating":
            return create_rating_parser(title, texts)
        return get_cell_parser(key.partition(":")[0], self._directory)

    def _resolve_prices(self, rows: ParsedRows) -> None:
        """Replace the parsed price cells by amounts and a currency."""
        periods = [rows.columns.pop(key) for key in _PERIOD_KEYS if key in rows.columns]
        is_sale_active = (
            map_columns(self._is_sale_active, rows.get_column("date"), *periods)
            if periods
            else repeat_value(True, len(rows))
        )
        offers = map_columns(
            self._resolve_price,
            *map(rows.get_column, (*_PRICE_KEYS, "currency")),
            is_sale_active.deduplicate_values(),
        )
        rows.columns.pop("regular_price", None)
        for index, key in enumerate(("price", "list_price", "currency")):
            rows.columns[key] = offers.map_values(itemgetter(index))

    def _is_sale_active(self, day: date | None, *periods: tuple[date, date] | None) -> bool:
        return all(start <= (day or self._day) <= end for start, end in filter(None, periods))

    def _resolve_price(
        self,
        paid: ParsedPrice | None,
        regular: ParsedPrice | None,
        listed: ParsedPrice | None,
        currency: str | None,
        is_sale_active: bool,
    ) -> tuple[float | None, float | None, str | None]:
        """Return the price, the list price and the currency."""
        regular = regular or listed
        is_optional = self.mapping.has_optional_price or "price" not in self._columns
        if regular and (not is_sale_active or (not paid and is_optional)):
            paid = regular
        if not paid:
            return None, None, currency
        amount, stated_currency = paid.price
        list_price = listed.price if listed and listed is not paid else paid.list_price
        list_amount = list_price.amount if list_price and list_price.amount > amount else None
        return amount, list_amount, currency or stated_currency


def _parse_cell(parser: Callable[..., Any], text: str, *arguments: object) -> Any:
    """Return the value of `text`: None if it is blank, `_INVALID` if `parser` rejects it."""
    try:
        return None if text.lower() in BLANKS else parser(text, *arguments)
    except ValueError, OverflowError:
        return _INVALID


def _get_valid(value: Any) -> Any:
    return None if value is _INVALID else value


def _drop_blank_rows(rows: ParsedRows) -> ParsedRows:
    masks = (column.match_rows(lambda v: v is not None) for column in rows.columns.values())
    return rows.select_rows(merge_masks(masks, len(rows)))


def _drop_undated_rows(rows: ParsedRows, problems: RowProblems) -> ParsedRows:
    """Skip the rows whose date is missing or in the future."""
    latest_date = date.today() + timedelta(1)

    def explain_date(day: date | None) -> str | None:
        if day is None:
            return "it has no date"
        return f"its date, {day}, is in the future" if day > latest_date else None

    causes = rows.columns["date"].map_values(explain_date).deduplicate_values()
    for cause in filter(None, causes.values):
        problems.skip_rows(rows.row_numbers[causes.match_rows(partial(eq, cause))], cause)
    return rows.select_rows(~causes.match_rows(bool))


def _combine_columns(rows: ParsedRows) -> None:
    """Combine the columns that contribute to one field."""
    columns = rows.columns

    def derive_column(function: Callable[..., Any], *keys: str) -> EncodedColumn[Any]:
        return map_columns(function, *map(rows.get_column, keys))

    if image_keys := [key for key in columns if key.startswith("images:")]:
        columns["images"] = derive_column(_merge_images, "images", *image_keys)
    if "barcode" in columns:
        columns["barcodes"] = derive_column(lambda code: code and (code,), "barcode")
    columns["in_stock"] = derive_column(_resolve_stock, "sold_out", "in_stock", "stock_count")
    if columns.keys() & {"sold_out", "status", "published"}:
        columns["is_listed"] = derive_column(
            lambda *flags: False not in flags, "status", "published"
        )


def _merge_images(*image_lists: tuple[str, ...] | None) -> tuple[str, ...] | None:
    return tuple(dict.fromkeys(chain.from_iterable(filter(None, image_lists)))) or None


def _resolve_stock(
    is_sold_out: bool | None, in_stock: bool | None, count: int | None
) -> bool | None:
    if is_sold_out is not None:
        return not is_sold_out
    return count > 0 if in_stock is None and count is not None else in_stock
