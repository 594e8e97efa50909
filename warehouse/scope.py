"""The filter that every query of a publication accepts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypedDict

from warehouse.errors import TrendloomError


class ScopeParameters(TypedDict):
    """The arguments of the SQL macro `data.scope_of`. None matches every row."""

    sources: list[str] | None
    verticals: list[str] | None
    department: str | None
    prices: list[str] | None


WHOLE_MARKET = ScopeParameters(sources=None, verticals=None, department=None, prices=None)


@dataclass(frozen=True)
class Scope:
    """A subset of the market. An empty field matches all; empty `verticals` use the settings."""

    sources: Sequence[str] = ()
    verticals: Sequence[str] = ()
    department: str | None = None
    prices: Sequence[str] = ()
    """Price bands."""

    @property
    def is_empty(self) -> bool:
        """Whether no filter is set."""
        return not (self.sources or self.verticals or self.department or self.prices)

    def to_parameters(
        self,
        known_sources: Collection[str],
        known_verticals: Collection[str],
        default_verticals: Sequence[str],
    ) -> ScopeParameters:
        """Return the SQL parameters. Raise `TrendloomError` for an unknown source or vertical."""
        verticals = [vertical.lower() for vertical in self.verticals or default_verticals]
        _validate_choices("source", self.sources, known_sources)
        _validate_choices("vertical", verticals, known_verticals)
        return ScopeParameters(
            sources=list(self.sources) or None,
            verticals=verticals or None,
            department=self.department,
            prices=list(self.prices) or None,
        )


def _validate_choices(parameter: str, values: Sequence[str], choices: Collection[str]) -> None:
    for value in values:
        if value not in choices:
            raise TrendloomError(
                f"There is no {parameter} {value!r}. Choose from: {', '.join(choices)}."
            )
