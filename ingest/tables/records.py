"""Read tables of the retailer's own data, in which any invalid cell is an error."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ingest.tables.cells import BLANKS, parse_id
from ingest.tables.dates import create_date_parser
from ingest.tables.record_sheets import RecordSheet, find_record_sheets
from ingest.tables.rows import MergedCell
from spiders.numbers import AmbiguousNumberError, create_number_parser
from warehouse.errors import TrendloomError
from warehouse.settings import DateOrder

_ID_SUFFIXES = ("id", "code", "number", "num", "no", "nr", "ref", "sku")


@dataclass(frozen=True)
class Column:
    """A column to find in a header."""

    names: str
    """Its titles without case, spaces or punctuation, the likeliest first."""
    kind: Literal["id", "text", "number", "count", "date"] = "id"
    is_required: bool = True
    """The column must be present, and none of its cells blank."""

    def list_titles(self) -> list[str]:
        """Return `names`. Those of a required id may also have a suffix, as in "article_id"."""
        suffixes = _ID_SUFFIXES if self.kind == "id" and self.is_required else ()
        return [name + suffix for suffix in ("", *suffixes) for name in self.names.split()]


@dataclass(frozen=True)
class Records:
    """The rows of all usable sheets of a file, by column."""

    label: str
    sheet_labels: list[str]
    """The sheet of each row."""
    row_numbers: list[int]
    titles: dict[str, str]
    """The header title of each field that the file has."""
    other_columns: dict[str, list[str]]
    """The columns that match no field, by title."""
    unused_sheets: list[str]
    columns: dict[str, list[Any]] = field(default_factory=dict)
    """Values by field. A blank cell is None, as is all of an absent optional column."""

    def create_row_error(self, index: int, cause: str) -> TrendloomError:
        """Return an error that names the sheet and the row at `index`."""
        return TrendloomError(f"{self.sheet_labels[index]}, row {self.row_numbers[index]}: {cause}")

    def describe_unused(self, titles: Collection[str] | None = None) -> list[str]:
        """Return notes on the unused sheets and columns: `titles`, or else `other_columns`."""
        notes = [f"Not read: {sheet}." for sheet in self.unused_sheets]
        if titles := self.other_columns if titles is None else titles:
            notes.append(f"Unused columns in {self.label}: {', '.join(titles)}.")
        return notes


def read_records(
    path: Path,
    columns: Mapping[str, Column],
    date_order: DateOrder | None = None,
    *,
    value_fields: Collection[str] = (),
    encoding: str | None = None,
) -> Records:
    """Read every sheet that has the required `columns`.

    Args:
        value_fields: Optional fields of which a sheet needs one, provided that any sheet has one.
        encoding: Overrides the detected encoding of a text table.
    """
    try:
        sheets, unused_sheets = find_record_sheets(
            path,
            {name: column.list_titles() for name, column in columns.items()},
            [name for name, column in columns.items() if column.is_required],
            value_fields,
            encoding,
        )
    except TrendloomError as error:
        raise TrendloomError(f"{path.name}: {error}") from error
    other_indexes = [sheet.get_other_columns() for sheet in sheets]
    records = Records(
        label=path.name,
        sheet_labels=[sheet.label for sheet in sheets for _ in sheet.rows],
        row_numbers=[number for sheet in sheets for number, _ in sheet.rows],
        titles={
            name: sheet.header[index]
            for sheet in reversed(sheets)
            for name, index in sheet.field_indexes.items()
        },
        other_columns={
            title: _concatenate_cells(sheets, [other.get(title) for other in other_indexes])
            for indexes in other_indexes
            for title in indexes
        },
        unused_sheets=unused_sheets,
    )
    for name, column in columns.items():
        texts = _concatenate_cells(sheets, [sheet.field_indexes.get(name) for sheet in sheets])
        if column.kind in ("number", "count"):  # A merged quantity must be counted once.
            texts = ["" if isinstance(text, MergedCell) else text for text in texts]
        # "NA" and "None" are plausible ids.
        blanks = {""} if column.kind == "id" and column.is_required else BLANKS
        filled_texts = [text for text in dict.fromkeys(texts) if text.lower() not in blanks]
        parse = _create_parser(column, filled_texts, date_order, sheets[0].delimiter)
        values = parse_texts(records, name, texts, filled_texts, parse)
        if column.is_required and None in values:
            raise records.create_row_error(values.index(None), f"{records.titles[name]} is blank.")
        records.columns[name] = values
    return records


def parse_texts(
    records: Records,
    name: str,
    texts: list[str],
    filled_texts: Collection[str],
    parse: Callable[[str], Any],
) -> list[Any]:
    """Return the values of the field `name`, parsing each of `filled_texts` once."""
    values = {}
    for text in filled_texts:
        try:
            values[text] = parse(text)
        except AmbiguousNumberError as error:
            raise records.create_row_error(texts.index(text), str(error)) from error
        except (ValueError, OverflowError) as error:
            cause = f"{text[:60]!r} makes no sense as {records.titles[name]}."
            raise records.create_row_error(texts.index(text), cause) from error
    return list(map(values.get, texts))


def _concatenate_cells(sheets: list[RecordSheet], indexes: list[int | None]) -> list[str]:
    return [
        cell
        for sheet, index in zip(sheets, indexes, strict=True)
        for cell in sheet.get_cells(index)
    ]


def _create_parser(
    column: Column, texts: Collection[str], date_order: DateOrder | None, delimiter: str | None
) -> Callable[[str], Any]:
    match column.kind:
        case "date":
            return create_date_parser(texts, date_order)
        case "number" | "count" as kind:
            return create_number_parser(texts, kind, delimiter=delimiter)
    return parse_id if column.kind == "id" else str
