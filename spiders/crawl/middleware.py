"""The base class of the downloader middlewares, and the cookie middleware."""

from contextlib import suppress
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.cookies import CookieJar
from w3lib.url import safe_url_string

from spiders.crawl.job import CrawlJob


class Middleware:
    """A downloader middleware with access to the crawl job."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.job: CrawlJob = crawler.spider.job  # type: ignore[union-attr]
        self.source_url = ""
        """`job.url` as it is sent. Empty if the job has none, or an invalid one."""
        with suppress(ValueError):
            self.source_url = safe_url_string(self.job.url or "")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


class Cookies(Middleware):
    """Keeps cookies for one crawl. Requests with `dont_merge_cookies` in their meta use none.

    Scrapy's own cookie middleware downloads the public suffix list.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._jar = CookieJar()

    def process_request(self, request: Request) -> None:
        if not request.meta.get("dont_merge_cookies"):
            request.headers.pop("Cookie", None)  # A redirect inherits the header of another URL.
            self._jar.add_cookie_header(request)

    def process_response(self, request: Request, response: Response) -> Response:
        if not request.meta.get("dont_merge_cookies") and "Set-Cookie" in response.headers:
            self._jar.extract_cookies(response, request)
        return response
