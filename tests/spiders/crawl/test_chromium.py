import asyncio
import subprocess
import sys
from pathlib import Path

import pytest

from spiders.crawl.chromium import find_chromium


@pytest.fixture
def install_executable(tmp_path, monkeypatch):
    """Return a function that creates an executable in an empty HOME, whose `bin` is the PATH."""
    for name in ("HOME", "PLAYWRIGHT_BROWSERS_PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    def create_executable(path):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch(0o755)
        return str(tmp_path / path)

    return create_executable


without_system_browser = pytest.mark.skipif(
    any(Path("/Applications").glob("*Chrom*.app")), reason="this Mac has a browser of its own"
)


def test_configured_path_has_priority_and_no_fallback(install_executable):
    on_path, configured = install_executable("bin/google-chrome"), install_executable("my/browser")
    assert find_chromium(None) == on_path
    assert find_chromium("~/my/browser") == configured
    assert find_chromium("~/my/typo") is None


@without_system_browser
def test_macos_application_is_found(install_executable):
    chrome = install_executable("Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
    assert find_chromium(None) == chrome


@without_system_browser
@pytest.mark.slow
def test_lookup_returns_none_inside_an_event_loop(install_executable):
    async def find_in_event_loop():
        return find_chromium(None)

    assert asyncio.run(find_in_event_loop()) is None


@pytest.mark.slow
def test_import_loads_neither_scrapy_nor_playwright():
    script = "import sys, spiders.crawl.chromium; print({'scrapy', 'playwright'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
