"""The delivery of queued messages within a flow, with retries."""

import time

from prefect import get_run_logger

from report.delivery.outbox import flush_outbox
from warehouse.settings import load_settings
from warehouse.workspace import Workspace

_RETRY_COUNT = 2


def deliver_with_retries(workspace: Workspace) -> list[str]:
    """Flush the outbox, and return a line for each delivery that failed in every attempt."""
    for _ in range(_RETRY_COUNT):
        if not (failures := flush_outbox(workspace)):
            return []
        get_run_logger().warning("%s", "\n".join(failures))
        # Ctrl-C cannot interrupt Prefect's own retry delay.
        time.sleep(60 * load_settings(workspace.settings_path).schedule.retry_minutes)
    return flush_outbox(workspace)
