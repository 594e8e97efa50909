"""Reports and alerts reach a real SMTP server and a webhook on loopback, once each."""

import email
import email.policy
import logging
import stat
from datetime import timedelta
from pkgutil import resolve_name

import pytest
from aiosmtpd.controller import Controller

from flows.summary import RunReport
from report.delivery import outbox
from tests.support.commands import call_main
from tests.support.notifications import NotificationServer
from tests.support.processes import find_free_port
from tests.support.workspaces import prepend_settings
from warehouse.settings import load_settings
from warehouse.settings_editor import save_recipient
from warehouse.user_data import open_user_data

SECRET = "s3cr3tV4lue"
ALERTS = ["sale", "undercut", "verdict"]


class Mailbox:
    """An aiosmtpd handler that defers each of `deferred_addresses` once."""

    def __init__(self):
        self.messages, self.deferred_addresses = [], set()

    async def handle_RCPT(self, _server, _session, envelope, address, _options):  # noqa: N802
        if address in self.deferred_addresses:
            self.deferred_addresses.remove(address)
            return "451 Try again later"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
        self.messages.append(
            email.message_from_bytes(envelope.content, policy=email.policy.default)
        )
        return "250 OK"


@pytest.fixture
def mailbox():
    handler, port = Mailbox(), find_free_port()
    handler.url = f"mailto://127.0.0.1:{port}?smtp=127.0.0.1&from=trendloom@example.com"
    controller = Controller(
        handler, "127.0.0.1", port, server_hostname="localhost", ready_timeout=60
    )
    controller.start()
    yield handler
    controller.stop()


def subscribe(workspace, name, url, messages):
    save_recipient(workspace.settings_path, name, {"url": url, "messages": messages})


def list_statuses(workspace):
    return [(row.status, row.attempts) for row in outbox.list_deliveries(workspace)]


def test_each_alert_is_sent_once_to_its_subscribers_only(market):
    with open_user_data(market) as user_data:  # As at the last check, before the tracker rose.
        user_data.connection.execute(
            "INSERT INTO announced_verdicts VALUES ('tracker:1', 'steady')"
        )
    with NotificationServer() as webhook, NotificationServer() as other_webhook:
        prepend_settings(market, f'schedule.notify = "{other_webhook.apprise_url}"')
        assert "Nothing has been sent" in call_main(market, "deliveries", "--send").stderr
        subscribe(market, "buyers", webhook.apprise_url, ALERTS)
        subscribe(market, "director", other_webhook.apprise_url, ["report"])
        for _ in range(2):
            assert call_main(market, "deliveries", "--send").returncode == 0
    sale, undercut, verdict = webhook.messages
    assert sale.startswith("north started a sale on 23 Mar 2026: 11 products")
    assert 'north sells "Wool Coat" at 90.00 EUR, 10% below your "Alpha Coat"' in undercut
    assert 'tracker "Barrel jeans": rising (was no clear change)' in verdict
    assert other_webhook.messages == []


def test_failure_is_shown_and_retried_without_its_credentials(market, caplog):
    caplog.set_level(logging.INFO)
    with NotificationServer() as webhook:
        url = webhook.apprise_url.replace("://", f"://buyer:{SECRET}@") + f"/{SECRET}"
        subscribe(market, "buyers", url, ["sale"])
        webhook.status = 503
        failure = call_main(market, "deliveries", "--send")
        assert failure.returncode == 1
        assert "Not yet delivered to buyers" in failure.stderr and "503" in failure.stderr
        webhook.status = 200
        for _ in range(2):
            call_main(market, "deliveries", "--send")
    assert len(webhook.messages) == 1
    assert list_statuses(market) == [("sent", 2)]
    settings = repr(load_settings(market.settings_path))
    assert SECRET not in failure.stdout + failure.stderr + caplog.text + settings
    files = (path for path in market.root.rglob("*") if path.is_file())
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == [
        market.settings_path
    ]
    assert stat.S_IMODE(market.settings_path.stat().st_mode) == 0o600


def test_pending_delivery_ends_when_it_is_old_or_its_recipient_is_removed(market, monkeypatch):
    for name in ("kept", "removed"):
        subscribe(market, name, f"slak://{SECRET}/general", ["sale"])
    result = call_main(market, "deliveries", "--send")
    assert "Apprise rejects" in result.stdout and SECRET not in result.stdout + result.stderr
    save_recipient(market.settings_path, "removed", None)
    monkeypatch.setattr(outbox, "_MAX_AGE", timedelta(days=-1))
    assert outbox.flush_outbox(market) == []
    assert list_statuses(market) == [("cancelled", 1), ("expired", 1)]


def test_scheduled_report_is_mailed_once_to_each_address(run_flow, market, mailbox):
    report = resolve_name("flows.scheduled:report")
    assert report(str(market.root), return_state=True).name == "Skipped"
    prepend_settings(market, "schedule.retry_minutes = 0")
    url = f"{mailbox.url}&to=anna@example.com,bea@example.com&cc=cleo@example.com"
    subscribe(market, "buyers", url, ["report"])
    mailbox.deferred_addresses.add("bea@example.com")
    states = [report(str(market.root), return_state=True).name for _ in range(2)]
    assert states == ["Completed", "Skipped"]
    assert list_statuses(market) == [("sent", 2)]
    assert [message["To"] for message in mailbox.messages] == [
        "anna@example.com",
        "bea@example.com",
    ]
    assert [message["Cc"] for message in mailbox.messages] == ["cleo@example.com", None]
    for message in mailbox.messages:
        assert message["Subject"] == "Trendloom: Week to 23 Mar 2026"
        assert "north started a sale" in message.get_body(["plain"]).get_content()
        [attachment] = message.iter_attachments()
        assert attachment.get_filename() == "report-2026-03-23.pdf"
        assert attachment.get_content().startswith(b"%PDF")


def test_daily_flow_retries_and_reports_an_undelivered_alert(run_flow, market, monkeypatch):
    monkeypatch.setattr("flows.scheduled._collect_all_sources", lambda _: RunReport([], [], []))
    prepend_settings(market, "schedule.retry_minutes = 0")
    with NotificationServer() as webhook:
        subscribe(market, "buyers", f"{webhook.apprise_url}/{SECRET}", ["sale"])
        webhook.status = 500
        state = resolve_name("flows.scheduled:daily")(str(market.root), return_state=True)
    assert state.name == "Incomplete"
    assert "Not yet delivered to buyers" in state.message and SECRET not in state.message
    assert list_statuses(market) == [("pending", 3)]


@pytest.mark.parametrize(
    "text",
    [
        '[recipients.a]\n# Kept.\nurl = "x://a"\n[[sources]]\nname = "s"\nlocations = []\n',
        'recipients.a.url = "x://a"\ncurrency = "EUR"\n[crawl]\ndelay = 1\n',
        'recipients = { a = { url = "x://a" } }\nverticals = []\n',
    ],
)
def test_recipients_are_edited_in_any_layout_of_the_settings(workspace, text):
    prepend_settings(workspace, text)
    subscribe(workspace, "Team b", "x://b", ALERTS)
    save_recipient(workspace.settings_path, "a", {"messages": ["sale"]})
    recipients = load_settings(workspace.settings_path).recipients
    assert {name: (r.url.get_secret_value(), [*r.messages]) for name, r in recipients.items()} == {
        "a": ("x://a", ["sale"]),
        "Team b": ("x://b", ALERTS),
    }
    assert workspace.settings_path.read_text().count("#") == text.count("#")
    for name in recipients:
        save_recipient(workspace.settings_path, name, None)
    assert load_settings(workspace.settings_path).recipients == {}
