"""Checks that every linked number on every page equals the total of the list that it opens.

The browser crawls one URL of each shape and opens enough lists to use every criterion and unit. The
totals of all lists come from the functions that the Products page calls.
"""

import re
from collections import deque
from typing import NamedTuple
from urllib.parse import parse_qs, parse_qsl, urlencode, urlsplit

from playwright.sync_api import expect

from dashboard.filters import FILTER_PARAMETERS
from dashboard.navigation import PAGES
from dashboard.views.products import PAGE_SIZE, parse_product_filter
from rank.listing.totals import count_products
from tests.dashboard.browser import load_url
from warehouse.publication import open_publication
from warehouse.scope import Scope

FILTERS = {"source": "Zipwick (simulated)", "vertical": "t-shirt", "price": "entry"}
# Pages of one product, and lists of products, have no counts of other products.
UNCRAWLED_PATHS = {"/products", "/garment", "/outfits", "/twins", "/listen", "/sources"}
COUNTING_PATHS = {"/week", "/styles", "/style", "/details", "/market", "/rivals", "/plan"}
LAYOUT_PARAMETERS = {"tab", "topic"}
LIST_LINKS_SCRIPT = """links => links.map((link) => [
  link.getAttribute("href"), link.querySelector("svg") ? "" : link.textContent.trim(),
  link.dataset.count && Number(link.dataset.count), link.dataset.unit,
])"""
# One call for each page, because Playwright's own polling costs as much as the render.
NAVIGATE_SCRIPT = """async (url) => {
  const find = (selector) => document.querySelector(selector);
  const previousId = find("[data-render-id]").dataset.renderId;
  history.pushState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
  for (const deadline = Date.now() + 90000; Date.now() < deadline; ) {
    await new Promise((resolve) => setTimeout(resolve, 50));
    const exception = find('[data-testid="stException"]');
    if (exception) return exception.textContent;
    const isRendered = find(`[data-render-id]:not([data-render-id="${previousId}"])`);
    const isIdle = find('[data-test-script-state="notRunning"]');
    if (isRendered && isIdle && !find(".tl-fragment:empty")) return null;
  }
  return "The render timed out.";
}"""


class Link(NamedTuple):
    url: str
    text: str
    count: int | None
    unit: str | None
    page_url: str


def get_shape(url):
    """Return the path and the parameter names, with the values of those that select a layout."""
    parts = urlsplit(url)
    return parts.path, frozenset(
        (name, value if name in LAYOUT_PARAMETERS else None)
        for name, value in parse_qsl(parts.query)
        if name not in FILTER_PARAMETERS
    )


def list_criteria(link):
    return {link.unit, *parse_qs(urlsplit(link.url).query)} - {"order"}


def navigate_to(page, url):
    """Open `url` as a click on a link does, and assert that its render does not raise."""
    assert (error := page.evaluate(NAVIGATE_SCRIPT, url)) is None, f"{url}: {error}"


def record_links(page, links_by_shape):
    """Store the links of the current page under the shape of its URL."""
    url = urlsplit(page.url)._replace(scheme="", netloc="").geturl()
    expect(page.locator(".tl-fragment:empty")).to_have_count(0)
    anchors = page.locator('[data-testid="stMain"] a[href^="/"]')
    links = [Link(*values, url) for values in anchors.evaluate_all(LIST_LINKS_SCRIPT)]
    links_by_shape[get_shape(url)] = links
    return links


def crawl_links(page, urls, links_by_shape, shapes=None):
    """Return the links to Products from one page of each shape, rendering those not recorded.

    If `shapes` is given, a URL with parameters other than the filters must have one of them.
    """
    queue = deque(urls)
    visited_shapes, product_links = set(), []
    while queue:
        shape = get_shape(url := queue.popleft())
        is_excluded = shape[0] in UNCRAWLED_PATHS or (shapes and shape[1] and shape not in shapes)
        if is_excluded or shape in visited_shapes:
            continue
        visited_shapes.add(shape)
        if (links := links_by_shape.get(shape)) is None:
            navigate_to(page, url)
            links = record_links(page, links_by_shape)
        queue += [link.url for link in links]
        product_links += [link for link in links if link.url.startswith("/products")]
    return product_links


def compute_totals(publication, url):
    query = urlsplit(url).query
    values, parameters = parse_qs(query), dict(parse_qsl(query))
    sources, verticals, prices = (values.get(name, ()) for name in ("source", "vertical", "price"))
    scope = Scope(sources, verticals, parameters.get("department"), prices)
    return count_products(publication, scope, parse_product_filter(parameters))


def list_faults(publication, links):
    totals = {
        url: compute_totals(publication, url)
        for url in {link.url for link in links if link.count is not None}
    }
    faults = []
    for link in links:
        shown = re.match(r"\d[\d,]*(?= |$)", link.text)
        if link.count is None:
            if re.match(r"\d", link.text):
                faults.append(f"No data-count: {link}")
        elif shown and int(shown[0].replace(",", "")) != link.count:
            faults.append(f"Text differs from data-count: {link}")
        elif (total := getattr(totals[link.url], link.unit)) != link.count:
            faults.append(f"Opens {total}: {link}")
    return faults


def assert_lists_match(page, links):
    """Open the fewest `links` that use every criterion and unit, and check what the page shows."""
    opened_criteria = set()
    for link in sorted(links, key=lambda link: -len(list_criteria(link))):
        if not list_criteria(link) <= opened_criteria:
            opened_criteria |= list_criteria(link)
            navigate_to(page, link.url)
            # A fragment that the previous list also had is updated just after the render.
            total = page.locator(f"[data-total-{link.unit}]")
            expect(total, str(link)).to_have_text(re.compile(rf"^\D*{link.count:,}\D*$"))
            text = page.locator("[data-total-products]").text_content()
            card_count = min(int(re.sub(r"\D", "", text)), PAGE_SIZE)
            expect(page.locator(".tl-product"), str(link)).to_have_count(card_count)


def assert_linked_counts_match(page, workspace, links_by_shape):
    """Crawl without and with `FILTERS`. `links_by_shape` must be of pages without filters."""
    urls = [f"/{path}" for path, spec in PAGES.items() if spec.is_in_navigation]
    load_url(page, "/rates")
    # Hidden content needs no layout, painting or photos.
    page.add_style_tag(content="#root { display: none; }")
    links = crawl_links(page, urls, links_by_shape)
    linking_shapes = {get_shape(link.page_url) for link in links}
    filtered_urls = [f"{url}?{urlencode(FILTERS)}" for url in urls]
    filtered_links = crawl_links(page, filtered_urls, {}, linking_shapes)
    for link_group in (links, filtered_links):
        paths = {urlsplit(link.page_url).path for link in link_group if link.count}
        assert paths >= COUNTING_PATHS, COUNTING_PATHS - paths
    links += filtered_links
    with open_publication(workspace) as publication:
        assert not (faults := list_faults(publication, links)), "\n".join(faults)
    assert_lists_match(page, [link for link in links if link.count])
