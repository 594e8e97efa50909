"""Times corrections in Chromium: until the page shows them, and until every figure has followed.

python -m benchmarks.corrections WORKSPACE

Each correction is undone afterwards.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Locator, Page, expect

from tests.dashboard.browser import (
    click_element,
    load_url,
    open_browser,
    start_dashboard,
    wait_for_render,
)
from tests.support.workspaces import query_published
from warehouse.workspace import Workspace

_LARGEST_STYLES = """
SELECT style_id, name FROM styles WHERE category = 'top' ORDER BY size DESC LIMIT 2
"""


def time_correction(page: Page, button: str, result: Locator) -> str:
    """Click `button`, check that the page then shows `result`, and wait for the analysis."""
    start = time.perf_counter()
    click_element(page, button)
    result.first.wait_for()
    shown_seconds = time.perf_counter() - start
    expect(page.get_by_text("corrections are saved")).to_have_count(0, timeout=600_000)
    wait_for_render(page)
    return f"{shown_seconds:.1f} s; all figures {time.perf_counter() - start:.0f} s"


def time_corrections(workspace: Workspace) -> Iterator[tuple[str, str]]:
    """Yield labelled timings for the two largest styles of tops, and one of their garments."""
    (style_id, name), (_, other_name) = query_published(workspace, _LARGEST_STYLES)
    [(garment_id,)] = query_published(
        workspace, f"SELECT min(garment_id) FROM garments WHERE style_id = {style_id}"
    )
    with (
        start_dashboard(workspace) as base_url,
        open_browser(base_url, minimize_cpu=False) as page,
    ):
        for label, text in (("A rename", "Renamed style"), ("A rename undone", "")):
            load_url(page, f"/style?id={style_id}")
            page.get_by_text("Rename or merge").click()
            page.get_by_role("textbox", name="Name").fill(text)
            heading = page.get_by_role("heading", name=text or name, exact=True)
            yield label, time_correction(page, "Save", heading)

        load_url(page, f"/style?id={style_id}")
        page.get_by_text("Rename or merge").click()
        page.get_by_role("combobox", name="Merge these into it").click()
        page.get_by_role("option", name=other_name, exact=True).click()
        page.keyboard.press("Escape")
        yield "A merge", time_correction(page, "Save", page.get_by_text("Merged styles"))
        notice, undo = page.get_by_text("corrections are saved"), f"Undo the merge of {other_name}"
        yield "A merge undone", time_correction(page, undo, notice)

        for label, button, text in (
            ("A garment left out", "Save", "left out of all styles"),
            ("A garment restored", "Withdraw the correction", "of the style"),
        ):
            load_url(page, f"/garment?id={garment_id}")
            page.get_by_text("Exclude or relabel").click()
            if button == "Save":
                page.get_by_text("Leave it out of all styles").click()
            yield label, time_correction(page, button, page.get_by_text(text))


if __name__ == "__main__":
    for line in time_corrections(Workspace(Path(sys.argv[1]).resolve())):
        print(*line, sep=": ", flush=True)
