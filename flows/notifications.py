"""Notifications by email, Slack or webhook, to the target in `schedule.notify`.

A URL there is never printed: any part of it may be a token.
"""

import re
from typing import Any

lazy from prefect.blocks.core import Block
lazy from prefect.blocks.notifications import AppriseNotificationBlock

from report.delivery.transport import create_service
from warehouse.errors import TrendloomError
from warehouse.settings import load_settings
from warehouse.workspace import Workspace

_BLOCK_SLUG = re.compile(r"[a-z0-9-]+/[a-z0-9-]+")


def load_notify_target(workspace: Workspace) -> str | None:
    """Return `schedule.notify`. Raise unless it is unset, a block slug or a valid Apprise URL."""
    target = load_settings(workspace.settings_path).schedule.notify
    if not target or _BLOCK_SLUG.fullmatch(target):
        return target
    if "://" not in target:
        raise TrendloomError(
            f"{workspace.settings_path}: schedule.notify: it is neither a Prefect block "
            "(type/name) nor an Apprise URL (service://...)."
        )
    _validate_url(workspace, "schedule.notify", target)
    return target


def load_notification_block(target: str | None) -> Any:
    """Return the Prefect block for a block slug or an Apprise URL, or None without a target."""
    if not target:
        return None
    if "://" in target:
        return AppriseNotificationBlock(url=target)  # type: ignore[arg-type]
    try:
        return Block.load(target)
    except ValueError as error:
        raise TrendloomError(
            f"schedule.notify: no notification is sent until Prefect has the block {target}."
        ) from error


def validate_recipients(workspace: Workspace) -> None:
    """Raise `TrendloomError` unless Apprise accepts the URL of every recipient."""
    for name, recipient in load_settings(workspace.settings_path).recipients.items():
        _validate_url(workspace, f"recipients.{name}.url", recipient.url.get_secret_value())


def _validate_url(workspace: Workspace, key: str, url: str) -> None:
    try:
        create_service(url)
    except TrendloomError as error:
        raise TrendloomError(f"{workspace.settings_path}: {key}: {error}") from error
