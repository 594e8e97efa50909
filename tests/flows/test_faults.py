"""Fault tolerance: a run reports invalid input, completes, and recovers from interruption."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from dataclasses import replace
from datetime import timedelta
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from flows.context import open_run
from ingest.collect import collect_source
from ingest.sources import select_sources
from tests.spiders.crawl.server import Server, never_respond
from tests.support.commands import TRENDLOOM_EXECUTABLE, get_user_environment, run_command
from tests.support.fixtures import save_catalog, save_photo, save_table
from tests.support.processes import have_exited, start_process, wait_until
from tests.support.shops import serve_catalog
from tests.support.workspaces import dump_views, query_published
from warehouse.errors import TrendloomError
from warehouse.ledger import open_ledger
from warehouse.locks import is_workspace_locked


@pytest.fixture
def site(tmp_path):
    """Serve a directory. Yield it, its URL and the paths requested, except revalidations."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, status, *_):
            if status != HTTPStatus.NOT_MODIFIED:
                requests.append(self.path)

        def log_error(self, *_):
            pass

    directory = tmp_path / "site"
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=directory)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield directory, f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def test_invalid_photos_are_reported_with_their_cause(run_core, workspace, tmp_path):
    valid_path = save_photo(tmp_path / "looks", "red tee")
    (valid_path.parent / "cut.jpg").write_bytes(valid_path.read_bytes()[:3000])
    (valid_path.parent / "words.png").write_text("not a photo")
    [report] = run_core(valid_path.parent).sources
    assert (report.outcome, report.photo_count) == ("complete", 1)
    causes = query_published(
        workspace, "SELECT parse_filename(subject), cause FROM problems ORDER BY 1"
    )
    assert causes[0][0] == "cut.jpg" and "incomplete" in causes[0][1]
    assert causes[1] == ("words.png", "not a photo in a known format")


