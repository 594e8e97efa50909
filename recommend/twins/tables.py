"""Reads tables of ratings, and of user and item features."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import pyarrow as pa

from ingest.product_lookup import ITEM_COLUMN, SOURCE_COLUMN
from ingest.tables.cells import BLANKS
from ingest.tables.dates import create_datetime_parser
from ingest.tables.records import Column, Records, parse_texts, read_records
from recommend.twins.features import ATTRIBUTE_SCHEMA
from spiders.numbers import create_number_parser
from warehouse.errors import TrendloomError
from warehouse.settings import DateOrder

_USER_HEADERS = (
    "user userid customer customerid reviewer reviewerid rater member memberid shopper username "
    "email customeremail"
)
_RATING_HEADERS = "rating stars starrating score overall reviewscore reviewrating overallrating"
_DATE_HEADERS = (
    "date ratedon ratedat ratingdate reviewdate timestamp datetime updatedat createdat created "
    "submittedat reviewtime unixreviewtime time day"
)
# In a table of ratings, a bare "id" is the rating's own.
_ITEM_HEADERS = f"{ITEM_COLUMN.names.removesuffix(' id')} itemname productname"
_NAME_COLUMN = Column("name title productname itemname", "text", is_required=False)
_RATING_COLUMNS = {
    "user": Column(_USER_HEADERS),
    "item": Column(_ITEM_HEADERS),
    "source": SOURCE_COLUMN,
    "rating": Column(_RATING_HEADERS, "number", is_required=False),
    "review": Column("review reviewtext text comment", "text", is_required=False),
    "date": Column(_DATE_HEADERS, "text", is_required=False),
}
_MAX_FEATURE_COLUMNS = 500


def read_ratings(path: Path, encoding: str | None = None) -> Records:
    """Read the columns `user`, `item`, `source`, `rating`, `review` and `date` (as text)."""
    return read_records(path, _RATING_COLUMNS, value_fields=("rating", "review"), encoding=encoding)


def parse_rating_times(
    records: Records, item_ids: list[str], date_order: DateOrder | None
) -> list[datetime | None]:
    """Return the time of each rating.

    Invalid or ambiguous dates are an error only if a user rates an item twice in the file.
    """
    texts = records.columns["date"]
    filled_texts = list(filter(None, dict.fromkeys(texts)))
    try:
        parse = create_datetime_parser(filled_texts, date_order)
        return parse_texts(records, "date", texts, filled_texts, parse)
    except TrendloomError:
        if len(set(zip(records.columns["user"], item_ids, strict=True))) < len(texts):
            raise
        return [None] * len(texts)


def read_users(path: Path, encoding: str | None = None) -> Records:
    """Read the column `user`. All other columns are features."""
    return _validate_unique_rows(
        read_records(path, {"user": Column(f"{_USER_HEADERS} id")}, encoding=encoding), ["user"]
    )


def read_items(path: Path, encoding: str | None = None) -> Records:
    """Read the columns `item`, `source` and `name`. All other columns are features."""
    columns = {"item": ITEM_COLUMN, "source": SOURCE_COLUMN, "name": _NAME_COLUMN}
    return _validate_unique_rows(read_records(path, columns, encoding=encoding), ["item", "source"])


def _validate_unique_rows(records: Records, key: Sequence[str]) -> Records:
    if len(records.other_columns) > _MAX_FEATURE_COLUMNS:
        raise TrendloomError(
            f"{records.label} has more than {_MAX_FEATURE_COLUMNS} columns of features."
        )
    first_indexes: dict[tuple[str, ...], int] = {}
    for index, ids in enumerate(zip(*(records.columns[name] for name in key), strict=True)):
        first_index = first_indexes.setdefault(ids, index)
        # Another sheet may add further features of the same user or item.
        if first_index != index and (
            records.sheet_labels[first_index] == records.sheet_labels[index]
            or any(
                "" != cells[first_index] != cells[index] != ""
                for cells in records.other_columns.values()
            )
        ):
            cause = f"{ids[0]!r} is already in row {records.row_numbers[first_index]}"
            raise records.create_row_error(
                index, f"{cause} of {records.sheet_labels[first_index]}."
            )
    return records


def extract_attributes(records: Records, entity_ids: Sequence[str]) -> pa.Table:
    """Return `ATTRIBUTE_SCHEMA` rows: one term for a numeric column, else |-separated tags."""
    rows = [
        {"owner": entity_ids[index], "trait": title.lower(), "term": term, "amount": amount}
        for title, cells in records.other_columns.items()
        for index, term, amount in _parse_terms(title.lower(), cells)
    ]
    return pa.Table.from_pylist(rows, ATTRIBUTE_SCHEMA)


def _parse_terms(trait: str, cells: list[str]) -> Iterator[tuple[int, str, float]]:
    texts = {index: cell.lower() for index, cell in enumerate(cells) if cell.lower() not in BLANKS}
    parse_number, numbers = create_number_parser(set(texts.values())), {}
    for index, text in texts.items():
        with suppress(ValueError):
            numbers[index] = parse_number(text)
    if len(numbers) > len(texts) / 2:  # In a numeric column, "about 30" is a missing value.
        yield from ((index, trait, number) for index, number in numbers.items())
    else:
        for index, text in texts.items():
            yield from ((index, f"{trait}={tag}", 1) for tag in set(re.split(r"\s*\|\s*", text)))
