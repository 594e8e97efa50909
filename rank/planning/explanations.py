"""The text that explains the evidence for a plan and its lines to the buyer."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rank.planning.allocation import Role
from rank.planning.candidates import (
    IN_SEASON_INDEX,
    OUT_OF_SEASON_INDEX,
    compute_season_index,
    is_seasonal_change,
)
from rank.planning.evidence import Evidence
from rank.planning.seasons import average_profile
from rank.planning.variants import Reference, Variant
from warehouse.formatting import format_count, format_date, format_date_range, format_price
from warehouse.taxonomy import GarmentKind

_MAX_NAMED_GARMENTS = 4
_SEASON_SOURCES = {
    "sales": "a year or more of your own sales",
    "market": "a year or more of the market's history",
    "calendar": "the built-in calendar for the {}ern hemisphere, "
    "as neither your sales nor the market's history reach back a year",
}


def explain_line(evidence: Evidence, variant: Variant, role: Role, example: Reference) -> str:
    """Return the reasons for including a variant, of which `example` is the most typical item."""
    key = variant.subject_key
    sentences = [_describe_origin(variant, role, example)]
    sentences += [f'You track it as "{tracker.name}".' for tracker in evidence.list_trackers(key)]
    if verdict := evidence.get_verdict(key):
        sentences.append(f"{verdict.name}: " * (verdict.topic != variant.topic) + verdict.reason)
        if is_seasonal_change(evidence, variant):
            sentences.append("The season explains that change, so it is not planned as a trend.")
    if forecast := evidence.forecasts.get(key):
        sentences.append(
            f"Forecast share of the whole market for {format_date(forecast.week)}: "
            f"{forecast.share:.1%} ({forecast.share_low:.1%} to {forecast.share_high:.1%})."
        )
    index = compute_season_index(evidence, variant)
    if not OUT_OF_SEASON_INDEX < index < IN_SEASON_INDEX:
        state = "In" if index > 1 else "Out of"
        sentences.append(f"{state} season, at {index:.1f} times its share over the year.")
    if sales := evidence.sales.get(key):
        sentences.append(
            f"You sold {sales.units:,} in {format_count(sales.options, 'option')}, "
            f"about {sales.relative_rate:.1f} times your usual rate."
        )
    if gap := evidence.magazine_gaps.get(key):
        sentences.append(
            f"In {gap.stories} magazine stories: {gap.magazine_share:.0%} of its "
            f"category there, {gap.shop_share:.0%} in shops."
        )
    if key in evidence.shortlisted_styles:
        sentences.append("On your shortlist.")
    if not variant.price and variant.usual_price:
        currency = evidence.context.currency or "the plan's currency"
        sentences.append(f"It has no price in {currency}, so that of similar garments is used.")
    return " ".join(sentences)


def _describe_origin(variant: Variant, role: Role, example: Reference) -> str:
    if variant.topic == "product":
        origin = "Carried over" if role == "carry-over" else "On your shortlist"
        price = format_price(example.price, example.currency)
        return f"{origin}: last seen at {example.source}{price and ' for '}{price}."
    if not variant.is_product:
        return (
            f"{format_count(variant.subject_size, 'garment')} of it in photos, and none in shops."
        )
    if not variant.is_current:
        return f"{format_count(variant.subject_size, 'product')} in the past year, and none now."
    origin = "You track it. " if variant.topic == "tracker" else ""
    return f"{origin}{format_count(variant.market_size, 'product')} in the market."


def explain_season(evidence: Evidence, variants: Sequence[Variant]) -> str:
    """Return where the seasonal indices come from, and the main garments in and out of season."""
    seasons, sizes = evidence.seasons, Counter[GarmentKind]()
    period = evidence.selling_period
    for variant in variants:
        sizes[variant.garment] += variant.size
    indices = {
        garment.kind or garment.category: average_profile(seasons.get_profile(garment), *period)
        for garment, _ in sizes.most_common()
    }
    source = _SEASON_SOURCES[seasons.basis].format(seasons.hemisphere)
    sentences = [f"The season, {format_date_range(*period)}, is taken from {source}."]
    for label, names in {
        "In season, so planned more": [
            name for name, index in indices.items() if index >= IN_SEASON_INDEX
        ],
        "Out of season, so planned less": [
            name for name, index in indices.items() if index <= OUT_OF_SEASON_INDEX
        ],
    }.items():
        if names:
            sentences.append(f"{label}: {', '.join(names[:_MAX_NAMED_GARMENTS])}.")
    return " ".join(sentences)


def explain_evidence(evidence: Evidence) -> Iterator[str]:
    """Yield notes on the data behind the whole plan, and its limits."""
    context, horizon = evidence.context, evidence.context.last_forecast_date
    if not evidence.has_history:
        yield (
            "There is no history yet, so this plan follows what is most stocked and names no "
            "trend. Crawls two weeks apart are the least that can show one."
        )
    else:
        yield evidence.verdict_record.describe_outcomes()
    if evidence.verdict_record.is_misleading:
        yield "More verdicts reversed than went on, so this plan neither backs nor drops by them."
    elif evidence.has_history and evidence.is_beyond_horizon:
        limit = f"forecasts end on {format_date(horizon)}" if horizon else "no forecast"
        yield (
            f"{format_date(evidence.delivery_date)} is beyond what the history supports ({limit}), "
            "so trends count half."
        )
    if horizon and not context.has_forecast_skill:
        yield "Forecasts did not beat no change on this workspace, so today's shares are used."
    if sales := next(iter(evidence.sales.values()), None):
        since, until = format_date(sales.since), format_date(sales.until)
        yield f"Your own sales from {since} to {until} weigh categories and styles."
    else:
        yield "It uses no sales of yours. Add them with `trendloom import sales FILE`."
    if context.last_crawl_date:
        yield f"Shops were last read on {format_date(context.last_crawl_date)}."
    if context.currency:
        yield f"Prices are full prices in {context.currency}."
