"""Exports a range plan as an Excel workbook."""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple

from PIL import Image
from xlsxwriter import Workbook

from rank.momentum.queries import format_momentum
from rank.planning.inputs import describe_inputs
from rank.planning.lines import ROLE_DESCRIPTIONS, Plan
from rank.planning.variants import Reference
from warehouse.formatting import format_price
from warehouse.records import Box
from warehouse.threads import map_in_threads
from warehouse.thumbnails import render_thumbnail
from warehouse.workspace import Workspace

_PHOTO_WIDTH, _PHOTO_HEIGHT = 90, 120
_MAX_PHOTOS = 900
_A3_PAPER, _A4_PAPER = 8, 9


def build_plan_workbook(workspace: Workspace, plan: Plan) -> bytes:
    """Return the XLSX file. Scraped text is never converted to a formula or a link."""
    buffer = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with Workbook(buffer, options) as workbook:
        writer = _SheetWriter(workspace, workbook)
        _write_summary(writer, plan)
        _write_lines(writer, plan)
        if plan.fading:
            rows = [
                (subject.name, subject.category, format_momentum(subject), subject.reason)
                for subject in plan.fading
            ]
            header = {"Style": 30, "Category": 12, "Change (95% interval)": 26, "Why": 90}
            writer.write_table(writer.add_sheet("Left out"), 0, header, rows, height=48)
        if plan.shortlist:
            header = {"Photo": 13, "Product": 50, "Source": 24, "Price": 14, "Listing": 60}
            products = [
                (
                    product,
                    product.name,
                    product.source,
                    format_price(product.price, product.currency),
                    product.url,
                )
                for product in plan.shortlist
            ]
            writer.write_table(
                writer.add_sheet("Shortlist"), 0, header, products, height=_PHOTO_HEIGHT + 8
            )
        writer.insert_photos()
    return buffer.getvalue()


def _write_lines(writer: _SheetWriter, plan: Plan) -> None:
    currency = f" ({plan.currency})" if plan.currency else ""
    header = {
        "Role": 10,
        "Category": 11,
        "Style": 22,
        "Colour": 10,
        "Price point": 9,
        f"Price{currency}": 10,
        "Options": 10,
        "Stage": 11,
        "Evidence": 74,
        "Photo 1": 13,
        "Photo 2": 13,
        "Photo 3": 13,
        "Listing": 26,
        "Note": 20,
        f"Target cost{currency}": 12,
        "Shape": 24,
        "Print": 10,
        "Shade": 11,
    }
    rows = [
        (
            *(line.role, line.category, line.name, line.colour, line.price_point, line.price),
            *(line.options, line.verdict and line.verdict.stage, line.evidence),
            *[*line.examples, None, None][:3],
            next((example.url for example in line.examples if example.url), None),
            *(line.note, None, *line.brief),
        )
        for line in plan.lines
    ]
    sheet = writer.add_sheet("Plan")
    writer.write_table(sheet, 0, header, rows, height=_PHOTO_HEIGHT + 8)
    sheet.set_row_pixels(0, 40)
    cost_column = list(header).index(f"Target cost{currency}")
    for row, line in enumerate(plan.lines, 1):
        if (cost := plan.compute_target_cost(line)) is not None:
            formula = f"=ROUND(F{row + 1}*{plan.inputs.cost_ratio:.10g},2)"
            sheet.write_formula(row, cost_column, formula, writer.money, cost)
    sheet.freeze_panes(1, 3)
    sheet.autofilter(0, 0, len(rows), len(header) - 1)
    sheet.set_paper(_A3_PAPER)
    sheet.repeat_rows(0)


