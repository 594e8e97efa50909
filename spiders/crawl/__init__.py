"""Crawling: which URLs to request, how politely, and with what outcome.

`process` runs in the caller and starts `child`, the only process that loads Scrapy, Playwright and
the extractors. There `spider` configures the downloader middlewares and runs `discovery`, which
drives `lists`, `details` and `missing` through `fetcher`. Records collect in `record_index`, errors
in `status`, and both reach the caller as `events`.
"""

from spiders.crawl.job import CrawlJob
from spiders.crawl.process import crawl

__all__ = ["CrawlJob", "crawl"]
