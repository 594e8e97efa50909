"""Parameter types and option groups that several commands share."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter, Token
from cyclopts.validators import mutually_exclusive

from warehouse.scope import Scope
from warehouse.taxonomy import DEPARTMENTS, PRICE_BANDS
from warehouse.workspace import Workspace
lazy from ingest.imports.reconciliation import Overlap

_OPTION_PATTERN = re.compile(r"--[a-z][\w-]*(=.*)?|-[a-z]")


def _reject_option_as_value(_type: Any, value: Any) -> None:
    for element in value if isinstance(value, list | tuple) else [value]:
        if _OPTION_PATTERN.fullmatch(str(element)):
            raise ValueError(f"{element} is an unknown option, or a value is missing before it.")


def _format_default(default: Any) -> Any:
    """Return None for an empty or false default, which omits it from the help."""
    return str(default) if default else None


DEFAULT_PARAMETER = Parameter(
    negative=(),
    show_default=_format_default,
    allow_repeating=True,
    # Names, paths and queries are text, even if they resemble JSON or start with a hyphen.
    json_dict=False,
    json_list=False,
    allow_leading_hyphen=True,
    validator=_reject_option_as_value,
)


def define_bounds(parse: Callable[[str], Any], low: Any, high: Any, description: str) -> Parameter:
    """Return a parameter that accepts `low <= parse(text) <= high`, else names `description`."""

    def convert(_type: Any, tokens: Sequence[Token]) -> Any:
        try:
            if low <= (value := parse(tokens[0].value)) <= high:
                return value
        except ValueError:
            pass
        raise ValueError(f"{tokens[0].value!r} is not {description}.")

    return Parameter(converter=convert)


def define_exclusive_group(title: str) -> Parameter:
    """Return a parameter for options of which at most one may be given."""
    return Parameter(group=Group(f"{title} (at most one)", validator=mutually_exclusive))


def resolve_workspace(option: str | None, default: str = "trendloom-workspace") -> Workspace:
    """Return the workspace at `--workspace`, else `$TRENDLOOM_WORKSPACE`, else `default`."""
    directory = option or os.environ.get("TRENDLOOM_WORKSPACE") or default
    return Workspace(Path(directory).expanduser().resolve())


COUNT = define_bounds(int, 1, 10**9, "a whole number from 1")
PORT = define_bounds(int, 1, 65535, "a port from 1 to 65535")
PAST_DATE = define_bounds(
    date.fromisoformat, date.min, date.today(), "a YYYY-MM-DD date up to today"
)

type InjectedWorkspace = Annotated[Workspace, Parameter(parse=False)]
"""For a keyword parameter named `workspace`, which `main` supplies."""
type _TextList = Annotated[list[str], Parameter(validator=_reject_option_as_value)]
"""For the fields of a dataclass, which do not inherit the default validator."""
type Count = Annotated[int, COUNT]
type Department = Annotated[str | None, Parameter(choices=DEPARTMENTS)]
type DateOrder = Annotated[
    Literal["dmy", "mdy"] | None, Parameter(help="How tables write a date such as 01/02/2026.")
]
type Encoding = Annotated[
    str | None, Parameter(help="The text encoding of tables, such as windows-1253.")
]
type CsvFlag = Annotated[bool, Parameter(help="Print CSV, with lists as JSON.")]

_FORMAT_GROUP = define_exclusive_group("Output format")
type ExclusiveCsvFlag = Annotated[bool, _FORMAT_GROUP, Parameter(help="Print CSV.")]
type ExclusiveJsonFlag = Annotated[bool, _FORMAT_GROUP, Parameter(help="Print JSON lines.")]


@Parameter(name="*", group="Scope")
@dataclass(frozen=True, kw_only=True)
class ScopeOptions:
    """The options that restrict a query to part of the market."""

    source: _TextList = field(default_factory=list)
    """Only this source. May be repeated."""
    vertical: _TextList = field(default_factory=list)
    """Only this category or kind. May be repeated."""
    department: Department = None
    """Only this department."""
    price: Annotated[list[str], Parameter(choices=PRICE_BANDS)] = field(default_factory=list)
    """Only this price band. May be repeated."""

    def to_scope(self) -> Scope:
        """Return the options as the queries' scope."""
        return Scope(self.source, self.vertical, self.department, self.price)


_OVERLAP_GROUP = define_exclusive_group("Relation to earlier imports")
type _FileNames = Annotated[_TextList, _OVERLAP_GROUP, Parameter(metavar="FILE")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class OverlapOptions:
    """The options that state how a file of sales or shipments relates to earlier imports."""

    add: Annotated[bool, _OVERLAP_GROUP] = False
    """These are other records: replace nothing."""
    updates: _FileNames = field(default_factory=list)
    """Another export of this imported file's records: replace the shared dates."""
    replaces: _FileNames = field(default_factory=list)
    """A correction of this imported file: drop all of its last import."""

    def to_overlap(self) -> Overlap:
        """Return the options as the importers' argument."""
        return Overlap(self.add, self.updates, self.replaces)


NO_SCOPE = ScopeOptions()
NO_OVERLAP = OverlapOptions()
