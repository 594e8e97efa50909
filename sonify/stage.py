"""The pipeline stage for music. Pieces are composed between runs, and every run publishes them."""

from pathlib import Path

from warehouse.database import Database, load_script

_CREATE_VIEWS = load_script(Path(__file__).with_name("views.sql"))


def publish_music(staging: Database) -> None:
    """Create the views `shipments`, `music_pieces`, `music_mappings` and `music_keys`."""
    staging.execute(_CREATE_VIEWS)
