"""Sends the credentials in a URL to that URL's origin, and to no other."""

from base64 import b64encode
from typing import NamedTuple, Self
from urllib.parse import unquote_to_bytes, urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from spiders.crawl.middleware import Middleware
from spiders.crawl.query import select_parameters
from warehouse.redaction import is_secret_parameter, redact_source_url

_DEFAULT_PORTS = {"http": 80, "https": 443}
_MISSING_TOKEN_STATUSES = (401, 403, 404)


class _Origin(NamedTuple):
    scheme: str
    host: str | None
    port: int | None

    @classmethod
    def from_url(cls, url: str) -> Self:
        parts = urlsplit(url)
        return cls(parts.scheme, parts.hostname, parts.port or _DEFAULT_PORTS.get(parts.scheme))

    def shares_credentials_with(self, target: _Origin) -> bool:
        """Return whether `target` is this origin, or its upgrade from HTTP to HTTPS."""
        return target == self or (self, target) == (
            ("http", self.host, 80),
            ("https", self.host, 443),
        )


class BasicAuthentication(Middleware):
    """Moves `user:password@` from a URL into the Authorization header of its origin's requests."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._headers: dict[_Origin, bytes] = {}

    def process_request(self, request: Request) -> Request | None:
        origin, parts = _Origin.from_url(request.url), urlsplit(request.url)
        userinfo, at_sign, address = parts.netloc.rpartition("@")
        if at_sign:
            user, _, password = userinfo.partition(":")
            header = b"Basic " + b64encode(unquote_to_bytes(f"{user}:{password}"))
            self._headers.setdefault(origin, header)
            stripped = request.replace(url=parts._replace(netloc=address).geturl())
            stripped.headers["Authorization"] = header
            return stripped
        # Scrapy removes the header from a redirect to another origin.
        for owner, header in self._headers.items():
            if owner.shares_credentials_with(origin):
                request.headers.setdefault("Authorization", header)
        return None


class TokenAuthentication(Middleware):
    """Adds the source URL's secret parameters to requests that its origin denies without them."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._pairs = select_parameters(self.source_url, is_secret_parameter)
        self._required_by_is_asset: set[bool] = set()

    def process_request(self, request: Request) -> None:
        referrer = request.headers.get("Referer")
        if referrer and not self._is_source_origin(request):
            request.headers["Referer"] = redact_source_url(referrer.decode(errors="replace"))
        is_required = request.meta.get("is_token_retry") or (
            request.meta.get("is_asset", False) in self._required_by_is_asset
            and not request.meta.get("redirect_times")
        )
        is_added = is_required and self._can_add_token(request)
        request.meta["secret_pairs"] = self._pairs if is_added else []

    def process_response(self, request: Request, response: Response) -> Request | Response:
        is_denied = response.status in _MISSING_TOKEN_STATUSES
        if request.meta.get("secret_pairs"):
            if response.status == 200:
                self._required_by_is_asset.add(request.meta.get("is_asset", False))
        elif is_denied and self._can_add_token(request):
            return request.replace(meta=request.meta | {"is_token_retry": True})
        return response

    def _is_source_origin(self, request: Request) -> bool:
        source_origin = _Origin.from_url(self.source_url)
        return source_origin.shares_credentials_with(_Origin.from_url(request.url))

    def _can_add_token(self, request: Request) -> bool:
        # An extra parameter would invalidate a URL that has its own signature.
        return (
            bool(self._pairs)
            and self._is_source_origin(request)
            and not select_parameters(request.url, is_secret_parameter)
        )
