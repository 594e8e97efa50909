"""Transactional writes of collected listings and stories to the ledger."""

from contextlib import nullcontext
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

import pyarrow as pa

from ingest.checkpoints import advance_checkpoint
from ingest.listing_arrays import (
    build_description_table,
    build_observation_table,
    iterate_observation_batches,
)
from ingest.listing_table import ListingTable, to_listing_table
from ingest.product_ids import identify_listings
from warehouse.arrays import build_column, build_text_table
from warehouse.database import Database, load_script
from warehouse.memory import limit_database_memory
from warehouse.records import CollectionResult, Outcome
from warehouse.settings import Source

_STORE_SOURCE = load_script(__file__, "store_source")
_STORE_REMOVALS = load_script(__file__, "store_removals")
_STORE_STORY_PHOTOS = load_script(__file__, "store_story_photos")
_LOAD_LISTINGS = load_script(__file__, "load_listings")
_RETRACT_CONTENT = load_script(__file__, "retract_content")
_RETRACT_DROPPED_DAYS = load_script(__file__, "retract_dropped_days")
_DELETE_RETRACTED = load_script(__file__, "delete_retracted")
_STORE_OBSERVATIONS = load_script(__file__, "store_observations")
_STORE_CRAWLS = load_script(__file__, "store_crawls")
_REFRESH_CRAWLS = load_script(__file__, "refresh_crawls")
_REFRESH_PRODUCTS = load_script(__file__, "refresh_products")

type Medium = Literal["crawl", "table", "page", "folder"]

_MAX_UNLIMITED_ROW_COUNT = 2**19
# DuckDB's memory limit for a larger table. Observations can be spilled, but not all descriptions.
_BASE_MEMORY_BYTES = 320 * 2**20
_MEMORY_PER_DESCRIPTION_BYTE = 5
_STORY_PHOTO_TYPES = {
    **dict.fromkeys(("holder", "origin", "story_url", "story_title"), pa.string()),
    "position": pa.int32(),
    "published_on": pa.date32(),
    "seen_on": pa.date32(),
}


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """When and where a `CollectionResult` was collected."""

    run_id: int
    source: str
    location: str
    directory: Path
    """Current directory of a file, which a location relative to the workspace does not give."""
    medium: Medium
    day: date
    """For listings without a date of their own."""
    priority: int = 0
    """Where locations disagree about a product on one day, the highest wins."""
    fingerprint: str | None = None
    """Hash of a file's content."""
    keeps_rows: bool = False
    """Update a table's stored rows without deleting those that it lacks."""


def store_source(ledger: Database, source: Source, run_id: int) -> None:
    """Store the attributes of `source`, and give a new source its namespace of product ids."""
    ledger.execute(
        _STORE_SOURCE,
        source=source.name,
        is_own=source.own,
        is_simulated=source.simulated,
        department=source.department,
        currency=source.currency,
        run_id=run_id,
    )


def store_result(ledger: Database, provenance: Provenance, result: CollectionResult) -> set[str]:
    """Store listings, removals and story photos, and return the ids of the listed products."""
    source = provenance.source
    table = to_listing_table(result.listings)
    product_ids = identify_listings(ledger, source, provenance.directory, table)
    if product_ids:
        descriptions = build_description_table(table, product_ids)
        byte_count = _BASE_MEMORY_BYTES + _MEMORY_PER_DESCRIPTION_BYTE * descriptions.nbytes
        is_large = len(table) > _MAX_UNLIMITED_ROW_COUNT
        with limit_database_memory(ledger, byte_count) if is_large else nullcontext():
            _store_listings(ledger, provenance, result, table, product_ids, descriptions)
    if result.gone_urls:
        gone_urls = build_text_table(["url"], [[url] for url in result.gone_urls])
        ledger.execute(_STORE_REMOVALS, gone_urls=gone_urls, source=source, day=provenance.day)
    if result.stories:
        ledger.execute(
            _STORE_STORY_PHOTOS,
            new_uses=_build_story_photo_table(result, provenance),
            source=source,
            medium=provenance.medium,
            run_id=provenance.run_id,
        )
    return set(product_ids)


def refresh_derived_tables(ledger: Database, source: str, run_id: int) -> None:
    """Update the crawls' totals, the checkpoint, `products` and `photo_uses` from the observations.

    It reads and drops the temporary tables `changed_crawls` and `changed_products`.
    """
    ledger.execute(_REFRESH_CRAWLS)
    advance_checkpoint(ledger, source)
    ledger.execute(_REFRESH_PRODUCTS, source=source, run_id=run_id)


def _store_listings(
    ledger: Database,
    provenance: Provenance,
    result: CollectionResult,
    table: ListingTable,
    product_ids: list[str],
    descriptions: pa.Table,
) -> None:
    # A saved page shows a part of a range, so what it lacks is not delisted.
    is_complete = result.outcome == Outcome.COMPLETE and provenance.medium != "page"
    # A row that is missing from a table with unreadable rows may be one of those.
    has_all_rows = result.outcome == Outcome.COMPLETE or not result.problems
    is_replacement = provenance.medium == "table" and has_all_rows and not provenance.keeps_rows
    crawl_key = {
        "source": provenance.source,
        "location": provenance.location,
        "run_id": provenance.run_id,
        "fingerprint": provenance.fingerprint,
    }
    observations = build_observation_table(table, product_ids, provenance.day)
    ledger.execute(
        _LOAD_LISTINGS,
        new_descriptions=descriptions,
        new_listings=observations,
        medium=provenance.medium,
        is_replacement=is_replacement,
        **crawl_key,
    )
    if provenance.fingerprint:
        ledger.execute(_RETRACT_CONTENT, fingerprint=provenance.fingerprint)
    if is_replacement and table.observations["observed_on"].values[0]:
        ledger.execute(_RETRACT_DROPPED_DAYS, new_listings=observations)
    ledger.execute(_DELETE_RETRACTED)
    for batch in iterate_observation_batches(table, product_ids, provenance.day, observations):
        ledger.execute(_STORE_OBSERVATIONS, new_listings=batch, is_complete=is_complete)
    ledger.execute(
        _STORE_CRAWLS, is_complete=is_complete, priority=provenance.priority, **crawl_key
    )
    refresh_derived_tables(ledger, provenance.source, provenance.run_id)


def _build_story_photo_table(result: CollectionResult, provenance: Provenance) -> pa.Table:
    rows = [
        {
            "holder": story.url or provenance.location,
            "story_url": story.url,
            "story_title": story.title,
            "published_on": story.published_on,
            "seen_on": provenance.day,
            "origin": origin,
            "position": position,
        }
        for story in result.stories
        for position, origin in enumerate(dict.fromkeys(story.images), 1)
    ]
    return pa.table(
        {
            name: build_column([row[name] for row in rows], data_type)
            for name, data_type in _STORY_PHOTO_TYPES.items()
        }
    )
