"""Sends one request through Scrapy's downloader, and converts every failure to `FetchError`."""

import socket
import ssl
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from scrapy import Request, exceptions
from scrapy.crawler import Crawler
from scrapy.http import Response

from spiders.crawl.errors import SAVE_PAGES_ADVICE, FetchError

_CAUSES_BY_TYPE: dict[type[Exception], str] = {
    socket.gaierror: "no such host was found",
    aiohttp.ClientConnectorDNSError: "no such host was found",
    aiohttp.ClientConnectorError: "no connection could be made",
    TimeoutError: "the request timed out",
    aiohttp.ClientPayloadError: "the response is truncated",
    aiohttp.ClientHttpProxyError: "the proxy refused the connection",
    aiohttp.ClientResponseError: "the response headers are malformed or too large",
    exceptions.DownloadCancelledError: "the response is too large",
    exceptions.DecompressionError: "the response is damaged",
    exceptions.UnsupportedURLSchemeError: "it is not a valid URL",
    ValueError: "it is not a valid URL",
    aiohttp.ClientError: "the connection was dropped",
}


async def download_url(crawler: Crawler, url: str, **request_options: Any) -> Response:
    """Return the response after redirects and retries, of any status, or raise `FetchError`."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise FetchError("it is not an http or https URL")
        # The engine's own method adds queues, signals and Deferreds that no part of a crawl uses.
        downloader = crawler.engine.downloader
        result: Request | Response = Request(url, **request_options)
        while isinstance(result, Request):
            result = await downloader.middleware.download_async(
                downloader.handlers.download_request_async, result
            )
        return result
    except FetchError:
        raise
    except Exception as error:  # No list of exception types covers every server failure.
        raise _convert_error(error) from error


def is_certificate_error(error: BaseException | None) -> bool:
    """Return whether `error` or one of its causes is a TLS verification failure."""
    return error is not None and (
        isinstance(error, ssl.SSLCertVerificationError) or is_certificate_error(error.__cause__)
    )


def _convert_error(error: Exception) -> FetchError:
    if is_certificate_error(error):
        advice = f"If you trust its issuer, name it in SSL_CERT_FILE; or {SAVE_PAGES_ADVICE}."
        return FetchError("the site's TLS certificate could not be verified", advice)
    if isinstance(error, exceptions.IgnoreRequest):  # Only the message distinguishes them.
        is_loop = "redirections" in str(error)
        return FetchError("it redirects too many times" if is_loop else "the response is too large")
    causes = (
        cause for error_type, cause in _CAUSES_BY_TYPE.items() if isinstance(error, error_type)
    )
    return FetchError(next(causes, f"the download failed ({error!r})"))
