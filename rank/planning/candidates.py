"""Assigns each variant a role and a weight: the demand that is expected for it."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from datetime import date
from itertools import groupby
from math import log, log1p
from operator import attrgetter

from rank.planning.allocation import Candidate, Role
from rank.planning.evidence import Evidence
from rank.planning.seasons import average_profile
from rank.planning.variants import Variant
from warehouse.taxonomy import GarmentKind

IN_SEASON_INDEX, OUT_OF_SEASON_INDEX = 1.25, 0.7

_PEAK_SEASON_INDEX = 1.5
_BROAD_TOPICS = ("category", "kind")
_EARLY_SIGNAL_STRENGTH = 4
"""A `strength` (a squared z-score) that is not significant, but justifies a test or a reduction."""
_MIN_GROWTH, _MAX_GROWTH = 0.25, 4.0
_MIN_OVERLAPPING_SHARE = 0.25
_RECENT_SALES_WEIGHT, _YEAR_OF_SALES_WEIGHT = 0.5, 0.75
_SLOWDOWN_FACTOR = 0.5
_COLOUR_FACTORS: dict[str | None, float] = {"trending": 1.5, "lagging": 0.5}
_SIZE_DISCOUNT = 0.8
"""Subtracted from a variant's size, because a colour that one product has is often misread."""


def list_candidates(
    evidence: Evidence, variants: Sequence[Variant], carry_over_ids: Sequence[str]
) -> list[Candidate]:
    """Return a candidate for each of `variants`, which are grouped by subject."""
    has_products = any(variant.is_product and variant.topic != "product" for variant in variants)
    sales_factors = _compute_sales_factors(evidence, variants)
    candidates = []
    for key, group in groupby(variants, attrgetter("subject_key")):
        first, *_ = subject_variants = list(group)
        role: Role | None
        if first.topic == "product":
            role, demand = "carry-over" if first.subject in carry_over_ids else "test", 0.0
        else:
            role = _assign_role(evidence, first, has_products=has_products)
            demand = first.subject_size * _estimate_relative_demand(evidence, first) if role else 0
        is_user_selected = (
            first.topic in ("product", "tracker")
            or key in evidence.shortlisted_styles
            or key in evidence.duplicate_trackers.values()
        )
        preferences = [_weigh_variant(evidence, variant) for variant in subject_variants]
        for variant, preference in zip(subject_variants, preferences, strict=True):
            factor = _compute_season_factor(evidence, variant, *evidence.selling_period)
            factor *= sales_factors.get(variant.garment, 1)
            candidate = Candidate(
                subject=key,
                category=variant.category,
                kind=variant.kind,
                colour=variant.colour,
                role=role or "test",
                weight=demand * factor * preference / sum(preferences),
                is_required=is_user_selected and role is not None,
                is_in_peak_season=compute_season_index(evidence, variant) >= _PEAK_SEASON_INDEX,
                pool=evidence.trend_leaders.get(key),
            )
            candidates.append(candidate)
    return candidates


def compute_season_index(evidence: Evidence, variant: Variant) -> float:
    """Return the variant's share of demand in the selling period, relative to the year's mean."""
    profile = evidence.seasons.get_profile(variant.garment, variant.fabric)
    return average_profile(profile, *evidence.selling_period)


def is_seasonal_change(evidence: Evidence, variant: Variant) -> bool:
    """Return whether the season accounts for at least half of a trending or lagging change."""
    verdict = evidence.get_trusted_verdict(variant.subject_key)
    if not verdict or verdict.status == "steady":
        return False
    if not (verdict.momentum and verdict.first_day and verdict.last_day):
        return False
    profile = evidence.seasons.get_profile(variant.garment, variant.fabric)
    before = average_profile(profile, verdict.first_day, verdict.first_day)
    after = average_profile(profile, verdict.last_day, verdict.last_day)
    return log(after / before) / log1p(max(verdict.momentum, -0.99)) >= 0.5


def _get_status(evidence: Evidence, variant: Variant) -> str:
    verdict = evidence.get_trusted_verdict(variant.subject_key)
    return verdict.status if verdict and not is_seasonal_change(evidence, variant) else "steady"


def _assign_role(evidence: Evidence, variant: Variant, *, has_products: bool) -> Role | None:
    if variant.subject_key in evidence.duplicate_trackers:
        return None
    is_shortlisted = variant.subject_key in evidence.shortlisted_styles
    status, season_index = _get_status(evidence, variant), compute_season_index(evidence, variant)
    if not variant.is_current:
        return "core" if season_index >= IN_SEASON_INDEX else None
    if status == "lagging" and variant.topic not in _BROAD_TOPICS:
        return "test" if is_shortlisted else None
    if season_index > OUT_OF_SEASON_INDEX:
        if status == "trending":
            return "trend"
        if variant.topic == "style" and _deserves_test(evidence, variant):
            return "test"
    if variant.topic == "tracker":
        return "test"
    return "core" if variant.is_product or not has_products or is_shortlisted else None


