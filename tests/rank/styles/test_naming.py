"""Attributes and style names in the published views, without the semantic model."""

import pytest

from flows.local import run_locally
from rank.styles.queries import list_styles
from tests.support.fixtures import save_photo, save_table
from tests.support.workspaces import query_published
from warehouse.publication import open_publication
from warehouse.scope import Scope

VOCABULARY = """
[kind.values."rugby top"]
categories = ["top"]
synonyms = ["rugby top"]

[rise]
categories = ["trousers"]
values.high-rise.synonyms = ["high waisted"]
"""


@pytest.mark.slow
def test_workspace_vocabulary_reaches_attributes_names_and_verticals(run, workspace, tmp_path):
    titles = {"red tee": "Rugby top", "jeans": "High-waisted ripped cargo barrel jeans"}
    rows = [
        {"sku": f"{name} {seed}", "name": title, "image": save_photo(tmp_path, name, seed).name}
        for name, title in titles.items()
        for seed in range(3)
    ]
    run(save_table(tmp_path / "range.csv", rows))
    query = "SELECT DISTINCT silhouette, details FROM garments WHERE kind = 'jeans'"
    assert query_published(workspace, query) == [("barrel", ["cargo pockets", "rips"])]

    workspace.vocabulary_path.write_text(VOCABULARY)
    run_locally(workspace)

    query = "SELECT value, count(*) FROM attributes WHERE attribute = 'rise' GROUP BY ALL"
    assert query_published(workspace, query) == [("high-rise", 3)]
    with open_publication(workspace) as publication:
        styles = list_styles(publication, Scope(verticals=["rugby top"]))
    assert [(style.name, style.size) for style in styles] == [("Red rugby tops", 3)]
