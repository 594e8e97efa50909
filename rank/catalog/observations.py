"""Keeps the published history up to date, by replacing it from the first day that changed.

Each observation is stored with the facts about its predecessor that the later stages need. They
select the rows at which something changed, and none sorts the whole history.
"""

from dataclasses import dataclass
from datetime import date

from warehouse.database import Database, load_query, load_script


@dataclass(frozen=True, slots=True)
class _Batch:
    first_day: date
    last_day: date


_CREATE_TABLES = load_script(__file__, "create_tables")
_CHANGED_BATCHES = load_query(__file__, "changed_batches", _Batch)
_REWIND = load_script(__file__, "rewind")
_READ_BATCH = load_script(__file__, "read_batch")
LINK_OBSERVATIONS = load_script(__file__, "link_observations")
_APPEND_BATCH = load_script(__file__, "append_batch")

_BATCH_ROW_COUNT = 2**20


def update_observations(ledger: Database) -> None:
    """Make `data.observations` and `data.latest_observations` in staging agree with the ledger."""
    ledger.execute(_CREATE_TABLES)
    batches = ledger.fetch_all(_CHANGED_BATCHES, batch_row_count=_BATCH_ROW_COUNT)
    if batches:
        ledger.execute(_REWIND, first_day=batches[0].first_day)
    for batch in batches:
        for script in (_READ_BATCH, LINK_OBSERVATIONS, _APPEND_BATCH):
            ledger.execute(script, first_day=batch.first_day, last_day=batch.last_day)
