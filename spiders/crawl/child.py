"""The crawler process: unpickles a job from standard input, pickles events to standard output."""

import logging
import os
import pickle
import signal
import sys
import threading
from urllib.request import getproxies_environment

from spiders.crawl.events import Event
from warehouse.memory import pause_garbage_collection
lazy from spiders.crawl.spider import run_spider

_LAZY_PACKAGES = ("scrapy", "twisted", "aiohttp", "spiders", "warehouse")
"""Their imports are deferred until first use, because a crawl uses little of them."""


def main() -> None:
    """Run one job, with a hard deadline."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    job, timeout_seconds = pickle.load(sys.stdin.buffer)
    # The kernel enforces this deadline, so it holds even inside a parser that never returns.
    signal.setitimer(signal.ITIMER_REAL, timeout_seconds)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    event_stream = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Keeps prints out of the event stream.
    logging.disable()
    _bypass_proxy_for_loopback()

    def emit_event(event: Event) -> None:
        pickle.dump(event, event_stream)
        event_stream.flush()

    sys.set_lazy_imports_filter(_is_lazy_importer)
    sys.set_lazy_imports("all")
    with pause_garbage_collection():
        run = run_spider  # Resolves the slow import, after the deadline and the redirection.
    run(job, emit_event)


def _is_lazy_importer(importer: str | None, *_: object) -> bool:
    return (importer or "").partition(".")[0] in _LAZY_PACKAGES


def _exit_with_parent() -> None:
    """Exit on end of standard input, which the parent keeps open while it runs."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _bypass_proxy_for_loopback() -> None:
    """Add loopback to `no_proxy` as browsers do: on a proxy it would name another machine."""
    proxies = getproxies_environment()
    if proxies and proxies.get("no") != "*":
        os.environ["no_proxy"] = f"{proxies.get('no', '')},localhost,127.0.0.1,::1"


if __name__ == "__main__":
    main()
