"""Summarises a source's earlier crawls, so that a new crawl costs the same after any history.

A checkpoint covers the days before the source's latest, and is keyed by a digest of their crawls.
If one of those changes, the key matches nothing, and the same queries read every observation.
"""

from warehouse.database import Database, load_script

_LOAD_HISTORY = load_script(__file__, "load_history")
_IS_CHECKPOINT_BEHIND = load_script(__file__, "is_checkpoint_behind")
_ADVANCE_CHECKPOINT = load_script(__file__, "advance_checkpoint")


def load_history(ledger: Database, source: str | None) -> None:
    """Create the temporary relations `crawl_order`, `condensed_observations` and `transitions`.

    They cover `source`, or all sources if it is None.
    """
    ledger.execute(_LOAD_HISTORY, source=source)


def advance_checkpoint(ledger: Database, source: str) -> None:
    """Extend the checkpoint of `source` up to its latest day, and load its history."""
    load_history(ledger, source)
    if ledger.fetch_value(_IS_CHECKPOINT_BEHIND):
        ledger.execute(_ADVANCE_CHECKPOINT, source=source)
        load_history(ledger, source)
