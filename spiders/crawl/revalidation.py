"""The HTTP cache, for conditional requests.

Scrapy's cache serves stored pages when the site is down, which would record old prices as current.
This one uses a stored page only after HTTP 304.
"""

import json
from contextlib import suppress
from pathlib import Path

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.responsetypes import responsetypes

from spiders.crawl.baseline import hash_url
from spiders.crawl.middleware import Middleware
from warehouse.files import atomic_write
from warehouse.redaction import has_secrets, redact_url

CONDITION_HEADERS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_STORED_HEADERS = (*CONDITION_HEADERS, "Content-Type", "Content-Encoding")


class Revalidation(Middleware):
    """Caches requests with `revalidate` in their meta, as a JSON header line and the body."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # A source's URLs share its cache, and must not prune each other's pages.
        self._directory = self.job.cache / hash_url(redact_url(self.source_url))
        # An authenticated page may quote the credentials, so it is never written to disk.
        self._is_authenticated = has_secrets(self.source_url)
        self._used_paths: set[Path] = set()

    def process_request(self, request: Request) -> None:
        if not request.meta.get("revalidate"):
            return
        stored = request.meta["stored"] = self._load_response(request.url)
        for validator, condition in CONDITION_HEADERS.items():
            request.headers.pop(condition, None)  # A redirect inherits those of another URL.
            if stored and validator in stored.headers:
                request.headers[condition] = stored.headers[validator]

    def process_response(self, request: Request, response: Response) -> Response:
        stored: Response | None = request.meta.pop("stored", None)
        if response.status == 304 and stored:
            return stored
        has_validator = any(name in response.headers for name in CONDITION_HEADERS)
        is_storable = response.status == 200 and has_validator and not self._is_authenticated
        if request.meta.get("revalidate") and is_storable:
            self._save_response(response)
        return response

    def prune(self) -> None:
        """Delete the stored pages that this crawl did not request."""
        for path in set(self._directory.glob("*")) - self._used_paths:
            path.unlink(missing_ok=True)

    def _load_response(self, url: str) -> Response | None:
        path = self._directory / hash_url(url)
        self._used_paths.add(path)
        try:
            header_line, _, body = path.read_bytes().partition(b"\n")
            stored = Response(url, headers=json.loads(header_line), body=body)
        except OSError, ValueError:
            return None
        return stored.replace(cls=responsetypes.from_args(stored.headers, url, body=body))

    def _save_response(self, response: Response) -> None:
        headers = {
            name: value.decode("latin-1")
            for name in _STORED_HEADERS
            if (value := response.headers.get(name))
        }
        path = self._directory / hash_url(response.url)
        with suppress(OSError), atomic_write(path) as temporary_path:  # The cache is optional.
            temporary_path.write_bytes(json.dumps(headers).encode() + b"\n" + response.body)
