"""An end-to-end test from an empty workspace to a range plan."""

import csv
import io
from contextlib import ExitStack

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

from tests.dashboard.browser import (
    PAGES,
    POLL_INTERVAL_MS,
    click_element,
    download_file,
    load_url,
    open_browser,
    open_page,
    select_option,
    start_dashboard,
    submit_text,
    wait_for_render,
)
from tests.support.fixtures import save_photo, save_table
from tests.support.processes import find_free_port
from warehouse.ledger import lock_and_migrate

NAMES = ["<img src=x onerror=alert(1)> **bold** ![](http://127.0.0.1:9/x)", "=1+1"]
NOTE = "ask the mill about it"
RUN_NOTICE = "A run is in progress"
# Polling could miss the notice of a short run.
RECORD_TEXT_SCRIPT = """(text) => {
  window.hasShownText = false;
  new MutationObserver((_, observer) => {
    if ((window.hasShownText = document.body.textContent.includes(text))) observer.disconnect();
  }).observe(document.body, { childList: true, characterData: true, subtree: true });
}"""


def save_shop_files(directory):
    rows = [
        {
            "sku": f"{design} {seed}",
            "name": NAMES[seed] if design == "red tee" and seed < 2 else "Tee",
            "url": f"javascript:alert({seed})",
            "net": "EUR 8",
            "gross": "EUR 20",
            "image": f"images/{save_photo(directory, design, seed).name}",
        }
        for design, count in {"red tee": 12, "green tee": 6, "breton": 8}.items()
        for seed in range(count)
    ]
    save_table(directory / "range.csv", rows)
    return sorted(directory.iterdir())


def list_renamed_lines(workbook):
    """Return the cells of each line of the renamed style, by column title."""
    rows = list(workbook["Plan"].iter_rows())
    titles = next([cell.value for cell in row] for row in rows if row[6].value == "Options")
    return [dict(zip(titles, row, strict=True)) for row in rows if row[2].value == "=2+2"]


def click_and_wait_for_run(page, button):
    page.evaluate(RECORD_TEXT_SCRIPT, RUN_NOTICE)
    page.get_by_role("button", name=button).click()
    page.wait_for_function("window.hasShownText", polling=POLL_INTERVAL_MS)
    expect(page.get_by_text(RUN_NOTICE)).to_have_count(0)
    wait_for_render(page)


def check_first_upload(page, paths):
    for title in list(PAGES)[1:-1]:
        open_page(page, title)
        expect(page.get_by_text("This page needs")).to_be_visible()
    click_element(page, "Add a source")
    page.get_by_label("Web address").fill("/etc")
    click_element(page, "Add and read")
    expect(page.get_by_text("/etc is not a web address")).to_be_visible()
    page.get_by_label("Web address").fill("")
    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.locator("input[type=file]").set_input_files(paths)
    page.wait_for_load_state("networkidle")
    expect(page.get_by_text("Is 'net' the selling price?")).to_be_visible()
    page.get_by_role("textbox", name="Name").fill(NAMES[0])
    click_element(page, page.get_by_role("combobox", name="Selling price"))
    select_option(page, "Selling price", "gross")
    expect(page.get_by_role("row", name="gross EUR 20 Selling price")).to_be_visible()
    click_and_wait_for_run(page, "Add and read")
    # Unlike `to_be_visible`, a count is retried while an element of an earlier render remains.
    expect(page.get_by_role("cell", name=NAMES[0]).filter(visible=True)).to_have_count(1)

    expect(page.get_by_role("textbox", name="Name")).to_have_value("")


def check_pages_without_history(page):
    for title, expected_text in (
        ("Colours and details", "Palette"),
        ("Outfits", "Start from a piece"),
        ("Style twins", "Give a handful some stars"),
        ("Listen", "nothing to play"),
        ("This week", "no advice to back or drop"),
    ):
        open_page(page, title)
        expect(page.get_by_text(expected_text)).to_be_visible()
    open_page(page, "Market")
    for tab, expected_text in (
        ("Magazines", "a magazine"),
        ("Your range", "your own catalogue"),
    ):
        click_element(page, tab)
        expect(page.locator(".tl-notice")).to_contain_text(expected_text)


def check_shortlist_and_plan_edits(page):
    open_page(page, "Products")
    exported = list(csv.DictReader(io.StringIO(download_file(page, "Download CSV").decode())))
    assert {NAMES[0], "'=1+1"} < {row["name"] for row in exported}
    for name in NAMES:
        submit_text(page, "Search by words", name)
        card = page.locator(".tl-product", has_text=name)
        expect(card.locator("h4")).to_have_text(name)
        expect(page.locator(".tl-product h4 a *")).to_have_count(0)
        click_element(page, card.get_by_role("button", name="Shortlist"))

    click_element(page, card.locator("img"))
    click_element(page, "Red t-shirts")
    page.get_by_text("Rename or merge").click()
    page.get_by_role("textbox", name="Name").fill("=2+2")
    click_element(page, "Save")
    expect(page.get_by_role("heading", name="=2+2")).to_be_visible()
    open_page(page, "Range plan")
    page.get_by_label("Options of =2+2").fill("7")
    page.get_by_label("Note on =2+2").press_sequentially(NOTE, delay=60)
    [line] = list_renamed_lines(load_workbook(io.BytesIO(download_file(page, "Download the plan"))))
    assert (line["Options"].value, line["Note"].value) == (7, NOTE)


@pytest.mark.slow
def test_upload_to_plan_export_survives_a_restart(workspace, tmp_path):
    port = find_free_port()
    with open_browser(f"http://127.0.0.1:{port}") as page:
        with ExitStack() as other_run, start_dashboard(workspace, port):
            load_url(page, "/")
            check_first_upload(page, save_shop_files(tmp_path / "shop"))
            check_pages_without_history(page)
            other_run.enter_context(lock_and_migrate(workspace))  # The rename needs no analysis.
            check_shortlist_and_plan_edits(page)
            page.goto("about:blank")
        with start_dashboard(workspace, port):
            load_url(page, "/plan")
            workbook = load_workbook(io.BytesIO(download_file(page, "Download the plan")))
    assert {row[1] for row in workbook["Shortlist"].iter_rows(2, values_only=True)} == set(NAMES)
    [line] = list_renamed_lines(workbook)
    cells = list(line.values())
    assert (cells[2].data_type, cells[5].value, cells[6].value) == ("s", 20, 7)
    assert not [cell for row in workbook["Shortlist"] for cell in row if cell.data_type == "f"]
