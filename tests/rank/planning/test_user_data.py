"""Merges leave other user data as it is, and every entry can be undone."""

import random
import shutil

import duckdb
import pytest

from rank.planning.edits import LineKey, combine_edits, edit_line, group_edits, list_edits
from rank.planning.inputs import PlanInputs
from rank.planning.range_plan import plan_range
from rank.planning.shortlist import read_shortlist, set_shortlisted
from rank.styles.corrections import load_corrections
from rank.styles.merges import list_merges, merge_style, undo_merge
from tests.support.fixtures import save_catalog
from tests.support.pipeline import run_stages
from tests.support.workspaces import query_published
from warehouse.database import Database
from warehouse.errors import TrendloomError
from warehouse.publication import open_publication
from warehouse.user_data import copy_user_data, read_user_data
from warehouse.workspace import Workspace

LOOK_COUNTS = {"red tee": 12, "green tee": 10, "breton": 8}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    directory = tmp_path_factory.mktemp("merges")
    workspace = Workspace(directory / "workspace")
    run_stages(workspace, save_catalog(directory / "range.csv", LOOK_COUNTS))
    return workspace


@pytest.fixture
def workspace(template, tmp_path):
    return Workspace(shutil.copytree(template.root, tmp_path / "workspace"))


@pytest.fixture
def style_ids(template):
    """Red, green and Breton."""
    return [
        row[0]
        for row in query_published(template, "SELECT style_id FROM styles ORDER BY size DESC")
    ]


def apply_merge(workspace, style_id, parent_id):
    with open_publication(workspace) as publication:
        merge_style(workspace, publication, style_id, into=parent_id)


def build_plan(workspace):
    with open_publication(workspace) as publication:
        return plan_range(workspace, publication, PlanInputs(option_count=12))


def dump_user_data(workspace):
    with read_user_data(workspace) as user_data:
        return {
            "merges": list_merges(user_data),
            "style_names": user_data.connection.sql("FROM style_names ORDER BY ALL").fetchall(),
            "shortlist": read_shortlist(user_data).to_pylist(),
            "plan_edits": list_edits(user_data, "default"),
        }


def publish_user_data(workspace):
    """Replace the published copy of the user data, as a run does, without the analysis."""
    with duckdb.connect(workspace.published_path) as published:
        published.execute("DROP SCHEMA entered CASCADE")
        copy_user_data(workspace, Database(published))


def test_merged_edits_all_count_and_undo_restores_the_plan(workspace, style_ids, run):
    red, green, breton = style_ids
    line = next(line for line in build_plan(workspace).lines if line.key.subject == str(green)).key
    set_shortlisted(workspace, True, style_id=green)
    for style_id, values in ((green, (3, 25.0, "ask the mill")), (breton, (2, 30.0, "wide hem"))):
        for field, value in zip(("options", "price", "note"), values, strict=True):
            edit_line(workspace, "default", line._replace(subject=str(style_id)), field, value)
    expected_data, expected_plan = dump_user_data(workspace), build_plan(workspace)
    names = dict(query_published(workspace, "SELECT style_id, name FROM styles"))

    apply_merge(workspace, green, red)
    apply_merge(workspace, red, breton)
    run()
    assert query_published(workspace, "SELECT name, size FROM styles") == [(names[breton], 30)]
    plan = build_plan(workspace)
    [merged] = [entry for entry in plan.lines if entry.note]
    assert (merged.options, merged.price, merged.note) == (5, 30, "wide hem; ask the mill")
    assert "On your shortlist" in merged.evidence
    assert "(2 options, price 30.00; 3 options, price 25.00)" in " ".join(plan.notes)

    undo_merge(workspace, red)
    assert [(m.style_id, m.merged_into) for m in load_corrections(workspace).merges] == [
        (green, red)
    ]
    undo_merge(workspace, green)
    run()
    assert dump_user_data(workspace) == expected_data
    plan = build_plan(workspace)
    assert plan.notes == expected_plan.notes
    assert [(entry.key, entry.name, entry.options, entry.evidence) for entry in plan.lines] == [
        (entry.key, entry.name, entry.options, entry.evidence) for entry in expected_plan.lines
    ]


def test_merge_affects_the_shortlist_only_once_published(workspace, style_ids):
    red, green, _ = style_ids
    set_shortlisted(workspace, True, style_id=green)
    apply_merge(workspace, green, red)
    for style_id, parent_id in ((green, red), (red, green)):
        with pytest.raises(TrendloomError, match="already merged"):
            apply_merge(workspace, style_id, parent_id)
    set_shortlisted(workspace, False, style_id=red)
    assert len(dump_user_data(workspace)["shortlist"]) == 1
    publish_user_data(workspace)
    set_shortlisted(workspace, False, style_id=red)
    assert dump_user_data(workspace)["shortlist"] == []


def test_random_edits_are_shown_as_entered_and_survive_merges(workspace, style_ids):
    generator, parents = random.Random(3), {}
    values = {"options": [0, 2, 7], "price": [9.5, 20.0], "note": ["a", "b", "a; b"]}

    def get_root(style_id):
        return get_root(parents[style_id]) if style_id in parents else style_id

    def get_line(data, key):
        merges = {style_id: get_root(style_id) for style_id in parents}
        return combine_edits(group_edits(data["plan_edits"], merges).get(key, ()))

    def get_shortlist(data):
        return {get_root(row["style_id"]) for row in data["shortlist"]}

    after = dump_user_data(workspace)
    for operation in generator.choices(["edit", "shortlist", "merge", "undo"], [6, 2, 2, 1], k=40):
        before, roots = after, [entry for entry in style_ids if entry not in parents]
        style_id = generator.choice(roots)
        if operation == "edit":
            key, field = (
                LineKey("style", str(style_id), "red", "open"),
                generator.choice(list(values)),
            )
            expected = get_line(before, key) | {field: generator.choice([None, *values[field]])}
            edit_line(workspace, "default", key, field, expected[field])
            after = dump_user_data(workspace)
            assert get_line(after, key) == {k: v for k, v in expected.items() if v is not None}
        elif operation == "shortlist":
            set_shortlisted(workspace, style_id not in get_shortlist(before), style_id=style_id)
            after = dump_user_data(workspace)
            assert get_shortlist(after) == get_shortlist(before) ^ {style_id}
        else:
            if len(roots) == 1 or (parents and operation == "undo"):
                undo_merge(workspace, child_id := generator.choice(list(parents)))
                del parents[child_id]
            else:
                parents[style_id] = generator.choice(
                    [entry for entry in roots if entry != style_id]
                )
                apply_merge(workspace, style_id, parents[style_id])
            publish_user_data(workspace)
            after = dump_user_data(workspace)
            assert after | {"merges": []} == before | {"merges": []}
            resolved = {row.style_id: row.merged_into for row in after["merges"]}
            assert resolved == {entry: get_root(entry) for entry in parents}
