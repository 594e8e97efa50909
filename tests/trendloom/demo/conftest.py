from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from trendloom.demo.files import write_market
from trendloom.demo.market import Market, build_market


@pytest.fixture(scope="package")
def market() -> Market:
    return build_market(date(2026, 3, 14))


@pytest.fixture(scope="package")
def small_market(market: Market) -> Market:
    """A subset that renders quickly, and in which the first shop still needs pagination."""
    products = [
        product
        for index, product in enumerate(market.products)
        if index % (4 if product.shop == market.shops[0] else 20) == 0
    ]
    magazine = replace(market.magazine, articles=market.magazine.articles[:2])
    return replace(market, products=tuple(products), magazine=magazine)


@pytest.fixture(scope="package")
def directory(small_market: Market, tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("market")
    write_market(small_market, path)
    return path
