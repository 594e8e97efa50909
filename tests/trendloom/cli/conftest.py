import shutil

import pytest

from flows.local import run_locally
from tests.support.fixtures import save_catalog
from tests.support.pipeline import collect_sources
from warehouse.workspace import Workspace


@pytest.fixture(scope="session")
def two_shops_template(tmp_path_factory):
    directory = tmp_path_factory.mktemp("shops")
    workspace = Workspace(directory / "workspace")
    for name, counts in {"Stays": {"red tee": 2}, "Goes": {"red tee": 1, "jeans": 3}}.items():
        collect_sources(workspace, save_catalog(directory / name / "range.csv", counts), name=name)
    run_locally(workspace)
    return workspace


@pytest.fixture
def two_shops(two_shops_template, tmp_path):
    """A published workspace with the sources `Stays` and `Goes`, which share one photo."""
    return Workspace(shutil.copytree(two_shops_template.root, tmp_path / "work [space]"))
