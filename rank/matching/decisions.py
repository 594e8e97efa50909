"""The matches that the user has confirmed or rejected."""

from datetime import date

lazy import pyarrow as pa

from warehouse.database import Database, load_script
from warehouse.user_data import open_user_data, read_user_data
from warehouse.workspace import Workspace

_DECISIONS = load_script(__file__, "decisions")
_SET_DECISION = load_script(__file__, "set_decision")


def load_decisions(workspace: Workspace) -> pa.Table:
    """Return `product_id`, `rival_product_id` and `is_confirmed`, including unpublished rows."""
    with read_user_data(workspace) as user_data:
        return user_data.fetch_arrow(_DECISIONS, table="match_decisions")


def read_published_decisions(database: Database) -> pa.Table:
    """Return the copy of the decisions in a published or staging database."""
    return database.fetch_arrow(_DECISIONS, table="entered.match_decisions")


def set_decision(
    workspace: Workspace, product_id: str, rival_product_id: str, is_confirmed: bool | None
) -> None:
    """Confirm or reject a match. If `is_confirmed` is None, delete the decision."""
    with open_user_data(workspace) as user_data:
        user_data.execute(
            _SET_DECISION,
            product_id=product_id,
            rival_product_id=rival_product_id,
            is_confirmed=is_confirmed,
            today=date.today(),
        )
