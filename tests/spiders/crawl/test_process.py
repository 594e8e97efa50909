import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from spiders.crawl import crawl, process
from tests.spiders.crawl.pages import get_product_numbers, render_product_list
from tests.spiders.crawl.server import never_respond
from warehouse.records import Outcome

pytestmark = pytest.mark.slow

# Crawls in a worker thread, which does not receive KeyboardInterrupt.
_CALLER = """
import pickle, signal, sys, threading
from spiders.crawl import crawl
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=crawl, args=(pickle.load(sys.stdin.buffer), print)).start()
threading.Event().wait()
"""


def _wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def _has_exited(descendant):
    try:
        return descendant.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_caller_imports_no_crawling_library():
    script = "import sys, spiders.crawl; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"scrapy", "playwright", "spiders.extract"} & set(loaded)


def test_crawls_run_concurrently_in_threads(site, run_crawl):
    site.routes |= {"/a": render_product_list([1, 2]), "/b": render_product_list([3, 4])}
    with ThreadPoolExecutor() as pool:
        assert list(map(get_product_numbers, pool.map(run_crawl, ["/a", "/b"]))) == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("signal_number", "reason"),
    [(signal.SIGKILL, "stopped unexpectedly"), (signal.SIGALRM, "time limit")],
)
def test_partial_results_survive_a_killed_child(site, run_crawl, signal_number, reason):
    existing_children = set(psutil.Process().children())

    def kill_crawler(_):
        (crawler,) = set(psutil.Process().children()) - existing_children
        crawler.send_signal(signal_number)

    site.routes |= {
        "/tees": render_product_list([1, 2], "/tees?page=2"),
        "/tees?page=2": kill_crawler,
    }

    result = run_crawl("/tees")

    assert (result.outcome, get_product_numbers(result)) == (Outcome.CUT_SHORT, [1, 2])
    assert reason in result.message


def test_hard_deadline_terminates_an_unresponsive_child(site, create_job, monkeypatch):
    monkeypatch.setattr(process, "GRACE_SECONDS", -59)
    site.default_route = never_respond
    result = crawl(create_job("/tees", max_minutes=1), print)
    assert result.outcome is Outcome.FAILED
    assert "time limit" in result.message


@pytest.mark.parametrize(
    "stop",
    [lambda pid: os.kill(pid, signal.SIGKILL), lambda pid: os.killpg(pid, signal.SIGINT)],
    ids=["killed", "Ctrl-C"],
)
def test_child_processes_exit_with_the_caller(site, create_job, stop):
    site.routes |= {"/tees": '<html><script>fetch("/api")</script></html>', "/api": never_respond}
    with subprocess.Popen(
        [sys.executable, "-c", _CALLER], stdin=subprocess.PIPE, start_new_session=True
    ) as caller:
        try:
            caller.stdin.write(pickle.dumps(create_job("/tees", timeout=100)))
            caller.stdin.flush()
            _wait_until(lambda: site.get_requests("/api"))
            descendants = psutil.Process(caller.pid).children(recursive=True)
            assert len(descendants) >= 3, "the crawler, Playwright and Chromium"

            stop(caller.pid)

            _wait_until(lambda: caller.poll() is not None and all(map(_has_exited, descendants)))
        finally:
            caller.kill()
