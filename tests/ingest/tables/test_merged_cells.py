"""A vertically merged cell applies to each row that it spans."""

import zipfile

import openpyxl
import pytest

from ingest.tables import read_table
from ingest.tables.records import Column, read_records


@pytest.fixture
def save_workbook(tmp_path):
    def save_rows(rows, *merged_ranges):
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        for merged_range in merged_ranges:
            workbook.active.merge_cells(merged_range)
        workbook.save(tmp_path / "table.xlsx")
        return tmp_path / "table.xlsx"

    return save_rows


def test_listings_share_merged_cells(save_workbook):
    rows = [
        ["Brand", "Name", "Price", "Measurements"],
        [None, None, None, "Chest"],
        ["Acme", "Linen shirt", 49],
        [None, "Poplin shirt"],
        [],
        [None, "Wool coat", 150],
    ]
    result = read_table(save_workbook(rows, "A1:A2", "B1:B2", "C1:C2", "A3:A6", "C3:C5"))
    assert [(listing.brand, listing.name, listing.price) for listing in result.listings] == [
        ("Acme", "Linen shirt", 49),
        ("Acme", "Poplin shirt", 49),
        ("Acme", "Wool coat", 150),
    ]
    assert result.problems == ()


def test_merged_quantity_is_counted_once(save_workbook):
    rows = [["item", "size", "units"], [1001, "S", 5], [None, "M"]]
    columns = {"item": Column("item"), "units": Column("units", "count", is_required=False)}
    records = read_records(save_workbook(rows, "A2:A3", "C2:C3"), columns)
    assert records.columns == {"item": ["1001", "1001"], "units": [5, None]}


def test_ods_is_read_without_merged_ranges(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>"
        for row in (("name", "price"), ("Wool coat", "150"))
    )
    with zipfile.ZipFile(path := tmp_path / "table.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Range">{rows}</table:table>')
    assert [listing.price for listing in read_table(path).listings] == [150]
