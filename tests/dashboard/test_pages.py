"""Browser tests of every page, on the demo's workspace."""

import re
import shutil
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from dashboard.navigation import PAGES_BY_JOB
from tests.dashboard.browser import (
    PAGES,
    click_element,
    download_file,
    expect_render,
    load_url,
    open_browser,
    open_page,
    select_option,
    submit_text,
    wait_for_render,
)
from tests.dashboard.linked_counts import assert_linked_counts_match, record_links
from tests.support.fixtures import save_photo
from tests.support.isolation import assert_isolated, serve_in_isolation
from warehouse.workspace import Workspace

EXPECTED_TEXT_AND_TABS = {
    "Styles": ("Trending: rising", "Map", "All styles", "Sources side by side"),
    "Products": ("Likely", "Fastest gaining", "Most sold out", "Unrated, by prediction"),
    "Colours and details": ("Combinations", "Top"),
    "Market": ("By shop", "New in, markdowns and sell-outs", "Magazines", "Your range"),
    "Discounts": ("Advertised discounts", "Sale calendar"),
    "Sizes": ("Which sizes sell out",),
    "Exchange rates": ("Home currency",),
    "Rivals": ("Commonest", "Dress"),
    "Matches": ("Dearer", "Side by side"),
    "Launches": ("already gone",),
    "Trackers": ("Track something new",),
    "Design check": ("look-alikes",),
    "Range plan": ("40 options",),
    "Outfits": ("Start from a piece",),
    "Style twins": ("Rate a few",),
    "Listen": ("Which style is which note", "By transition"),
    "Your corrections": ("Taught looks",),
    "Sources and models": ("Warp Notes", "Every crawl", "Models"),
    "Report and alerts": ("Nothing has been sent",),
    "This week": ("is no forecast",),
}


@pytest.fixture(scope="module")
def page(demo, tmp_path_factory):
    """After the last test, asserts that no page made the server contact another host."""
    directory = tmp_path_factory.mktemp("dashboard")
    workspace = Workspace(shutil.copytree(demo[0].root, directory / "demo"))
    with serve_in_isolation(workspace, "dashboard", directory) as url, open_browser(url) as page:
        yield page
    assert_isolated(directory)


@pytest.fixture(scope="module")
def links_by_shape():
    """The links of the pages that a test has rendered, which the crawl need not render again."""
    return {}


def test_every_page_and_tab_renders_with_alt_text(page, links_by_shape):
    load_url(page, "/")
    assert EXPECTED_TEXT_AND_TABS.keys() == PAGES.keys()
    for title, (text, *tabs) in EXPECTED_TEXT_AND_TABS.items():
        open_page(page, title)
        expect(page.get_by_role("heading", name=title, exact=True)).to_be_visible()
        expect(page.get_by_text(text).first).to_be_visible()
        expect(page.get_by_text("Simulated data").first).to_be_visible()
        record_links(page, links_by_shape)
        for tab in tabs:
            click_element(page, tab)
            expect(page.locator("[aria-current=true]", has_text=tab)).to_be_visible()
            expect(page.locator(".tl-notice")).to_have_count(0)
            record_links(page, links_by_shape)
        expect(page.locator('.tl-fragment img:not([alt]), .tl-fragment img[alt=""]')).to_have_count(
            0
        )
        expect(page.locator("audio")).to_have_count(3 * (title == "Listen"))
    expect(page.locator(".tl-style img").first).not_to_have_js_property("naturalWidth", 0)
    page.reload()
    wait_for_render(page)
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_every_linked_number_is_the_total_of_its_list(page, demo, links_by_shape):
    assert_linked_counts_match(page, demo[0], links_by_shape)


def test_filters_persist_in_the_url_across_pages(page):
    load_url(page, "/")
    select_option(page, "Source", "Zipwick (simulated)")
    select_option(page, "Vertical", "dress")
    open_page(page, "Products")
    click_element(page, "Newest")
    assert parse_qs(urlsplit(page.url).query) == {
        "source": ["Zipwick (simulated)"],
        "vertical": ["dress"],
        "order": ["newest"],
    }
    page.reload()
    wait_for_render(page)
    expect(page.locator(".tl-product").first).to_be_visible()
    for word in ("Zipwick", "Dress"):
        expect(page.locator(".tl-product").filter(has_not_text=word)).to_have_count(0)
    rows = download_file(page, "Download CSV").decode().splitlines()
    assert len(rows) == 1 + page.locator(".tl-product").count()


