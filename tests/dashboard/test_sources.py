"""The table of sources, edits to a source, and the status of a run."""

import sys

import pytest

from dashboard import runs
from dashboard.sections.source_editor import list_source_records
from dashboard.source_edits import edit_source
from flows.local import run_locally
from ingest.sources import redact_location
from tests.support.fixtures import save_table
from tests.support.workspaces import query_published
from warehouse.errors import TrendloomError
from warehouse.publication import open_publication
from warehouse.settings import Source, load_settings
from warehouse.settings_editor import save_sources

SECRET_URL = "https://user:secret@shop.example/new"
LOG = "print('Starting...\\nFinding garments: 5 of 9', file=sys.stderr, flush=True)"


@pytest.fixture
def start_script(workspace, monkeypatch):
    """Return a function that starts Python code instead of the CLI, and returns its process."""
    monkeypatch.setattr(runs, "_runs", [])

    def start(code):
        monkeypatch.setattr(runs, "_CLI_COMMAND", (sys.executable, "-c", f"import sys; {code}"))
        runs.start_run(workspace)
        return runs._runs[0].process

    return start


def get_sources(workspace):
    return list(load_settings(workspace.settings_path).sources)


def test_progress_is_the_latest_stage_and_count(workspace, start_script):
    process = start_script(f"{LOG}; import signal; signal.pause()")
    try:
        while not (progress := runs.read_run_progress(workspace)):
            assert process.poll() is None
    finally:
        process.terminate()
        process.wait()
    assert progress == "Finding garments: 5 of 9"
    assert runs.read_run_progress(workspace) == ""
    assert "signal 15" in runs.read_run_error(workspace, None)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("sys.exit('Error: The disk is full.\\nMake room.')", "The disk is full. Make room."),
        ("raise ValueError('a bug')", "ValueError: a bug"),
        ("sys.exit(0)", None),
    ],
)
def test_fatal_error_is_shown_without_progress_lines(workspace, start_script, statement, expected):
    start_script(f"{LOG}; {statement}").wait()
    assert runs.read_run_error(workspace, None) == expected


def test_unread_source_is_named_in_the_error_and_stays_listed(
    run, workspace, start_script, tmp_path
):
    start_script(f"{LOG}; sys.exit(1)").wait()
    (broken := tmp_path / "broken.xlsx").write_bytes(b"PK")
    table = save_table(tmp_path / "shop.csv", [{"name": "Red dress", "price": "EUR 20"}])
    run(broken, table)
    failed, complete = get_sources(workspace)
    with open_publication(workspace) as publication:
        error = runs.read_run_error(workspace, publication)
    assert error.startswith(f"{failed.name}: failed.") and complete.name not in error

    edit_source(workspace, complete, complete.locations, {"name": "Mine", "own": True})
    save_sources(workspace.settings_path, [Source(name="New", locations=(SECRET_URL,))])
    run_locally(workspace)
    assert query_published(workspace, "SELECT source, is_own FROM sources") == [("Mine", True)]
    with open_publication(workspace) as publication:
        records = list_source_records(get_sources(workspace), publication)
    assert {record["source"]: record["outcome"] for record in records} == {
        failed.name: "failed",
        "Mine": "complete",
        "New": "not read yet",
    }


def test_edit_keeps_credentials_resets_fields_and_rejects_invalid_values(workspace):
    source = Source(name="Shop", locations=(SECRET_URL, "old.csv"), own=True, currency="EUR")
    workspace.root.mkdir()
    save_sources(workspace.settings_path, [source, Source(name="Other", locations=("a.csv",))])
    before = get_sources(workspace)
    for lines, changes, cause in (
        (["/etc"], {}, "not a web address"),
        ([" "], {}, "at least one"),
        (["old.csv"], {"currency": "euros"}, "currency"),
        (["old.csv"], {"name": "Other"}, "already is a source"),
    ):
        with pytest.raises(TrendloomError, match=cause):
            edit_source(workspace, source, lines, changes)
    assert get_sources(workspace) == before

    lines = [redact_location(SECRET_URL), "", "https://shop.example/sale"]
    edit_source(workspace, source, lines, {"own": False, "currency": None})
    assert get_sources(workspace)[0] == Source(name="Shop", locations=(SECRET_URL, lines[2]))
