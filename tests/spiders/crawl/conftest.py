import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from spiders.crawl import CrawlJob, crawl
from tests.spiders.crawl.server import Server
from warehouse.photo_store import PhotoStore
from warehouse.records import CollectionResult
from warehouse.settings import CrawlSettings


@pytest.fixture(autouse=True)
def _remove_proxy_variables(monkeypatch: pytest.MonkeyPatch) -> None:
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


def pytest_itemcollected(item: pytest.Item) -> None:
    if "run_crawl" in item.fixturenames:
        item.add_marker(pytest.mark.slow)


_RESOLVER = """
import socket
def resolve_offline(host, *arguments, resolve=socket.getaddrinfo, **options):
    if host in ("localhost", "loopback.example"):
        return resolve("127.0.0.1", *arguments, **options)
    return resolve(host, *arguments[:1], type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)
socket.getaddrinfo = resolve_offline
"""


@pytest.fixture(autouse=True)
def _resolve_offline(
    tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch
) -> None:
    """Keep the crawler from querying DNS. Only `localhost` and `loopback.example` resolve."""
    directory = tmp_path_factory.mktemp("resolver")
    (directory / "sitecustomize.py").write_text(_RESOLVER)
    monkeypatch.syspath_prepend(directory)


@pytest.fixture
def site() -> Iterator[Server]:
    with Server() as server:
        yield server


@pytest.fixture
def other_site() -> Iterator[Server]:
    with Server() as server:
        yield server


@pytest.fixture
def create_job(site: Server, tmp_path: Path) -> Callable[..., CrawlJob]:
    """Return a factory that takes a path or URL, and overrides of the job or its settings."""

    def create(url: str | None = None, **overrides: Any) -> CrawlJob:
        settings = {
            name: overrides.pop(name) for name in CrawlSettings.model_fields & overrides.keys()
        }
        return CrawlJob(
            url=site.url + url if url and url.startswith("/") else url,
            photos=PhotoStore(tmp_path / "photos"),
            cache=tmp_path / "cache",
            settings=CrawlSettings(**{"delay": 0, "max_minutes": 2} | settings),
            **overrides,
        )

    return create


@pytest.fixture
def run_crawl(create_job: Callable[..., CrawlJob]) -> Callable[..., CollectionResult]:
    """Return a function that crawls the job that `create_job` builds from its arguments."""
    return lambda *url, **overrides: crawl(create_job(*url, **overrides), lambda *_: None)
