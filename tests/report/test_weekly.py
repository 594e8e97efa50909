"""The report states the planted changes, and only those."""

import csv
import re

import pytest
from bs4 import BeautifulSoup

from report.pdf import convert_to_pdf
from tests.spiders.crawl.server import Server
from tests.support.commands import call_main
from tests.support.workspaces import prepend_settings


def render_report(workspace, directory, *options):
    result = call_main(workspace, "report", "--output", directory / "report.html", *options)
    assert result.returncode == 0, result.stderr
    return BeautifulSoup((directory / "report.html").read_text(), "lxml")


def test_csv_lists_exactly_the_changes_of_the_latest_week(busy_market):
    rows = csv.DictReader(call_main(busy_market, "report", "--csv").stdout.splitlines())
    assert {(row["change"], row["sku"], row["depth"]) for row in rows} == {
        *(("new in", sku, "") for sku in ("barrel-22", "barrel-23", "barrel-24", "tee")),
        *(("price cut", f"dress-{number}", "0.3") for number in range(10)),
        ("price cut", "coat", "0.25"),
        *(("sold out", sku, "") for sku in ("dress-20", "dress-21")),
    }


def test_report_is_self_contained_and_opens_with_the_changes(busy_market, tmp_path):
    document = render_report(busy_market, tmp_path)
    summary = document.select_one(".summary").text
    for expected in (
        "north started a sale on 23 Mar 2026",
        "added 4 products at north",
        "by 30% on average, on 11 products",
        "sold out of 2 products",
        "undercuts 1 of your products",
        "changes may be missing: south.",
    ):
        assert expected in summary
    assert {"Your trackers", "Your price position"} <= {title.text for title in document("h2")}
    assert "No listings later than 26 Jan 2026" in document.text
    assert [image["src"][:23] for image in document("img")] == ["data:image/jpeg;base64,"]
    assert "<script>Tee</script>" in document.text
    assert not document(["script", "link"])


def test_since_and_scope_select_the_period_and_the_products(busy_market, tmp_path):
    document = render_report(busy_market, tmp_path, "--since=2026-01-26", "--vertical=trousers")
    summary = document.select_one(".summary").text
    assert "added 21 products" in summary and "cut" not in summary
    document = render_report(busy_market, tmp_path, "--since=2026-01-26")
    assert re.search("up over 13 weeks: [^.]*Barrel jeans", document.select_one(".summary").text)
    assert "is no forecast" in document.text


def test_quiet_week_says_so_unless_nothing_was_read(busy_market, tmp_path):
    text = render_report(busy_market, tmp_path, "--source=north", "--vertical=shorts").text
    assert "A quiet week: " in text
    text = render_report(busy_market, tmp_path, "--since=2026-04-01").text
    assert "Nothing can be compared" in text and "quiet" not in text


def test_invalid_output_and_missing_chromium_are_named(market, tmp_path):
    assert "pdf" in call_main(market, "report", "--output", tmp_path / "report.docx").stderr
    assert "No recipient" in call_main(market, "report", "--send").stderr
    prepend_settings(market, f'crawl.chromium = "{tmp_path / "missing"}"')
    result = call_main(market, "report")
    assert result.returncode == 1 and "install-browser" in result.stderr
    assert list(market.export_directory.glob("*")) == []


@pytest.mark.slow
def test_pdf_is_printed_without_any_request(workspace):
    with Server() as server:
        html = f'<img src="{server.url}/a"><link rel="stylesheet" href="{server.url}/b">'
        assert convert_to_pdf(workspace, html).startswith(b"%PDF")
    assert server.requests == []