def test_charts_link_to_products_and_products_to_listings(page):
    load_url(page, "/")
    click_element(page, "Green floral wrap dresses")
    expect(page.locator(".tl-forecast")).to_be_attached()
    click_element(page, page.locator(".tl-chart"))
    expect(page.get_by_text("Only Green floral wrap dresses")).to_be_visible()
    expect(page.locator(".tl-product").filter(has_not_text="Floral")).to_have_count(0)
    click_element(page, page.locator(".tl-product img"))
    listing = page.get_by_role("link", name="Open the listing").get_attribute("href")
    assert listing.startswith("http://127.0.0.1")
    open_page(page, "Market")
    click_element(page, page.locator(".tl-ladder"))
    assert "shop=" in page.url and "category=top" in page.url
    submit_text(page, "Search by words", "breton stripe")
    expect(page.locator(".tl-product").first).to_be_visible()
    expect(page.locator(".tl-product").filter(has_not_text="Breton")).to_have_count(0)


def test_photo_search_survives_back_and_downloads_as_csv(page, tmp_path):
    page.goto("/products?order=photo")
    page.locator("input[type=file]").set_input_files(save_photo(tmp_path, "breton", 7))
    expect(page.locator(".tl-product h4").first).to_contain_text("Breton")
    wait_for_render(page)
    names = page.locator(".tl-product h4").all_inner_texts()
    click_element(page, page.locator(".tl-product img"))
    with expect_render(page):
        page.go_back()
    expect(page.locator(".tl-product h4")).to_have_text(names)
    header, first, *_ = download_file(page, "Download CSV").decode("utf-8-sig").splitlines()
    assert header == "product_id,sku,name,source,price,score" and names[0] in first


def test_design_check_scores_a_photo_and_rejects_an_invalid_file(page, tmp_path):
    load_url(page, "/design")
    upload = page.locator("input[type=file]")
    upload.set_input_files({"name": "a.jpg", "mimeType": "image/jpeg", "buffer": b"no photo"})
    expect(page.get_by_role("alert")).to_contain_text("a.jpg cannot be used")
    truncated = save_photo(tmp_path, "breton", 7).read_bytes()[:2000]
    upload.set_input_files({"name": "b.jpg", "mimeType": "image/jpeg", "buffer": truncated})
    expect(page.get_by_role("alert")).to_contain_text("incomplete or corrupt")
    upload.set_input_files(save_photo(tmp_path, "breton", 7))
    expect(page.get_by_text(re.compile("Nearest style: .*Breton"))).to_be_visible()
    expect(page.get_by_text("Predicted", exact=True)).to_be_visible()
    wait_for_render(page)
    click_element(page, page.locator(".tl-product img"))
    with expect_render(page):
        page.go_back()
    expect(page.get_by_text("Nearest style")).to_be_visible()
    assert b"likeness" in download_file(page, "Download CSV")
    expect(page.get_by_role("link", name="near-identical products")).to_be_visible()
    page.goto(f"{page.url}&vertical=dress")
    click_element(page, page.get_by_text("Nearest style").get_by_role("link"))
    expect(page.get_by_role("heading", level=1)).to_contain_text("Breton")


def test_an_outfit_is_completed_scored_and_improved(page):
    load_url(page, "/outfits")
    click_element(page, "Start with this")
    click_element(page, "Complete the look")
    expect(page.get_by_text("out of 100")).to_be_visible()
    submit_text(page, "Find a piece", "gingham")
    click_element(
        page, page.locator(".tl-product", has_text="Gingham").last.get_by_role("link", name="Add")
    )
    expect(page.get_by_text("The weakest piece.")).to_be_visible()
    pieces = parse_qs(urlsplit(page.url).query)["piece"]
    click_element(page, "Swap in")
    swapped = parse_qs(urlsplit(page.url).query)["piece"]
    assert len(swapped) == len(pieces) and len(set(swapped) - set(pieces)) == 1
    expect(page.get_by_text(re.compile("The shops have .*no shoes"))).to_be_visible()
    click_element(page, "Save this outfit")
    expect(page.get_by_role("link", name="Saved on")).to_be_visible()
    click_element(page, "Delete")
    expect(page.get_by_role("button", name="Save this outfit")).to_be_visible()


def test_ratings_produce_twins_and_recommendations(page):
    load_url(page, "/twins")
    for stars in ("5 stars", "1 star", "4 stars"):
        with expect_render(page):
            page.get_by_role("button", name=stars).first.click()
    page.reload()
    for text in ("3 garments rated so far", "% alike", "expected"):
        expect(page.get_by_text(text).first).to_be_visible()


