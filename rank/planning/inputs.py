"""The inputs of a plan: their parsing, validation and storage under the plan's name."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Any

from rank.planning import DEFAULT_OPTION_COUNT, DEFAULT_PLAN_NAME, MAX_OPTION_COUNT, Hemisphere
from rank.planning.changes import DELETE_EDITS, DELETE_INPUTS, open_plan_change
from warehouse.database import load_query, load_script
from warehouse.errors import TrendloomError
from warehouse.publication import Publication
from warehouse.scope import Scope
from warehouse.user_data import read_user_data
from warehouse.workspace import Workspace
lazy from ingest.product_lookup import resolve_product_id

_MAX_NAME_LENGTH = 60
_MAX_LEAD_TIME = timedelta(days=3650)
_SHARE_PATTERN = re.compile(r"\s*(\d+(?:\.\d*)?|\.\d+)\s*(%?)\s*")


@dataclass(frozen=True, kw_only=True)
class PlanInputs:
    """What the user asks of a plan. Prices are in the plan's currency, and shares are fractions."""

    name: str = DEFAULT_PLAN_NAME
    scope: Scope = field(default_factory=Scope)
    option_count: int = DEFAULT_OPTION_COUNT
    delivery_date: date | None = None
    """None is `DEFAULT_LEAD_TIME` from today."""
    mix: Mapping[str, float] = frozendict()
    """The share of the options by category or kind."""
    min_price: float | None = None
    max_price: float | None = None
    margin: float | None = None
    """The target margin, as a share of the price before tax."""
    tax_rate: float | None = None
    """The sales tax that prices include."""
    hemisphere: Hemisphere | None = None
    """None is inferred from the currency."""
    carry_over_ids: Sequence[str] = ()

    @property
    def cost_ratio(self) -> float | None:
        """A line's target cost divided by its price, if there is a target margin."""
        return None if self.margin is None else (1 - self.margin) / (1 + (self.tax_rate or 0))


def _parse_row(
    sources: list[str], verticals: str, department: str | None, prices: str, mix: str, **fields: Any
) -> PlanInputs:
    scope = Scope(sources, json.loads(verticals), department, json.loads(prices))
    return PlanInputs(scope=scope, mix=json.loads(mix), **fields)


_PLANS = load_query(__file__, "plans", _parse_row)
_INSERT_INPUTS = load_script(__file__, "insert_inputs")
_LAST_CRAWL_DATE = load_script(__file__, "last_crawl_date")


def load_plans(workspace: Workspace) -> dict[str, PlanInputs]:
    """Return the inputs of every plan by name. The default plan always exists, and is first."""
    with read_user_data(workspace) as user_data:
        saved = {inputs.name: inputs for inputs in user_data.fetch_all(_PLANS)}
    return {DEFAULT_PLAN_NAME: PlanInputs()} | saved


def load_plan(workspace: Workspace, name: str) -> PlanInputs:
    """Return the inputs of the plan `name`, or raise `TrendloomError`."""
    plans = load_plans(workspace)
    if name not in plans:
        raise TrendloomError(f"There is no plan {name!r}. Choose from: {', '.join(plans)}.")
    return plans[name]


def save_plan(workspace: Workspace, inputs: PlanInputs) -> None:
    """Create the plan `inputs.name`, or replace its inputs. Its edits stay."""
    scope = inputs.scope
    columns = {
        "sources": list(scope.sources),
        "verticals": json.dumps(scope.verticals),
        "department": scope.department,
        "prices": json.dumps(scope.prices),
        "mix": json.dumps(dict(inputs.mix)),
    }
    description = "the change of inputs" if inputs.name in load_plans(workspace) else "the creation"
    with open_plan_change(workspace, inputs.name, description) as user_data:
        user_data.execute(DELETE_INPUTS, plan=inputs.name)
        user_data.execute(_INSERT_INPUTS, **vars(inputs) | columns)


def remove_plan(workspace: Workspace, name: str) -> None:
    """Delete the inputs and edits of a plan. The default plan remains, with neither."""
    load_plan(workspace, name)
    with open_plan_change(workspace, name, "the deletion") as user_data:
        user_data.execute(DELETE_INPUTS, plan=name)
        user_data.execute(DELETE_EDITS, plan=name)


