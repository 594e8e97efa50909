"""The stage that assigns the keys by which corrections refer to garments.

A key contains the detected category, which another model may change. A corrected garment is
therefore recognised by its box, and keeps the key under which it was corrected.
"""

from contextlib import suppress

from warehouse.database import Database, load_script
from warehouse.errors import TrendloomError
from warehouse.published import open_published
from warehouse.workspace import Workspace

_UNLOCATED_KEYS = load_script(__file__, "unlocated_keys")
_PUBLISHED_BOXES = load_script(__file__, "published_boxes")
_INSERT_BOXES = load_script(__file__, "insert_boxes")
_CREATE_GARMENT_KEYS = load_script(__file__, "create_garment_keys")


def assign_garment_keys(workspace: Workspace, ledger: Database) -> None:
    """Write `data.garment_keys`, after storing the published box of each new correction."""
    if keys := ledger.fetch_column(_UNLOCATED_KEYS):
        # Without a readable publication, a later run stores the boxes.
        with suppress(TrendloomError), open_published(workspace, allow_older_format=True) as old:
            ledger.execute(_INSERT_BOXES, new_boxes=old.fetch_arrow(_PUBLISHED_BOXES, keys=keys))
    ledger.execute(_CREATE_GARMENT_KEYS)
