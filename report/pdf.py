"""Prints a self-contained HTML document in Chromium, without scripts or network access."""

from concurrent.futures import ThreadPoolExecutor

lazy from playwright.sync_api import Error, sync_playwright

from spiders.crawl.chromium import find_chromium, open_offline_launch_options
from warehouse.errors import TrendloomError
from warehouse.settings import load_settings
from warehouse.workspace import Workspace

_LOAD_TIMEOUT_MILLISECONDS = 120_000


def convert_to_pdf(workspace: Workspace, html: str) -> bytes:
    """Return `html` as a PDF, with the page size and margins of its style sheet."""
    executable = find_chromium(load_settings(workspace.settings_path).crawl.chromium)
    if not executable:
        raise TrendloomError(
            "A PDF needs Chromium, which was not found. Run `trendloom install-browser`, "
            "or choose HTML."
        )
    # The sync API raises in a thread that has a running event loop.
    with ThreadPoolExecutor(1) as executor:
        try:
            return executor.submit(_print_document, executable, html).result()
        except Error as error:
            cause = str(error).partition("\n")[0]
            raise TrendloomError(f"Chromium could not print the PDF: {cause}") from error


def _print_document(executable: str, html: str) -> bytes:
    with (
        open_offline_launch_options() as options,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=executable, **options) as browser,
    ):
        page = browser.new_page(java_script_enabled=False, offline=True)
        page.set_content(html, timeout=_LOAD_TIMEOUT_MILLISECONDS)
        return page.pdf(prefer_css_page_size=True, print_background=True, tagged=True, outline=True)
