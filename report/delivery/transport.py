"""Sends one message through Apprise.

Any part of a URL may be a token, so neither a URL nor Apprise's log is ever quoted.
"""

import logging
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

lazy from apprise import Apprise, AppriseAsset, NotifyFormat, OverflowMode
lazy from apprise.plugins.email import NotifyEmail

from warehouse.errors import TrendloomError

_TIMEOUT_SECONDS = 180
_HTTP_STATUS = re.compile(r"error=([1-5]\d\d)\b")

logging.getLogger("apprise").propagate = False


def create_service(url: str) -> Any:
    """Return the Apprise plugin for `url`, without sending. Raise `TrendloomError` if invalid."""
    asset = AppriseAsset(
        app_id="Trendloom", app_desc="Trendloom", image_url_mask="", image_url_logo=""
    )
    service = Apprise.instantiate(url, asset=asset)
    if service is None:
        raise TrendloomError("Apprise rejects this URL; check its service name, host and tokens.")
    return service


def send_message(
    url: str, title: str, body: str, attachment: Path | None, skipped_addresses: Collection[str]
) -> Iterator[tuple[str, str | None]]:
    """Send to each mail address in `url` separately, or once to any other service.

    Yields:
        The address, which is empty unless the service is mail, and the cause of failure or None.
    """
    service = create_service(url)
    if service.overflow_mode == OverflowMode.UPSTREAM:
        service.overflow_mode = OverflowMode.TRUNCATE
    attachment = attachment if service.attachment_support else None
    if not (isinstance(service, NotifyEmail) and service.targets):
        yield "", _notify(service, title, body, attachment)
        return
    # Apprise reports one result for all addresses, so a retry would repeat the accepted ones.
    are_copies_sent = bool(skipped_addresses)
    for name, address in list(service.targets):
        if address not in skipped_addresses:
            service.targets = [(name, address)]
            if are_copies_sent:
                service.cc, service.bcc = set(), set()
            error = _notify(service, title, body, attachment)
            are_copies_sent |= error is None
            yield address, error


def _notify(service: Any, title: str, body: str, attachment: Path | None) -> str | None:
    result = Apprise(service).notify(
        body,
        title,
        body_format=NotifyFormat.TEXT,
        attach=attachment and str(attachment),
        timeout=_TIMEOUT_SECONDS,
    )
    if result:
        return None
    if status := _HTTP_STATUS.search(" ".join(entry.message for entry in result.logs())):
        return f"The {service.service_name} service answered with HTTP status {status[1]}."
    return (
        f"The {service.service_name} service could not be reached, or it refused the login, "
        "an address or the message."
    )
