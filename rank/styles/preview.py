"""Shows the user's corrections in a finished database at once, ahead of the next analysis.

It updates names, labels, the members of styles and their verdicts. Other figures stay as they were.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa

from rank.styles.corrections import PREVIEWED_TABLES
from rank.styles.names import make_names_unique
from warehouse.database import Database, load_script
from warehouse.errors import TrendloomError
from warehouse.published import (
    DatabaseEdit,
    acquire_publication_lock,
    edit_published,
    open_published,
)
from warehouse.user_data import copy_user_tables, read_user_data
from warehouse.workspace import Workspace

_RELABEL_GARMENTS = load_script(__file__, "relabel_garments")
_DEFAULT_NAMES = load_script(__file__, "default_names")
_USER_NAMES = load_script(Path(__file__).with_name("naming.sql"), "user_names")
_UPDATE_STYLES = load_script(__file__, "update_styles")

_NAME_SCHEMA = pa.schema({"style_id": pa.int32(), "name": pa.string()})


def publish_preview(workspace: Workspace) -> None:
    """Replace the published database by one that shows the current corrections.

    It does nothing if a client or an analyst's script prevents that: the next analysis shows them.
    """
    with acquire_publication_lock(workspace), suppress(TrendloomError, duckdb.Error, OSError):
        with open_published(workspace) as published:
            edit = prepare_preview(workspace, published)
        if edit:
            edit_published(workspace, edit)


def prepare_preview(workspace: Workspace, analysis: Database) -> DatabaseEdit | None:
    """Return a function that applies the corrections, or None if `analysis` has them all."""
    with read_user_data(workspace) as user_data:
        tables = {
            name: user_data.connection.table(name).to_arrow_table() for name in PREVIEWED_TABLES
        }
    is_current = all(
        analysis.connection.table(f"entered.{name}").to_arrow_table() == table
        for name, table in tables.items()
    )
    return None if is_current else partial(_apply_corrections, tables)


def _apply_corrections(user_tables: Mapping[str, pa.Table], database: Database) -> None:
    copy_user_tables(user_tables, database)
    database.execute(_RELABEL_GARMENTS)
    names = make_names_unique(
        database.fetch_mapping(_DEFAULT_NAMES), database.fetch_mapping(_USER_NAMES)
    )
    new_names = pa.table([list(names), list(names.values())], schema=_NAME_SCHEMA)
    database.execute(_UPDATE_STYLES, new_names=new_names)
