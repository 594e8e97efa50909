"""Commands that only read change no file, and need no write access."""

import json
import os
import shutil
import subprocess
import sys

import duckdb
import pytest
from filelock import FileLock, Timeout

from tests.compatibility.test_released_workspaces import ARCHIVES
from tests.support.commands import get_user_environment
from tests.support.fixtures import save_photo
from tests.support.pipeline import run_stages
from tests.support.workspaces import hash_directory, query_published
from trendloom.cli.main import main
from warehouse.locks import acquire_shared_lock
from warehouse.workspace import Workspace

RUN_COMMANDS = """
import json, sys
from trendloom.cli.main import main
print(json.dumps([main(["--workspace", sys.argv[1], *c]) for c in json.loads(sys.argv[2])]))
"""
# Without capabilities, root obeys file modes too.
DROP_PRIVILEGES = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.getuid() == 0)


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(ARCHIVES[0], tmp_path)
    return Workspace(tmp_path / "workspace")


def run_read_only(workspace, *commands):
    """Return the exit statuses and standard error of `commands`, run without write access."""
    arguments = [workspace.root, json.dumps(commands, default=str)]
    subprocess.run(["chmod", "-R", "a-w", workspace.root], check=True)
    result = subprocess.run(
        [*DROP_PRIVILEGES, sys.executable, "-c", RUN_COMMANDS, *arguments],
        capture_output=True,
        text=True,
        env=get_user_environment(),
    )
    subprocess.run(["chmod", "-R", "u+w", workspace.root], check=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout.splitlines()[-1]), result.stderr


@pytest.mark.slow
def test_dry_runs_do_not_migrate(released, capsys):
    with duckdb.connect(released.published_path, read_only=True) as published:
        counts = published.sql("SELECT source, count(*) FROM products GROUP BY ALL")
        source, product_count = max(counts.fetchall())
    expected = hash_directory(released.root)
    for command in (["remove", source], ["reclaim"], ["reclaim", "--kept"]):
        assert main(["--workspace", str(released.root), *command]) == 0
    assert main(["--workspace", str(released.root), "remove", "mistyped", "--yes"]) == 1
    assert f"Would remove {source}: {product_count} products" in capsys.readouterr().out
    assert hash_directory(released.root) == expected


@pytest.mark.slow
def test_an_older_read_only_workspace_is_backed_up(released, tmp_path):
    statuses, errors = run_read_only(released, ["backup", tmp_path / "backups"], ["reclaim"])
    assert statuses == [0, 0], errors


def test_every_query_works_without_write_access(released, tmp_path):
    run_stages(released)
    [(product_id, source)] = query_published(
        released, "SELECT min(product_id), min(source) FROM products"
    )
    queries = [
        ["plan", "--output", tmp_path / "plan.xlsx"],
        ["backup", tmp_path / "backups", "--keep=1"],
        ["top"],
        ["trends"],
        ["cluster"],
        ["sql", "FROM products"],
        ["score", save_photo(tmp_path, "red tee")],
        ["recommend", "twins", "ada"],
        ["recommend", "items", "ada"],
        ["recommend", "complements", product_id],
        ["remove", source],
        ["reclaim"],
    ]
    statuses, errors = run_read_only(released, *queries, ["analyse"], ["reclaim", "--yes"])
    assert statuses == [0] * len(queries) + [1, 1], errors
    assert errors.count("is read-only") == 2


def test_a_shared_lock_and_a_writer_exclude_each_other(tmp_path):
    lock = FileLock(path := tmp_path / "lock", timeout=0)
    with lock, pytest.raises(Timeout), acquire_shared_lock(path, 0):
        pass
    with acquire_shared_lock(path, 0), pytest.raises(Timeout):
        lock.acquire()
