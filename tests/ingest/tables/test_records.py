import gzip
from datetime import date

import openpyxl
import pytest

from ingest.tables.records import Column, read_records
from ingest.tables.series import read_series
from warehouse.errors import TrendloomError

COLUMNS = {
    "item": Column("item sku"),
    "day": Column("date", "date"),
    "units": Column("units", "count"),
    "revenue": Column("revenue", "number", is_required=False),
}
CLEAN = "item,date,units,revenue\nA1,2026-03-14,1200,19.5\nB2,2026-03-15,3,\n"


def read_text_records(tmp_path, text, name="sales.csv"):
    content = text.encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return read_records(tmp_path / name, COLUMNS)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (CLEAN, "sales.csv.gz"),
        (f"```csv\n{CLEAN}```".replace("revenue", "revenue\n,,-,$").replace("A1", "A1\0"), "a.txt"),
        ("Sales\n\nSKU;Date;Units;Revenue (EUR)\nA1;14.03.2026;1.200;19,50\n;;;\n"
         "B2;15.03.2026;3;n/a\nTotal;;1.203;19,50\n", "sales.csv"),
        ("date\tunits\titem\trevenue\n3/14/26\t1,200\tA1\t$19.50\n3/15/26\t3.0\tB2\n", "sales.tsv"),
    ],
)  # fmt: skip
def test_records_do_not_depend_on_the_file_format(tmp_path, text, name):
    assert read_text_records(tmp_path, text, name).columns == {
        "item": ["A1", "B2"],
        "day": [date(2026, 3, 14), date(2026, 3, 15)],
        "units": [1200, 3],
        "revenue": [19.5, None],
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",3,", ",three,", "sales.csv, row 3: 'three' makes no sense as units"),
        (",3,", ",,", "row 3: units is blank"),
        (",3,", ",3,,9", "row 3: it has more cells"),
        ("units", "weight", "no column named units"),
        ("19.5", '"1,950"', "may mark thousands or decimals"),
    ],
)
def test_error_names_the_row_and_the_cause(tmp_path, old, new, message):
    with pytest.raises(TrendloomError, match=message):
        read_text_records(tmp_path, CLEAN.replace(old, new))


def test_point_in_a_semicolon_file_separates_thousands(tmp_path):
    text = "item;date;units;revenue\nA1;14.03.2026;2;1.299\n"
    assert read_text_records(tmp_path, text).columns["revenue"] == [1299]


def test_subtotals_are_dropped_and_an_item_named_total_is_kept(tmp_path):
    rows = "TOTAL,2026-03-15,5,\nDresses Total,,1208,19.5\nC3,2026-03-16,1,2\nSumme,,1209,21.5\n"
    assert read_text_records(tmp_path, CLEAN + rows).columns["item"] == ["A1", "B2", "TOTAL", "C3"]


def test_every_sheet_is_read_and_the_unused_sheets_and_columns_are_named(tmp_path):
    workbook = openpyxl.Workbook()
    for name, rows in {
        "Notes": [["Weekly report"]],
        "Web": [["item", "date", "units", "colour"], ["A1", "2026-03-14", 100, "red"]],
        "Stores": [["Stores"], ["units", "SKU", "date"], [7, "B2", "2026-03-14"]],
        "Old": [["item", "date", "units"], ["C3", "2026-03-14", 1]],
    }.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook["Old"].sheet_state = "hidden"
    workbook["Web"]["Z1048576"] = "x"
    workbook.save(tmp_path / "a.xlsx")
    records = read_records(tmp_path / "a.xlsx", COLUMNS)
    assert (records.columns["item"], records.columns["units"]) == (["A1", "B2"], [100, 7])
    assert str(records.create_row_error(1, "bad.")) == "a.xlsx, sheet Stores, row 3: bad."
    assert records.describe_unused() == [
        "Not read: a.xlsx, sheet Notes, which has no column named item or day or units.",
        "Not read: a.xlsx, hidden sheet Old.",
        "Unused columns in a.xlsx: colour.",
    ]


@pytest.mark.parametrize(
    ("text", "unused_columns"),
    [
        ("week;tees\n02.03.2026;1.200\n09.03.2026;1.300\nSumme;2.500\n", []),
        ("tees,week,remarks\n1200,2026-03-02,checked\n1300,2026-03-09,\n", ["remarks"]),
    ],
)
def test_series_table_reads_the_same_in_any_layout(tmp_path, text, unused_columns):
    (tmp_path / "a.csv").write_text(text)
    table = read_series(tmp_path / "a.csv")
    assert (table.header, table.values.tolist()) == (["week", "tees"], [[1200], [1300]])
    assert table.days == [date(2026, 3, 2), date(2026, 3, 9)]
    assert table.unused_columns == unused_columns
