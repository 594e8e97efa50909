"""Times each page of the dashboard in Chromium, from the click until it is painted.

python -m benchmarks.pages WORKSPACE
"""

import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Locator, Page

from tests.dashboard.browser import (
    PAGES,
    open_browser,
    select_option,
    start_dashboard,
    wait_for_render,
)
from warehouse.workspace import Workspace

ROUND_COUNT = 3

# Resolves when the render has ended, every fragment has its HTML, every image in the viewport has
# loaded, and one more frame has been painted.
TIME_CLICK_SCRIPT = """async (link) => {
  const getRenderId = () => document.querySelector("[data-render-id]")?.dataset.renderId;
  const isReady = (photo) => photo.complete || photo.getBoundingClientRect().top > innerHeight;
  const nextFrame = () => new Promise(requestAnimationFrame);
  const [previousRenderId, start] = [getRenderId(), performance.now()];
  link.click();
  while (
    [previousRenderId, undefined].includes(getRenderId())
    || document.querySelector(".tl-fragment:empty")
    || ![...document.images].every(isReady)
  ) await nextFrame();
  await nextFrame();
  return (performance.now() - start) / 1000;
}"""

LINKS_BY_PAGE = {
    "Styles": ["Map", "All styles", "Sources side by side"],
    "Products": ["Fastest gaining", "Unrated, by prediction"],
    "Market": ["New in, markdowns and sell-outs", "Magazines", "Your range"],
    "Outfits": ["Start with this", "Complete the look"],
    "Sources and models": ["Models"],
}


def iter_links(page: Page, round_index: int) -> Iterator[tuple[str, Locator]]:
    """Yield the labelled links to click. Each round opens a different style and garment."""
    body, sidebar = page.get_by_test_id("stMain"), page.get_by_test_id("stSidebar")
    for title in [*list(PAGES)[1:], "This week"]:
        yield title, sidebar.get_by_role("link", name=title, exact=True, include_hidden=True)
        for name in LINKS_BY_PAGE.get(title, ()):
            yield f"{title}: {name}", body.get_by_role("link", name=name, exact=True).first
    yield "One style", page.locator(".tl-style h4 a").nth(round_index)
    yield "One garment", page.locator(".tl-strip a").nth(round_index)


def time_rounds(page: Page, round_count: int) -> dict[str, float]:
    seconds: dict[str, list[float]] = {}
    for round_index in range(round_count):
        for label, link in iter_links(page, round_index):
            seconds.setdefault(label, []).append(link.evaluate(TIME_CLICK_SCRIPT))
            wait_for_render(page)
    return {label: statistics.median(times) for label, times in seconds.items()}


def time_pages(workspace: Workspace, *, every_page: bool = False) -> Iterator[tuple[str, str]]:
    """Yield labelled timings, measured after one warm-up round."""
    with (
        start_dashboard(workspace) as base_url,
        open_browser(base_url, minimize_cpu=False) as page,
    ):
        page.goto("/")
        wait_for_render(page)
        time_rounds(page, 1)
        rounds = {"Pages": time_rounds(page, ROUND_COUNT)}
        select_option(page, "Vertical", "top")
        select_option(page, "Vertical", "trousers")
        rounds["Pages, just after a filter is set"] = time_rounds(page, 1)
    for name, seconds in rounds.items():
        slowest = max(seconds, key=seconds.__getitem__)
        yield f"{name}: median of {len(seconds)}", f"{statistics.median(seconds.values()):.2f} s"
        yield f"{name}: slowest", f"{seconds[slowest]:.2f} s ({slowest})"
        if every_page:
            yield from ((label, f"{value:.2f} s") for label, value in seconds.items())


if __name__ == "__main__":
    for line in time_pages(Workspace(Path(sys.argv[1]).resolve()), every_page=True):
        print(*line, sep=": ")
