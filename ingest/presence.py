"""Derives each product's presence and each crawl's completeness from the ledger."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date

import pyarrow as pa

from ingest.absence import Crawl, Transition, classify_absences
from ingest.checkpoints import load_history
from warehouse.database import Database, load_query, load_script


@dataclass(frozen=True, slots=True)
class _CrawlRow:
    source: str
    crawl_id: int
    location: str
    day: date
    is_complete: bool
    product_count: int


@dataclass(frozen=True, slots=True)
class _TransitionRow:
    crawl_id: int
    next_crawl_id: int | None
    product_count: int
    """Without the products whose removal is confirmed."""
    mean_shift: float | None


_CRAWLS = load_query(__file__, "crawls", _CrawlRow)
_TRANSITIONS = load_query(__file__, "transitions", _TransitionRow)
_CREATE_PRESENCE_TABLES = load_script(__file__, "create_presence_tables")
_EXPECTED_URLS = load_script(__file__, "expected_urls")

_VERDICT_TYPES = {
    "crawl_id": pa.uint64(),
    "is_partial": pa.bool_(),
    "presence": pa.string(),
    "missing_since": pa.date32(),
}


def compute_presence(ledger: Database, source: str | None = None) -> list[Crawl]:
    """Create the temporary tables `product_presence` and `partial_crawls`.

    Returns:
        The classified crawls of `source`, or of all sources, each source's sorted by day.
    """
    crawls: dict[int, Crawl] = {}
    by_source: dict[str, list[Crawl]] = defaultdict(list)
    for row in ledger.fetch_all(_CRAWLS, source=source):
        crawl = Crawl(row.crawl_id, row.location, row.day, row.is_complete, row.product_count, [])
        crawls[row.crawl_id] = crawl
        by_source[row.source].append(crawl)
    load_history(ledger, source)
    for edge in ledger.fetch_all(_TRANSITIONS):
        next_crawl = None if edge.next_crawl_id is None else crawls[edge.next_crawl_id]
        transition = Transition(next_crawl, edge.product_count, edge.mean_shift)
        crawls[edge.crawl_id].transitions.append(transition)
    for source_crawls in by_source.values():
        classify_absences(source_crawls)
    verdicts = {
        name: pa.array([getattr(crawl, name) for crawl in crawls.values()], data_type)
        for name, data_type in _VERDICT_TYPES.items()
    }
    ledger.execute(_CREATE_PRESENCE_TABLES, crawl_verdicts=pa.table(verdicts))
    return list(crawls.values())


def get_expected_urls(ledger: Database, source: str, location: str) -> tuple[str, ...]:
    """Return the pages of the products last seen at `location` that are not delisted."""
    compute_presence(ledger, source)
    return tuple(ledger.fetch_column(_EXPECTED_URLS, source=source, location=location))
