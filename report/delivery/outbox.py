"""The queue of messages in the user data. A message stays pending until its service accepts it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from filelock import FileLock

from report.delivery.transport import send_message
from warehouse.database import Database, Script, load_query, load_script
from warehouse.errors import TrendloomError
from warehouse.settings import MessageKind, Recipient, Settings, load_settings
from warehouse.user_data import open_user_data, read_user_data
from warehouse.workspace import Workspace

type DeliveryStatus = Literal["pending", "sent", "expired", "cancelled"]

_MAX_AGE = timedelta(days=14)


@dataclass(frozen=True, slots=True)
class Message:
    """A report, or the new alerts of one kind."""

    kind: MessageKind
    title: str
    body: str
    attachment: str | None = None
    """A path relative to the workspace."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Delivery(Message):
    """A message for one recipient, and the outcome of its last attempt."""

    delivery_id: int
    recipient: str
    queued_at: datetime
    status: DeliveryStatus
    attempts: int
    attempted_at: datetime | None
    error: str | None
    accepted_addresses: str

    def describe_failure(self) -> str:
        """Return a line that names the message, the recipient and the cause."""
        return f'Not yet delivered to {self.recipient}: "{self.title}". {self.error}'


_DELIVERIES = load_query(__file__, "deliveries", Delivery)
_ADD_DELIVERY = load_script(__file__, "add_delivery")
_RECORD_ADDRESS = load_script(__file__, "record_address")
_RECORD_ATTEMPT = load_script(__file__, "record_attempt")
_SET_STATUS = load_script(__file__, "set_status")


def list_subscribers(settings: Settings, kind: MessageKind) -> list[str]:
    """Return the names of the recipients of `kind`."""
    return [name for name, recipient in settings.recipients.items() if kind in recipient.messages]


def enqueue_message(user_data: Database, settings: Settings, message: Message) -> None:
    """Add a pending delivery for each subscriber, in the caller's transaction."""
    for recipient in list_subscribers(settings, message.kind):
        user_data.execute(
            _ADD_DELIVERY,
            recipient=recipient,
            kind=message.kind,
            title=message.title,
            body=message.body,
            attachment=message.attachment,
            now=_get_local_time(settings),
        )


def list_deliveries(workspace: Workspace, status: DeliveryStatus | None = None) -> list[Delivery]:
    """Return the deliveries with `status`, by default all: pending ones first, then the latest."""
    with read_user_data(workspace) as user_data:
        return user_data.fetch_all(_DELIVERIES, status=status)


def list_failures(workspace: Workspace) -> list[str]:
    """Return a line for each pending delivery whose last attempt failed."""
    return [row.describe_failure() for row in list_deliveries(workspace, "pending") if row.error]


def flush_outbox(workspace: Workspace) -> list[str]:
    """Attempt each pending delivery once, the oldest first, and return `list_failures`."""
    if not list_deliveries(workspace, "pending"):
        return []
    settings = load_settings(workspace.settings_path)
    with FileLock(workspace.cache_directory / "outbox.lock"):
        for delivery in reversed(list_deliveries(workspace, "pending")):
            if delivery.recipient not in list_subscribers(settings, delivery.kind):
                _update_delivery(workspace, delivery, _SET_STATUS, status="cancelled")
            elif _get_local_time(settings) - delivery.queued_at > _MAX_AGE:
                _update_delivery(workspace, delivery, _SET_STATUS, status="expired")
            else:
                error = _send_delivery(workspace, delivery, settings.recipients[delivery.recipient])
                now = _get_local_time(settings)
                _update_delivery(workspace, delivery, _RECORD_ATTEMPT, error=error, now=now)
        return list_failures(workspace)


def _send_delivery(workspace: Workspace, delivery: Delivery, recipient: Recipient) -> str | None:
    """Send to the addresses that have not yet accepted it, and return the cause of any failure."""
    attachment = workspace.root / delivery.attachment if delivery.attachment else None
    if attachment and not attachment.exists():
        return f"Its attachment {delivery.attachment} is missing."
    url, accepted_addresses = recipient.url.get_secret_value(), delivery.accepted_addresses.split()
    last_error = None
    try:
        for address, error in send_message(
            url, delivery.title, delivery.body, attachment, accepted_addresses
        ):
            if error:
                last_error = error
            elif address:
                _update_delivery(workspace, delivery, _RECORD_ADDRESS, address=address)
    except TrendloomError as invalid_url_error:
        return str(invalid_url_error)
    return last_error


def _update_delivery(
    workspace: Workspace, delivery: Delivery, script: Script, **values: object
) -> None:
    with open_user_data(workspace) as user_data:
        user_data.execute(script, delivery_id=delivery.delivery_id, **values)


def _get_local_time(settings: Settings) -> datetime:
    return datetime.now(settings.timezone).replace(tzinfo=None, microsecond=0)
