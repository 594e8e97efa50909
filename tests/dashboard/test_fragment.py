"""`fragment.js` in Chromium, with each render arriving at a chosen moment."""

from pathlib import Path

import pytest

import dashboard
from tests.dashboard.browser import open_browser

pytestmark = pytest.mark.slow

PAGE_HTML = """
<div class="tl-fragment"></div>
<div data-testid="stDownloadButton"><button onclick="downloadCount++">Download</button></div>
<span data-last-action-time="0"></span>
"""
RENDER_SCRIPT = """(data) => renderFragment({
  data, parentElement: document.body, setTriggerValue: (_, value) => (window.messages = value),
})"""
ACKNOWLEDGE_SCRIPT = """(index) => {
  document.querySelector("span").dataset.lastActionTime = messages[index].sentAt;
}"""


@pytest.fixture(scope="module")
def browser_page():
    with open_browser("http://127.0.0.1:9") as page:
        page.clock.install()
        yield page


@pytest.fixture
def page(browser_page):
    source = Path(dashboard.__file__).with_name("fragment.js").read_text()
    browser_page.goto("about:blank")
    browser_page.set_content(PAGE_HTML)
    source = source.replace("export default function", "function renderFragment")
    browser_page.add_script_tag(content=f"var downloadCount = 0; {source}")
    return browser_page


def render_rows(page, *keys):
    rows = (
        f"""<p><input aria-label="{key}" data-action='{{"key": "{key}"}}'></p>""" for key in keys
    )
    page.evaluate(RENDER_SCRIPT, "".join(rows))


def list_actions(page):
    return [message["action"] for message in page.evaluate("messages")]


@pytest.mark.parametrize("split_index", [0, 4, 12])
def test_typing_continues_when_a_render_moves_the_row(page, split_index):
    note = "ask the mill"
    render_rows(page, "coat", "tee")
    page.get_by_label("tee").focus()
    page.keyboard.type(note[:split_index])
    render_rows(page, "tee", "skirt", "coat")
    page.keyboard.type(note[split_index:])
    page.keyboard.press("Tab")
    assert list_actions(page) == [{"key": "tee", "value": note}]


def test_download_waits_for_the_last_of_two_edits(page):
    render_rows(page, "coat", "tee")
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 600)
    for key in ("coat", "tee"):
        page.get_by_label(key).fill("7")
        page.clock.run_for(10)
    page.get_by_role("button").click()
    for index, expected_count in enumerate([0, 1]):
        page.evaluate(ACKNOWLEDGE_SCRIPT, index)
        page.clock.run_for(200)
        assert page.evaluate("downloadCount") == expected_count
