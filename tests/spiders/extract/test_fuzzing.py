"""Fuzz tests: extraction never raises, and returns only valid records."""

import random
import re
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spiders.extract import read_page
from spiders.page import Page, Reading

PAGES = sorted(Path(__file__).with_name("pages").glob("*/page.*"))
URLS = (None, "http://[", "https://shop.example/products/a?page=x", "https://shop.example/")
MALFORMED_VALUES = (
    *("null", "true", "-1", "1e999", "NaN", "[]", "{}", '[[{"a": []}]]', '""', "9" * 400),
    *('"http://["', '"javascript:alert(1)"', '"file:///a.jpg"', r'"\ud83d\u0000"', '"²"'),
)
VALUE = re.compile(r'"[^"]*"|\d+|\{[^{}]*\}|\[[^\[\]]*\]|<[^<>]*>')


def assert_valid_reading(reading: Reading) -> None:
    records = (*reading.listings, *reading.stories)
    urls = [*reading.detail_urls, *reading.more_urls, *reading.data_urls]
    urls += [url for record in records for url in (record.url, *record.images) if url]
    assert all(url.lower().startswith(("http://", "https://")) for url in urls)
    for listing in reading.listings:
        assert listing.price is None or 0 < listing.price < 1e12
        assert listing.list_price is None or listing.list_price > listing.price
        assert listing.rating is None or 1 <= listing.rating <= 5
        assert 0 <= (listing.rating_count or 0) < 2**31
        assert b"\0" not in (listing.name or "").encode()


@settings(derandomize=True, deadline=None, database=None)
@given(st.sampled_from(URLS) | st.text(), st.text())
def test_arbitrary_text_gives_a_valid_reading(url, text):
    assert_valid_reading(read_page(Page(url, text)))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.parent.name)
def test_corrupted_page_gives_a_valid_reading(page):
    rng = random.Random(0)
    text = page.read_text(encoding="utf-8")
    spans = [match.span() for start in range(len(text)) if (match := VALUE.match(text, start))]
    for _ in range(40):
        start, end = rng.choice(spans)
        damaged = text[:start] + rng.choice(MALFORMED_VALUES) + text[end:]
        assert_valid_reading(read_page(Page(rng.choice(URLS), damaged)))
    assert_valid_reading(read_page(Page(URLS[-1], text[: len(text) // 2])))


@pytest.mark.parametrize("prefix", ["", "<h1>a</h1><p>", '<script type="application/ld+json">{'])
@pytest.mark.parametrize("fragment", ["[", "<div>", '"a', "1,", " ", "\n", "<a href=/p/1>$1"])
def test_repetitive_input_causes_no_catastrophic_backtracking(prefix, fragment):
    started = time.process_time()
    read_page(Page(URLS[-1], prefix + fragment * (40_000 // len(fragment))))
    assert time.process_time() - started < 3
