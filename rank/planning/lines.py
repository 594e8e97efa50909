"""A finished plan and its lines."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import date

from rank.momentum.subjects import Subject
from rank.planning import DEFAULT_PLAN_NAME
from rank.planning.allocation import Role
from rank.planning.briefs import Brief
from rank.planning.edits import LineKey
from rank.planning.inputs import PlanInputs
from rank.planning.variants import Reference
from warehouse.formatting import format_count, format_date

ROLE_DESCRIPTIONS: dict[str, str] = {
    "carry-over": "Products that you continue",
    "core": "What the market steadily stocks, weighed by the season and your sales",
    "trend": "Clearly rising, and in season",
    "test": "Small bets: early signs, magazine favourites, trackers and your shortlist",
}


@dataclass(frozen=True, kw_only=True)
class Line:
    """A number of options of one subject or product, in one colour, at one price point."""

    key: LineKey
    role: Role
    name: str
    category: str
    kind: str | None
    colour: str
    price_point: str
    brief: Brief
    options: int
    price: float | None
    """A full price in the plan's currency. None only if nothing in the workspace has a price."""
    verdict: Subject | None
    evidence: str
    market_size: int
    """The listed products of its subject in the plan's scope, which `evidence` states."""
    examples: list[Reference]
    note: str = ""
    is_edited: bool


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A range plan. Its lines are sorted by role, and then by the options of their subject."""

    inputs: PlanInputs
    delivery_date: date
    currency: str | None
    lines: list[Line]
    notes: list[str]
    fading: list[Subject]
    """The lagging styles and trackers that the plan leaves out."""
    shortlist: list[Reference]
    edited_line_count: int
    """Includes edits that match no line of this plan."""

    @property
    def title(self) -> str:
        """Text such as "Autumn, for 1 Sep 2027: 40 options"."""
        name = "Range plan" if self.inputs.name == DEFAULT_PLAN_NAME else f"{self.inputs.name},"
        option_count = format_count(self.count_options(), "option")
        return f"{name} for {format_date(self.delivery_date)}: {option_count}"

    @property
    def file_stem(self) -> str:
        """The name of its exported files, without a suffix."""
        words = (
            [] if self.inputs.name == DEFAULT_PLAN_NAME else re.findall(r"\w+", self.inputs.name)
        )
        return "-".join(["range-plan", *words, str(self.delivery_date)])

    def count_options(self) -> int:
        """Return the number of options in all lines."""
        return sum(line.options for line in self.lines)

    def count_options_by(self, field: str) -> Counter[str]:
        """Return the number of options for each value of a field of `Line`."""
        counts = Counter[str]()
        for line in self.lines:
            counts[getattr(line, field)] += line.options
        return counts

    def compute_target_cost(self, line: Line) -> float | None:
        """Return the cost at which `line` makes the target margin, if there is one."""
        ratio = self.inputs.cost_ratio
        return None if ratio is None or line.price is None else round(line.price * ratio, 2)
