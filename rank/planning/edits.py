"""A user's edits of plan lines. A line of a merged style combines the edits of all its members."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from rank.planning.changes import DELETE_EDITS, open_plan_change
from rank.styles.merges import list_member_ids
from warehouse.database import Database, load_query, load_script
from warehouse.formatting import format_count
from warehouse.workspace import Workspace


class LineKey(NamedTuple):
    """Identifies a line within a plan. `topic` is that of a subject, or "product"."""

    topic: str
    subject: str
    colour: str
    price_point: str


@dataclass(frozen=True, slots=True)
class PlanEdit:
    """The values that the user entered for one line. None keeps the computed value."""

    topic: str
    subject: str
    colour: str
    price_point: str
    options: int | None = None
    price: float | None = None
    note: str | None = None


_PLAN_EDITS = load_query(__file__, "plan_edits", PlanEdit)
_DELETE_EDIT = load_script(__file__, "delete_edit")
_INSERT_EDIT = load_script(__file__, "insert_edit")


def list_edits(user_data: Database, plan_name: str) -> list[PlanEdit]:
    """Return the edits of a plan, sorted by line."""
    return user_data.fetch_all(_PLAN_EDITS, plan=plan_name)


def group_edits(
    edits: Iterable[PlanEdit], root_ids: Mapping[int, int]
) -> dict[LineKey, list[PlanEdit]]:
    """Return the edits that apply to each line, those of the line's own style first.

    Args:
        root_ids: The id that each merged style is shown under.
    """
    groups = defaultdict(list)
    roots = {("style", str(style_id)): str(root_id) for style_id, root_id in root_ids.items()}
    for edit in sorted(edits, key=lambda edit: (edit.topic, edit.subject) in roots):
        subject = roots.get((edit.topic, edit.subject), edit.subject)
        groups[LineKey(edit.topic, subject, edit.colour, edit.price_point)].append(edit)
    return dict(groups)


def combine_edits(edits: Sequence[PlanEdit]) -> dict[str, Any]:
    """Return the edited fields of a line: the sum of options, the first price, and every note."""
    fields: dict[str, Any] = {}
    if options := [edit.options for edit in edits if edit.options is not None]:
        fields["options"] = sum(options)
    if prices := [edit.price for edit in edits if edit.price is not None]:
        fields["price"] = prices[0]
    if notes := [edit.note for edit in edits if edit.note is not None]:
        other_notes = (note for note in dict.fromkeys(notes) if not _contains_note(notes[0], note))
        fields["note"] = "; ".join([notes[0], *other_notes])
    return fields


def _contains_note(joined_notes: str, note: str) -> bool:
    return f"; {note}; " in f"; {joined_notes}; "


def describe_edit(edit: PlanEdit) -> str:
    """Return the options and price of one edit as text."""
    parts = []
    if edit.options is not None:
        parts.append(format_count(edit.options, "option"))
    if edit.price is not None:
        parts.append(f"price {edit.price:,.2f}")
    return ", ".join(parts) or "a note"


def edit_line(
    workspace: Workspace, plan_name: str, key: LineKey, field: str, value: float | str | None
) -> None:
    """Make `field` ("options", "price" or "note") show `value`, or with None the computed one."""
    root_ids = {}
    if key.topic == "style":
        style_id, *merged_ids = list_member_ids(workspace, int(key.subject))
        root_ids = dict.fromkeys(merged_ids, style_id)
    with open_plan_change(workspace, plan_name, f"the edit of a line's {field}") as user_data:
        edits = group_edits(list_edits(user_data, plan_name), root_ids).get(key, [PlanEdit(*key)])
        for edit in edits:
            user_data.execute(_DELETE_EDIT, plan=plan_name, **asdict(edit))
        for edit in _distribute_value(edits, field, value):
            user_data.execute(_INSERT_EDIT, plan=plan_name, **asdict(edit))


def _distribute_value(edits: Sequence[PlanEdit], field: str, value: Any) -> list[PlanEdit]:
    """Return `edits` with `field` combining to `value`, preferring to change only the first."""
    indices = [index for index, edit in enumerate(edits) if getattr(edit, field) is not None]
    first_index, *other_indices = indices or [0]
    changes: dict[int, dict[str, Any]] = {}
    for index in other_indices:
        previous = getattr(edits[index], field)
        if value is None or (field == "note" and not _contains_note(value, previous)):
            changes[index] = {field: None}
        elif field == "options":
            changes[index] = {field: min(previous, value)}
            value -= changes[index][field]
    changes[first_index] = {field: value}
    return [replace(edit, **changes.get(index, {})) for index, edit in enumerate(edits)]


def delete_all_edits(workspace: Workspace, plan_name: str) -> None:
    """Delete the edits of every line of a plan."""
    with open_plan_change(workspace, plan_name, "the deletion of all edits") as user_data:
        user_data.execute(DELETE_EDITS, plan=plan_name)
