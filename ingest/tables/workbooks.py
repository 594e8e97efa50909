"""Read the sheets of a workbook, with the hyperlinks and images of .xlsx cells."""

import io
import re
import zipfile
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum
from xlsxwriter.utility import xl_col_to_name

from ingest.tables.formulas import Position, evaluate_call, parse_column
from ingest.tables.rows import (
    MAX_BYTES,
    MergedCell,
    RichCell,
    Row,
    check_size,
    format_cell,
    get_images,
    get_link,
    number_rows,
)
from ingest.tables.xlsx import XlsxPackage
from warehouse.archives import get_member_path
from warehouse.errors import TrendloomError

_MAX_XML_BYTES = 4 * MAX_BYTES
_MAX_CELL_COUNT = 20_000_000
_SMALL_CELL_COUNT = 100_000
# The reference of a cell element with content. An empty, merely formatted cell closes itself.
_FILLED_CELL = re.compile(rb'(<(?:\w+:)?c\s[^>]*?\br=")([A-Z]{1,3})(\d+)(?="[^>]*(?<!/)>)')


@dataclass(frozen=True)
class _CompactLayout:
    """The original indexes of the rows and columns that remain in a compacted sheet."""

    row_indexes: Sequence[int] = range(2**20)
    column_indexes: Sequence[int] = range(2**14)


def read_workbook(content: bytes, path: Path, label: str) -> dict[str, list[Row]]:
    """Return the rows of each sheet by label. A hidden sheet is listed without rows.

    Args:
        path: Location of the workbook, below which its images are addressed.
    """
    package, layouts = None, dict[str, _CompactLayout]()
    if content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        check_size(sum(member.file_size for member in archive.infolist()), _MAX_XML_BYTES)
        package = XlsxPackage(archive)
        content, layouts = _compact_sparse_sheets(package, content)
    has_merged_cells = package is None or bool(
        package.sheet_parts
    )  # Calamine reports none for ODS.
    grids: dict[str, list[Row]] = {}
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
        for metadata in workbook.sheets_metadata:
            name = metadata.name
            if metadata.visible != SheetVisibleEnum.Visible:
                grids[f"{label}, hidden sheet {name}"] = []
                continue
            sheet_part = package.sheet_parts.get(name) if package else None
            sheet = workbook.get_sheet_by_name(
                name, load_merged_cells=has_merged_cells, load_hyperlinks=bool(sheet_part)
            )
            grid = _SheetGrid(sheet, layouts.get(name, _CompactLayout()))
            if package and sheet_part:
                grid.add_hyperlinks(sheet)
                grid.add_formulas(package, sheet_part)
                grid.add_images(package, sheet_part, path)
            if has_merged_cells:
                grid.fill_merged_cells(sheet)
            if rows := grid.get_rows():
                grids[f"{label}, sheet {name}"] = rows
    return grids


def _compact_sparse_sheets(
    package: XlsxPackage, content: bytes
) -> tuple[bytes, dict[str, _CompactLayout]]:
    """Return the workbook without the empty rows and columns of its sparse sheets.

    Calamine allocates a sheet's whole bounding box, which one distant cell can make gigabytes.
    """
    layouts, compacted_parts = {}, {}
    for name, part in package.sheet_parts.items():
        if result := _compact_sheet(package.archive.read(part)):
            compacted_parts[part], layouts[name] = result
    if not layouts:
        return content, layouts
    with zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
        for part in dict.fromkeys(package.archive.namelist()):
            archive.writestr(part, compacted_parts.get(part) or package.archive.read(part))
    return output.getvalue(), layouts


