"""Keeps the demo's simulated data and a user's real data in separate workspaces."""

from collections.abc import Iterable
from pathlib import Path

from warehouse.database import load_script
from warehouse.errors import TrendloomError
from warehouse.ledger import read_ledger
from warehouse.settings import Source, load_settings
from warehouse.user_data import list_user_tables, read_user_data
from warehouse.workspace import Workspace

_SIMULATED_FLAGS = load_script(__file__, "simulated_flags")


def get_demo_marker(workspace: Workspace) -> Path:
    """Return the path of the first file that the demo writes."""
    return workspace.root / "sample-market" / "first-day.txt"


def has_real_data(workspace: Workspace) -> bool:
    """Return whether the settings, the ledger or the user data hold anything but the demo."""
    if not all(source.simulated for source in load_settings(workspace.settings_path).sources):
        return True
    simulated_flags = _read_simulated_flags(workspace)
    if simulated_flags or get_demo_marker(workspace).exists():
        return False in simulated_flags
    with read_user_data(workspace) as user_data:
        tables = map(user_data.connection.table, list_user_tables(user_data))
        return any(table.limit(1).fetchall() for table in tables)


def refuse_demo_with_real_data(workspace: Workspace) -> None:
    """Raise `TrendloomError` if the demo would add simulated products to real data."""
    if has_real_data(workspace):
        raise TrendloomError(
            f"{workspace.root} holds your own data, and the demo's simulated products would "
            "change its trends. Use a new directory: trendloom --workspace NEW-DIRECTORY demo"
        )


def refuse_real_sources_in_demo(workspace: Workspace, sources: Iterable[Source]) -> None:
    """Raise `TrendloomError` if one of `sources` would be the first real one beside the demo."""
    real_names = [source.name for source in sources if not source.simulated]
    if (
        real_names
        and get_demo_marker(workspace).exists()
        and False not in _read_simulated_flags(workspace)
    ):
        raise TrendloomError(
            f"{workspace.root} holds the demo, whose simulated products would change the trends "
            f"of {real_names[0]!r}. Use a new directory: "
            "trendloom --workspace NEW-DIRECTORY run SOURCE"
        )


def _read_simulated_flags(workspace: Workspace) -> set[bool]:
    """Return the distinct `is_simulated` values of the sources in the ledger."""
    if not workspace.ledger_path.exists() and not workspace.published_path.exists():
        return set()
    with read_ledger(workspace) as ledger:
        return set(ledger.fetch_column(_SIMULATED_FLAGS))
