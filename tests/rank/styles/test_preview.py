"""Corrections are shown at once as the next analysis will show them, and can be undone."""

import duckdb
import pytest

from encode.stage import run_inference
from flows.local import run_locally
from flows.pipeline import call_stage
from rank.styles.corrections import correct_garment, has_unpublished_changes, rename_style
from rank.styles.merges import merge_style, undo_merge
from rank.styles.preview import publish_preview
from tests.support.fixtures import save_catalog
from tests.support.workspaces import query_published
from warehouse.errors import TrendloomError
from warehouse.publication import open_publication

LABEL_QUERIES = (
    "SELECT name, size, share, products FROM subjects WHERE topic = 'style' ORDER BY size DESC",
    "SELECT garment_id, category, colour, style_id, is_counted FROM garments ORDER BY ALL",
    "SELECT product_id, category, style_id FROM data.prices WHERE style_id > 0 ORDER BY ALL",
    "SELECT subject, product_id FROM data.subject_products WHERE topic = 'style' ORDER BY ALL",
)


def list_labels(workspace):
    return [query_published(workspace, query) for query in LABEL_QUERIES]


def is_analysis_due(workspace):
    with open_publication(workspace) as publication:
        return has_unpublished_changes(workspace, publication)


def test_corrections_are_previewed_analysed_and_undone(run, workspace, tmp_path):
    counts = {"red tee": 12, "green tee": 10, "breton": 8, "dress": 1}
    run(save_catalog(tmp_path / "a.csv", counts))
    original_labels = list_labels(workspace)
    [red], [green], [breton], _ = query_published(
        workspace, "SELECT style_id FROM styles ORDER BY size DESC"
    )
    [keys] = query_published(
        workspace, f"SELECT list(garment_key) FROM garments WHERE style_id = {breton}"
    )[0]
    with open_publication(workspace) as publication:
        merge_style(workspace, publication, green, into=red)
        with pytest.raises(TrendloomError, match="itself"):
            merge_style(workspace, publication, red, into=red)
    rename_style(workspace, red, " =Brights ")
    correct_garment(workspace, keys[0], is_excluded=True)
    correct_garment(workspace, keys[1], category="dress", colour="pink")
    correct_garment(workspace, keys[2], style_id=green)

    publish_preview(workspace)
    styles, *previewed_labels = list_labels(workspace)
    assert [size for _, size, *_ in styles] == [23, 5, 2] and styles[0][0] == "=Brights"
    assert sum(row[1:3] == ("dress", "pink") for row in previewed_labels[0]) == 1
    assert is_analysis_due(workspace)
    assert run_locally(workspace).notes == []  # The preview is not mistaken for a client's edit.
    analysed_styles, *analysed_labels = list_labels(workspace)
    assert (analysed_styles[:2], analysed_labels) == (styles[:2], previewed_labels)
    assert not is_analysis_due(workspace)

    def undo_during_run(stage, *args, **kwargs):
        if stage is run_inference:
            undo_merge(workspace, green)
            rename_style(workspace, red, "")
            for key in keys:
                correct_garment(workspace, key)
            publish_preview(workspace)
            assert list_labels(workspace)[1:] == original_labels[1:]
        return call_stage(stage, *args, **kwargs)

    run_locally(workspace, call=undo_during_run)
    styles, *previewed_labels = list_labels(workspace)
    assert [styles[:3], *previewed_labels] == [original_labels[0][:3], *original_labels[1:]]
    assert is_analysis_due(workspace)

    # A client's table passes through a preview, so that the next run still keeps it.
    with duckdb.connect(workspace.published_path) as connection:
        connection.execute("CREATE TABLE mine AS SELECT 42")
    for name in ("Reds", ""):
        rename_style(workspace, red, name)
        publish_preview(workspace)
    [note] = run_locally(workspace).notes
    assert "kept" in note and list_labels(workspace) == original_labels
