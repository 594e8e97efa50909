from collections import Counter, defaultdict
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import pytest

from trendloom.demo.market import Market, build_market
from warehouse.taxonomy import parse_garment_kind


def compute_shares(market: Market, weeks_ago: int) -> dict[str, float]:
    day = market.today - timedelta(weeks=weeks_ago)
    sizes = Counter(
        product.style.name
        for product in market.products
        for observation in product.observations
        if observation.day == day
    )
    return {name: size / sizes.total() for name, size in sizes.items()}


def compute_demand_growth(market: Market) -> dict[str, float]:
    """Return the ratio of new ratings per rated family, last three weeks to first three."""
    gains = defaultdict(dict)
    for product in market.products:
        for before, after in pairwise(product.observations):
            week = 16 - (market.today - after.day).days // 7
            if before.rating_count and not 3 < week < 14:
                gain = (after.rating_count - before.rating_count) / product.shop.weekly_ratings
                gains[product.style.planted, week > 3][product.family, week] = gain
    mean = {key: np.mean(list(values.values())) for key, values in gains.items()}
    return {planted: mean[planted, True] / mean[planted, False] for planted, _ in mean}


@pytest.mark.parametrize("weeks_ago", [0, 1])
def test_planted_shares_double_or_halve(market: Market, weeks_ago: int) -> None:
    first, last = compute_shares(market, 16), compute_shares(market, weeks_ago)
    bounds = {"riser": (2, 4), "flat": (0.9, 1.1), "faller": (0.2, 0.5)}
    for style in market.styles:
        low, high = bounds[style.planted]
        assert low <= last[style.name] / first[style.name] <= high, style.name


@pytest.mark.parametrize("seed", range(3))
def test_demand_follows_the_planted_trend(seed: int) -> None:
    growth = compute_demand_growth(build_market(date(2026, 3, 14), seed))
    assert growth["riser"] > 2
    assert 0.8 < growth["flat"] < 1.25
    assert growth["faller"] < 0.5


def test_size_ranks_the_trends_except_for_one_large_flat_style(market: Market) -> None:
    sizes = Counter(product.style for product in market.listed_products)
    ranked = [style.planted for style, _ in sizes.most_common()]
    assert ranked[:6] == ["flat"] + ["riser"] * 5
    assert ranked[-5:] == ["faller"] * 5
    assert 280 <= sizes.total() < len(market.products) <= 450


def test_content_depends_on_the_seed_and_not_the_date(market: Market) -> None:
    def list_observations(other: Market) -> list[object]:
        return [
            (
                product.sku,
                product.design,
                other.today - observation.day,
                observation.price,
                observation.rating_count,
            )
            for product in other.products
            for observation in product.observations
        ]

    assert list_observations(build_market(date(2031, 7, 1))) == list_observations(market)
    assert list_observations(build_market(market.today, seed=1)) != list_observations(market)


def test_products_are_unique_and_titles_parse_to_their_category(market: Market) -> None:
    assert len({product.sku for product in market.products}) == len(market.products)
    assert len({product.design for product in market.products}) == len(market.products)
    for product in market.products:
        assert parse_garment_kind(product.name).category == product.style.category, product.name


def test_colourways_share_a_rating_count(market: Market) -> None:
    rating_counts = defaultdict(list)
    for product in market.listed_products:
        rating_counts[product.family].append(product.observations[-1].rating_count)
    families = [counts for counts in rating_counts.values() if len(counts) > 1]
    assert len(families) >= 10
    assert all(len(set(counts)) == 1 for counts in families)


def test_last_snapshot_has_markdowns_sell_outs_and_unrated_products(market: Market) -> None:
    today = [product.observations[-1] for product in market.listed_products]
    own_products = [product for product in market.listed_products if product.shop.is_own]
    assert 5 <= sum(bool(product.observations[-1].list_price) for product in own_products) <= 20
    assert 5 <= sum(not observation.in_stock for observation in today) <= 40
    assert (
        5
        <= sum(
            observation.rating is None and observation.rating_count is None for observation in today
        )
        <= 40
    )


def test_magazine_oversamples_rising_styles(market: Market) -> None:
    looks = [look for article in market.magazine.articles for look in article.looks]
    trend_counts = Counter(style.planted for look in looks for style in look.styles)
    assert trend_counts["riser"] > 0.35 * trend_counts.total() > 3 * trend_counts["faller"]
