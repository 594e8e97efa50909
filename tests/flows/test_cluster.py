"""A real Dask scheduler, three workers and an S3 server, each a process on loopback."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

import psutil
import pytest
import s3fs

from detect.yolo import SHIPPED_WEIGHTS
from tests.spiders.crawl.server import Server, never_respond, respond_in_sequence
from tests.support.commands import TRENDLOOM_EXECUTABLE, get_user_environment
from tests.support.fixtures import save_catalog, save_table
from tests.support.pipeline import run_stages
from tests.support.processes import (
    find_free_port,
    have_exited,
    is_listening,
    start_process,
    wait_until,
)
from tests.support.shops import serve_catalog
from tests.support.workspaces import (
    dump_views,
    list_differing_views,
    prepend_settings,
    query_published,
)
from warehouse.photo_store import PhotoStoreError
from warehouse.thumbnails import render_thumbnail
from warehouse.workspace import Workspace

CRAWL_DELAY_SECONDS = 0.2


@pytest.fixture
def start_program(tmp_path):
    """Return a function that starts an installed program for the duration of the test."""
    with ExitStack() as stack:
        yield lambda name, *arguments: stack.enter_context(
            start_process(
                [TRENDLOOM_EXECUTABLE.with_name(name), *arguments],
                get_user_environment(),
                tmp_path / f"{name}.log",
            )
        )


@pytest.fixture
def bucket(start_program, monkeypatch):
    """Start an S3 server with the bucket `shelf`, and export its endpoint and keys."""
    port = find_free_port()
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    start_program("moto_server", "--host=127.0.0.1", f"--port={port}")
    wait_until(lambda: is_listening(port))
    s3fs.S3FileSystem.clear_instance_cache()
    (filesystem := s3fs.S3FileSystem(use_listings_cache=False)).mkdir("shelf")
    return filesystem


@pytest.fixture
def cluster(start_program, bucket, tmp_path):
    """Start `dask_cluster.py`, and return its address and its process."""
    port = find_free_port()
    script = Path(__file__).with_name("dask_cluster.py")
    return f"127.0.0.1:{port}", psutil.Process(start_program("python", script, port, tmp_path).pid)


def test_cluster_run_matches_a_local_run_despite_killed_workers(
    cluster, run_flow, workspace, bucket, tmp_path
):
    address, scheduler = cluster
    local_workspace, orphans = Workspace(tmp_path / "alone"), []

    def kill_crawling_worker(request):
        processes = scheduler.children(recursive=True)
        [crawler] = [process for process in processes if "spiders.crawl" in str(process.cmdline())]
        orphans.append(crawler)
        crawler.parent().kill()
        return never_respond(request)

    with Server() as site:
        table = save_catalog(tmp_path / "table" / "range.csv", {"red tee": 3, "jeans": 3})
        locations = {
            "A": serve_catalog(site, "/a", range(100, 104), 2),
            "B": serve_catalog(site, "/b", range(104, 108), 2),
        }
        sources = "".join(
            f'[[sources]]\nname = "{name}"\nlocations = ["{location}"]\n'
            for name, location in {**locations, "Table": table}.items()
        )
        for target in (local_workspace, workspace):
            # Custom weights, unknown to the workers: ONNX parses a trailing field 6 as doc_string.
            target.model_directory.mkdir(parents=True)
            (target.model_directory / SHIPPED_WEIGHTS.name).write_bytes(
                SHIPPED_WEIGHTS.read_bytes() + b"\x32\x03own"
            )
            prepend_settings(target, sources)
        prepend_settings(local_workspace, "crawl.delay = 0")
        run_stages(local_workspace)

        prepend_settings(
            workspace,
            f'cluster = "{address}"\nphoto_store = "s3://shelf/p"\n'
            f"crawl.delay = {CRAWL_DELAY_SECONDS}",
        )
        site.requests.clear()
        site.routes["/a?from=2"] = respond_in_sequence(
            kill_crawling_worker, site.routes["/a?from=2"]
        )
        wait_until(lambda: is_listening(int(address.split(":")[1])))
        run_flow(workspace)

    assert orphans and (tmp_path / "killed during inference").exists()
    wait_until(lambda: have_exited(orphans))
    assert list_differing_views(dump_views(workspace), dump_views(local_workspace)) == []
    assert len(bucket.find("shelf/p")) == 14 and not workspace.photo_directory.exists()
    [(photo_id,)] = query_published(workspace, "SELECT min(photo_id) FROM garments")
    assert render_thumbnail(workspace, photo_id, None) == render_thumbnail(
        local_workspace, photo_id, None
    )
    request_times = [
        request.received_at for request in site.requests if request.target[:2] in ("/a", "/b")
    ]
    crawl_order = "".join(
        request.target[1] for request in site.requests if request.target[:2] in ("/a", "/b")
    )
    assert crawl_order in ("aaaabb", "bbaaaa"), "Crawls of one host must not overlap."
    assert (
        min(later - earlier for earlier, later in pairwise(request_times)) > CRAWL_DELAY_SECONDS / 2
    )


def test_photos_move_to_the_configured_store_and_survive_an_invalid_one(
    run, workspace, bucket, tmp_path
):
    run(table := save_catalog(tmp_path / "table" / "range.csv", {"red tee": 2}))
    for photo_path in table.parent.glob("*.jpg"):
        photo_path.unlink()
    prepend_settings(workspace, 'photo_store = "s3://absent"')
    with pytest.raises(PhotoStoreError, match="s3://absent"):
        run()
    workspace.settings_path.write_text(
        workspace.settings_path.read_text().replace("absent", "shelf")
    )
    run()
    shutil.rmtree(workspace.photo_directory)
    workspace.inference_cache_path.unlink()
    assert run().notes == [] and query_published(workspace, "SELECT count(*) FROM garments") == [
        (2,)
    ]


def test_cluster_libraries_are_required_only_if_configured(run_flow, workspace, tmp_path):
    script = (
        "import sys; absent = ['dask', 'distributed', 'prefect_dask', 's3fs'];"
        "sys.modules.update(dict.fromkeys(absent));"
        "from trendloom.cli.main import main; from pathlib import Path; root, table = sys.argv[1:];"
        "assert main(['--workspace', root, 'run', table]) == 0;"
        "Path(root, 'trendloom.toml').write_text('cluster = \"unused\"');"
        "assert main(['--workspace', root, 'analyse']) == 1"
    )
    table = save_table(tmp_path / "range.csv", [{"name": "Tee", "price": 9}])
    command = [sys.executable, "-c", script, workspace.root, table]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "pip install '.[cluster]'" in result.stderr
