"""Two styles cannot be given one name."""

import shutil

import pytest

from rank.styles.corrections import load_corrections, rename_style
from tests.support.workspaces import query_published
from warehouse.errors import TrendloomError
from warehouse.workspace import Workspace


def test_a_name_that_another_style_has_is_refused(demo, tmp_path):
    workspace = Workspace(tmp_path)
    workspace.ledger_path.parent.mkdir()
    shutil.copy(demo[0].ledger_path.with_name("entries.duckdb"), workspace.ledger_path.parent)
    workspace.published_path.symlink_to(demo[0].published_path)
    [(first_id, first_name), (second_id, _)] = query_published(
        workspace, "SELECT style_id, name FROM styles LIMIT 2"
    )
    with pytest.raises(TrendloomError, match="already named"):
        rename_style(workspace, second_id, first_name.upper())
    rename_style(workspace, first_id, "Hero")
    with pytest.raises(TrendloomError, match="already named 'hero'"):
        rename_style(workspace, second_id, " hero ")
    rename_style(workspace, second_id, first_name)
    assert {row.name for row in load_corrections(workspace).style_names} == {"Hero", first_name}
