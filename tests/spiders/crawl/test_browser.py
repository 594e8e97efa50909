import pytest

from tests.spiders.crawl.pages import (
    get_product_numbers,
    make_json_reply,
    make_text_reply,
    render_card_grid,
    render_link_list,
    serve_products,
)
from tests.spiders.crawl.server import Reply, redirect
from warehouse.records import Outcome

_LOADER = """<img src="/banner.png"><script>
let page = FIRST, isLoading = false;
async function more() {
  if (isLoading) return;
  isLoading = true;
  const numbers = await (await fetch(`/api?page=${++page}`)).json();
  for (const n of numbers) grid.insertAdjacentHTML("beforeend",
    `<div class="card" style="height: 600px"><a href="/p/${n}"><img src="/img/${n}.jpg">
     <h2>Tee ${n}</h2></a><span class="price">€${10 + n}.00</span></div>`);
  isLoading = !numbers.length;
}
if (!page) more();
</script>"""
_BUTTON = '<button onclick="more()">Load more</button><button>Show more</button>'
_TURKISH_BUTTON = '<button class="btn-loadMore" onclick="more()">Daha fazla</button>'
_SCROLL = """<script>addEventListener("scroll", () => {
  if (scrollY + innerHeight > document.body.scrollHeight - 50) more();
})</script>"""


def serve_script_shop(site, extra, static_numbers=()):
    serve_products(site, range(1, 10))
    site.routes["/tees"] = render_card_grid(
        static_numbers, _LOADER.replace("FIRST", "1" if static_numbers else "0") + extra
    )
    for page, numbers in enumerate([[1, 2, 3], [4, 5, 6], [7, 8, 9], []], 1):
        site.routes[f"/api?page={page}"] = make_json_reply(numbers)


@pytest.mark.parametrize(
    ("trigger", "static_numbers"),
    [(_SCROLL, []), (_SCROLL, [1, 2, 3]), (_BUTTON, [1, 2, 3]), (_TURKISH_BUTTON, [1, 2, 3])],
    ids=["fully scripted", "infinite scroll", "load more button", "button in another language"],
)
def test_script_rendered_list_is_crawled_to_its_end(site, run_crawl, trigger, static_numbers):
    serve_script_shop(site, trigger, static_numbers)

    result = run_crawl("/tees")

    assert (result.outcome, get_product_numbers(result)) == (Outcome.COMPLETE, list(range(1, 10)))
    assert result.listings[8].rating_count == 109
    assert len(site.get_requests("/img/")) == len(result.photo_ids) == 9
    assert not site.get_requests("/banner.png")


def test_browser_obeys_request_filters_and_reports_failed_data_requests(
    site, other_site, run_crawl
):
    private_host = f"localhost:{other_site.server_port}"
    request_attempts = f"""<script src="http://{private_host}/a.js"></script>
    <iframe src="/frame"></iframe>
    <link rel="prefetch" href="{other_site.url}/prefetched"><script>
    fetch("/moved"); fetch("/account/me"); new WebSocket("ws://{private_host}/socket");
    new WebSocket("ws://127.0.0.1:{other_site.server_port}/socket");
    navigator.sendBeacon("http://{private_host}/beacon"); open("http://{private_host}/popup");
    new Worker(URL.createObjectURL(new Blob(['fetch("http://{private_host}/worker")'])));
    </script>"""
    serve_script_shop(site, _BUTTON + request_attempts)
    site.routes |= {
        "/robots.txt": make_text_reply("User-agent: *\nDisallow: /account"),
        "/moved": redirect(f"http://{private_host}/moved"),
        "/api?page=2": Reply(status=500),
    }

    result = run_crawl("/tees")

    assert site.get_requests("/moved")
    assert not other_site.requests + site.get_requests("/account") + site.get_requests("/frame")
    assert (result.outcome, get_product_numbers(result)) == (Outcome.CUT_SHORT, [1, 2, 3])
    assert "HTTP 500" in result.message


def test_script_rendered_product_pages_are_rendered(site, run_crawl):
    serve_products(site, range(5))
    site.routes["/tees"] = render_link_list(range(5))
    for number in range(5):
        site.routes[f"/p/{number}/content"] = site.routes[f"/p/{number}"]
        site.routes[f"/p/{number}"] = """<html><body><script>fetch(location + "/content")
            .then((answer) => answer.text())
            .then((html) => document.documentElement.innerHTML = html)</script></body></html>"""
    assert get_product_numbers(run_crawl("/tees")) == list(range(5))


def test_page_without_content_fails(site, run_crawl):
    site.routes["/about"] = "<html><body>Hello</body></html>"
    result = run_crawl("/about")
    assert result.outcome is Outcome.FAILED
    assert "no products or stories" in result.message


def test_page_that_hangs_the_browser_times_out(site, run_crawl):
    site.routes["/tees"] = "<html><script>while (true);</script></html>"
    result = run_crawl("/tees", timeout=2)
    assert result.outcome is Outcome.FAILED
    assert "the page timed out" in result.message


def test_list_is_cut_short_if_its_remainder_needs_a_missing_browser(site, run_crawl):
    serve_script_shop(site, _BUTTON, [1, 2, 3])
    result = run_crawl("/tees", chromium="/no/such/chromium")
    assert (result.outcome, get_product_numbers(result)) == (Outcome.CUT_SHORT, [1, 2, 3])


def test_list_that_reaches_its_stated_total_needs_no_browser(site, run_crawl):
    serve_script_shop(site, _BUTTON + "<p>Showing 3 of 3</p>", [1, 2, 3])
    assert run_crawl("/tees", chromium="/no/such/chromium").outcome is Outcome.COMPLETE


def test_missing_browser_error_has_install_instructions(site, run_crawl):
    serve_script_shop(site, _BUTTON)
    result = run_crawl("/tees", chromium="/no/such/chromium")
    assert result.outcome is Outcome.FAILED
    assert "playwright install chromium" in result.message