def test_sidebar_is_short_and_keeps_filters_while_a_page_loads(page):
    visible_counts = [
        sum(spec.is_in_navigation for spec in job.values()) for job in PAGES_BY_JOB.values()
    ]
    assert len(PAGES_BY_JOB) + max(visible_counts) <= 12
    page.goto("/styles?vertical=top&vertical=dress&period=1+week&tab=map", wait_until="commit")
    # Clicks as soon as the link exists, which is before the filters are rendered.
    page.wait_for_function(
        """() => {
          const link = document.querySelector('.tl-navigation a[href^="/details"]');
          link?.click();
          return link;
        }"""
    )
    expect(page.get_by_role("heading", name="Colours and details")).to_be_visible()
    wait_for_render(page)
    page.evaluate(
        """async () => {
          for (const path of ["market", "styles", "products"]) {
            document.querySelector(`.tl-navigation a[href^="/${path}"]`).click();
            await new Promise((resolve) => setTimeout(resolve, 30));
          }
        }"""
    )
    expect(page.get_by_role("heading", name="Products", exact=True)).to_be_visible()
    wait_for_render(page)
    expected = {"vertical": ["top", "dress"], "period": ["1 week"]}
    assert parse_qs(urlsplit(page.url).query) == expected


def test_mapping_tabs_keep_the_sequence_and_downloads_are_named_after_it(page):
    title = "Looks from Warp Notes (simulated)"
    load_url(page, f"/listen?{urlencode({'hear': title})}")
    click_element(page, "By transition")
    expect(page.get_by_role("combobox", name="What to hear")).to_have_value(title)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download MIDI").click()
    assert download.value.suggested_filename == "looks-from-warp-notes-simulated-by-transition.mid"


def test_on_a_phone_an_error_is_in_view_and_the_logo_covers_scrolled_content(page):
    laptop_size = page.viewport_size
    page.set_viewport_size({"width": 390, "height": 700})
    try:
        page.goto("/sources?edit=Zipwick+(simulated)")
        click_element(page, "Add and read")
        main = page.get_by_test_id("stMain")
        main.evaluate("element => element.scrollTo(0, 200)")
        expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
        expect(page.get_by_test_id("stHeader")).to_have_css(
            "background-color", "rgb(251, 250, 247)"
        )
        assert main.evaluate("element => element.scrollWidth <= element.clientWidth")
    finally:
        page.set_viewport_size(laptop_size)


def test_each_click_is_one_history_entry_and_stale_urls_show_a_notice(page):
    load_url(page, "/sources")
    open_page(page, "Market")
    click_element(page, page.locator(".tl-ladder"))
    for heading in ("By shop", "Add a source"):
        with expect_render(page):
            page.go_back()
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
    assert not urlsplit(page.url).query
    page.goto("/outfits?piece=gone&source=closed")
    for text in ("There is no closed", "It was left out", "Start from a piece"):
        expect(page.get_by_text(text)).to_be_visible()


def test_named_plan_keeps_its_own_scope_inputs_and_edits(page):
    page.goto("/plan?department=women&options=30")
    expect(page.get_by_text("30 options").first).to_be_visible()
    submit_text(page, "Start another plan", "Autumn & <co>")
    submit_text(page, "Options", "20")
    submit_text(page, "Target margin", "50")
    submit_text(page, "Price of", "80")
    submit_text(page, "Options of", "9")
    expect(page.get_by_text("20 options").first).to_be_visible()
    expect(page.locator("tr", has_text="fixed by you")).to_contain_text("40.00")
    page.goto("/plan")
    expect(page.get_by_text("40 options").first).to_be_visible()
    expect(page.get_by_text("fixed by you")).to_have_count(0)
    click_element(page, "Autumn & <co>")
    board = download_file(page, "Download the board to print").decode()
    assert "Autumn &amp; &lt;co&gt;" in board and "women" in board and "9 options" in board
    page.get_by_text("Delete this plan").click()
    click_element(page, "Delete it")
    expect(page.get_by_role("link", name="Autumn")).to_have_count(0)


def test_report_downloads_and_a_recipient_is_saved_without_showing_its_url(page):
    def enter_recipient():
        with expect_render(page):
            page.get_by_role("combobox", name="Recipient").fill("Buyers")
            page.keyboard.press("Enter")

    load_url(page, "/reports")
    assert b"Your price position" in download_file(page, "Download HTML")
    enter_recipient()
    submit_text(page, "Address, as an Apprise URL", "json://127.0.0.1/s3cr3t")
    click_element(page, "Save recipient")
    expect(page.get_by_role("cell", name="Buyers")).to_be_visible()
    enter_recipient()
    assert "s3cr3t" not in page.content()
    click_element(page, "Remove recipient")
    expect(page.get_by_role("cell", name="Buyers")).to_have_count(0)
