"""Completes a selection of sources so that both sides of a comparison are in it."""

from dataclasses import replace
from typing import Literal

from warehouse.database import load_script
from warehouse.publication import Publication
from warehouse.scope import Scope

type SourceRole = Literal["own", "rival", "magazine"]

_SOURCES_BY_ROLE = load_script(__file__, "sources_by_role")


def include_counterparts(publication: Publication, scope: Scope, *roles: SourceRole) -> Scope:
    """Return `scope` with all the sources of each of `roles` of which it selects none.

    A scope of one rival then compares that rival with the user's range, or with every magazine.
    """
    if not scope.sources:
        return scope
    sources_by_role = publication.get_cached(_load_sources_by_role)
    groups = (sources_by_role.get(role, []) for role in roles)
    added = [source for group in groups if set(group).isdisjoint(scope.sources) for source in group]
    return replace(scope, sources=list(dict.fromkeys([*scope.sources, *added])))


def _load_sources_by_role(publication: Publication) -> dict[SourceRole, list[str]]:
    return publication.database.fetch_mapping(_SOURCES_BY_ROLE)
