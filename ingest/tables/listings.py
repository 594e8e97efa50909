"""Converts the rows of a table to listings."""

from collections.abc import Mapping
from dataclasses import fields
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import Any

from ingest.encoded_columns import EncodedColumn, map_columns, merge_masks
from ingest.listing_table import OBSERVATION_FIELDS, ListingTable, concatenate_tables
from ingest.tables.column_parser import SheetParser
from ingest.tables.duplicate_rows import has_disjoint_days, merge_duplicates
from ingest.tables.image_paths import relocate_images
from ingest.tables.parsed_rows import ParsedRows, RowProblems
from ingest.tables.sheets import read_sheets
from ingest.tables.variants import has_variants, merge_variants
from spiders.values import department_of, parse_pack_size
from warehouse.errors import TrendloomError
from warehouse.records import CollectionResult, Listing, Outcome
from warehouse.settings import DateOrder

_IDENTITY_KEYS = ("sku", "url", "name", "images")
_KEYS_BY_FIELD = {"shop_category": "category", "is_advert": "sponsored", "observed_on": "date"}
"""The fields of `Listing` whose column has another key."""


def read_table(
    path: Path,
    date_order: DateOrder | None = None,
    currency: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    day: date | None = None,
) -> CollectionResult:
    """Read the listings in a table. The other parameters are as in `Source`.

    An invalid cell is reported as a problem and stays unknown. If whole rows are skipped, the
    outcome is cut short, so that the products that the table lacks are not delisted.

    Args:
        day: Day of observation of rows without a date, by default today. A sale price applies
            only if its period includes that day.
    """
    sheets, notes = read_sheets(path, columns or {}, encoding)
    tables, sheet_problems, unlisted_count = [], [], 0
    while sheets:  # Popping frees each sheet once it is parsed.
        parser = SheetParser(sheets.pop(0), path.parent, date_order, currency, day or date.today())
        sheet_problems.append(row_problems := RowProblems(parser.label))
        rows = parser.parse_rows(row_problems)
        if has_variants(parser.mapping):
            rows = merge_variants(rows, parser.mapping)
        is_unlisted = rows.get_column("is_listed").match_rows(lambda flag: flag is False)
        unlisted_count += int(is_unlisted.sum())
        rows = rows.select_rows(~is_unlisted)
        rows = _drop_unidentified_rows(rows, row_problems)
        table, row_numbers = _build_table(rows), rows.row_numbers
        del rows
        tables.append(merge_duplicates(table, row_numbers, row_problems))
        notes += parser.notes + row_problems.list_notes()
    if unlisted_count:
        notes.append(f"Draft, archived or unpublished products skipped: {unlisted_count}.")
    problems = [problem for sheet in sheet_problems for problem in sheet.list_problems()]
    if not (table := concatenate_tables(tables)):
        causes = (f" {problem.subject}: {problem.cause}." for problem in problems)
        cause = next(causes, f" {notes[-1]}" if unlisted_count else "")
        raise TrendloomError(f"It has a header but no listings.{cause}")
    message = _explain_incompleteness(table, sum(sheet.skipped_count for sheet in sheet_problems))
    descriptions = relocate_images(table.descriptions.values, path.parent)
    return CollectionResult(
        outcome=Outcome.CUT_SHORT if message else Outcome.COMPLETE,
        message=message,
        listings=table.replace_descriptions(descriptions),
        problems=tuple(problems),
        notes=tuple(notes),
    )


def _explain_incompleteness(table: ListingTable, skipped_count: int) -> str:
    """Return why absence from `table` does not imply delisting, or "" if it does."""
    if skipped_count:
        return f"Rows left out: {skipped_count}. Correct them and run again."
    # A crawl that ran past midnight, or a column of launch dates, is no series of snapshots.
    if has_disjoint_days(table):
        return "No product shows on two of its dates, so none is taken to be delisted."
    return ""


def _drop_unidentified_rows(rows: ParsedRows, problems: RowProblems) -> ParsedRows:
    masks = (rows.get_column(key).match_rows(bool) for key in _IDENTITY_KEYS)
    is_identified = merge_masks(masks, len(rows))
    problems.skip_rows(rows.row_numbers[~is_identified], "it has no name, id, URL or photo")
    return rows.select_rows(is_identified)


def _build_table(rows: ParsedRows) -> ListingTable:
    columns = {
        field.name: rows.get_column(_KEYS_BY_FIELD.get(field.name, field.name)).map_values(
            partial(_replace_none, field.default)
        )
        for field in fields(Listing)
    }
    counts = columns["rating_count"]
    columns["rating_count"] = counts.map_values(lambda count: count and count.value)
    columns["rating_count_is_rounded"] = counts.map_values(lambda c: bool(c and c.is_rounded))
    columns["rating"] = map_columns(
        lambda rating, is_unrated: None if is_unrated else rating,
        columns["rating"],
        columns["rating_count"].map_values(lambda count: count == 0).deduplicate_values(),
    )
    observations = {name: columns.pop(name) for name in OBSERVATION_FIELDS}
    return ListingTable(_build_descriptions(columns, rows.get_column("age_group")), observations)


def _replace_none(default: Any, value: Any) -> Any:
    return default if value is None else value


def _build_descriptions(
    columns: Mapping[str, EncodedColumn[Any]], age_groups: EncodedColumn[str | None]
) -> EncodedColumn[Listing]:
    """Build a `Listing` for each distinct combination of the descriptive `columns`."""
    parse_department, parse_pack = cache(department_of), cache(parse_pack_size)

    def build_description(age_group: str | None, *cells: Any) -> Listing:
        values = dict(zip(columns, cells, strict=True))
        name, category = values["name"] or "", values["shop_category"] or ""
        department = values["department"] or parse_department(name) or parse_department(category)
        values["department"] = "kids" if age_group == "kids" else department
        values["pack_size"] = values["pack_size"] or parse_pack(name)
        return Listing(**values)

    return map_columns(
        build_description, *(c.deduplicate_values() for c in (age_groups, *columns.values()))
    )
