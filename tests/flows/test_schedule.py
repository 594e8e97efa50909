"""Scheduled flows.

Prefect reads its settings on import, so it is imported only after `run_flow` has started a server.
"""

import os
import re
import signal
import subprocess
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import httpx
import psutil
import pytest

from tests.support.commands import TRENDLOOM_EXECUTABLE, get_user_environment, run_command
from tests.support.fixtures import save_table
from tests.support.notifications import NotificationServer
from tests.support.processes import (
    find_free_port,
    have_exited,
    is_listening,
    start_process,
    wait_until,
)
from tests.support.workspaces import prepend_settings, query_published


def save_products(path, product_count):
    return save_table(
        path, [{"name": f"Tee {number}", "price": 9} for number in range(product_count)]
    )


def test_schedule_runs_publishes_and_sends_alerts(collect, workspace, tmp_path):
    shrinking_table, deleted_table = (
        save_products(tmp_path / "a.csv", 20),
        save_products(tmp_path / "*b*.csv", 1),
    )
    collect(shrinking_table, name="Shrinking", date=date(2026, 1, 1))
    collect(deleted_table, name="Lost")
    save_products(shrinking_table, 3)
    deleted_table.unlink()
    port = find_free_port()
    with NotificationServer() as receiver:
        prepend_settings(
            workspace,
            'timezone = "Pacific/Auckland"\n'
            'schedule.run = "* * * * * *"\n'
            "schedule.retry_minutes = 0\n"
            f'schedule.notify = "{receiver.apprise_url}"',
        )
        command = [
            TRENDLOOM_EXECUTABLE,
            "--workspace",
            workspace.root,
            "schedule",
            f"--port={port}",
        ]
        environment = get_user_environment(PREFECT_RUNNER_POLL_FREQUENCY="1")
        with start_process(command, environment, tmp_path / "log") as process:
            wait_until(lambda: receiver.messages or process.poll() is not None)
            assert (
                "Only 3 found, where 20 is usual" in receiver.messages[0]
                and "Lost (failed)" in receiver.messages[0]
            )
            assert query_published(
                workspace, "SELECT count(*) FROM products WHERE presence = 'not seen'"
            ) == [(17,)]

            credentials = tuple(
                (workspace.prefect_directory / "password").read_text().strip().split(":")
            )
            http_client = httpx.Client(
                base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60
            )

            def list_resources(resource_type, **expected_fields):
                resources = http_client.post(
                    f"/api/{resource_type}/filter", json={}, auth=credentials
                ).json()
                return [item for item in resources if expected_fields.items() <= item.items()]

            [flow_run, *_] = wait_until(
                lambda: list_resources("flow_runs", state_name="Incomplete")
            )
            wait_until(
                lambda: list_resources(
                    "task_runs", flow_run_id=flow_run["id"], name="Lost", run_count=3
                )
            )
            tasks = list_resources("task_runs", flow_run_id=flow_run["id"])
            assert any(task["name"].startswith("run_inference") for task in tasks)
            [summary] = list_resources("artifacts", flow_run_id=flow_run["id"])
            assert (
                "| Shrinking | cut short | 3 |" in summary["data"] and r"\*b\*" in summary["data"]
            )
            schedules = [item["schedules"][0]["schedule"] for item in list_resources("deployments")]
            assert {(item["cron"], item["timezone"]) for item in schedules} == {
                ("* * * * * *", "Pacific/Auckland"),
                ("0 8 * * 0", "Pacific/Auckland"),
                ("0 7 * * 1", "Pacific/Auckland"),
            }
            assert [item["parameters"] for item in list_resources("deployments")] == [{}] * 3
            assert "Prefect" in http_client.get("/").text
            assert http_client.post("/api/flow_runs/filter").status_code == 401
            assert "already being served" in run_command(workspace, "schedule").stderr

            process_tree = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
            assert {connection.laddr.ip for connection in parent.net_connections()} == {"127.0.0.1"}
            os.killpg(process.pid, signal.SIGINT)
            wait_until(lambda: have_exited(process_tree))
            assert not is_listening(port)


def test_invalid_settings_are_notified_to_the_target_from_startup(run_flow, workspace, monkeypatch):
    from flows import scheduled  # noqa: PLC0415

    monkeypatch.setattr(scheduled.Runner, "add_flow", lambda *_, **__: None)
    with NotificationServer() as receiver, patch.dict(os.environ):
        prepend_settings(workspace, f'schedule.notify = "{receiver.apprise_url}"')
        scheduled.create_runner(workspace, is_shared_server=False)
        prepend_settings(workspace, "typo = 1")
        assert scheduled.daily(return_state=True).is_failed()
    [message] = receiver.messages
    assert "typo: no such setting" in message


@pytest.mark.parametrize("job", ["daily", "weekly"])
def test_missed_runs_are_coalesced_into_one(run_flow, collect, workspace, tmp_path, job):
    from prefect import flow_engine, get_client  # noqa: PLC0415
    from prefect.states import Scheduled  # noqa: PLC0415

    from flows import scheduled  # noqa: PLC0415

    collect(save_products(tmp_path / "a.csv", 1))
    flow, parameters = getattr(scheduled, job), {"workspace": str(workspace.root)}

    def run_overdue(days_ago):
        state = Scheduled(scheduled_time=datetime.now(UTC) - timedelta(days=days_ago))
        flow_run = get_client(sync_client=True).create_flow_run(flow, state=state)
        return flow_engine.run_flow(flow, flow_run, parameters, return_type="state").name

    assert list(map(run_overdue, (3, 2, 1, 0))) == ["Completed", "Skipped", "Skipped", "Completed"]
    assert query_published(workspace, "SELECT run_id FROM workspace") == [(3,)]


def test_documented_commands_deploy_to_a_work_pool_without_telemetry(run_flow):
    from prefect import get_client  # noqa: PLC0415

    root = Path(__file__).parents[2]
    documentation = (root / "docs" / "how-to" / "schedule.md").read_text()
    commands = re.findall(
        r"^(?:\w+=\S+ )*prefect (?:work|deploy|server).*", documentation, re.MULTILINE
    )
    assert [command for command in commands if not command.startswith("DO_NOT_TRACK=1 ")] == []
    create_pool, deploy, _start_worker = commands
    subprocess.run(
        ["sh", "-ec", f"{create_pool}\n{deploy}"],
        cwd=root,
        env=os.environ | {"PATH": f"{TRENDLOOM_EXECUTABLE.parent}{os.pathsep}{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        check=True,
    )
    client = get_client(sync_client=True)
    deployments = client.read_deployments()
    assert {item.entrypoint: item.schedules[0].schedule.cron for item in deployments} == {
        "flows.scheduled.daily": "0 6 * * *",
        "flows.scheduled.weekly": "0 8 * * 0",
        "flows.scheduled.report": "0 7 * * 1",
    }
    for item in deployments:
        assert item.parameters == {"workspace": "/srv/trendloom"}
        assert (item.work_pool_name, item.schedules[0].schedule.timezone) == (
            "studio",
            "Europe/Madrid",
        )
