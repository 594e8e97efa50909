"""Which events become alerts."""

import shutil
from datetime import timedelta

import pytest

from report.delivery.announcements import enqueue_alerts
from report.delivery.outbox import list_deliveries
from report.weekly.changes import list_undercuts
from report.weekly.content import get_default_since
from warehouse.publication import open_publication
from warehouse.scope import Scope
from warehouse.settings_editor import save_recipient


@pytest.mark.slow
def test_the_first_undercut_alert_leaves_out_standing_undercuts(demo, workspace):
    shutil.copytree(demo[0].root, workspace.root, ignore=shutil.ignore_patterns("photos", "cache"))
    values = {"url": "json://127.0.0.1", "messages": ["undercut"]}
    save_recipient(workspace.settings_path, "buyers", values)
    with open_publication(workspace) as publication:
        cutoff = get_default_since(publication, Scope()) - timedelta(weeks=2)
        days = [row.changed_on for row in list_undercuts(workspace, publication, Scope())]
    recent_count = sum(day > cutoff for day in filter(None, days))
    enqueue_alerts(workspace)
    [delivery] = list_deliveries(workspace)
    assert delivery.title.startswith(f"Trendloom: {recent_count} new undercut")
    assert 0 < recent_count < len(days) / 2
