"""`forecast`."""

import csv
import gzip
from datetime import date, timedelta

import openpyxl
import pytest

from trendloom.cli.main import main

WEEKS = [date(2024, 1, 1) + timedelta(7 * index) for index in range(12)]
ROWS = [f"{day},{10.5 + index},{-2.5 * index}" for index, day in enumerate(WEEKS)]


def format_table(rows=ROWS, header="week,polos,margin"):
    return "\n".join([header, *rows]) + "\n"


@pytest.fixture
def run_forecast(tmp_path, capsys):
    """Return a function that forecasts a file, and returns the CSV rows and standard error."""

    def run(content, *options, name="series.csv", expected_status=0):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        assert (
            main(["forecast", str(tmp_path / name), "--horizon", "2", *options]) == expected_status
        )
        output = capsys.readouterr()
        return list(csv.reader(output.out.splitlines())), output.err

    return run


def assert_linear_forecast(rows):
    assert rows[0] == ["week", "polos", "margin"]
    assert [row[0] for row in rows[1:]] == ["2024-03-25", "2024-04-01"]
    values = [float(cell) for row in rows[1:] for cell in row[1:]]
    assert values == pytest.approx([22.5, -30, 23.5, -32.5], abs=0.1)


@pytest.mark.parametrize(
    "content",
    [
        format_table(),
        format_table(ROWS[::-1]),
        format_table(ROWS[:4] + ROWS[6:]),
        format_table([f"{WEEKS[0]},,n/a", *ROWS[1:], ROWS[5]]),
        format_table().replace(",", ";").replace(".", ","),
        "Weekly report\n\n" + format_table([*ROWS, "Total,192,-165"]),
        "".join(f",{line},\n" for line in format_table().splitlines()),
        format_table([f"{day:%d/%m/%Y}{row[10:]}" for day, row in zip(WEEKS, ROWS, strict=True)]),
    ],
    ids=["plain", "newest first", "gap", "blanks", "semicolons", "title", "margins", "day first"],
)
def test_forecast_continues_the_rows_with_the_same_columns(run_forecast, content):
    assert_linear_forecast(run_forecast(content)[0])


def test_gzip_and_workbooks_are_read(run_forecast, tmp_path):
    assert_linear_forecast(
        run_forecast(gzip.compress(format_table().encode()), name="series.csv.gz")[0]
    )
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet()
    sheet.append(["week", "polos", "margin"])
    for index, day in enumerate(WEEKS):
        sheet.append([day, 10.5 + index, -2.5 * index])
    workbook.save(tmp_path / "series.xlsx")
    assert_linear_forecast(run_forecast(None, name="series.xlsx")[0])


def test_numeric_headers_and_an_untitled_date_column_are_accepted(run_forecast):
    assert run_forecast(format_table(header=",2024,45001"))[0][0] == ["", "2024", "45001"]


@pytest.mark.parametrize(
    ("past_periods", "future_periods"),
    [
        ("2024-08,2024-09,2024-10,2024-11", "2024-12,2025-01"),
        ("Aug-24,Sep-24,Oct-24,Nov-24", "Dec-24,Jan-25"),
        ("2023-Q4,2024-Q1,2024-Q2,2024-Q3", "2024-Q4,2025-Q1"),
        ("2020-W49,2020-W50,2020-W51,2020-W52", "2020-W53,2021-W01"),
        ("2020,2021,2022,2023", "2024,2025"),
    ],
)
def test_period_labels_keep_the_input_format(run_forecast, past_periods, future_periods):
    rows, _ = run_forecast(
        format_table([f"{period},5" for period in past_periods.split(",")], "period,a")
    )
    assert rows[1:] == [[period, "5.0"] for period in future_periods.split(",")]


def test_interval_columns_follow_the_input_columns(run_forecast):
    content = format_table(
        [f"{day},{index % 3},{100 + index % 2}" for index, day in enumerate(WEEKS)], "week,a,b"
    )
    rows, _ = run_forecast(content, "--intervals")
    assert [row[:3] for row in rows] == run_forecast(content)[0]
    assert rows[0][3:] == ["a_low", "a_high", "b_low", "b_high"]
    a, b, a_low, a_high, b_low, b_high = map(float, rows[1][1:])
    assert 0 <= a_low < a < a_high < b_low < b < b_high


def test_notes_report_skill_and_empty_series(run_forecast):
    assert "beat no change in 2 of 2 series." in run_forecast(format_table())[1]
    rows, stderr = run_forecast(format_table([f"{day},5," for day in WEEKS], "week,flat,new"))
    assert rows[1] == ["2024-03-25", "5.0", ""]
    assert "no better than no change" in stderr and "values: new." in stderr


def test_ambiguous_dates_require_date_order(run_forecast):
    content = format_table([f"01/0{month}/2024,{month}" for month in range(1, 6)], "month,a")
    assert "--date-order" in run_forecast(content, expected_status=1)[1]
    assert run_forecast(content, "--date-order", "dmy")[0][1][0] == "2024-06-01"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (format_table(ROWS[:3]), "at least 4 values"),
        ("\n".join(ROWS), "needs a header"),
        (format_table(["polo,1,2"] * 5), "rows of a date"),
        (format_table(["soon,1,2", *ROWS]), "Row 2: 'soon' makes no sense as a date"),
        (
            format_table([*ROWS, "2024-03-25,lots,1"]),
            "Row 14: 'lots' makes no sense as a number for polos",
        ),
        (format_table([*ROWS, "2024-01-08,1,1"]), "Rows 3 and 14 are both for 2024-01-08"),
        (format_table([*ROWS, "2024-03-25,1,1,9"]), "Row 14: '9' has no name"),
        (format_table([f"{year},1,1" for year in range(9996, 10000)]), "past the year 9999"),
        (
            format_table([f"{day}{',1' * 20_001}" for day in WEEKS[:4]], "day" + ",a" * 20_001),
            "limit is",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_table_is_rejected_with_its_cause(run_forecast, content, cause):
    rows, stderr = run_forecast(content, expected_status=1)
    assert rows == [] and "series.csv: " in stderr and cause in stderr
