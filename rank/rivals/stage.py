"""The stage that compares shops' ranges and finds their recent launches."""

from pathlib import Path

from warehouse.database import Database, load_script

_VIEWS = load_script(Path(__file__).with_name("views.sql"))


def compare_shops(staging: Database) -> None:
    """Create the macros that compare shops within any scope, and their views for all shops."""
    staging.execute(_VIEWS)