def _compact_sheet(xml: bytes) -> tuple[bytes, _CompactLayout] | None:
    """Renumber the cells of a sheet consecutively. Return None if it is dense or small."""
    row_digits, column_letters = set(), set()
    for match in _FILLED_CELL.finditer(xml):
        column_letters.add(match[2])
        row_digits.add(match[3])
    rows = sorted(row_digits, key=int)
    columns = sorted(column_letters, key=lambda letters: (len(letters), letters))
    if (cell_count := len(rows) * len(columns)) > _MAX_CELL_COUNT:
        raise TrendloomError(
            f"A sheet has more than {_MAX_CELL_COUNT:,} cells. Split it into several files."
        )
    layout = _CompactLayout(
        [int(digits) - 1 for digits in rows], [parse_column(text.decode()) for text in columns]
    )
    box_size = cell_count and (layout.row_indexes[-1] + 1) * (layout.column_indexes[-1] + 1)
    if box_size <= max(2 * cell_count, _SMALL_CELL_COUNT):
        return None
    new_rows = {digits: b"%d" % number for number, digits in enumerate(rows, 1)}
    new_columns = {letters: xl_col_to_name(i).encode() for i, letters in enumerate(columns)}
    return _FILLED_CELL.sub(lambda m: m[1] + new_columns[m[2]] + new_rows[m[3]], xml), layout


class _SheetGrid:
    """The cells of one sheet, addressed by their original positions."""

    def __init__(self, sheet: CalamineSheet, layout: _CompactLayout) -> None:
        first_row, first_column = sheet.start or (0, 0)
        self._columns = {
            layout.column_indexes[first_column + index]: index for index in range(sheet.width)
        }
        self._rows = {
            layout.row_indexes[first_row + number - 1]: cells
            for number, cells in number_rows(sheet.to_python())
        }

    def get_rows(self) -> list[Row]:
        """Return the non-empty rows, all of one width."""
        for cells in self._rows.values():
            cells += [""] * (len(self._columns) - len(cells))
        return [(index + 1, cells) for index, cells in sorted(self._rows.items()) if any(cells)]

    def add_hyperlinks(self, sheet: CalamineSheet) -> None:
        """Attach each external hyperlink to the filled cells in its range."""
        for hyperlink in sheet.hyperlinks:
            if not hyperlink.target:
                continue
            (top, left), (bottom, right) = hyperlink.range
            link = "#".join(filter(None, (hyperlink.target, hyperlink.location)))
            for column in [column for column in self._columns if left <= column <= right]:
                for row in range(top, bottom + 1):
                    if text := self._get_cell((row, column)):
                        self._set_cell((row, column), RichCell(text, link))

    def add_formulas(self, package: XlsxPackage, sheet_part: str) -> None:
        """Attach the targets of HYPERLINK and IMAGE formulas."""
        for position, formula, offset in package.find_formulas(sheet_part):
            match evaluate_call(formula, offset, self._get_cell):
                case "IMAGE", [url, *_] if url:
                    self._set_cell(position, RichCell("", None, (url,)))
                case "HYPERLINK", [link, *labels] if link and not link.startswith("#"):
                    # Libraries that write workbooks cache 0 or nothing as a formula's result.
                    if (text := self._get_cell(position)) in ("", "0"):
                        text = format_cell(labels[0] if labels else link)
                    self._set_cell(position, RichCell(text, link))

    def add_images(self, package: XlsxPackage, sheet_part: str, path: Path) -> None:
        """Attach each embedded image to its cell, as a path below the workbook's `path`."""
        images = defaultdict(list)
        for position, part in package.find_images(sheet_part):
            images[position].append(str(get_member_path(path, package.archive.getinfo(part))))
        for position, paths in images.items():
            cell = self._get_cell(position)
            self._set_cell(position, RichCell(cell, get_link(cell), (*get_images(cell), *paths)))

    def fill_merged_cells(self, sheet: CalamineSheet) -> None:
        """Copy each merged cell to the other non-empty rows that it spans."""
        row_indexes = sorted(self._rows)
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            if (cell := self._get_cell((top, left))) or get_images(cell):
                start, stop = bisect_right(row_indexes, top), bisect_right(row_indexes, bottom)
                copy = cell if isinstance(cell, RichCell) else MergedCell(cell)
                for row in row_indexes[start:stop]:
                    self._set_cell((row, left), copy)

    def _get_cell(self, position: Position) -> str:
        cells = self._rows.get(position[0], [])
        index = self._columns.get(position[1], len(cells))
        return cells[index] if index < len(cells) else ""

    def _set_cell(self, position: Position, cell: str) -> None:
        index = self._columns.setdefault(position[1], len(self._columns))
        cells = self._rows.setdefault(position[0], [])
        cells += [""] * (index + 1 - len(cells))
        cells[index] = cell
