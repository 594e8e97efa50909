"""Handlers for the actions that templates attach to buttons and inputs with `bind_action`."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from dashboard.runs import request_analysis, start_run, start_run_if_idle
from rank.matching.decisions import set_decision
from rank.planning.shortlist import set_shortlisted
from rank.styles.corrections import correct_garment, remove_look, rename_style
from rank.styles.merges import undo_merge
from rank.styles.preview import publish_preview
from rank.trackers.store import add_answers, remove_tracker, restore_tracker, undo_answers
from warehouse.workspace import Workspace
lazy from dashboard.plan_actions import execute_plan_action
lazy from recommend.outfits.saved import set_outfit_saved
lazy from recommend.twins.ratings_import import set_rating

_QUEUE_KEY, _HANDLED_KEY = "action_queue", "handled_messages"
_UNDO_BY_KIND: dict[str, Callable[[Workspace, Any], None]] = {
    "merge": undo_merge,
    "name": partial(rename_style, name=""),
    "correction": correct_garment,
    "tracker": remove_tracker,
    "tracker_removal": restore_tracker,
}
_HANDLER_BY_TYPE: dict[str, Callable[..., object]] = {
    "add_answers": add_answers,
    "undo_answers": undo_answers,
}
"""Actions whose fields are the keyword arguments of one function."""


def enqueue_actions(messages: Iterable[Mapping[str, Any]]) -> None:
    """Queue messages from `fragment.js`, each an `action` and a timestamp."""
    st.session_state.setdefault(_QUEUE_KEY, []).extend(messages)


def execute_queued_actions(workspace: Workspace) -> None:
    """Execute each queued action once, although the browser resends recent messages."""
    handled_messages = st.session_state.setdefault(_HANDLED_KEY, set())
    for message in st.session_state.pop(_QUEUE_KEY, ()):
        if (message_key := repr(message)) not in handled_messages:
            handled_messages.add(message_key)
            _execute_action(workspace, message["action"])


def _execute_action(workspace: Workspace, action: Mapping[str, Any]) -> None:
    match action:
        case {"type": "shortlist", "is_shortlisted": is_shortlisted}:
            style_id, product_id = action.get("style_id"), action.get("product_id")
            set_shortlisted(workspace, is_shortlisted, style_id=style_id, product_id=product_id)
        case {"type": "rate", "user": user, "product_id": product_id, "stars": stars}:
            set_rating(workspace, user, product_id, stars)
        case {"plan": plan_name}:
            execute_plan_action(workspace, plan_name, action)
        case {"type": "undo", "kind": kind, "key": key}:
            _UNDO_BY_KIND[kind](workspace, key)
            publish_preview(workspace)
            request_analysis(workspace)
        case {"type": "remove_look", "photo_id": photo_id}:
            remove_look(workspace, photo_id)
            st.toast(f"Removed. {retrain_complements(workspace)}")
        case {"type": "save_outfit", "piece_ids": piece_ids, "is_saved": is_saved}:
            set_outfit_saved(workspace, piece_ids, is_saved)
        case {"type": "decide_match", "product_id": own_id, "rival_product_id": rival_id}:
            set_decision(workspace, own_id, rival_id, action["is_confirmed"])
        case {"type": "analyse"}:
            start_run(workspace, "analyse")
        case {"type": action_type, **arguments}:
            _HANDLER_BY_TYPE[action_type](workspace, **arguments)


def retrain_complements(workspace: Workspace) -> str:
    """Start training on the current looks if possible, and return a message that says when."""
    is_started = start_run_if_idle(workspace, "train", "complements")
    return "Learning has started." if is_started else "It counts from the next training."


def publish_corrections(workspace: Workspace) -> None:
    """Show the corrections at once, and have an analysis update the remaining figures."""
    publish_preview(workspace)
    request_analysis(workspace)
    st.rerun()
