import gzip
import socket
import struct

import pytest

from tests.spiders.crawl.pages import (
    get_problem_causes,
    get_product_numbers,
    render_link_list,
    render_product_list,
    serve_products,
)
from tests.spiders.crawl.server import (
    Reply,
    close_connection,
    never_respond,
    redirect,
    respond_in_sequence,
    send_endless_body,
)
from warehouse.records import Outcome


def _reset_connection(handler):
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    socket.close(handler.connection.detach())


def test_readable_pages_are_kept_and_each_failure_is_reported(site, run_crawl):
    serve_products(site, range(1, 10))
    bomb = gzip.compress(bytes(60 * 2**20), 1)
    site.routes |= {
        "/tees": render_link_list([1, 2, 3, 4], "/tees?page=2"),
        "/tees?page=2": respond_in_sequence(
            Reply(status=503), render_link_list([5, 6, 7, 8, 9], "/tees")
        ),
        "/p/3": _reset_connection,
        "/p/4": send_endless_body,
        "/p/5": respond_in_sequence(_reset_connection, Reply(status=429), site.routes["/p/5"]),
        "/p/6": Reply(status=503),
        "/p/7": redirect("/p/7"),
        "/p/8": Reply(bomb, headers={"Content-Encoding": "gzip"}),
    }

    result = run_crawl("/tees")

    assert (result.outcome, get_product_numbers(result)) == (Outcome.CUT_SHORT, [1, 2, 5, 9])
    assert "and 4 more" in result.message
    assert len(result.photo_ids) == 4
    assert get_problem_causes(result, site) == {
        "/p/3": "the connection was dropped",
        "/p/4": "the response is too large",
        "/p/6": "the site answered HTTP 503 Service Unavailable",
        "/p/7": "it redirects too many times",
        "/p/8": "the response is too large",
    }


def test_request_without_a_response_times_out(site, run_crawl):
    serve_products(site, range(3), image=None)
    site.routes |= {"/tees": render_link_list(range(3)), "/p/2": never_respond}

    result = run_crawl("/tees", timeout=2)

    assert (result.outcome, get_product_numbers(result)) == (Outcome.CUT_SHORT, [0, 1])
    assert get_problem_causes(result, site) == {"/p/2": "the request timed out"}


def test_transient_errors_are_retried_after_retry_after(site, run_crawl):
    busy = Reply(status=429, headers={"Retry-After": "2"})
    site.routes["/tees"] = respond_in_sequence(
        busy, close_connection, Reply(status=503), render_product_list([1, 2])
    )

    result = run_crawl("/tees")

    assert (result.outcome, get_product_numbers(result)) == (Outcome.COMPLETE, [1, 2])
    first, second, *_ = site.get_requests("/tees")
    assert second.received_at - first.received_at >= 2


def test_retry_after_beyond_the_time_limit_ends_the_crawl(site, run_crawl):
    site.routes["/tees"] = render_product_list([1, 2], "/tees?page=2")
    later = "Fri, 01 Jan 2100 00:00:00 GMT"
    site.routes["/tees?page=2"] = Reply(status=503, headers={"Retry-After": later})

    result = run_crawl("/tees")

    assert (result.outcome, get_product_numbers(result)) == (Outcome.BLOCKED, [1, 2])
    assert [request.target for request in site.requests] == ["/robots.txt", "/tees", "/tees?page=2"]


def _serve_endless_pagination(site, get_page_numbers):
    """Serve a list in which every page links to a next one."""

    def respond(handler):
        path, _, number = handler.path.partition("?page=")
        if path != "/tees":
            return Reply(status=404)
        return render_product_list(get_page_numbers(int(number)), f"/tees?page={int(number) + 1}")

    site.default_route = respond


@pytest.mark.parametrize(
    ("get_page_numbers", "outcome", "product_count", "reason"),
    [
        (lambda page: [1, 2] if page == 1 else [3, 4], Outcome.COMPLETE, 4, ""),
        (lambda page: [1, 2], Outcome.CUT_SHORT, 2, "repeats the first"),
        (lambda page: [2 * page, 2 * page + 1], Outcome.CUT_SHORT, 20, "max_pages"),
    ],
    ids=["last page repeats", "first page repeats", "always new"],
)
def test_endless_pagination_terminates(
    site, run_crawl, get_page_numbers, outcome, product_count, reason
):
    _serve_endless_pagination(site, get_page_numbers)
    result = run_crawl("/tees?page=1", max_pages=10)
    assert (result.outcome, len(result.listings)) == (outcome, product_count)
    assert reason in result.message


def test_time_limit_reserves_time_for_photos(site, run_crawl):
    serve_products(site, [1])
    site.routes |= {
        "/tees": render_product_list([1, 2], "/tees?page=2"),
        "/tees?page=2": never_respond,
        "/img/2.jpg": never_respond,
    }

    result = run_crawl("/tees", max_minutes=0.2)

    assert (result.outcome, get_product_numbers(result)) == (Outcome.CUT_SHORT, [1, 2])
    assert "max_minutes" in result.message
    assert len(result.photo_ids) == 1
    assert get_problem_causes(result, site) == {
        "/img/2.jpg": "not downloaded within the time limit"
    }


def test_consecutive_403_responses_abort_the_crawl(site, run_crawl):
    site.routes["/tees"] = render_link_list(range(200))
    site.default_route = Reply(status=403)

    result = run_crawl("/tees")

    assert result.outcome is Outcome.BLOCKED
    assert "save the pages" in result.message
    assert len(site.get_requests("/p/")) < 20


def test_start_url_with_404_fails(site, run_crawl):
    result = run_crawl("/nowhere")
    assert result.outcome is Outcome.FAILED
    assert f"{site.url}/nowhere: the site answered HTTP 404" in result.message
