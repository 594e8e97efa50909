"""Middlewares that reject off-site requests and unnamed private addresses (SSRF protection)."""

import asyncio
import re
import socket
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Any, Self
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.httpobj import urlparse_cached

from spiders.crawl.errors import FetchError, OffSiteError
from spiders.crawl.middleware import Middleware

_NAT64 = ip_network("64:ff9b::/96")
_INTERNAL_HOST = re.compile(
    r"[^.]*|.*\.(?:\d+|localhost|localdomain|local|internal|intranet|lan|corp|home|arpa|svc)"
)


@dataclass(frozen=True)
class Site:
    """A host and its subdomains, with or without `www`."""

    domain: str
    port: int | None

    @classmethod
    def from_url(cls, url: str) -> Self:
        """Return the site of `url`. Raise ValueError if its port is invalid."""
        parts = urlsplit(url)
        port = None if parts.port in (80, 443) else parts.port
        return cls((parts.hostname or "").removeprefix("www."), port)

    def contains_url(self, url: str) -> bool:
        """Return whether `url` has this port, and this domain or a subdomain of it."""
        try:
            target_site = Site.from_url(url)
        except ValueError:
            return False
        return target_site.port == self.port and f".{target_site.domain}".endswith(
            f".{self.domain}"
        )


def is_public_address(address: str) -> bool:
    """Return whether `address` is global unicast, after unwrapping IPv4 embedded in IPv6."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        unwrapped = ip_address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        ip = unwrapped or ip
    return ip.is_global and not ip.is_multicast


class DnsPinningLoop(asyncio.SelectorEventLoop):
    """Resolves each host once, so that DNS rebinding cannot bypass `AddressFilter`."""

    def __init__(self) -> None:
        super().__init__()
        self._records_by_host: dict[str, list[Any]] = {}

    async def getaddrinfo(self, host: Any, port: Any, **_: Any) -> list[Any]:
        if host not in self._records_by_host:
            records = await super().getaddrinfo(host, None, type=socket.SOCK_STREAM)
            self._records_by_host.setdefault(host, records)
        return [
            (*socket_info, (ip, port or 0, *rest))
            for *socket_info, (ip, _, *rest) in self._records_by_host[host]
        ]


class OffSiteFilter(Middleware):
    """Restricts a request with `site` in its meta to that site, across redirects."""

    def process_request(self, request: Request) -> None:
        site: Site | None = request.meta.get("site")
        if site and not site.contains_url(request.url):
            host = urlparse_cached(request).netloc
            raise OffSiteError(f"it leads to another site, {host}")


class AddressFilter(Middleware):
    """Checks every outgoing request, including redirects, robots.txt and the browser's.

    A proxy resolves a name again, perhaps to a private address. So a host that the user did not
    name is requested through it only over TLS, where the server must prove that it has that name.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._named_hosts = {
            urlsplit(self.source_url).hostname,
            *map(str.lower, self.job.named_hosts),
        }
        self._unresolvable_hosts: set[str] = set()

    async def process_request(self, request: Request) -> Request | None:
        parts, has_proxy = urlparse_cached(request), bool(request.meta.get("proxy"))
        host = parts.hostname or ""
        if host in self._named_hosts:
            return None
        if not await self._is_public_host(host, has_proxy=has_proxy):
            raise FetchError(
                f"{host} is a private address that you did not name",
                "If you trust it, give its own URL as a source.",
            )
        return _upgrade_to_https(request) if has_proxy and parts.scheme == "http" else None

    async def _is_public_host(self, host: str, *, has_proxy: bool) -> bool:
        """Classify `host` by its addresses, or by its name if only the proxy resolves it."""
        if host not in self._unresolvable_hosts:
            try:
                records = await asyncio.get_running_loop().getaddrinfo(host, None)
                return all(is_public_address(str(address[0])) for *_, address in records)
            except socket.gaierror:
                if not has_proxy:
                    raise
                self._unresolvable_hosts.add(host)
        return has_proxy and not _INTERNAL_HOST.fullmatch(host.rstrip("."))


def _upgrade_to_https(request: Request) -> Request:
    """Return `request` for https, without the proxy that Scrapy selected for http."""
    parts = urlsplit(request.url)
    url = parts._replace(scheme="https", netloc=parts.netloc.removesuffix(":80")).geturl()
    meta = {key: value for key, value in request.meta.items() if not key.endswith("proxy")}
    upgraded = request.replace(url=url, meta=meta)
    upgraded.headers.pop("Proxy-Authorization", None)
    return upgraded
