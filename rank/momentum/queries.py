"""Queries about the history of a scope, and about pools."""

from typing import Protocol

from warehouse.database import load_script
from warehouse.formatting import format_change
from warehouse.publication import Publication
from warehouse.scope import Scope

_HAS_HISTORY = load_script(__file__, "has_history")
_POOLS = load_script(__file__, "pools")
_TRAIT_NAME = load_script(__file__, "trait_name")


class _HasMomentum(Protocol):
    @property
    def momentum(self) -> float | None: ...
    @property
    def momentum_low(self) -> float | None: ...
    @property
    def momentum_high(self) -> float | None: ...


def has_history(publication: Publication, scope: Scope) -> bool:
    """Return whether the statuses in `scope` measure change over time, not just current stock."""
    return bool(publication.database.fetch_value(_HAS_HISTORY, **publication.resolve_scope(scope)))


def get_pools(publication: Publication) -> dict[int, list[int]]:
    """Map the id of each style too small to test alone to the ids of those tested with it."""
    return publication.database.fetch_mapping(_POOLS)


def find_trait_name(publication: Publication, trait_id: int | None) -> str | None:
    """Return the name of the trait `trait_id`, if there is one."""
    return next(iter(publication.database.fetch_column(_TRAIT_NAME, trait_id=trait_id)), None)


def format_momentum(subject: _HasMomentum) -> str:
    """Return the momentum with its 95% interval, or an empty string without a history."""
    changes = subject.momentum, subject.momentum_low, subject.momentum_high
    texts = [format_change(change) for change in changes if change is not None]
    return "{} ({} to {})".format(*texts) if texts else ""
