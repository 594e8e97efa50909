"""Queries about the colours, attribute values and combinations of one category."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from rank.momentum.combinations import MIN_DESIGNS, measure_combinations
from rank.momentum.subjects import list_subjects
from rank.momentum.traits import load_baskets
from rank.momentum.weekly_shares import load_weekly_shares
from warehouse.database import load_query, load_script
from warehouse.publication import Publication
from warehouse.scope import Scope


@dataclass(frozen=True, slots=True, kw_only=True)
class Trait:
    """A colour, attribute value or combination within one category and scope."""

    trait_id: int | None
    """None in a scope without shops, whose counts are of garments in photos."""
    attribute: str
    value: str
    name: str
    garments: int
    """The listed products that have it."""
    share: float
    designs: int | None = None
    """Set only for a combination, like the next two."""
    stars_above_parts: float | None = None
    is_better_rated: bool | None = None
    status: str | None = None
    """None without a history, like the fields up to `shares`."""
    stage: str | None = None
    momentum: float | None = None
    momentum_low: float | None = None
    momentum_high: float | None = None
    reason: str | None = None
    shares: list[float] | None = None
    """Weekly shares of the category, oldest first."""
    subject: str | None
    items: list[int]
    """The ids of the attribute values that it combines."""


_TRAIT_COUNTS = load_query(__file__, "trait_counts", Trait)
_ATTRIBUTE_NAMES = load_script(__file__, "attribute_names")
_SHADES = load_script(__file__, "shades")

_VERDICT_FIELDS = ("status", "stage", "momentum", "momentum_low", "momentum_high", "reason")


def list_traits(publication: Publication, scope: Scope, category: str, since: date) -> list[Trait]:
    """Return the traits of `category` in `scope`, commonest first, with shares from `since`."""
    database, parameters = publication.database, publication.resolve_scope(scope)
    traits = {
        trait.subject or f"{trait.attribute}:{trait.value}": trait
        for trait in database.fetch_all(_TRAIT_COUNTS, category=category, **parameters)
    }
    itemsets = {key: frozenset(t.items) for key, t in traits.items() if len(t.items) > 1}
    baskets = load_baskets(database, category, **parameters)
    combinations = measure_combinations(baskets, list(itemsets.values()))
    for key, combination in zip(itemsets, combinations, strict=True):
        traits[key] = replace(traits[key], **vars(combination))
        if combination.designs < MIN_DESIGNS:
            del traits[key]
    weekly = load_weekly_shares(database, "trait", list(traits), **parameters)
    series = dict(zip(weekly.subjects, weekly.shares[weekly.select_weeks(since)].T, strict=True))
    for subject in list_subjects(publication, scope, "trait"):
        if subject.shops and (key := subject.subject) in traits:
            traits[key] = replace(
                traits[key],
                shares=series[key][np.isfinite(series[key])].tolist(),
                **{name: getattr(subject, name) for name in _VERDICT_FIELDS},
            )
    return list(traits.values())


def list_attribute_names(publication: Publication) -> list[str]:
    """Return the attributes of the vocabulary, in its order."""
    return publication.database.fetch_column(_ATTRIBUTE_NAMES)


def get_shades(publication: Publication, scope: Scope, category: str) -> dict[str, list[str]]:
    """Map each colour name in `category` to the hex values of up to five sampled garments."""
    parameters = publication.resolve_scope(scope)
    return publication.database.fetch_mapping(_SHADES, category=category, **parameters)
