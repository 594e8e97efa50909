"""Query parameters of the source URL that later requests inherit.

They are added only on the wire, so `response.url` and product URLs stay as the site wrote them.
"""

from collections.abc import Callable
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler

from spiders.crawl.address_filter import Site
from spiders.crawl.middleware import Middleware

_MARKET_PARAMETERS = ("country", "currency")


def select_parameters(url: str, is_selected: Callable[[str, str], bool]) -> list[str]:
    """Return the `name=value` pairs, as written, for which `is_selected(name, value)` is true."""
    pairs = urlsplit(url).query.split("&")
    return [pair for pair in pairs if "=" in pair and is_selected(*pair.split("=", 1))]


def get_wire_url(request: Request) -> str:
    """Return `request.url` with the inherited parameters that it does not set itself."""
    inherited = request.meta.get("market_pairs", []) + request.meta.get("secret_pairs", [])
    if not inherited:
        return request.url
    parts = urlsplit(request.url)
    own_pairs = parts.query.split("&") if parts.query else []
    names = {pair.partition("=")[0] for pair in own_pairs}
    missing = [pair for pair in inherited if pair.partition("=")[0] not in names]
    return parts._replace(query="&".join(own_pairs + missing)).geturl()


class MarketSelection(Middleware):
    """Requests all pages and data of a site with one language, country and currency."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._pairs = select_parameters(
            self.source_url, lambda name, _: name.lower() in _MARKET_PARAMETERS
        )

    def process_request(self, request: Request) -> None:
        # Also replaces Chromium's header, whose region would select a market of its own.
        request.headers["Accept-Language"] = "en"
        is_selected = (
            self._pairs
            and not request.meta.get("is_asset")
            # A shop that redirects to drop the parameters would otherwise redirect for ever.
            and not request.meta.get("redirect_times")
            and Site.from_url(self.source_url).contains_url(request.url)
        )
        request.meta["market_pairs"] = self._pairs if is_selected else []
