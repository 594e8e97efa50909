"""Builds a range plan from its inputs and the user's edits."""

from collections import Counter
from dataclasses import replace
from math import inf
from typing import get_args

from rank.catalog.queries import list_sources
from rank.planning.allocation import Role, allocate_options
from rank.planning.candidates import list_candidates
from rank.planning.edits import combine_edits, group_edits, list_edits
from rank.planning.evidence import load_evidence
from rank.planning.explanations import explain_evidence, explain_line, explain_season
from rank.planning.inputs import PlanInputs
from rank.planning.lines import Line, Plan
from rank.planning.shortfalls import explain_edits, explain_shortfalls
from rank.planning.shortlist import read_shortlist
from rank.planning.variants import Variant, VariantIndex, list_shortlisted_products
from rank.pricing.rates import describe_rates
from rank.styles.merges import read_published_merges
from warehouse.errors import TrendloomError
from warehouse.formatting import SIMULATED_CAVEAT
from warehouse.publication import Publication
from warehouse.user_data import read_user_data
from warehouse.workspace import Workspace

_TREND_FACTOR_BEYOND_HORIZON = 0.5


def plan_range(workspace: Workspace, publication: Publication, inputs: PlanInputs) -> Plan:
    """Allocate the options of `inputs`, with the shortlist and the edits of that plan."""
    database = publication.database
    with read_user_data(workspace) as user_data:
        shortlist = read_shortlist(user_data)
        edits = group_edits(list_edits(user_data, inputs.name), read_published_merges(database))
    inputs, source_notes = _drop_removed_sources(publication, inputs)
    evidence = load_evidence(publication, inputs, shortlist)
    index = VariantIndex(
        publication,
        inputs,
        currency=evidence.context.currency,
        shortlist=shortlist,
        rising_attributes=evidence.list_rising_attributes(),
        rising_trackers=[
            subject for topic, subject in evidence.trend_leaders if topic == "tracker"
        ],
    )
    variants = index.variants
    candidates = list_candidates(evidence, variants, inputs.carry_over_ids)
    if not any(candidate.weight for candidate in candidates):
        raise TrendloomError(
            "There is nothing to plan with. Widen the scope or the price limits, or add a source."
        )
    edited_fields = {
        position: combine_edits(edits[variant.key])
        for position, variant in enumerate(variants)
        if variant.key in edits
    }
    counts = allocate_options(
        inputs.option_count,
        candidates,
        mix=inputs.mix,
        trend_factor=_TREND_FACTOR_BEYOND_HORIZON if evidence.is_beyond_horizon else 1,
        edited_counts={position: row.get("options") for position, row in edited_fields.items()},
    )
    positions = [n for n, count in enumerate(counts) if count or n in edited_fields]
    details = index.describe_variants([variants[position] for position in positions])
    lines = []
    for position, (brief, examples) in zip(positions, details, strict=True):
        variant, role = variants[position], candidates[position].role
        line = Line(
            key=variant.key,
            role=role,
            name=variant.name,
            category=variant.category,
            kind=variant.kind,
            colour=variant.colour,
            price_point=variant.price_point,
            brief=brief,
            options=counts[position],
            price=_select_price(variant, inputs),
            verdict=evidence.get_verdict(variant.subject_key),
            evidence=explain_line(evidence, variant, role, examples[0]),
            market_size=variant.market_size,
            examples=examples,
            is_edited=position in edited_fields,
        )
        lines.append(replace(line, **edited_fields.get(position, {})))
    planned_keys = {line.key[:2] for line in lines if line.options}
    shortlisted_products = list_shortlisted_products(database, shortlist)
    notes = [
        SIMULATED_CAVEAT if publication.is_simulated(inputs.scope) else "",
        *source_notes,
        explain_season(evidence, variants),
        *explain_evidence(evidence),
        describe_rates(publication, inputs.scope),
        *explain_shortfalls(inputs, lines, shortlisted_products),
        *explain_edits(inputs, lines, edits),
    ]
    return Plan(
        inputs=inputs,
        delivery_date=evidence.delivery_date,
        currency=evidence.context.currency,
        lines=_sort_lines(lines),
        notes=list(filter(None, notes)),
        fading=[
            subject
            for key, subject in evidence.subjects.items()
            if subject.topic in ("style", "tracker")
            and (subject.basis, subject.status) == ("history", "lagging")
            and key not in planned_keys
            and not evidence.verdict_record.is_misleading
        ],
        shortlist=shortlisted_products,
        edited_line_count=len(edits),
    )


def _drop_removed_sources(
    publication: Publication, inputs: PlanInputs
) -> tuple[PlanInputs, list[str]]:
    known_sources = {row.source for row in list_sources(publication)}
    sources = [source for source in inputs.scope.sources if source in known_sources]
    notes = [
        f"There is no source {source!r} any more, so this plan is not limited to it."
        for source in inputs.scope.sources
        if source not in known_sources
    ]
    return replace(inputs, scope=replace(inputs.scope, sources=sources)), notes


def _select_price(variant: Variant, inputs: PlanInputs) -> float | None:
    """Return a product's own price, else the typical price within the limits, else their mean."""
    if variant.topic == "product" and variant.price:
        return variant.price
    if price := variant.price or variant.usual_price:
        return min(max(price, inputs.min_price or 0), inputs.max_price or inf)
    limits = list(filter(None, (inputs.min_price, inputs.max_price)))
    return sum(limits) / len(limits) if limits else None


def _sort_lines(lines: list[Line]) -> list[Line]:
    totals = Counter[tuple[str, ...]]()
    for line in lines:
        totals[line.key[:2]] += line.options
    roles = get_args(Role)
    return sorted(lines, key=lambda line: (roles.index(line.role), -totals[line.key[:2]]))
