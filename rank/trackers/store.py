"""The user's trackers and answers. They are stored immediately, and published by an analysis."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rank.styles.corrections import MAX_NAME_LENGTH
from warehouse.database import Database, load_query, load_script
from warehouse.errors import TrendloomError
from warehouse.scope import Scope
from warehouse.user_data import open_user_data, read_user_data
from warehouse.workspace import Workspace

MAX_TEXT_LENGTH = 200
_EMPTY_SCOPE = Scope()


class ExamplePhoto(NamedTuple):
    """A stored photo, and the category of the garment in it that is the example."""

    photo_id: str
    category: str | None


@dataclass(frozen=True)
class Tracker:
    """Everything that the user entered about one tracker."""

    tracker_id: int
    name: str
    text: str
    scope: Scope
    photos: tuple[ExamplePhoto, ...]
    answers: Mapping[str, bool]
    """Whether each reviewed or example product is a member, by `product_id`."""
    batch_count: int
    """The number of batches of answers, which `undo_answers` withdraws one at a time."""


def _build_tracker(definition: str) -> Tracker:
    fields = json.loads(definition)
    return Tracker(
        scope=Scope(**fields.pop("scope")),
        photos=tuple(ExamplePhoto(**photo) for photo in fields.pop("photos")),
        answers=dict(fields.pop("answers")),
        **fields,
    )


_TRACKERS = load_query(__file__, "trackers", _build_tracker)
_REMOVED_NAMES = load_script(__file__, "removed_names")
_ADD_TRACKER = load_script(__file__, "add_tracker")
_ADD_PHOTO = load_script(__file__, "add_photo")
_ADD_ANSWERS = load_script(__file__, "add_answers")
_UNDO_ANSWERS = load_script(__file__, "undo_answers")
_REMOVE_TRACKER = load_script(__file__, "remove_tracker")
_RESTORE_TRACKER = load_script(__file__, "restore_tracker")


def read_trackers(database: Database, schema: str = "main") -> list[Tracker]:
    """Return the trackers by name, from the user data or from its copy, the schema `entered`."""
    return database.fetch_all(_TRACKERS, schema=schema)


def load_trackers(workspace: Workspace) -> list[Tracker]:
    """Return the current trackers, whether published or not."""
    with read_user_data(workspace) as user_data:
        return read_trackers(user_data)


def get_tracker(workspace: Workspace, name: str) -> Tracker:
    """Return the tracker called `name`, in any case, or raise `TrendloomError`."""
    trackers = load_trackers(workspace)
    for tracker in trackers:
        if _is_same_name(tracker.name, name):
            return tracker
    choices = ", ".join(tracker.name for tracker in trackers)
    advice = f"Choose from: {choices}." if choices else "Add one with `trendloom track add`."
    raise TrendloomError(f"There is no tracker {name!r}. {advice}")


def load_removed_names(workspace: Workspace) -> dict[int, str]:
    """Return the names of the removed trackers by id, the last removed first."""
    with read_user_data(workspace) as user_data:
        return user_data.fetch_mapping(_REMOVED_NAMES)


def find_restorable_id(workspace: Workspace, name: str) -> int | None:
    """Return the id of the last removed tracker called `name`, unless a current one has it."""
    if any(_is_same_name(tracker.name, name) for tracker in load_trackers(workspace)):
        return None
    removed_names = load_removed_names(workspace).items()
    return next((key for key, other in removed_names if _is_same_name(other, name)), None)


def add_tracker(
    workspace: Workspace,
    name: str,
    text: str = "",
    *,
    scope: Scope = _EMPTY_SCOPE,
    photos: Sequence[ExamplePhoto] = (),
    product_ids: Sequence[str] = (),
) -> int:
    """Store a tracker and return its id. `product_ids` are known members."""
    name, text = " ".join(name.split()), " ".join(text.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise TrendloomError(f"A name takes 1 to {MAX_NAME_LENGTH} characters, not {len(name)}.")
    if len(text) > MAX_TEXT_LENGTH:
        raise TrendloomError(f"The words take up to {MAX_TEXT_LENGTH} characters, not {len(text)}.")
    if not photos and not any(map(str.isalnum, text)):
        raise TrendloomError("A tracker needs words, a photo, or both.")
    with open_user_data(workspace) as user_data:
        _require_unused_name(user_data, name)
        tracker_id: int = user_data.fetch_value(
            _ADD_TRACKER,
            name=name,
            text=text,
            sources=list(scope.sources),
            verticals=[vertical.lower() for vertical in scope.verticals],
            department=scope.department,
            prices=list(scope.prices),
            product_ids=list(product_ids),
        )
        for photo in dict.fromkeys(photos):
            user_data.execute(_ADD_PHOTO, tracker_id=tracker_id, **photo._asdict())
    return tracker_id


def add_answers(workspace: Workspace, tracker_id: int, answers: Mapping[str, bool]) -> None:
    """Store one batch of answers: whether each product is a member, by `product_id`."""
    with open_user_data(workspace) as user_data:
        user_data.execute(
            _ADD_ANSWERS,
            tracker_id=tracker_id,
            product_ids=list(answers),
            memberships=list(answers.values()),
        )


def undo_answers(workspace: Workspace, tracker_id: int) -> int:
    """Withdraw the last batch of answers, and return its size."""
    with open_user_data(workspace) as user_data:
        return user_data.fetch_value(_UNDO_ANSWERS, tracker_id=tracker_id)


def remove_tracker(workspace: Workspace, tracker_id: int) -> None:
    """Stop following a tracker. Its photos and answers are kept for `restore_tracker`."""
    with open_user_data(workspace) as user_data:
        user_data.execute(_REMOVE_TRACKER, tracker_id=tracker_id)


def restore_tracker(workspace: Workspace, tracker_id: int) -> None:
    """Undo `remove_tracker`, unless another tracker has taken the name."""
    with open_user_data(workspace) as user_data:
        if name := user_data.fetch_mapping(_REMOVED_NAMES).get(tracker_id):
            _require_unused_name(user_data, name)
            user_data.execute(_RESTORE_TRACKER, tracker_id=tracker_id)


def _require_unused_name(user_data: Database, name: str) -> None:
    if any(_is_same_name(tracker.name, name) for tracker in read_trackers(user_data)):
        raise TrendloomError(f"There already is a tracker {name!r}.")


def _is_same_name(first: str, second: str) -> bool:
    return first.casefold().split() == second.casefold().split()
