"""The tables that describe the runs themselves, which change even if no stage runs."""

from warehouse.database import Database, load_script

_COPY_RUNS = load_script(__file__, "copy_runs")
_SET_RUN_ID = load_script(__file__, "set_run_id")


def copy_runs(ledger: Database) -> None:
    """Create the staging schema `data`, and write `data.runs` and `data.problems`."""
    ledger.execute(_COPY_RUNS)


def set_run_id(staging: Database, run_id: int) -> None:
    """Store `run_id` in `data.workspace`."""
    staging.execute(_SET_RUN_ID, run_id=run_id)
