"""Scheduled runs notify about what needs attention, and expose no credentials.

Prefect reads its settings on import, so it is imported only after `run_flow` has started a server.
"""

from pkgutil import resolve_name

import pytest

from flows import alert_history
from tests.spiders.crawl.server import Server
from tests.support.fixtures import save_table
from tests.support.notifications import NotificationServer
from tests.support.workspaces import prepend_settings
from trendloom.cli.main import main
from trendloom.doctor.findings import run_check
from trendloom.doctor.servers import check_servers
from warehouse.errors import TrendloomError

SECRET = "s3cr3tV4lue"


def save_source(workspace, name, rows):
    save_table(workspace.root / f"{name}.csv", rows)
    with workspace.settings_path.open("a") as settings:
        settings.write(f'[[sources]]\nname = "{name}"\nlocations = ["{name}.csv"]\n')


def build_rows(row_count, **columns):
    return [
        {"name": f"Tee {index}", "price": 9, "date": "2026-01-13", **columns}
        for index in range(row_count)
    ]


def test_daily_run_notifies_about_every_fault_but_not_one_dead_photo(run_flow, workspace):
    daily = resolve_name("flows.scheduled:daily")
    save_source(workspace, "Healthy", [*build_rows(3), {**build_rows(4)[3], "image": "dead.jpg"}])
    with NotificationServer() as receiver:
        prepend_settings(workspace, f'schedule.notify = "{receiver.apprise_url}"')
        assert daily(str(workspace.root), return_state=True).name == "Completed"
        assert receiver.messages == []

        save_source(workspace, "Partial", [*build_rows(3, date="")[1:], *build_rows(1)])
        rows = [row | {"image": f"{row['name']}.jpg"} for row in build_rows(5)]
        save_source(workspace, "Photoless", rows)
        workspace.sql_directory.mkdir(exist_ok=True)
        (workspace.sql_directory / "broken.sql").write_text(
            "CREATE VIEW mine AS FROM missing_table"
        )
        for _ in range(2):
            assert daily(str(workspace.root), return_state=True).name == "Incomplete"
    [message] = receiver.messages
    assert "Partial (cut short)" in message
    assert "Photoless (complete): 5 problems" in message
    assert "broken.sql was left out" in message
    assert "Healthy" not in message


def test_lasting_alert_is_due_again_only_as_a_reminder_or_after_it_was_resolved(
    tmp_path, monkeypatch
):
    def load_history():
        return alert_history.AlertHistory(tmp_path / "alerts")

    first, second = "Shop 1 (cut short): it gave 45.", "Shop 2 (cut short): it gave 45."
    load_history().record_sent(first)
    assert not load_history().is_due(first.replace("45", "1,046"))
    assert load_history().is_due(f"{first}\n{second}")

    load_history().record_sent(f"{first}\n{second}")
    load_history().forget_resolved(second)
    assert (load_history().is_due(first), load_history().is_due(second)) == (True, False)

    monkeypatch.setattr(alert_history, "REMINDER_SECONDS", 0)
    assert load_history().is_due(second)


@pytest.mark.parametrize(
    "target", [f"slak://{SECRET}/general", f"tgram://{SECRET}", f"hooks.example/{SECRET}"]
)
def test_invalid_notify_target_is_reported_without_its_secret(
    run_flow, workspace, target, capfd, caplog, monkeypatch
):
    monkeypatch.setenv("TRENDLOOM_WORKSPACE", str(workspace.root))
    save_source(workspace, "Shop", build_rows(1))
    prepend_settings(workspace, f'schedule.notify = "{target}"')
    [finding] = [finding for finding in check_servers(workspace) if finding.subject == "Notify"]
    assert finding.level == "fault"
    assert main(["schedule"]) == 1
    stderr = capfd.readouterr().err
    assert finding.detail in stderr and "schedule.notify" in stderr
    assert SECRET not in stderr + caplog.text


def test_prefect_and_notifications_hold_no_source_credentials(run_flow, workspace):
    with Server() as site, NotificationServer() as receiver:
        url = site.url.replace("://", f"://buyer:{SECRET}@") + f"/missing?token={SECRET}"
        [source] = run_flow(workspace, url).sources
        schedule = f'schedule = {{notify = "{receiver.apprise_url}", retry_minutes = 0}}'
        prepend_settings(workspace, schedule)
        with workspace.settings_path.open("a") as settings:
            schemeless = f"buyer:{SECRET}@shop.example/new?token={SECRET}"
            settings.write(f'[[sources]]\nname = "Typo"\nlocations = ["{schemeless}"]\n')
        resolve_name("flows.scheduled:daily")(str(workspace.root), return_state=True)
    assert source.has_failed
    [message] = receiver.messages
    assert f"{site.url}/missing" in message and "shop.example/new" in message
    assert SECRET not in message
    client = resolve_name("prefect:get_client")(sync_client=True)
    stored = "".join(
        client.request("POST", f"/{resource}/filter", json={"sort": sort}).text
        for resource, sort in (
            ("flow_runs", "START_TIME_DESC"),
            ("task_runs", "END_TIME_DESC"),
            ("artifacts", "CREATED_DESC"),
        )
    )
    assert f"{site.url}/missing" in stored
    assert SECRET not in stored


def test_unexpected_exceptions_are_redacted(run_flow):
    redact_exceptions = resolve_name("flows.redaction:redact_exceptions")

    def raise_error():
        raise KeyError(f"https://buyer:{SECRET}@shop.example/new")

    with pytest.raises(TrendloomError, match=r"https://shop\.example/new"), redact_exceptions():
        raise_error()
    assert run_check("Source", raise_error).detail == "'https://shop.example/new'"
