"""The stage that copies products, photos and their history from the ledger to staging."""

from ingest.presence import compute_presence
from rank.catalog.observations import update_observations
from warehouse.database import Database, load_script

_PRODUCTS = load_script(__file__, "products")


def stage_products(ledger: Database) -> None:
    """Write `data.listings`, `data.photos`, `data.crawls`, `data.observations` and the sources."""
    update_observations(ledger)
    compute_presence(ledger)
    ledger.execute(_PRODUCTS)
