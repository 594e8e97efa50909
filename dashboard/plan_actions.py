"""Handlers for the actions of the Range plan page. Each names its plan."""

import math
from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

import streamlit as st

from rank.planning.changes import undo_plan_change
from rank.planning.edits import LineKey, delete_all_edits, edit_line
from rank.planning.inputs import (
    PlanInputs,
    load_plan,
    load_plans,
    parse_mix,
    parse_share,
    remove_plan,
    resolve_carry_overs,
    save_plan,
    update_inputs,
)
from warehouse.errors import TrendloomError
from warehouse.publication import open_publication
from warehouse.scope import Scope
from warehouse.workspace import Workspace

PLAN_PARAMETER = "plan"
URL_PARAMETERS_BY_FIELD = {"option_count": "options", "delivery_date": "for"}
"""The inputs that a URL may override without saving them."""


def _parse_count(text: str) -> int:
    return int(float(text))


def _parse_price(text: str) -> float:
    if not 0 < (price := float(text)) < math.inf:
        raise ValueError(text)
    return price


_PARSERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("options", "option_count"), _parse_count),
    **dict.fromkeys(("price", "min_price", "max_price"), _parse_price),
    **dict.fromkeys(("margin", "tax_rate"), lambda text: parse_share(f"{text}%")),
    **dict.fromkeys(("note", "hemisphere"), str),
    "delivery_date": lambda text: date.fromisoformat(text.replace("/", "-")),
    "mix": parse_mix,
}


def parse_field(field: str, text: str) -> Any:
    """Parse a field of `PlanInputs` or `PlanEdit`. Empty text gives its default."""
    try:
        return _PARSERS[field](text) if text.strip() else getattr(PlanInputs, field, None)
    except (ValueError, OverflowError) as error:
        raise TrendloomError(f"{text!r} is not a valid {field.replace('_', ' ')}.") from error


def execute_plan_action(workspace: Workspace, name: str, action: Mapping[str, Any]) -> None:
    """Apply `action` to the plan `name`."""
    if action["type"] == "undo_plan_change":  # The plan may be a deleted one.
        undo_plan_change(workspace, name)
        return
    inputs = load_plan(workspace, name)
    match action:
        case {"type": "edit_line", "line_key": key, "field": field, "value": text}:
            edit_line(workspace, name, LineKey(*key), field, parse_field(field, text))
        case {"type": "delete_edits"}:
            delete_all_edits(workspace, name)
        case {"type": "set_input", "field": field, "value": text}:
            _save_changes(workspace, inputs, **{field: parse_field(field, text)})
            st.query_params.pop(URL_PARAMETERS_BY_FIELD.get(field, field), None)
        case {"type": "set_scope", "scope": scope}:
            _save_changes(workspace, inputs, scope=Scope(**scope))
        case {"type": "add_carry_over", "value": text} if text.strip():
            with open_publication(workspace) as publication:
                product_ids = [*inputs.carry_over_ids, *resolve_carry_overs(publication, [text])]
            _save_changes(workspace, inputs, carry_over_ids=product_ids)
        case {"type": "remove_carry_over", "product_id": product_id}:
            product_ids = [entry for entry in inputs.carry_over_ids if entry != product_id]
            _save_changes(workspace, inputs, carry_over_ids=product_ids)
        case {"type": "create_plan", "scope": scope, "value": text} if new_name := text.strip():
            _create_plan(workspace, new_name, Scope(**scope))
        case {"type": "remove_plan"}:
            remove_plan(workspace, name)
            st.query_params.pop(PLAN_PARAMETER, None)


def _create_plan(workspace: Workspace, name: str, scope: Scope) -> None:
    if name in load_plans(workspace):
        raise TrendloomError(f"There already is a plan {name!r}.")
    _save_changes(workspace, PlanInputs(name=name), scope=scope)
    st.query_params[PLAN_PARAMETER] = name
    for parameter in URL_PARAMETERS_BY_FIELD.values():
        st.query_params.pop(parameter, None)


def _save_changes(workspace: Workspace, inputs: PlanInputs, **changes: Any) -> None:
    with open_publication(workspace) as publication:
        save_plan(workspace, update_inputs(publication, inputs, **changes))
