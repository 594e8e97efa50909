"""Helpers that drive the installed dashboard in Chromium."""

import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import expect, sync_playwright

from spiders.crawl.chromium import find_chromium
from tests.support.commands import TRENDLOOM_EXECUTABLE, get_user_environment
from tests.support.processes import find_free_port, wait_for_http

expect.set_options(timeout=90_000)

PAGES = {
    "This week": "week",
    "Report and alerts": "reports",
    "Styles": "styles",
    "Products": "products",
    "Colours and details": "details",
    "Trackers": "trackers",
    "Market": "market",
    "Rivals": "rivals",
    "Matches": "matches",
    "Launches": "launches",
    "Discounts": "discounts",
    "Sizes": "sizes",
    "Exchange rates": "rates",
    "Design check": "design",
    "Range plan": "plan",
    "Outfits": "outfits",
    "Style twins": "twins",
    "Listen": "listen",
    "Your corrections": "corrections",
    "Sources and models": "sources",
}
# Without a GPU, Chromium emulates one. It also renders its address bar as two web pages.
LOW_CPU_ARGUMENTS = (
    "--disable-gpu",
    "--disable-gpu-rasterization",
    "--disable-software-rasterizer",
    "--disable-smooth-scrolling",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,AimEnabled,OptimizationHints",
)
DISABLE_ANIMATIONS_SCRIPT = """{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("* { animation: none !important; transition: none !important; }");
  document.adoptedStyleSheets.push(sheet);
}"""
RENDER_ID_SCRIPT = '() => document.querySelector("[data-render-id]")?.dataset.renderId'
# Polled in the page, because each poll of a Playwright locator walks the whole DOM.
RENDER_RESULT_SCRIPT = """(previousId) => {
  const find = (selector) => document.querySelector(selector);
  const exception = find('[data-testid="stException"]');
  const isRendered = find(`[data-render-id]:not([data-render-id="${previousId}"])`);
  const isIdle = find('[data-test-script-state="notRunning"]');
  return isIdle && (exception?.textContent ?? (isRendered && "rendered"));
}"""
POLL_INTERVAL_MS = 50


@contextmanager
def start_dashboard(workspace, port=None, **environment):
    """Start the server on `port`, by default a free one, and yield its base URL."""
    port = port or find_free_port()
    command = [
        TRENDLOOM_EXECUTABLE,
        "--workspace",
        workspace.root,
        "dashboard",
        "--no-browser",
        f"--port={port}",
    ]
    server = subprocess.Popen(
        command, env=get_user_environment(**environment), stdout=subprocess.DEVNULL
    )
    try:
        wait_for_http(server, port)
        connections = psutil.Process(server.pid).net_connections()
        assert {connection.laddr.ip for connection in connections} == {"127.0.0.1"}
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


@contextmanager
def open_browser(base_url, *, minimize_cpu=True):
    """Yield a page. A request outside `base_url` does not resolve, and fails the test."""
    urls, executable, address = set(), find_chromium(None), urlsplit(base_url).netloc
    # Unlike `page.route`, a resolver rule leaves the browser's cache enabled.
    arguments = [f"--host-resolver-rules=MAP {address} {address}, MAP * ~NOTFOUND"]
    arguments += LOW_CPU_ARGUMENTS * minimize_cpu
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=arguments)
        page = browser.new_page(base_url=base_url, viewport={"width": 1440, "height": 900})
        page.set_default_timeout(90_000)
        page.on("request", lambda request: urls.add(request.url.removeprefix("blob:")))
        if minimize_cpu:
            page.add_init_script(DISABLE_ANIMATIONS_SCRIPT)
        yield page
    external_urls = [url for url in urls if not url.startswith(f"{base_url}/")]
    assert not external_urls, external_urls


@contextmanager
def open_dashboard(workspace, url="/"):
    with start_dashboard(workspace) as base_url, open_browser(base_url) as page:
        load_url(page, url)
        yield page


def load_url(page, url):
    """Load `url` in a new Streamlit session, and wait for its render."""
    page.goto(url)
    wait_for_render(page)


@contextmanager
def expect_render(page):
    """On exit, wait for the render that the block triggers."""
    handle = page.wait_for_function(RENDER_ID_SCRIPT, polling=POLL_INTERVAL_MS)
    previous_render_id = handle.json_value()
    yield
    wait_for_render(page, previous_render_id)


def wait_for_render(page, previous_render_id=""):
    """Wait for a render other than `previous_render_id`, and assert that it did not raise."""
    handle = page.wait_for_function(
        RENDER_RESULT_SCRIPT, arg=previous_render_id, polling=POLL_INTERVAL_MS
    )
    assert (result := handle.json_value()) == "rendered", result


def click_element(page, target):
    """Click `target`: a locator, or the exact name of a link or button in the main area."""
    if isinstance(target, str):
        body = page.get_by_test_id("stMain")
        link, button = (
            body.get_by_role(role, name=target, exact=True) for role in ("link", "button")
        )
        target = link.or_(button)
    with expect_render(page):
        target.first.click()


def open_page(page, title):
    navigation = page.get_by_role("navigation", name="Pages")
    link = page.get_by_role("link", name=title, exact=True, include_hidden=True)
    job = navigation.locator("details", has=link)
    if job.get_attribute("open") is None:
        job.locator("summary").click()
    click_element(page, job.locator(link))


def submit_text(page, label, text):
    with expect_render(page):
        page.get_by_label(label).first.fill(text)
        page.keyboard.press("Enter")


def select_option(page, label, option):
    with expect_render(page):
        page.get_by_role("combobox", name=label).fill(option)
        page.get_by_role("option", name=option, exact=True).click()
        page.keyboard.press("Escape")


def download_file(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).first.click()
    return download.value.path().read_bytes()
