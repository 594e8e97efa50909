"""Find the header and the data rows in each sheet of a table of records."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from ingest.tables.columns import index_titles
from ingest.tables.encoded_grid import Grid
from ingest.tables.grids import format_first_row, read_grids
from ingest.tables.rows import Row, continues_header, find_header_index
from ingest.tables.subtotals import drop_subtotals
from warehouse.errors import TrendloomError

type FieldTitles = Mapping[str, list[str]]
"""The normalised header titles of each field, the likeliest first."""


@dataclass(frozen=True)
class RecordSheet:
    """A sheet's header and its data rows."""

    label: str
    header: list[str]
    field_indexes: dict[str, int]
    rows: list[Row]
    delimiter: str | None

    def get_cells(self, index: int | None) -> list[str]:
        """Return the column at `index`, or blanks for None."""
        if index is None:
            return [""] * len(self.rows)
        return [cells[index] if index < len(cells) else "" for _, cells in self.rows]

    def get_other_columns(self) -> dict[str, int]:
        """Return the index of each titled column that matches no field."""
        matched = self.field_indexes.values()
        return {title: i for i, title in enumerate(self.header) if title and i not in matched}


def find_record_sheets(
    path: Path,
    titles: FieldTitles,
    required_fields: list[str],
    value_fields: Collection[str],
    encoding: str | None,
) -> tuple[list[RecordSheet], list[str]]:
    """Return the sheets that have data in `required_fields`, and describe the other sheets."""
    grids = read_grids(
        path, lambda cells: len(_match_fields(titles, cells)) * (1 + len(cells)), encoding
    )
    header_indexes = {
        label: find_header_index(rows, lambda cells: len(_match_fields(titles, cells))) or 0
        for label, rows in grids.items()
        if rows
    }
    fields = {
        label: _match_fields(titles, grids[label][index][1])
        for label, index in header_indexes.items()
    }
    missing_fields = {
        label: [name for name in required_fields if name not in matched]
        for label, matched in fields.items()
    }
    complete = [label for label, missing in missing_fields.items() if not missing]
    if not complete:
        fewest_missing = min(missing_fields.values(), key=len)
        raise TrendloomError(
            f"It has no column named {' or '.join(fewest_missing)}. "
            f"Its first row is {format_first_row(grids)!r}."
        )
    if valued := [label for label in complete if fields[label].keys() & value_fields]:
        missing_fields |= {label: list(value_fields) for label in complete if label not in valued}
    sheets = [
        sheet
        for label in valued or complete
        if (sheet := _build_sheet(label, grids[label], header_indexes[label], fields[label])).rows
    ]
    if not sheets:
        raise TrendloomError("It has a header but no rows.")
    return sheets, [
        f"{label}, which has no column named {' or '.join(missing)}"
        if (missing := missing_fields.get(label))
        else label
        for label in grids
        if all(label != sheet.label for sheet in sheets)
    ]


def _match_fields(titles: FieldTitles, header: list[str]) -> dict[str, int]:
    title_indexes = index_titles(header)
    field_indexes: dict[str, int] = {}
    for name, candidates in titles.items():
        indexes = (title_indexes[title] for title in candidates if title in title_indexes)
        if (
            index := next((i for i in indexes if i not in field_indexes.values()), None)
        ) is not None:
            field_indexes[name] = index
    return field_indexes


def _build_sheet(
    label: str, rows: Grid, header_index: int, field_indexes: dict[str, int]
) -> RecordSheet:
    header = rows[header_index][1]
    titled_indexes = [index for index, title in enumerate(header) if title]
    data_rows = []
    for number, cells in rows[header_index + 1 :]:
        if not continues_header(cells, header) and any(
            cells[i] for i in titled_indexes if i < len(cells)
        ):
            if any(cells[len(header) :]):
                raise TrendloomError(f"row {number}: it has more cells than the header.")
            data_rows.append((number, cells))
    return RecordSheet(label, header, field_indexes, drop_subtotals(data_rows), rows.delimiter)