def update_inputs(publication: Publication, inputs: PlanInputs, **changes: Any) -> PlanInputs:
    """Return `inputs` with `changes` to its fields, or raise `TrendloomError` if one is invalid."""
    inputs = replace(inputs, **changes)
    if not 0 < len(inputs.name) <= _MAX_NAME_LENGTH:
        raise TrendloomError(f"A plan's name must have 1 to {_MAX_NAME_LENGTH} characters.")
    if not 1 <= inputs.option_count <= MAX_OPTION_COUNT:
        raise TrendloomError(f"A plan must have 1 to {MAX_OPTION_COUNT:,} options.")
    if (inputs.min_price or 0) > (inputs.max_price or math.inf):
        raise TrendloomError(
            f"The lowest price, {inputs.min_price:g}, is above the highest, {inputs.max_price:g}."
        )
    if inputs.margin == 1:
        raise TrendloomError("The target margin must be below 100%.")
    publication.resolve_scope(changes.get("scope", Scope()))
    publication.resolve_scope(Scope(verticals=list(changes.get("mix", ()))))
    if delivery_date := changes.get("delivery_date"):
        last_crawl_date = publication.database.fetch_value(_LAST_CRAWL_DATE)
        if last_crawl_date and delivery_date < last_crawl_date:
            raise TrendloomError(f"{delivery_date} is before the last crawl, on {last_crawl_date}.")
        if delivery_date > date.today() + _MAX_LEAD_TIME:
            raise TrendloomError(f"{delivery_date} is more than ten years away.")
    return inputs


def parse_share(text: str) -> float:
    """Parse "60", "60%" or "0.6" as the fraction 0.6."""
    if not (match := _SHARE_PATTERN.fullmatch(text)) or (number := float(match[1])) > 100:
        raise TrendloomError(f"{text!r} is not a percentage from 0 to 100.")
    return number / 100 if match[2] or number >= 1 else number


def parse_mix(text: str) -> dict[str, float]:
    """Parse text such as "dress=30, t-shirt=20%" as shares by category or kind."""
    mix = {}
    for entry in filter(str.strip, text.split(",")):
        name, separator, share = entry.partition("=")
        if not separator or (name := name.strip().lower()) in mix:
            raise TrendloomError(
                f"The mix must name each category once, as in 'dress=30,top=25', not {text!r}."
            )
        mix[name] = parse_share(share)
    if round(total := sum(mix.values()), 6) > 1:
        raise TrendloomError(f"The mix adds up to {100 * total:g}%, which is more than 100%.")
    return mix


def format_mix(mix: Mapping[str, float]) -> str:
    """Return the text that `parse_mix` parses as `mix`."""
    return ", ".join(f"{name}={100 * share:g}%" for name, share in mix.items())


def format_scope(scope: Scope) -> str:
    """Return the values that `scope` selects."""
    values = (scope.department, *scope.verticals, *scope.prices, *scope.sources)
    return ", ".join(filter(None, values)) or "the whole market"


def describe_inputs(inputs: PlanInputs) -> dict[str, str]:
    """Return the text of each input that is set, other than the name, date and option count."""
    descriptions = {
        "Scope": format_scope(inputs.scope),
        "Category mix": format_mix(inputs.mix).replace("=", " "),
        "Lowest price": inputs.min_price and f"{inputs.min_price:,.2f}",
        "Highest price": inputs.max_price and f"{inputs.max_price:,.2f}",
        "Target margin": inputs.margin is not None and f"{100 * inputs.margin:g}%",
        "Tax in prices": inputs.tax_rate and f"{100 * inputs.tax_rate:g}%",
    }
    return {label: text for label, text in descriptions.items() if isinstance(text, str) and text}


def resolve_carry_overs(publication: Publication, keys: Sequence[str]) -> list[str]:
    """Return the distinct products with these SKUs, URLs, names or ids, or raise an error."""
    product_ids = (resolve_product_id(publication.database, key, prefers_own=True) for key in keys)
    return list(dict.fromkeys(product_ids))