def _write_summary(writer: _SheetWriter, plan: Plan) -> None:
    sheet = writer.add_sheet("Summary")
    sheet.set_portrait()
    sheet.write_string(0, 0, plan.title, writer.title)
    inputs = [f"{label}: {text}" for label, text in describe_inputs(plan.inputs).items()]
    for row, note in enumerate([*inputs, *plan.notes], 2):
        sheet.merge_range(row, 0, row, 3, "", writer.text)
        sheet.write_string(row, 0, note, writer.text)
        sheet.set_row_pixels(row, 20 * (1 + len(note) // 105))
    row = len(inputs) + len(plan.notes) + 3
    for heading, column, field in (
        ("Role", "A", "role"),
        ("Category", "B", "category"),
        ("Colour", "D", "colour"),
        ("Price point", "E", "price_point"),
    ):
        totals = plan.count_options_by(field)
        header = {heading: 16, "Options": 10, "Share": 10, "": 70}
        rows = [(name, None, None, ROLE_DESCRIPTIONS.get(name)) for name, _ in totals.most_common()]
        writer.write_table(sheet, row, header, rows)
        # Formulas, so that the totals follow edits of the Plan sheet.
        for index, (_, total) in enumerate(totals.most_common(), row + 1):
            formula = f"=SUMIF(Plan!{column}:{column},A{index + 1},Plan!G:G)"
            sheet.write_formula(index, 1, formula, writer.text, total)
            share = total / (plan.count_options() or 1)
            sheet.write_formula(
                index, 2, f"=B{index + 1}/MAX(SUM(Plan!G:G),1)", writer.percent, share
            )
        row += len(rows) + 2


class _PhotoCell(NamedTuple):
    sheet: Any
    row: int
    column: int
    photo_id: str
    box: Box | None


class _SheetWriter:
    """Writes tables of text, numbers and photos with shared cell formats."""

    def __init__(self, workspace: Workspace, workbook: Workbook) -> None:
        self._workspace, self._workbook = workspace, workbook
        self._photo_cells: list[_PhotoCell] = []
        cell_format = {
            "valign": "vcenter",
            "text_wrap": True,
            "bottom": 1,
            "bottom_color": "#e6e1d7",
        }
        self.text = workbook.add_format(cell_format | {"align": "left"})
        self.money = workbook.add_format(cell_format | {"align": "left", "num_format": "#,##0.00"})
        self.percent = workbook.add_format(cell_format | {"align": "left", "num_format": "0%"})
        self.title = workbook.add_format({"bold": True, "font_size": 16})
        self._header = workbook.add_format(
            cell_format | {"bold": True, "bg_color": "#23201c", "font_color": "white"}
        )

    def add_sheet(self, name: str) -> Any:
        sheet = self._workbook.add_worksheet(name)
        sheet.hide_gridlines(2)
        sheet.set_paper(_A4_PAPER)
        sheet.set_margins(0.4, 0.4, 0.4, 0.4)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        return sheet

    def write_table(
        self,
        sheet: Any,
        first_row: int,
        widths: dict[str, int],
        rows: Sequence[Sequence[Any]],
        height: int = 20,
    ) -> None:
        for column, (title, width) in enumerate(widths.items()):
            sheet.set_column(column, column, width)
            sheet.write_string(first_row, column, title, self._header)
        for row, values in enumerate(rows, first_row + 1):
            sheet.set_row_pixels(row, height)
            for column, value in enumerate(values):
                if isinstance(value, Reference):
                    self._write_reference(sheet, row, column, value)
                elif isinstance(value, str):
                    sheet.write_string(row, column, value, self.text)
                else:
                    sheet.write(
                        row, column, value, self.money if type(value) is float else self.text
                    )

    def insert_photos(self) -> None:
        """Render the photos of every table in parallel, and insert them in their cells."""
        cells = self._photo_cells[:_MAX_PHOTOS]
        for cell, jpeg in zip(cells, map_in_threads(self._render_photo, cells), strict=True):
            if jpeg:
                width, height = Image.open(io.BytesIO(jpeg)).size
                scale = min(_PHOTO_WIDTH / width, _PHOTO_HEIGHT / height)
                position = {"x_offset": 3, "y_offset": 4, "object_position": 1}
                image = {"image_data": io.BytesIO(jpeg), "description": "A reference garment"}
                options = position | image | {"x_scale": scale, "y_scale": scale}
                cell.sheet.insert_image(cell.row, cell.column, "garment.jpg", options)

    def _write_reference(self, sheet: Any, row: int, column: int, garment: Reference) -> None:
        sheet.write_string(row, column, "" if garment.photo_id else garment.name or "", self.text)
        if garment.photo_id:
            self._photo_cells.append(_PhotoCell(sheet, row, column, garment.photo_id, garment.box))

    def _render_photo(self, cell: _PhotoCell) -> bytes | None:
        return render_thumbnail(self._workspace, cell.photo_id, cell.box)