def _deserves_test(evidence: Evidence, variant: Variant) -> bool:
    """Return whether a style is promising, but proven neither in the market nor by sales."""
    key = variant.subject_key
    subject, sales = evidence.subjects.get(key), evidence.sales.get(key)
    if (subject and subject.stage in ("staple", "seasonal")) or (sales and sales.relative_rate > 1):
        return False
    strength = 0 if evidence.verdict_record.is_misleading else (subject and subject.strength) or 0
    return (
        key in evidence.magazine_gaps
        or key in evidence.shortlisted_styles
        or strength >= _EARLY_SIGNAL_STRENGTH
    )


def _estimate_relative_demand(evidence: Evidence, variant: Variant) -> float:
    """Return the expected demand per product of the variant's subject, where 1 is average."""
    key, demand = variant.subject_key, 1.0
    if (forecast := evidence.forecasts.get(key)) and forecast.growth is not None:
        demand *= min(max(forecast.growth, _MIN_GROWTH), _MAX_GROWTH)
    is_set_by_sales = evidence.seasons.basis == "sales" and variant.topic in _BROAD_TOPICS
    if (sales := evidence.sales.get(key)) and not is_set_by_sales:
        demand *= sales.relative_rate
    verdict = evidence.get_trusted_verdict(key)
    if _get_status(evidence, variant) == "lagging":
        demand *= _SLOWDOWN_FACTOR
    elif verdict and verdict.status == "steady" and variant.topic not in _BROAD_TOPICS:
        # Beyond the horizon an early rise counts half, or it would outweigh the clear trends.
        strength = verdict.strength or 0
        adverse_strength = abs(strength) if evidence.is_beyond_horizon else -strength
        if adverse_strength >= _EARLY_SIGNAL_STRENGTH or verdict.stage == "peaking":
            demand *= _SLOWDOWN_FACTOR
    # A product that also counts for a style, kind or category adds only the subject's growth.
    gain = max((verdict and verdict.momentum) or 0, 0)
    added_share = max(gain / (1 + gain), _MIN_OVERLAPPING_SHARE)
    exclusive_share = variant.exclusive_size / variant.subject_size
    return demand * (exclusive_share + (1 - exclusive_share) * added_share)


def _weigh_variant(evidence: Evidence, variant: Variant) -> float:
    """Return a weight within the subject, which favours rising colours and the user's prices."""
    own_count = evidence.own_price_points.get(variant.price_point, 0)
    colour_status = None if evidence.verdict_record.is_misleading else variant.colour_status
    return (variant.size - _SIZE_DISCOUNT) * _COLOUR_FACTORS.get(colour_status, 1) * (own_count + 1)


def _compute_season_factor(
    evidence: Evidence, variant: Variant, first_day: date, last_day: date
) -> float:
    """Return the demand in a period for each product that was listed at the last crawl."""
    seasons, last_crawl_date = evidence.seasons, evidence.context.last_crawl_date
    profile = seasons.get_profile(variant.garment, variant.fabric)
    index = average_profile(profile, first_day, last_day)
    if last_crawl_date and variant.is_current:
        return index / seasons.compute_stock_index(profile, last_crawl_date)
    return index


def _compute_sales_factors(
    evidence: Evidence, variants: Sequence[Variant]
) -> dict[GarmentKind, float]:
    """Return the factors that move the market's mix towards that of the user's sales.

    A year of sales gives the mix of kinds in the selling period. Less gives that of categories.
    """
    seasons, period = evidence.seasons, evidence.selling_period
    groups: dict[GarmentKind, Hashable]
    sold: dict[Hashable, float]
    if seasons.basis == "sales":
        sales_weight = _YEAR_OF_SALES_WEIGHT
        groups = {variant.garment: variant.garment for variant in variants}
        sold = {
            garment: share * average_profile(seasons.get_profile(garment), *period)
            for garment, share in seasons.annual_shares.items()
        }
    else:
        sales_weight = _RECENT_SALES_WEIGHT
        groups = {variant.garment: variant.category for variant in variants}
        rows = [row for row in evidence.sales.values() if row.topic == "category"]
        sold = {row.subject: row.units for row in rows}
        period = (rows[0].since, rows[0].until) if rows else period
    expected: dict[Hashable, float] = defaultdict(float)
    for variant in {variant.subject_key: variant for variant in variants}.values():
        if variant.exclusive_size:
            factor = _compute_season_factor(evidence, variant, *period)
            expected[groups[variant.garment]] += variant.exclusive_size * factor
    if not (total_sold := sum(sold.get(group, 0) for group in expected)):
        return {}
    scale = sales_weight * sum(expected.values()) / total_sold
    return {
        garment: 1 - sales_weight + scale * sold.get(group, 0) / expected[group]
        for garment, group in groups.items()
        if group in expected
    }
