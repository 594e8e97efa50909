"""`--encoding` overrides the detected encoding of a table of the retailer's own data."""

from datetime import date, timedelta

from ingest.tables.records import Column, read_records
from ingest.tables.series import read_series

NAME = "Φόρεμα"


def test_read_records_uses_the_encoding(tmp_path):
    (path := tmp_path / "items.csv").write_text(f"item\n{NAME}\n", "cp1253")
    assert read_records(path, {"item": Column("item")}, encoding="cp1253").columns["item"] == [NAME]


def test_read_series_uses_the_encoding(tmp_path):
    rows = "".join(f"{date(2025, 1, 6) + timedelta(weeks=week)},{week}\n" for week in range(12))
    (path := tmp_path / "weekly.csv").write_text(f"week,{NAME}\n{rows}", "cp1253")
    assert read_series(path, encoding="cp1253").header == ["week", NAME]
