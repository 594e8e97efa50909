"""An in-memory ledger that stores listings and evaluates presence, without a run."""

from datetime import date, timedelta
from itertools import count
from pathlib import Path

from ingest.presence import compute_presence
from ingest.storage import Provenance, store_result, store_source
from rank.catalog.products import stage_products
from warehouse import ledger
from warehouse.database import Database, connect, load_script
from warehouse.migration import list_migrations
from warehouse.records import CollectionResult, Listing, Outcome
from warehouse.settings import Source

URL = "https://shop.example/all"


def get_day(number):
    return date(2025, 3, 3) + timedelta(number)


def make_listings(skus, day=None, **fields):
    observed_on = None if day is None else get_day(day)
    return [
        Listing(sku=str(sku), url=f"https://shop.example/{sku}", observed_on=observed_on, **fields)
        for sku in skus
    ]


class MemoryLedger:
    def __init__(self):
        self.database = Database(connect())
        self.database.connection.execute("SET threads = 1")
        for migration in list_migrations("ledger"):
            self.database.connection.execute(migration.read_text())
        self.query("ATTACH ':memory:' AS staging; ATTACH ':memory:' AS seen")
        self.database.execute(load_script(ledger.__file__, "create_inference_cache"))
        store_source(self.database, Source(name="shop", locations=()), run_id=0)
        self._run_ids = count(1)

    def store(self, location, listings, day=0, *, priority=0, outcome=Outcome.COMPLETE, **fields):
        provenance = Provenance(
            run_id=next(self._run_ids),
            source="shop",
            location=location,
            directory=Path("/exports"),
            medium="crawl" if "://" in location else "table",
            day=get_day(day),
            priority=priority,
            fingerprint=None if "://" in location else repr((listings, day)),
        )
        result = CollectionResult(outcome=outcome, listings=tuple(listings), **fields)
        return store_result(self.database, provenance, result)

    def stage_tables(self):
        self.query("DROP SCHEMA IF EXISTS staging.data CASCADE")
        stage_products(self.database)

    def query(self, sql):
        return self.database.connection.execute(sql).fetchall()

    def count_presence(self):
        self.stage_tables()
        return dict(self.query("SELECT presence, count(*) FROM staging.data.listings GROUP BY ALL"))

    def get_partial_days(self):
        compute_presence(self.database)
        days = self.query(
            "SELECT observed_on FROM crawls SEMI JOIN partial_crawls USING (crawl_id)"
        )
        return sorted((day - get_day(0)).days for (day,) in days)
