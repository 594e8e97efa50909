import os
import shutil
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from statistics import fmean

import pytest
from filelock import FileLock
from hypothesis import settings

from encode.semantic.cache import CACHE_VARIABLE
from encode.semantic.errors import ModelUnavailableError
from encode.semantic.model import load_model
from flows.server import open_ephemeral_server
from ingest.sources import select_sources
from tests.support.isolation import serve_in_isolation
from tests.support.pipeline import collect_sources, run_core_stages, run_stages
from tests.support.workspaces import prepend_settings
from warehouse.memory import pause_garbage_collection
from warehouse.privacy import disable_telemetry
from warehouse.settings import SEMANTIC_MODEL_OFF, SEMANTIC_MODEL_VARIABLE
from warehouse.workspace import Workspace

disable_telemetry()
os.environ[SEMANTIC_MODEL_VARIABLE] = SEMANTIC_MODEL_OFF
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_itemcollected(item):
    if {"run", "run_flow", "run_core", "demo_run"} & set(item.fixturenames):
        item.add_marker(pytest.mark.slow)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Exclude the millions of objects created by imports from garbage collection."""
    with pause_garbage_collection():
        return (yield)


def pytest_collection_modifyitems(items):
    """Order files by their share of slow tests, so that no worker starts a long file last."""
    slow_flags = defaultdict(list)
    for item in items:
        slow_flags[item.path].append(bool(item.get_closest_marker("slow")))
    slow_shares = {path: fmean(flags) for path, flags in slow_flags.items()}
    items.sort(key=lambda item: -slow_shares[item.path])


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "work space")


@pytest.fixture(scope="session")
def run_flow(tmp_path_factory):
    """Run the real flow against one Prefect server, so that no test pays for its start."""
    with ExitStack() as stack:
        with pause_garbage_collection():
            stack.enter_context(open_ephemeral_server(tmp_path_factory.mktemp("prefect")))
            from flows.runs import run_pipeline  # noqa: PLC0415 - needs the server

        def run(workspace, *sources, date=None, **options):
            selections = select_sources(workspace, [str(source) for source in sources], options)
            return run_pipeline(workspace, selections, date)

        yield run


@pytest.fixture(autouse=True)
def _hide_prefect_server(request, monkeypatch):
    """Keep commands from using the server that an earlier test started."""
    if "run_flow" not in request.fixturenames:
        monkeypatch.delenv("PREFECT_API_URL", raising=False)


@pytest.fixture
def run(workspace):
    return partial(run_stages, workspace)


@pytest.fixture
def collect(workspace):
    """Like `run`, for sources that a later run analyses."""
    return partial(collect_sources, workspace)


@pytest.fixture
def run_core(workspace):
    """Like `run`, for tests that read only products, observations, photos, garments and runs."""
    return partial(run_core_stages, workspace)


@pytest.fixture(scope="session")
def semantic_model():
    """The default model. A workspace uses it if its setting `semantic_model` is this one's name."""
    try:
        return load_model()
    except ModelUnavailableError as error:
        pytest.skip(str(error))


@pytest.fixture
def disconnect_hub(monkeypatch, tmp_path):
    """Return a function that makes every model unavailable, until `monkeypatch.undo()`."""

    def disconnect():
        monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "no models"))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "no hub"))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)

    return disconnect


@pytest.fixture(scope="session")
def demo_run(tmp_path_factory, semantic_model):
    """The directory of one isolated `trendloom demo`, which all test processes share."""
    base = tmp_path_factory.getbasetemp()
    directory = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "demo run"
    with FileLock(directory.with_suffix(".lock")):
        if not directory.exists():
            with serve_in_isolation(Workspace(directory / "workspace"), "demo", directory):
                pass
    return directory


@pytest.fixture(scope="session")
def demo(demo_run, semantic_model, tmp_path_factory):
    """A copy of the demo's workspace, and what the command printed."""
    output = (demo_run / "log").read_text()
    assert output.count(": complete,") == 5, output
    copy = shutil.copytree(demo_run / "workspace", tmp_path_factory.mktemp("demo") / "workspace")
    # Otherwise this process's environment would turn the model off.
    prepend_settings(Workspace(copy), f'semantic_model = "{semantic_model.name}"')
    return Workspace(copy), output