def test_failed_sources_do_not_stop_the_others(run, workspace, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        unreachable_url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
    invalid_path = save_table(tmp_path / "useless.csv", [{"foo": 1, "bar": 2}])
    valid_path = save_catalog(tmp_path / "good.csv", {"red tee": 1})
    reports = run(unreachable_url, invalid_path, tmp_path / "absent.csv", valid_path).sources
    assert [report.has_failed for report in reports] == [True, True, True, False]
    for report, cause in zip(
        reports, ("no connection", "no usable column", "no such file"), strict=False
    ):
        assert cause in report.messages[0]
    assert query_published(
        workspace, "SELECT outcome, count(*) FROM runs GROUP BY 1 ORDER BY 1"
    ) == [
        ("complete", 1),
        ("failed", 3),
    ]
    assert "absent.csv" not in workspace.settings_path.read_text()


def test_table_photo_urls_are_fetched_once_and_product_urls_never(run_core, site, tmp_path):
    directory, base_url, requests = site
    save_photo(directory, "red tee").rename(directory / "tee.jpg")
    rows = [
        {"Name": name, "Link": f"{base_url}/{name}", "Image URL": f"{base_url}/{name}.jpg"}
        for name in ("tee", "late")
    ]
    [report] = run_core(save_table(tmp_path / "range.csv", rows)).sources
    [problem] = report.problems
    assert problem.subject.endswith("/late.jpg") and "404" in problem.cause
    save_photo(directory, "jeans").rename(directory / "late.jpg")
    [report] = run_core().sources
    assert (report.photo_count, report.problems) == (2, [])
    assert sorted(set(requests) - {"/robots.txt"}) == ["/late.jpg", "/tee.jpg"]
    assert requests.count("/tee.jpg") == 1


def test_saved_page_cannot_reach_a_private_address(run_core, site, workspace, tmp_path):
    directory, base_url, requests = site
    save_photo(directory, "red tee").rename(directory / "tee.jpg")
    save_photo(tmp_path / "saved" / "b_files", "jeans").rename(tmp_path / "saved/b_files/j.jpg")
    for name, image in (("a", f"{base_url}/tee.jpg"), ("b", "b_files/j.jpg")):
        (tmp_path / "saved" / f"{name}.html").write_text(
            '<script type="application/ld+json">{"@type": "Product", '
            f'"name": "{name}", "sku": "{name}", "image": "{image}", '
            '"offers": {"price": 9, "priceCurrency": "EUR"}}</script>'
        )
    [report] = run_core(tmp_path / "saved").sources
    assert (report.product_count, report.photo_count, len(report.problems), requests) == (
        2,
        1,
        1,
        [],
    )
    assert query_published(
        workspace, "SELECT sku FROM photos JOIN products USING (product_id)"
    ) == [("b",)]


def test_deleted_stored_photo_is_fetched_again(run_core, workspace, tmp_path):
    run_core(save_catalog(tmp_path / "range.csv", {"red tee": 1}))
    [stored] = workspace.photo_directory.rglob("*.jpg")
    stored.unlink()
    run_core()
    assert stored.exists()


def test_unrecoverable_photo_is_reported_and_keeps_its_observation(run_core, workspace, tmp_path):
    run_core(save_catalog(tmp_path / "range.csv", {"red tee": 1}))
    [stored] = workspace.photo_directory.rglob("*.jpg")
    for path in (stored, tmp_path / "red tee 0.jpg", workspace.inference_cache_path):
        path.unlink()
    report = run_core()
    assert report.notes == [f"Stored photo {stored.stem}: missing from the photo store"]
    assert report.sources[0].problems[0].cause == "no such file or directory"
    assert query_published(workspace, "SELECT count(*) FROM observations") == [(1,)]


@pytest.mark.slow
def test_dead_photo_url_is_retried_with_backoff(workspace, site, tmp_path):
    _, base_url, requests = site
    table = save_table(tmp_path / "range.csv", [{"name": "Tee", "image": f"{base_url}/gone.jpg"}])
    [selection], request_days = select_sources(workspace, [str(table)], {}), []
    with open_run(workspace) as run:
        for day in (0, 4, 5, 7, 8, 15):
            requests.clear()
            later_run = replace(run, run_id=day + 1, today=run.today + timedelta(day))
            assert "404" in collect_source(later_run, selection, None).problems[0].cause
            request_days += [day] * requests.count("/gone.jpg")
        assert (
            request_days == [0, 4, 8]
            and len(run.ledger.connection.table("problems").fetchall()) == 1
        )


def test_corrupt_model_is_reported_and_loses_no_observation(run, workspace, tmp_path):
    workspace.model_directory.mkdir(parents=True)
    (workspace.model_directory / "detector.onnx").write_bytes(b"damaged")
    table = save_catalog(tmp_path / "range.csv", {"red tee": 1})
    with pytest.raises(TrendloomError, match=r"detector\.onnx is damaged"):
        run(table)
    (workspace.model_directory / "detector.onnx").rename(damaged := tmp_path / "damaged")
    table.unlink()
    run()
    damaged.rename(workspace.model_directory / "detector.onnx")
    with pytest.raises(TrendloomError, match="is damaged"):
        run()
    (workspace.model_directory / "detector.onnx").unlink()
    shutil.rmtree(workspace.photo_directory)  # The inference cache must have survived.
    (tmp_path / "red tee 0.jpg").unlink()
    run()
    assert query_published(
        workspace, "SELECT count(*) FROM observations JOIN garments USING (product_id)"
    ) == [(1,)]


def test_lone_surrogates_in_text_and_file_names_do_not_fail_the_source(
    run_core, workspace, tmp_path
):
    photo = save_photo(tmp_path / "saved", "red tee")
    with contextlib.suppress(OSError):  # macOS refuses such a name.
        photo.with_name("caf\udce9.jpg").write_bytes(photo.read_bytes())
    photo.with_name("tee.html").write_text(
        '<script type="application/ld+json">'
        r'{"@type": "Product", "name": "Tee \ud83d", "offers": {"price": 9}}</script>'
    )
    [report] = run_core(photo.parent).sources
    assert not report.has_failed and report.photo_count >= 1
    assert query_published(workspace, "SELECT name[:3] FROM products") == [("Tee",)]


def test_disk_usage_does_not_grow_with_runs(run, workspace, tmp_path):
    rows = [{"name": f"Tee {number}", "image": f"{number}.jpg"} for number in range(300)]
    table, sizes, counts = save_table(tmp_path / "range.csv", rows), [], []
    for _ in range(6):
        assert len(run(table).sources[0].problems) == 300
        files = [path for path in workspace.root.rglob("*") if path.is_file()]
        sizes.append(sum(path.stat().st_size for path in files))
        with open_ledger(workspace) as ledger:
            names = ledger.connection.sql("SHOW TABLES").fetchall()
            stored = sum(len(ledger.connection.table(name).fetchall()) for (name,) in names)
        counts.append((len(files), stored))
    # Each run adds a row to `runs` and one to `publications`, which keeps the last 100.
    assert counts == [(counts[0][0], counts[0][1] + 2 * index) for index in range(6)]
    assert max(sizes[3:]) < 1.2 * max(sizes[:3])


@pytest.mark.slow
def test_next_run_recovers_from_a_kill_or_a_full_disk():
    command = [
        sys.executable,
        "-m",
        "benchmarks.faults",
        "--kills=1",
        "--full-disks=1",
        "--no-crawl",
    ]
    # A user namespace allows mounting a tmpfs without privileges.
    unshare = ["unshare", "--map-root-user", "--mount"]
    can_mount = shutil.which("unshare") and subprocess.call([*unshare, "true"]) == 0
    output = subprocess.check_output(
        unshare + command if can_mount else command,
        cwd=Path(__file__).parents[2],
        env=get_user_environment(),
        text=True,
    )
    assert output.startswith("1 kills") and "reported the full disk" in output


def test_concurrent_run_and_sigint_change_no_view_and_leave_no_process(run, workspace, tmp_path):
    run(table := save_catalog(tmp_path / "range.csv", {"red tee": 1}))
    expected = dump_views(workspace)
    with Server() as shop:
        shop.routes |= {
            "/app": '<html><script>fetch("/api")</script></html>',
            "/api": never_respond,
        }
        locations = [f"{shop.url}/app", serve_catalog(shop, "/next", [1])]
        command = [TRENDLOOM_EXECUTABLE, "--workspace", workspace.root, "run", *locations]
        with start_process(command, get_user_environment(), tmp_path / "log") as process:
            wait_until(lambda: shop.get_requests("/api") or process.poll() is not None)
            assert "Another run" in run_command(workspace, "run", table).stderr
            assert is_workspace_locked(workspace) and dump_views(workspace) == expected

            process_tree = psutil.Process(process.pid).children(recursive=True)
            assert any("chrom" in child.name().lower() for child in process_tree)
            os.killpg(process.pid, signal.SIGINT)
            assert process.wait(120) == 130
            wait_until(lambda: have_exited(process_tree), timeout=60)
    *progress_lines, last_line = (tmp_path / "log").read_text().splitlines()
    assert last_line == "Stopped. What was finished is kept."
    assert all(line.startswith(("Starting", "Crawling")) for line in progress_lines)
    assert not shop.get_requests("/next") and not is_workspace_locked(workspace)
    assert dump_views(workspace) == expected
