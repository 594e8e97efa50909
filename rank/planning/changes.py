"""The undo history of plans. Every write to a plan goes through `open_plan_change`."""

from collections.abc import Iterator
from contextlib import contextmanager

from warehouse.database import Database, load_script
from warehouse.errors import TrendloomError
from warehouse.user_data import open_user_data, read_user_data
from warehouse.workspace import Workspace

DELETE_INPUTS = load_script(__file__, "delete_inputs")
DELETE_EDITS = load_script(__file__, "delete_edits")
_RECORD_CHANGE = load_script(__file__, "record_change")
_LAST_CHANGES = load_script(__file__, "last_changes")
_RESTORE_LAST_CHANGE = load_script(__file__, "restore_last_change")


@contextmanager
def open_plan_change(workspace: Workspace, plan_name: str, description: str) -> Iterator[Database]:
    """Open a write transaction on the user data that `undo_plan_change` can revert.

    Args:
        description: A noun phrase that follows "Undo", such as "the deletion".
    """
    with open_user_data(workspace) as user_data:
        user_data.execute(_RECORD_CHANGE, plan=plan_name, description=description)
        yield user_data


def load_last_changes(workspace: Workspace) -> dict[str, str]:
    """Return the description of each plan's last change by its name, deleted plans included."""
    with read_user_data(workspace) as user_data:
        return user_data.fetch_mapping(_LAST_CHANGES)


def undo_plan_change(workspace: Workspace, plan_name: str) -> str:
    """Restore the inputs and edits from before a plan's last change, and return its description."""
    with open_user_data(workspace) as user_data:
        descriptions: dict[str, str] = user_data.fetch_mapping(_LAST_CHANGES)
        if plan_name not in descriptions:
            raise TrendloomError(
                f"No change of a plan {plan_name!r} can be undone. "
                f"Choose from: {', '.join(descriptions) or 'none'}."
            )
        for script in (DELETE_INPUTS, DELETE_EDITS, _RESTORE_LAST_CHANGE):
            user_data.execute(script, plan=plan_name)
    return descriptions[plan_name]
